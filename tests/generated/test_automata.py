"""Drawn networks, in both languages, against the naive interpreter.

`cd tests; python -m generated.test_automata 100 200` tries further seeds.
"""

import math
import sys
from collections import Counter, defaultdict
from itertools import count

import pytest
from generated.automata_families import Draft, Question, prism_property
from generated.automata_interpreter import Interpreted

import ssplan
from ssplan.run import Run
from ssplan.settings import Settings
from ssplan.source import Source

KINDS = ["F", "U", "steps", "reward", "R", "C"]


def drawn(seed, fewest=8, most=150, **shape):
    """A network, and a target that one of its later states meets."""
    for attempt in count():
        draft = Draft(f"{seed} {attempt}", **shape)
        if fewest <= math.prod(map(len, draft.ranges.values())) <= 4 * most:
            model = Interpreted(draft)
            if fewest <= len(states := model.reachable()) <= most:
                break
    values = model.values(draft.random.choice(states[len(states) // 2 :]))
    first, *others = [
        ("=", name, values[name]) for name in draft.random.sample(list(values), min(2, len(values)))
    ]
    return draft, model, ("&", first, *others) if others else first


def versions(draft, question):
    yield draft.prism(), {"format": "prism", "property": prism_property(question)}
    yield draft.jani(question), {"format": "jani"}
    yield draft.jani(question), {"format": "jani", "property": prism_property(question)}


def summary(choices):
    """What must be equal, in any order."""
    return Counter(
        (
            round(float(cost), 9),
            frozenset((state, round(float(chance), 12)) for state, chance in outcomes.items()),
        )
        for cost, outcomes in choices
    )


def check_graph(seed):
    draft, model, _ = drawn(seed)
    for text, settings in list(versions(draft, Question("R", "min")))[:2]:
        ssp = Run(Settings.of(settings)).read(Source(problem=text))
        table = ssp.tabulate()
        states = [tuple(map(ssp.state_label(it).get, draft.ranges)) for it in range(len(table.goals))]
        assert sorted(states) == sorted(model.reachable())
        assert {states[it] for it, _ in ssp.initial_distribution()} == set(model.initial)
        for number, state in enumerate(states):
            expected = []
            for choice in model.choices(state):
                outcomes = defaultdict(int)
                for chance, after, _ in choice:
                    outcomes[after] += chance
                expected.append((sum(chance * reward for chance, _, reward in choice), outcomes))
            found = ssp.transitions(number)
            assert summary((cost, {states[it]: p for it, p in rest}) for _, cost, rest in found) == summary(
                expected
            )
            assert len({ssp.action_label(action) for action, _, _ in found}) == len(found)
            stored = []
            for choice in range(*table.choice_starts[number : number + 2]):
                span = slice(*table.outcome_starts[choice : choice + 2])
                outcomes = list(zip(table.successors[span], table.probabilities[span], strict=True))
                stored.append((table.actions[choice], table.costs[choice], outcomes))
            assert stored == found


def check_answer(text, settings, exact, **search):
    result = ssplan.solve(text, **settings, **search)
    assert result.status == "solved"
    assert result.infinite == (exact == math.inf)
    if not result.infinite:
        assert result.value == pytest.approx(exact, rel=1e-6, abs=1e-13)
        assert result.lower_bound <= exact * (1 + 1e-9) + 1e-13
        assert result.upper_bound >= exact * (1 - 1e-9) - 1e-13
        assert result.upper_bound - result.lower_bound <= 1e-6 * result.value
        assert ssplan.evaluate(result.policy, text, **settings).value == pytest.approx(
            exact, rel=2e-6, abs=1e-13
        )
    return result


def check_values(seed, kind, **shape):
    draft, model, target = drawn(seed, **shape)
    question = draft.question(kind, target)
    exact = model.answer(question)
    for text, settings in versions(draft, question):
        check_answer(text, settings, exact)


def check_grounded(seed):
    draft, model, target = drawn(seed, flat=True)
    kind, direction = [("R", "min"), ("U", "max")][seed % 2]
    question = draft.question(kind, target)._replace(direction=direction)
    exact = model.answer(question)
    for (text, settings), heuristic in zip(versions(draft, question), ["hmax", "auto", "pdb"], strict=True):
        check_answer(text, settings, exact, heuristic=heuristic)


@pytest.mark.parametrize("seed", range(8))
def test_the_graph_is_the_interpreters(seed):
    check_graph(seed)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_values_are_the_references(kind, seed):
    check_values(f"{kind} {seed}", kind)


def test_values_of_a_mid_sized_network():
    draft, model, target = drawn("R", fewest=500, most=1200, width=6)
    for question in (draft.question("R", target), draft.question("U", target)):
        check_answer(*next(versions(draft, question)), model.answer(question))


@pytest.mark.parametrize("seed", range(4))
def test_a_network_that_fits_a_ground_task_gets_heuristics(seed):
    check_grounded(seed)


if __name__ == "__main__":
    for seed in range(*map(int, sys.argv[1:])):
        print(seed, end=" ", flush=True)
        check_graph(seed)
        check_grounded(seed)
        for kind in KINDS:
            check_values(f"{kind} {seed}", kind)
