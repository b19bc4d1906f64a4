; A drone crosses a grid before its battery or its time runs out.
; Over a ridge a storm blows, where a move may fail and drain the battery further.
(define (domain drone)
  (:requirements :fluents :probabilistic-effects :conditional-effects :derived-predicates)
  (:types direction)
  (:predicates (in-storm) (at-pad))
  (:functions (x) (y) (battery) (clock)                         ; the state
              (dx ?d - direction) (dy ?d - direction)           ; the map
              (side) (ridge) (capacity) (deadline) (pad-x) (pad-y) (gust)
              (energy))                                         ; a resource

  (:derived (in-storm) (and (>= (y) (ridge)) (< (y) (+ (ridge) 4))))
  (:derived (at-pad) (and (= (x) (pad-x)) (= (y) (pad-y))))

  (:action fly
    :parameters (?d - direction)
    :precondition (and (>= (battery) 11) (< (clock) (deadline))
                       (>= (+ (x) (dx ?d)) 0) (< (+ (x) (dx ?d)) (side))
                       (>= (+ (y) (dy ?d)) 0) (< (+ (y) (dy ?d)) (side)))
    :effect (and (increase (clock) 1) (decrease (battery) 6) (increase (energy) 6)
                 (when (not (in-storm))
                       (and (increase (x) (dx ?d)) (increase (y) (dy ?d))))
                 (when (in-storm)
                       (probabilistic
                         (gust)       (and (decrease (battery) 5) (increase (energy) 5))
                         (- 1 (gust)) (and (increase (x) (dx ?d)) (increase (y) (dy ?d)))))))

  (:action charge
    :precondition (and (at-pad) (<= (+ (clock) 4) (deadline)))
    :effect (and (increase (clock) 4) (assign (battery) (capacity)))))
