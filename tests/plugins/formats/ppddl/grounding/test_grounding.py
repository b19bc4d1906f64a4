"""Large maps, equal draws, and the note on a goal that nothing achieves."""

import attrs
import pytest
from ppddl_reference import Reference, explore
from ppddl_tasks import generated_task

from ssplan.ground import GroundSSP
from ssplan.plugins.formats.ppddl import Limits, read
from ssplan.source import Source

GO = "(and (not (at ?from)) (at ?to))"


def labelled_graph(text, limits=None):
    """What the reference's `explore` gives, from the grounder."""
    ssp = GroundSSP(read(Source(problem=text, prune=False, costs="total-cost"), limits))

    def label(state):
        return ssp.state_label(state) | set(ssp.task.static_atoms)

    graph, pending = {}, [state for state, _ in ssp.initial_distribution()]
    while pending:
        state = pending.pop()
        if label(state) not in graph:
            choices = graph[label(state)] = None if ssp.is_goal(state) else {}
            for action, cost, outcomes in [] if choices is None else ssp.transitions(state):
                chances = {label(successor): chance for successor, chance in outcomes}
                choices[ssp.action_label(action)] = pytest.approx(cost), pytest.approx(chances)
                pending += dict(outcomes)
    return graph


def reference_graph(text):
    reference = Reference(text)
    return explore(reference.initial, reference.is_goal, reference.transitions)


def corridor(cells, action, goal="(at c1)"):
    roads = " ".join(f"(road c{n} ahead c{n + 1}) (road c{n + 1} back c{n})" for n in range(cells - 1))
    return f"""(define (domain d) (:types cell way) (:constants ahead back - way)
        (:predicates (at ?c) (seen ?c) (road ?a ?w ?b)) (:action go {action}))
        (define (problem p) (:domain d) (:objects {" ".join(f"c{n}" for n in range(cells))} - cell)
        (:init (at c0) (road c0 back c0) {roads}) (:goal {goal}))"""


GUARDED = [
    f":parameters (?from - cell) :precondition (at ?from) :effect (forall (?to - cell) {effect})"
    for effect in (
        f"(when (road ?from ahead ?to) {GO})",
        f"(probabilistic 1/2 (when (and (not (seen ?to)) (road ?from ahead ?to)) {GO}))",
    )
] + [
    f""":parameters (?w - way) :precondition (and)
        :effect (forall (?from ?to - cell) (when (and (at ?from) (road ?from ?w ?to)) {GO}))""",
    """:parameters () :precondition (and)
        :effect (forall (?a ?b - cell ?w - way) (when (and (at ?a) (road ?a ahead ?b)) (at ?b)))""",
    """:parameters (?to - cell) :effect (at ?to)
        :precondition (exists (?from - cell ?w - way) (and (road ?from ?w ?to) (at ?from)))""",
    """:parameters (?to - cell) :effect (at ?to)
        :precondition (forall (?from - cell) (imply (road ?from ahead ?to) (at ?from)))""",
    """:parameters (?to - cell) :effect (at ?to)
        :precondition (exists (?c - cell) (and (road ?c back ?c) (at ?c) (not (at ?to))))""",
]


@pytest.fixture
def always_guard(monkeypatch):
    monkeypatch.setattr("ssplan.plugins.formats.ppddl.grounding.guards._FEW_INSTANCES", 0)


@pytest.mark.parametrize("action", GUARDED, ids=range(len(GUARDED)))
def test_a_static_atom_guides_a_quantifier(action, always_guard):
    text = corridor(4, action, "(at c3)")
    assert labelled_graph(text) == reference_graph(text)
    # Expanded in full, each would take at least 150 * 150 steps.
    assert read(Source(problem=corridor(150, action)), Limits(max_size=20_000)).action_count


@pytest.mark.parametrize(
    "condition",
    [
        "(exists (?c - cell) (and (not (road ?c ahead ?to)) (at ?c)))",
        "(exists (?c - cell) (or (road ?c ahead ?to) (seen ?c)))",
        "(forall (?c - cell) (or (road ?c ahead ?to) (not (at ?c))))",
    ],
)
def test_an_atom_that_is_not_required_is_no_guard(condition, always_guard):
    action = f":parameters (?to - cell) :precondition {condition} :effect (and (at ?to) (seen ?to))"
    text = corridor(4, action, "(and (at c2) (at c3))")
    assert labelled_graph(text) == reference_graph(text)


