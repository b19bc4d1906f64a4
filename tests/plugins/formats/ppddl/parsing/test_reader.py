"""The language's corners, the quirks of real files, the cost conventions and the errors."""

import re

import pytest
from ppddl_reference import explore_ssp, optimal_values

from ssplan import log
from ssplan.errors import InputError, UnsupportedError
from ssplan.ground import GroundSSP
from ssplan.plugins.formats.ppddl import find_domain, holds_only_domain, read
from ssplan.source import Source

DOMAIN = """(define (domain trip)
  (:requirements :typing :probabilistic-effects)
  (:types zone)
  (:predicates (at ?loc - zone) (road ?from ?to - zone) (dead))
  (:functions (toll ?loc - zone))
  (:action go
    :parameters (?from ?to - zone)
    :precondition (and (at ?from) (road ?from ?to) (not (dead)))
    :effect (and (probabilistic 0.25 (and (not (at ?from)) (at ?to))) ; PAY
    )))
"""
PROBLEM = """(define (problem home) (:domain trip)
  (:objects a b c - zone)
  (:init (at a) (road a b) (road b c))
  (:goal (at c)) ; METRIC
)
"""
TEXT = DOMAIN + PROBLEM
VALUE = 8  # Two roads, at four tries each.


def changed(*pairs):
    text = TEXT
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


def value(problem, **source):
    ssp = GroundSSP(read(Source(problem=problem, **source)))
    values = optimal_values(explore_ssp(ssp), 500)
    return pytest.approx(sum(chance * values[state] for state, chance in ssp.initial_distribution()))


@pytest.fixture
def warnings(monkeypatch):
    messages = []
    monkeypatch.setattr(log, "warning", messages.append)
    return messages


@pytest.mark.parametrize(
    "content",
    [
        TEXT.upper().encode(),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        TEXT.replace(" ", "\t").encode(),
        TEXT.replace(" ", "\xa0").encode(),
        TEXT.encode("utf-8-sig"),
        DOMAIN.encode("utf-8-sig") + PROBLEM.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-16-le"),
        TEXT.replace("dead", "d\xe9c\xe9d\xe9").encode("latin-1"),
        b"; caf\xe9 \xff (\n" + TEXT.encode(),
        (PROBLEM + DOMAIN).encode(),
    ],
)
def test_a_file_as_people_save_it(tmp_path, content):
    path = tmp_path / "task.pddl"
    path.write_bytes(content)
    assert value(path) == VALUE
    assert value(path, domain=path) == VALUE


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8"])
def test_names_outside_ascii_keep_their_letters(tmp_path, encoding):
    path = tmp_path / "task.pddl"
    domain = "(define (domain d) (:predicates (arrivé)) (:action DÉPART :effect (arrivé)))"
    path.write_text(domain + "(define (problem p) (:domain d) (:goal (arrivé)))", encoding)
    task = read(Source(problem=path))
    assert (list(task.action_names), list(task.atoms)) == (["(départ)"], [None, "(arrivé)"])


