"""The kit passes correct outside plugins and fails wrong ones, also a solver whose work a driver would do."""

import attrs
import pytest
from release.plugins.ssplan_tutorial import Sweeps

import ssplan
from ssplan.check import Check
from ssplan.registry import Registry
from ssplan.testing import check_settings, check_solver


class ValueIteration(ssplan.Solver):
    def solve(self, epsilon):
        states = self.explore()
        while not self.space.pause_due():
            if max(map(self.back_up, states), default=0) <= epsilon:
                return True
        return False

    def explore(self):
        states = list(dict.fromkeys(self.space.initial_states()))
        for state in states:
            if not self.space.is_terminal(state):
                self.admit(state)
                reached = {s for c in self.space.internal_choices(state) for s, _ in self.space.outcomes(c)}
                states += reached.difference(states)
        return states

    def admit(self, state):
        self.space.admit_all(state)

    def back_up(self, state):
        return self.space.backup(state)


class Idle(ssplan.Solver):
    def solve(self, epsilon):
        return False


class Boastful(ssplan.Solver):
    def solve(self, epsilon):
        return True


class FirstAction(ValueIteration):
    def admit(self, state):
        self.space.open(state)
        for choice in self.space.choices_of(state)[:1]:
            self.space.admit(state, choice)


class FirstPolicy(ValueIteration):
    """Its values are right, and its policy is not."""

    def solve(self, epsilon):
        finished = super().solve(epsilon)
        for state in self.explore():
            if not self.space.is_terminal(state) and (choices := self.space.choices_of(state)):
                self.space.set_policy(state, choices[0])
        return finished


class Hasty(ValueIteration):
    def solve(self, epsilon):
        return super().solve(0.5)


class WrongOnlyIfPlain(FirstAction):
    def admit(self, state):
        (FirstAction if self.space.plain else ValueIteration).admit(self, state)


class FromAbove(ValueIteration):
    """Correct, but for its promise."""

    def __init__(self, space, options):
        super().__init__(space, options)
        self.keeps_lower_bound = True
        for state in self.explore():
            space.set_value(state, min(space.give_up_cost, 1e6))


@pytest.mark.parametrize("solver", [ValueIteration, Sweeps])
def test_a_correct_solver_passes(solver):
    check_solver(solver, tasks=8)


@pytest.mark.parametrize(
    "solver", [Idle, Boastful, FirstAction, FirstPolicy, Hasty, WrongOnlyIfPlain, FromAbove]
)
@pytest.mark.parametrize("criterion", ["penalty", "max-prob"])
def test_a_wrong_solver_fails(solver, criterion):
    with pytest.raises(AssertionError, match=r"on this task:\s+\(define"):
        check_solver(solver, tasks=10, dead_ends=criterion)


def test_a_discount_takes_the_place_of_the_criteria():
    for discount in (0, 0.5, 0.99):
        check_settings(discount=discount, heuristic="auto", tasks=8)


class Unchanged(ssplan.Reduction):
    def reduce(self, task):
        return task


class Cheaper(ssplan.Reduction):
    def reduce(self, task):
        return attrs.evolve(task, action_costs=task.action_costs / 2, minimum_costs=task.minimum_costs / 2)


class Impatient(ssplan.Wrapper):
    def is_goal(self, state):
        return state == 3 or self.parent.is_goal(state)


@pytest.mark.parametrize(
    ("setting", "right", "wrong"),
    [("reductions", Unchanged, Cheaper), ("wrappers", ssplan.Wrapper, Impatient)],
)
def test_a_reduction_and_a_wrapper_are_subjects(setting, right, wrong):
    check_settings(tasks=8, heuristic="hmax", **{setting: right})
    with pytest.raises(AssertionError, match=f"--{setting} {wrong.__name__}"):
        check_settings(tasks=8, **{setting: wrong})


def test_a_reduction_that_does_not_keep_what_it_claims_fails():
    relevance = Registry().find("reduction", "relevance").plugin
    boastful = attrs.evolve(relevance, name="boastful", keeps=(*relevance.keeps, "discount"))
    with pytest.raises(AssertionError, match=r"--discount 0\.9"):
        check_settings(reductions=boastful, discount=0.9)


class SecondOpinion(Check):
    excess = 0

    def __init__(self, space, options):
        super().__init__(space, options)
        self.inner = space.context.build("check", "bounds", space)
        self.solution = self.inner.solution

    def judge(self):
        status = self.inner.judge()
        self.solution.lower_bound += self.excess
        return status


class Generous(SecondOpinion):
    excess = 0.01


def test_a_check_is_a_subject():
    check_settings(tasks=5, check=SecondOpinion)
    with pytest.raises(AssertionError, match="is above the optimum"):
        check_settings(tasks=5, check=Generous)
