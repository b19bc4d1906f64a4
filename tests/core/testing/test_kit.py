import math
from fractions import Fraction

import pytest

import ssplan
from ssplan.testing import CRITERIA, Task, check_heuristic, check_solver, exact_solution, generate_task
from ssplan.testing._task import Action


def move(name, here, cost, *branches):
    outcomes = [
        part for chance, there in branches for part in (Fraction(chance), ("and", ("not", here), there))
    ]
    return Action(name, here, ("and", ("probabilistic", *outcomes), ("pay", cost)))


FORK = Task(
    init=("and", "(a)"),
    goal="(goal)",
    actions=(
        move("there", "(a)", 0, (1, "(b)")),
        move("back", "(b)", 0, (1, "(a)")),
        move("dash", "(a)", 1, ("1/2", "(goal)"), ("1/2", "(dead)")),
        move("creep", "(b)", 30, ("2/5", "(goal)"), ("1/10", "(dead)")),
    ),
)


def test_exact_values_are_the_hand_worked_ones():
    # Creeping takes two tries on average, and then fails one time in five.
    values = [exact_solution(FORK, criterion).value for criterion in CRITERIA]
    assert values == [60 + 100, math.inf, Fraction(1, 5), 60]
    assert exact_solution(FORK, penalty=10).value == 6
    assert exact_solution(FORK, penalty=1).value == 1
    assert exact_solution(FORK).goal_probability == Fraction(4, 5)


def test_the_tasks_have_what_is_promised():
    tasks = [generate_task(seed) for seed in range(50)]
    text = "".join(task.text for task in tasks)
    assert all(part in text for part in ("(when", "(or", "1/1000000", "(total-cost) 0)", "(:init (prob"))
    assert sum(0 < exact_solution(task).goal_probability < 1 for task in tasks) >= 5
    assert generate_task(7) == tasks[7]
    assert not any("(when" in generate_task(seed, conditional_effects=False).text for seed in range(20))


def test_an_overestimate_gets_a_small_counterexample():
    class Eager(ssplan.Heuristic):
        def estimate(self, state):
            return 2

    with pytest.raises(AssertionError, match=r"the estimate is 2 in the state .* optimal cost is") as failure:
        check_heuristic(Eager, dead_ends="penalty")
    assert str(failure.value).count("(:action") <= 3


def test_an_inadmissible_heuristic_that_says_so_passes():
    class Eager(ssplan.Heuristic):
        def estimate(self, state):
            return 0.75

    check_heuristic(ssplan.Plugin("heuristic", "eager", Eager), tasks=10)


def test_a_crash_is_a_counterexample_and_a_typo_is_not():
    class Broken(ssplan.Solver):
        pass

    with pytest.raises(AssertionError, match="the solver 'Broken' failed"):
        check_solver(Broken)
    with pytest.raises(ssplan.UsageError, match="Did you mean"):
        check_solver("ialo")