@pytest.mark.parametrize(
    "pairs",
    [
        ("(:requirements :typing :probabilistic-effects)", ""),
        (":probabilistic-effects", ":fluents :durative-actions :nonsense"),
        ("(:types zone)", "", "    )))", ")) (:types zone))"),
        ("(:objects a b c - zone)", "", "(:types zone)", "(:types zone) (:constants a b c - zone)"),
        ("(:types zone)", "(:types zone) (:constants a - zone)"),
        ("(:types zone)", "(:types zone) (:action idle) (:action wait :parameters () :effect (and ()))"),
        ("(:init (at a)", "(:init (at a) (at a) (not (at b)) (= (total-cost) 0)"),
        ("(dead)))", "dead))"),
        (" - zone", " -zone"),
        ("zone", "int"),
        ("(:action go", "(:action at", " b", " at"),
        ("(road ?from ?to - zone)", "(road ?x ?x - zone)"),
        ("(at ?from) (road ?from ?to)", "(at?from)(road?from?to)", "(?from ?to - zone)", "(?from?to - zone)"),
        ("dead", "dead?", "road ?", "road??", "road ", "road? "),
        ("(:types zone)", "(:types zone ()) (:constants ())"),
        ("0.25", "0.7499999999999999 (and) 0.25"),
        ("0.25", "0.7500000000000001 (and) 0.25"),
        ("0.25", "0.74999 (and) 0.25"),
        ("0.25", ".25"),
        ("0.25", "1/4"),
        ("0.25", "0 (dead) 2.5e-1"),
        ("; METRIC", "(:goal-reward 100) (:metric maximize (reward))"),
        ("(:types zone)", "(:types zone town)", "(?from ?to - zone)", "(?from ?to - (either town zone))"),
        ("(:types zone)", "(:types town - zone)", "a b c - zone", "a - zone b c - town"),
        ("(not (at ?from))", "(not (at ?from)) (not (at ?to))"),
    ],
)
def test_quirks_change_nothing(pairs, warnings):
    assert value(changed(*pairs)) == VALUE
    assert not warnings


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        (("(:domain trip)", "(:domain tour)"), "names the domain 'tour', not 'trip'"),
        (("(:types zone)", "(:types zone)07"), "stray number 07"),
        (("(:types zone)", ""), "the type 'zone' is not declared"),
        (("(:types zone)", "(:types)"), "the type 'zone' is not declared"),
        (("b c - zone", "b c - zone l - lamp"), "the type 'lamp' is not declared"),
        (("(at ?loc - zone)", "(at ?loc - zones)"), "the type 'zones' is not declared"),
        (
            (
                "b c - zone",
                "b c - zone l - lamp",
                "(:goal (at c))",
                "(:goal (and (at c) (exists (?l - lamp) ())))",
            ),
            "the type 'lamp' is not declared",
        ),
        (("0.25", "0.7500075 (and) 0.2500025"), "sum to 1.00001, and are scaled down"),
        (("0.25", "0.749999 (and) 0.25"), "sum to 0.999999, so with the tiny rest"),
        (("(:init (at a)", "(:init (probabilistic 0.666667 (at a) 0.333334 (at a))"), "scaled down"),
    ],
)
def test_quirks_that_get_a_warning(pairs, message, warnings):
    assert value(changed(*pairs)) == VALUE
    (warning,) = warnings
    assert message in warning


@pytest.mark.parametrize("in_init", [False, True])
def test_probabilities_that_a_script_printed_leave_no_rest(in_init, warnings):
    draws = [f"(probabilistic {n / 100} (a) {1 - n / 100} (b))" for n in range(1, 100)]
    for draw in draws:
        text = f"""(define (domain d) (:predicates (a) (b)) (:action go :effect {"(a)" if in_init else draw}))
            (define (problem p) (:init {draw if in_init else ""}) (:goal (or (a) (b))))"""
        ssp = GroundSSP(read(Source(problem=text)))
        outcomes = ssp.initial_distribution() if in_init else ssp.transitions(0)[0][2]
        assert [ssp.is_goal(state) for state, _ in outcomes] == [True, True]
    assert not warnings


@pytest.mark.parametrize(
    ("draw", "chances", "warning_count"),
    [
        ("0.999999 (a)", [1e-6, 0.999999], 0),
        ("0.333333 (a) 0.666666 (b)", [1e-6, 0.333333, 0.666666], 1),
        ("0.5 (a) 0.49999999999998 (b)", [2e-14, 0.49999999999998, 0.5], 1),
        ("0.5 (a) 0.49999999999999 (b)", [0.5, 0.5], 0),
        ("1 (a) 1e-20 (b)", [1e-20, 1], 0),
        ("1e-20 (a)", [1e-20, 1], 0),
        ("1.00001 (a)", [1], 1),
    ],
)
def test_the_outcomes_of_a_sum_near_one(draw, chances, warning_count, warnings):
    actions = "".join(f"(:action {name} :effect (probabilistic {draw}))" for name in ("one", "two"))
    text = f"(define (domain d) (:predicates (a) (b)) {actions}) (define (problem p) (:goal (or (a) (b))))"
    outcomes = GroundSSP(read(Source(problem=text))).transitions(0)[0][2]
    assert sorted(chance for _, chance in outcomes) == pytest.approx(chances, rel=1e-13, abs=0)
    assert [("The same goes for 1 more" in each) for each in warnings] == [True] * warning_count


