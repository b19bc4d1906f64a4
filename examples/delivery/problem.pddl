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