@pytest.mark.parametrize("seed", range(12))
def test_guards_change_no_generated_task(seed, always_guard):
    text, _, graph = generated_task(seed)
    assert labelled_graph(text) == graph


@pytest.mark.parametrize(
    "link",
    [
        "(exists (?w - way) (road ?from ?w ?to))",
        """(or (road ?from ahead ?to)
            (exists (?c - cell) (and (= ?c ?to) (exists (?w - way) (road ?c ?w ?from)))))""",
    ],
)
def test_exists_narrows_the_bindings(link):
    action = f":parameters (?from ?to - cell) :precondition (and (at ?from) {link}) :effect {GO}"
    text = corridor(6, action, "(at c5)")
    assert labelled_graph(text, Limits(max_actions=11)) == reference_graph(text)


def test_stated_facts_do_not_count_as_reached_atoms():
    action = (
        f":parameters (?from ?to - cell) :precondition (and (at ?from) (road ?from back ?to)) :effect {GO}"
    )
    task = read(Source(problem=corridor(500, action), prune=False), Limits(max_atoms=600))
    assert list(task.action_names) == ["(go c0 c0)"]


def test_a_binding_counts_once_whatever_it_adds():
    action = f""":parameters (?from ?to - cell) :precondition (and (at ?from) (road ?from ahead ?to))
        :effect (and {GO} (seen ?from))"""
    # 300 each of bindings, `at`, `seen` and objects.
    assert (
        read(Source(problem=corridor(300, action), prune=False), Limits(max_atoms=1250)).action_count == 299
    )


def test_the_default_limits_hold_a_grid_of_300_by_300_with_eight_neighbours():
    limits, moves = attrs.asdict(Limits()), 8 * 300**2
    assert limits["max_bytes"] > moves * len("    (adjacent cell-299-299 cell-299-299)\r\n")
    assert min(limits["max_atoms"], limits["max_actions"]) > 2.5 * moves


@pytest.mark.parametrize(
    "draw",
    [
        "(probabilistic 1/2 (and (not (at c0)) (at c1)) 1/2 (and (not (at c0)) (at c2)))",
        "(probabilistic 1/2 (not (at c0)) 1/2 (at c0))",
        "(probabilistic 1/4 (and (not (at c0)) (at c1)) 1/4 (and (at c1) (not (at c0))))",
        "(when (seen c0) (probabilistic 1/2 (and (not (seen c0)) (increase (total-cost) 3))))",
        "(probabilistic 1/2 (and (seen c0) (increase (total-cost) 3)) 1/2 (seen c0))",
    ],
)
def test_equal_draws_are_independent(draw):
    action = f":parameters () :precondition (at c0) :effect (and {draw} {draw} (probabilistic 1/3 (seen c0)))"
    text = corridor(3, action, "(and (at c1) (at c2))")
    assert labelled_graph(text) == reference_graph(text)


@pytest.mark.parametrize(
    ("goal", "blamed"),
    [
        ("(and (at c1) (seen c1))", "(seen c1)"),
        ("(and (at c1) (not (at c0)))", "(not (at c0))"),
        ("(road c2 ahead c0)", "(road c2 ahead c0)"),
        ("(at ahead)", "(at ahead)"),
        ("(forall (?c - cell) (imply (road c0 ahead ?c) (seen ?c)))", "(seen c1)"),
        ("(exists (?c - cell) (and (road c1 ahead ?c) (seen ?c)))", "(seen c2)"),
        ("(not (exists (?c - cell) (at ?c)))", "(not (at c0))"),
        ("(forall (?c - cell) (seen ?c))", "(seen c0), (seen c1), (seen c2) and more"),
        ("(or (seen c0) (at c1))", None),
        ("(forall (?c - cell) (at ?c))", None),
    ],
)
def test_a_note_names_the_goal_atom_that_nothing_achieves(goal, blamed):
    source = Source(problem=corridor(4, ":parameters (?c - cell) :effect (at ?c)", goal))
    read(source)
    assert [note.split(", which")[0] for note in source.notes] == [f"The goal asks for {blamed}"] * bool(
        blamed
    )