def test_an_initial_state_whose_probability_underflows_is_kept():
    text = changed("(:init", "(:init (probabilistic 1e-200 (probabilistic 1e-200 (dead)))")
    assert len(GroundSSP(read(Source(problem=text))).initial_distribution()) == 2


def test_an_empty_init_leaves_only_giving_up():
    assert value(changed("(:init (at a) (road a b) (road b c))", "(:init)")) == 500


def test_the_value_is_the_expectation_over_initial_states():
    assert value(changed("(at a)", "(probabilistic 1/2 (at a) 1/4 (at b))")) == 8 / 2 + 4 / 4 + 500 / 4


@pytest.mark.parametrize(
    ("payment", "metric", "costs", "convention", "step"),
    [
        ("(increase (total-cost) 3)", "minimize (total-cost)", "auto", "total-cost", 3),
        ("(increase (total-cost) 3)", "", "auto", "unit", 1),
        ("(increase (total-cost) 3)", "", "total-cost", "total-cost", 3),
        ("", "minimize (total-cost)", "auto", "unit", 1),
        ("(decrease (reward) 3)", "maximize (reward)", "auto", "reward", 3),
        ("(decrease reward 3)", "maximize reward", "auto", "reward", 3),
        ("(decrease reward 3)", "", "auto", "step-reward", 4),
        ("(increase reward 1)", "", "auto", "step-reward", 0),
        ("(increase reward 9)", "maximize (reward)", "unit", "unit", 1),
        ("(decrease reward 3)", "", "total-cost", "total-cost", 0),
        ("(probabilistic 1/2 (decrease reward 6) 1/4 (increase reward 4))", "", "reward", "reward", 2),
        ("(decrease reward .3) (increase reward .1) (increase reward .2)", "", "reward", "reward", 0),
        ("(when (at a) (decrease reward 5))", "", "reward", "reward", 5 / 2),
        ("(when (at a) (and (decrease reward 5) (increase reward 3)))", "", "reward", "reward", 1),
        ("(decrease reward (/ (- (* 2 (toll ?to)) 1) 2))", "", "reward", "reward", (2.5 + 4.5) / 2),
    ],
)
def test_cost_conventions(payment, metric, costs, convention, step):
    tolls = "(:init (= (toll b) 3) (= (toll c) 5)"
    text = changed("; PAY", payment, "; METRIC", metric and f"(:metric {metric})", "(:init", tolls)
    assert read(Source(problem=text, costs=costs)).cost_convention == convention
    assert value(text, costs=costs) == VALUE * step


def test_a_gain_is_fine_where_a_cost_always_outweighs_it():
    payment = "(when (dead) (increase reward 9)) (when (at c) (increase reward 2)) (probabilistic .5 (dead))"
    linked = "(when (or (at a) (at c)) (decrease reward 2))"
    text = changed("; PAY", payment + linked, "(road b c)", "(road c a) (road b c)")
    assert read(Source(problem=text, costs="reward")).minimum_costs.min() == 0


def test_an_action_whose_cost_has_no_value_does_not_exist(warnings):
    text = changed("; PAY", "(decrease reward (toll ?to))", "(:init", "(:init (= (toll b) 3)")
    assert value(text) == 500
    assert "(go b c) is left out" in warnings[0]


