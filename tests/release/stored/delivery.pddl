; A truck delivers a parcel. Roads are safe. A track is a short cut that may end in the ditch,
; and a ford may have to be tried several times.
(define (domain delivery)
  (:requirements :typing :negative-preconditions :probabilistic-effects :action-costs)
  (:types place)
  (:constants ditch - place)
  (:predicates (at ?p - place) (parcel-at ?p - place) (loaded)
               (road ?from ?to - place) (track ?from ?to - place) (ford ?from ?to - place))
  (:functions (total-cost))

  (:action load
    :parameters (?p - place)
    :precondition (and (at ?p) (parcel-at ?p))
    :effect (and (not (parcel-at ?p)) (loaded) (increase (total-cost) 1)))

  (:action unload
    :parameters (?p - place)
    :precondition (and (at ?p) (loaded))
    :effect (and (not (loaded)) (parcel-at ?p) (increase (total-cost) 1)))

  (:action drive
    :parameters (?from ?to - place)
    :precondition (and (at ?from) (road ?from ?to))
    :effect (and (not (at ?from)) (at ?to) (increase (total-cost) 10)))

  (:action take-track
    :parameters (?from ?to - place)
    :precondition (and (at ?from) (track ?from ?to))
    :effect (and (not (at ?from))
                 (probabilistic 0.98 (at ?to) 0.02 (at ditch))
                 (increase (total-cost) 4)))

  (:action cross-ford
    :parameters (?from ?to - place)
    :precondition (and (at ?from) (ford ?from ?to))
    :effect (and (probabilistic 0.4 (and (not (at ?from)) (at ?to)))
                 (increase (total-cost) 3))))
; The safe way costs 1 + 10 + 3/0.4 + 10 + 1 = 29.5.
; The track costs 1 + 4 + 0.98 * 1 + 0.02 * penalty, which is 15.98 with the default penalty of 500.
(define (problem to-the-farm)
  (:domain delivery)
  (:objects depot village mill farm - place)
  (:init (at depot) (parcel-at depot)
         (road depot village) (road village depot)
         (ford village mill) (ford mill village)
         (road mill farm) (road farm mill)
         (track depot farm))
  (:goal (parcel-at farm))
  (:metric minimize (total-cost)))
