import pytest

import ssplan

KEYS = """(define (domain keys) (:constants a b) (:predicates (untried ?k) (open) (inside))
  (:action try :parameters (?k) :precondition (untried ?k)
    :effect (and (not (untried ?k)) (probabilistic 1/2 (open))))
  (:action enter :precondition (open) :effect (inside)))
(define (problem p) (:init (untried a) (untried b)) (:goal (inside)))"""


def test_what_only_futile_actions_read_is_forgotten():
    whole = ssplan.solve(KEYS, reductions="forgetting", solver="vi", heuristic="zero")
    small = ssplan.solve(KEYS, reductions="futile-actions+forgetting", solver="vi", heuristic="zero")
    assert whole.value == small.value == pytest.approx(1 + 0.5 + 0.75 + 0.25 * 500)
    # The start, one key left (twice), no key left, the open door, and the goal.
    assert small.statistics["generated_states"] == 6 < whole.statistics["generated_states"]