@pytest.mark.parametrize(
    ("pairs", "line", "message"),
    [
        (("(not (dead)))", "(not (dead))"), 8, "still open at :effect on line 9"),
        (("(not (dead)))", "(not (dead))))"), 9, "unbalanced"),
        (("METRIC\n)", "\n"), 11, "never closed"),
        (("METRIC\n)", "\n))"), 15, "closes nothing"),
        (("(road a b)", "(raod a b)"), 13, "unknown predicate 'raod'. Did you mean 'road'?"),
        (("(:goal (at c))", "(:goal (at cc))"), 14, "unknown object 'cc'. Did you mean 'c'?"),
        (("c - zone", "c - zones"), 12, "unknown type 'zones'. Did you mean 'zone'?"),
        (("b c - zone", "b c - zone d - zoen"), 12, "unknown type 'zoen'. Did you mean 'zone'?"),
        (("a b c - zone", "a b - zone c - lamp"), 12, "unknown type 'lamp'"),
        (("(?from ?to - zone)", "(?from ?to - lamp)"), 7, "unknown type 'lamp'"),
        (("(:goal (at c))", "(:goal (forall (?z - zones) (at ?z)))"), 14, "unknown type 'zones'"),
        (("0.25", "0.750011 (dead) 0.25"), 9, "sum to 1.000011"),
        (("(and (at ?from)", "(and (at ?form)"), 8, "unknown variable '?form'. Did you mean '?from'?"),
        ((":precondition", ":precondtion"), 8, "Did you mean ':precondition'?"),
        (("(road a b)", "(road a)"), 13, "takes 2 arguments, not 1"),
        (("0.25", "-0.25"), 9, "cannot be negative"),
        (("0.25", "0.8 (dead) 0.25"), 9, "sum to 1.05"),
        (("0.25", "1/0"), 9, "division by zero"),
        (("0.25", "nan"), 9, "expected a probability"),
        (("(:goal (at c))", ""), 11, "no goal"),
        (("; PAY", "(decrease reward (/ 1 0))"), 6, "divides by zero"),
        (("(:types zone)", "(:types zone) oops"), 3, "expected a section"),
    ],
)
def test_errors_name_their_place_and_cause(tmp_path, pairs, line, message):
    path = tmp_path / "task.pddl"
    path.write_text(changed(*pairs))
    with pytest.raises(InputError) as caught:
        read(Source(problem=path))
    headline, shown, _ = str(caught.value).split("\n")
    assert re.match(rf"{re.escape(str(path))}, line {line}, column \d+: ", headline)
    assert message in headline
    assert shown.strip() in path.read_text().split("\n")[line - 1]


@pytest.mark.parametrize(
    ("pairs", "feature"),
    [
        (("; PAY", "(assign (reward) 1)"), "'assign' effects on the cost"),
        (("; PAY", "(increase (toll ?to) 1)", "0.25", "(toll ?to)"), "probabilities that depend on numeric"),
        (("(:types zone)", "(:types zone) (:axiom)"), ":axiom"),
        (("(:action", "(:durative-action"), "durative actions"),
    ],
)
def test_unsupported_features_are_named(pairs, feature):
    with pytest.raises(UnsupportedError, match=feature):
        read(Source(problem=changed(*pairs)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"; nothing\n", "empty"),
        (b"\x7fELF\0\1", "binary"),
        (DOMAIN.encode(), "only a domain"),
        (PROBLEM.encode(), "found no domain"),
        (None, "cannot read"),
    ],
)
def test_files_without_a_task(tmp_path, content, message):
    if content is not None:
        (tmp_path / "task.pddl").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(Source(problem=tmp_path / "task.pddl"))


@pytest.mark.parametrize(
    "name", ["domain", "p01-big-domain", "p01-domain", "domain_p01-big", "domain-p01-big"]
)
def test_the_domain_is_found_beside_the_problem(tmp_path, name):
    problem, domain = tmp_path / "p01-big.pddl", tmp_path / f"{name}.pddl"
    problem.write_text(PROBLEM)
    domain.write_text(DOMAIN)
    files = []
    assert value(problem, files_read=files) == VALUE
    assert files == [problem, domain]
    assert find_domain(problem) == domain
    assert holds_only_domain(domain) and not holds_only_domain(problem)
