; A drone takes a parcel to a clinic. Costs are minutes. Sprinting takes half the time of cruising, but twice
; the energy and three times the risk of a crash. In the valleys there is little risk, and over the ridge more.
(define (domain risky-delivery)
  (:requirements :typing :probabilistic-effects :action-costs :fluents)
  (:types place)
  (:predicates (at ?p - place) (leg ?from ?to - place) (crashed))
  (:functions (total-cost) (energy) (length ?from ?to - place) (hazard ?from ?to - place))

  (:action cruise
    :parameters (?from ?to - place)
    :precondition (and (at ?from) (leg ?from ?to))
    :effect (and (not (at ?from))
                 (probabilistic (hazard ?from ?to) (crashed)
                                (- 1 (hazard ?from ?to)) (at ?to))
                 (increase (total-cost) (* 2 (length ?from ?to)))
                 (increase (energy) (* 2 (length ?from ?to)))))

  (:action sprint
    :parameters (?from ?to - place)
    :precondition (and (at ?from) (leg ?from ?to))
    :effect (and (not (at ?from))
                 (probabilistic (* 3 (hazard ?from ?to)) (crashed)
                                (- 1 (* 3 (hazard ?from ?to))) (at ?to))
                 (increase (total-cost) (length ?from ?to))
                 (increase (energy) (* 4 (length ?from ?to))))))

(define (problem to-the-clinic)
  (:domain risky-delivery)
  (:objects depot mill lake ridge clinic - place)
  (:init (at depot)
         (leg depot mill)   (= (length depot mill) 5)   (= (hazard depot mill) 0.0005)
         (leg mill lake)    (= (length mill lake) 6)    (= (hazard mill lake) 0.001)
         (leg lake clinic)  (= (length lake clinic) 5)  (= (hazard lake clinic) 0.0005)
         (leg depot ridge)  (= (length depot ridge) 5)  (= (hazard depot ridge) 0.01)
         (leg mill ridge)   (= (length mill ridge) 3)   (= (hazard mill ridge) 0.002)
         (leg ridge clinic) (= (length ridge clinic) 4) (= (hazard ridge clinic) 0.008))
  (:goal (at clinic))
  (:metric minimize (total-cost)))
