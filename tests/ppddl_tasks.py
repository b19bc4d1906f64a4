"""Small random PPDDL tasks that use the whole language, and have structure for the grounder to find.

Things move between places, and some roads are one-way. The actions start out as ones that keep a thing in
one place, and are then disturbed, so that invariants and reductions hold in some tasks and narrowly fail in
others.
"""

import random
from functools import cache

from ppddl_reference import Reference, explore

MOST_STATES = 150
PREDICATES = {
    "at": ("thing", "place"),
    "held": ("thing",),
    "here": ("place",),
    "stock": ("place",),
    "done": ("thing",),
    "free": (),
    "intact": (),
    "road": ("place", "place"),
    "heavy": ("thing",),
}
STATIC = ("road", "heavy")
# Parameters, precondition, certain effect, and the effect that may be left to chance.
PATTERNS = [
    ("?a ?b - place", "(here ?a) (road ?a ?b)", "", "(not (here ?a)) (here ?b)"),
    ("?a ?b - place", "(here ?a) (road ?a ?b) (intact)", "(not (here ?a)) (here ?b)", "(not (intact))"),
    ("?a - place", "(here ?a) (stock ?a)", "(not (stock ?a))", "(intact)"),
    ("?t - thing ?a - place", "(at ?t ?a) (free)", "", "(held ?t) (not (at ?t ?a)) (not (free))"),
    ("?t - thing ?a - place", "(held ?t) (here ?a)", "(not (held ?t)) (free)", "(at ?t ?a)"),
    ("?t - thing ?a ?b - place", "(at ?t ?a) (road ?a ?b)", "(not (at ?t ?a))", "(at ?t ?b)"),
    ("?t - thing ?a - place", "(at ?t ?a) (here ?a)", "", "(done ?t)"),
    ("?t - thing", "(held ?t)", "(done ?t)", "(not (intact))"),
    ("?b - place", "", "", "(forall (?a - place) (not (here ?a))) (here ?b)"),
    (
        "?a ?b - place",
        "(here ?a) (road ?a ?b)",
        "(not (here ?a)) (here ?b)",
        "(forall (?t - thing) (when (at ?t ?a) (and (not (at ?t ?a)) (at ?t ?b))))",
    ),
]
WEIGHTS = [("1/2",), ("0.9",), (".25", "3/4"), ("1/3", "1/6"), ("0.33", "0.56", "0.11"), ("0", "1/5"), ("1",)]


