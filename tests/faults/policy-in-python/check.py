"""Four faults that a Python user meets with the tutorial's task."""

import pickle
import tempfile
from pathlib import Path

import ssplan

TASK = """(define (domain climber)
  (:predicates (on-roof) (on-ground) (ladder) (unhurt)) (:functions (total-cost))
  (:action climb :precondition (on-roof)
    :effect (and (not (on-roof)) (on-ground) (probabilistic 0.1 (not (unhurt))) (increase (total-cost) 1)))
  (:action call :precondition (on-roof) :effect (and (probabilistic 0.25 (ladder)) (increase (total-cost) 5)))
  (:action use-ladder :precondition (and (on-roof) (ladder))
    :effect (and (not (on-roof)) (on-ground) (increase (total-cost) 2))))
(define (problem get-down) (:domain climber) (:init (on-roof) (unhurt))
  (:goal (and (on-ground) (unhurt))) (:metric minimize (total-cost)))"""
result = ssplan.solve(TASK)

# The manual says to use processes, and no result can leave one.
copy = pickle.loads(pickle.dumps(result))
assert copy.value == result.value and copy.policy[{"(on-roof)", "(unhurt)"}] == "(call)"

# A misspelt atom was ignored, and gave another state's action.
try:
    action = result.policy[{"(on-roof)", "(unhurt)", "(laddr)"}]
except KeyError:
    pass
else:
    raise SystemExit(f"a state with an unknown predicate got {action}")

# The trace shows -(ladder), which no action deletes: it follows the reduced task, not the user's.
assert "(ladder)" in result.policy.simulate(runs=1).trace[-1].state

# A discount loses the cost convention, so the saved policy is later read under another.
discounted = ssplan.solve(TASK, discount=0.9, costs="unit")
assert discounted.costs == "unit"
with tempfile.TemporaryDirectory() as folder:
    discounted.policy.save(Path(folder, "policy.json"))
    assert '"unit"' in Path(folder, "policy.json").read_text()