class Generator:
    def __init__(self, seed, alike):
        self.random, self.alike = random.Random(seed), alike
        self.disturbance = self.random.choice([0, 0.05] if alike else [0, 0.05, 0.15, 0.4])
        self.objects = {
            "place": ["home", "p1", "p2", "p3"][: self.random.randint(2, 4)],
            "thing": ["t1", "t2", "t3"][: self.random.randint(1, 3)],
        }
        self.variables = 0

    def sometimes(self, chance=None):
        return self.random.random() < (self.disturbance if chance is None else chance)

    def term(self, kind, scope):
        variables = [name for name, its_kind in scope.items() if its_kind == kind]
        return self.random.choice(variables if variables and self.sometimes(0.9) else self.objects[kind])

    def atom(self, scope, fluent=False):
        name = self.random.choice([name for name in PREDICATES if not (fluent and name in STATIC)])
        return f"({' '.join([name, *(self.term(kind, scope) for kind in PREDICATES[name])])})"

    def quantified(self, word, scope, body):
        self.variables += 1
        name, kind = f"?v{self.variables}", self.random.choice(["place", "thing"])
        declared = self.random.choice([kind, kind, kind, "box", "ghost", "(either box place)"])
        return f"({word} ({name} - {declared}) {body(scope | {name: kind})})"

    def condition(self, scope, depth=2):
        def inner(scope):
            return self.condition(scope, depth - 1)

        match self.random.choice(
            ["atom", "not", "=", "and", "or", "imply", "forall", "exists"][: 2 + 3 * depth]
        ):
            case "atom":
                return self.atom(scope)
            case "not":
                return f"(not {inner(scope) if depth else self.atom(scope)})"
            case "=":
                return f"(= {self.term('place', scope)} {self.term('place', scope)})"
            case "forall" | "exists" as word:
                return self.quantified(word, scope, inner)
            case word:
                return f"({word} {inner(scope)} {inner(scope)})"

    def draw(self, branch):
        return f"(probabilistic {' '.join(f'{weight} {branch()}' for weight in self.random.choice(WEIGHTS))})"

    def effect(self, scope, depth=2):
        def inner(scope):
            return self.effect(scope, depth - 1)

        kinds = ["add", "delete", "cost", "when", "draw", "and", "forall"]
        match self.random.choice(kinds if depth else kinds[:3]):
            case "add":
                return self.atom(scope, True)
            case "delete":
                return f"(not {self.atom(scope, True)})"
            case "cost":
                return f"(increase (total-cost) {self.random.choice(['1', '0.5', '(* 2 (+ 1 1/4))'])})"
            case "when":
                return f"(when {self.condition(scope, 1)} {inner(scope)})"
            case "draw":
                return self.draw(lambda: inner(scope))
            case "and":
                return f"(and {inner(scope)} {inner(scope)})"
        return self.quantified("forall", scope, inner)

    def action(self, number, pattern):
        parameters, precondition, certain, risky = pattern
        scope = {name: "thing" if name == "?t" else "place" for name in parameters.split() if name[0] == "?"}
        if self.sometimes() and precondition:
            precondition = precondition.partition(") ")[2]
        if self.sometimes():
            precondition += " " + self.condition(scope)
        if self.sometimes():
            certain = f"(when {self.condition(scope, 1)} (and {certain}))"
        while self.sometimes():
            certain += " " + self.effect(scope)
        if self.sometimes(0.7):
            risky = self.draw(lambda: self.effect(scope, 1) if self.sometimes() else f"(and {pattern[3]})")
        cost = "(toll ?b)" if "?b" in scope and self.sometimes(0.3) else self.random.choice("011112")
        return (
            f"(:action act{number} :parameters ({parameters})\n  :precondition (and {precondition})\n"
            f"  :effect (and {certain} {risky} (increase (total-cost) {cost})))"
        )

    def init(self):
        places, things = self.objects["place"], self.objects["thing"]
        alike = self.sometimes(0.5) or self.alike
        facts = ["(here home)", "(free)", "(intact)"]
        facts += [
            f"(at {thing} {'home' if alike and not self.alike else self.random.choice(places)})"
            for thing in things
        ]
        facts += [f"(heavy {thing})" for thing in things if self.sometimes()]
        facts += [f"(stock {place})" for place in places if alike or self.sometimes(0.6)]
        facts += [f"(= (toll {p}) {1 if alike else self.random.randint(0, 3)})" for p in places]
        if self.sometimes():
            facts.pop()
        back = self.random.choice([0, 0, 0.5, 1])
        for a in places:
            ahead = [b for b in places if a != b and (a < b or self.sometimes(back))]
            facts += [f"(road {a} {b})" for b in ahead if alike or self.sometimes(0.8)]
        while self.sometimes():
            facts.append(self.draw(lambda: self.atom({}, True)))
        return " ".join(facts)

    def goal(self):
        places, things = self.objects["place"], self.objects["thing"]
        goals = [
            f"(here {places[-1]})",
            f"(at t1 {places[-1]})",
            "(done t1)",
            "(held t1)",
            "(not (stock p1))",
        ]
        goals += ["(forall (?t - thing) (done ?t))", f"(exists (?t - thing) (at ?t {places[-1]}))"]
        goals = self.random.sample(goals, self.random.randint(1, 2))
        goals += ["(intact)"] * self.sometimes(0.3)
        goals += [self.condition({})] * self.sometimes()
        return " ".join(goals).replace("t1", things[0])

    def text(self):
        predicates = " ".join(
            f"({name} {' '.join(f'?x{index}' for index in range(len(kinds)))})"
            for name, kinds in PREDICATES.items()
        )
        patterns = self.random.sample(PATTERNS, self.random.randint(3, 7))
        patterns += patterns[:1] * self.sometimes(0.2)
        actions = "\n".join(self.action(*each) for each in enumerate(patterns))
        things = self.objects["thing"]
        return f"""(define (domain random) (:types box - thing thing place ghost)
(:constants {" ".join(self.objects["place"])} - place {things[0]} - box {" ".join(things[1:])} - thing)
(:predicates {predicates}) (:functions (total-cost) (toll ?p))
{actions})
(define (problem random) (:domain random) (:init {self.init()})
(:goal (and {self.goal()})) (:metric minimize (total-cost)))"""


@cache
def generated_task(seed, alike=False):
    """A domain and problem in one text, its `Reference`, and its graph as `explore` gives it.

    With `alike`, objects tend to differ only in where they start.
    """
    for attempt in range(100):
        text = Generator(100 * seed + attempt, alike).text()
        reference = Reference(text)
        graph = explore(reference.initial, reference.is_goal, reference.transitions, MOST_STATES)
        # Tasks without a reachable goal are less telling, so only some are kept.
        if graph is not None and (seed % 8 == 0 or (len(graph) > 3 and None in graph.values())):
            return text, reference, graph
    raise AssertionError("the generator found no small task")
