"""Seeded families of PPDDL tasks. Each function fills in a `Draft`; a larger `size` gives more states."""

import re
from fractions import Fraction
from itertools import pairwise

_COST_MENUS = ("1", "1", "1 2 5", "0 1 1", "0 0 1 3", "0 0.25 1 7", "1 30 1000", "0.001 0.01 1")
_RARE = ("1/1000", "1/100000", "1/1000000", "1/1000000000")


def every(*parts):
    return "(and " + " ".join(part for part in parts if part) + ")"


def swap(old, new):
    return f"(and (not {old}) {new})"


def draw(*branches):
    """Takes a probability, an effect, a probability, and so on."""
    return "(probabilistic " + " ".join(map(str, branches)) + ")"


def either(chance, first, second):
    return draw(chance, first, 1 - Fraction(chance), second)


class Draft:
    """A task in the making. Every action needs `(alive)`, unless it says otherwise."""

    def __init__(self, source):
        self.random, self.pick = source, source.choice
        self.objects, self.predicates, self.actions = {}, {}, []
        self.functions, self.rules = [], []
        self.init, self.goal = ["(alive)"], ["(alive)"]
        self._costs = self.pick(_COST_MENUS).split()
        self._has_rare_events = self.chance(0.25)
        self.is_risky = self.chance(0.6)

    def chance(self, probability):
        return self.random.random() < probability

    def maybe(self, probability, text):
        return text if self.chance(probability) else ""

    def likely(self):
        if self._has_rare_events and self.chance(0.4):
            return self.pick([Fraction(self.pick(_RARE)), 1 - Fraction(self.pick(_RARE))])
        return Fraction(self.pick(["1/2", "1/2", "3/4", "9/10", "1/3", "4/5", "99/100"]))

    def unlikely(self):
        rare = self._has_rare_events and self.chance(0.6)
        return Fraction(self.pick(_RARE if rare else ["1/2", "1/5", "1/10", "1/20", "1/100"]))

    def risk(self, probability=1):
        """An effect that may be fatal, in a task that has such."""
        effect = draw(self.unlikely(), "(not (alive))")
        return effect if self.chance(probability) and self.is_risky else ""

    def pay(self):
        return f"(increase (total-cost) {self.pick(self._costs)})"

    def declare(self, kind, count, *predicates):
        """Objects of a new type, and predicates such as `(road ?a ?b)` whose arguments have that type."""
        self.objects[kind] = [f"{kind}{number}" for number in range(count)]
        for text in predicates:
            self.predicates[text[1:].split()[0]] = re.sub(r"(\?\w+)", rf"\1 - {kind}", text)
        return self.objects[kind]

    def number(self, term, start=None):
        """Declares a function. `numeric_interpreter` says how to name it."""
        self.functions.append(term)
        self.init += [f"(= {term} {start})"] * (start is not None)
        return term

    def action(self, name, parameters, condition, *effects, cost=None, alive="(alive)"):
        pay = self.pay() if cost is None else f"(increase (total-cost) {cost})"
        self.actions.append(
            f"(:action {name} :parameters ({parameters}) :precondition {every(alive, condition)}\n"
            f"    :effect {every(*effects, pay)})"
        )

    def garnish(self):
        """Adds actions that help nobody to a goal, which reductions drop and a discounted run may need."""
        if self.chance(0.3):
            self.action("wait", "", "", cost=self.pick([0, 0.125, 1]))
        if self.chance(0.3):
            gain = self.maybe(0.5, self.pick(self.goal))
            # No effect can state a comparison or a derived atom.
            self.action("quit", "", "" if self.functions or self.rules else gain, "(not (alive))")
        if self.chance(0.25):
            self.action("haunt", "", "(not (alive))", self.maybe(0.5, draw("1/2", "(noise)")), alive="")
        if self.chance(0.3):
            self.action("sit", "", "(not (seated))", "(seated)", cost=0)
            self.action("stand", "", "(seated)", "(not (seated))", self.risk(0.2), cost=0)
            self.goal += [self.pick(["(seated)", "(not (seated))"])] * self.chance(0.3)
        if self.chance(0.2):
            self.action("sweep", "", "", either(self.likely(), "(not (dust))", "(dust)"))
            self.init.append(self.maybe(0.5, draw("1/4", "(dust)")))
        if self.chance(0.2):
            twin = self.pick(self.actions).replace("(:action ", "(:action also-")
            self.actions.append(twin.replace(":parameters (", ":parameters (?unread - label "))
            self.declare("label", 2)
        if self.chance(0.1):
            self.action("gamble", "", "(not (gambled))", "(gambled)", self.risk(), draw("1/50", "(pardon)"))
            self.goal = [f"(or (pardon) {every(*self.goal)})"]
        if self.chance(0.15):
            # The lever always applies, and mostly does nothing.
            pulled = f"(when {every(self.pick(self.goal), '(not (pulled))')} (and (pulled) {self.pay()}))"
            self.action("pull", "", "", pulled, f"(when (pulled) {draw(self.likely(), '(rung-out)')})")
            self.goal.append("(rung-out)")
        if self.chance(0.2):
            ready = every(*self.goal)
            self.action("sign", "", ready, "(signed)", cost=self.pick([0, 1, 3]))
            self.action("scrawl", "", ready, draw(self.likely(), "(signed)"), cost=self.pick([0.5, 3, 3]))
            self.goal = ["(signed)"]

    def text(self):
        self.random.shuffle(self.actions)
        body, init = "\n  ".join(self.rules + self.actions), " ".join(self.init)
        flags = set(re.findall(r"\([a-z][\w-]*\)", body + init + "".join(self.goal))) - {
            "(and)",
            "(total-cost)",
            *self.functions,
        }
        objects = " ".join(f"{' '.join(names)} - {kind}" for kind, names in self.objects.items() if names)
        # Only an object that an action names is a constant.
        in_domain = any(re.search(rf"\b{name}\b", body) for names in self.objects.values() for name in names)
        return f"""(define (domain generated) (:requirements :adl :probabilistic-effects :action-costs)
  (:types {" ".join(self.objects)}) (:constants {objects if in_domain else ""})
  (:predicates {" ".join([*self.predicates.values(), *sorted(flags)])})
  (:functions (total-cost) {" ".join(self.functions)})
  {body})
(define (problem generated) (:domain generated) (:objects {"" if in_domain else objects})
  (:init {init})
  (:goal {every(*self.goal)}) (:metric minimize (total-cost)))
"""


def parcels(task, size):
    """Interchangeable objects that pass through stages, and may break."""
    stages = [f"(stage{number} ?p)" for number in range(task.pick([2, 3, 3, 4]))]
    for number, (here, there) in enumerate(pairwise(stages)):
        back = task.pick([*stages[: number + 1], *["(broken ?p)"] * task.is_risky])
        uses = task.maybe(0.3, "(tool)")
        wears = uses and draw(task.unlikely(), "(not (tool))")
        step = either(task.likely(), swap(here, there), swap(here, back))
        task.action(f"rush{number}", "?p - parcel", every(here, uses), step, wears, task.risk(0.3))
        if task.chance(0.6):
            task.action(f"ease{number}", "?p - parcel", here, draw(task.likely(), swap(here, there)))
    task.action("fetch", "", "(not (tool))", draw(task.likely(), "(tool)"), task.risk(0.3))
    if task.chance(0.4):
        task.action("mend", "?p - parcel", "(broken ?p)", swap("(broken ?p)", stages[0]), task.risk(0.5))
    if task.chance(0.3):
        moves = f"(when {stages[0]} {draw(task.likely(), swap(*stages[:2]))})"
        task.action("shake", "", "(not (shaken))", "(shaken)", f"(forall (?p - parcel) {moves})")
    if task.chance(0.3):
        pair = every(stages[0], stages[1].replace("?p", "?q"), "(not (= ?p ?q))")
        task.action("pair", "?p ?q - parcel", pair, draw(task.likely(), swap(stages[0], stages[-1])))
    spared, mixed, quantified = task.pick([0, 0, 1, 2]), task.chance(0.3), task.chance(0.2)
    names = task.declare("parcel", size + 2, *stages, "(broken ?p)")
    task.init += [task.pick(stages[: 1 + mixed]).replace("?p", name) for name in names]
    if quantified:
        task.goal.append(f"(forall (?p - parcel) (or {stages[-1]} (broken ?p)))")
        task.goal.append(f"(exists (?p - parcel) {stages[-1]})")
    else:
        task.goal += [stages[-1].replace("?p", name) for name in names[spared:]]


def conveyors(task, size):
    """Parts on a line of mostly sure steps, whose order matters only where a shared machine may jam."""
    places = [f"(place{number} ?p)" for number in range(task.pick([4, 5]))]
    for number, (here, there) in enumerate(pairwise(places)):
        step = swap(here, there)
        if task.chance(0.3):
            jam = every(swap(here, places[0]), "(not (running))")
            task.action(
                f"press{number}", "?p - part", every(here, "(running)"), either(task.likely(), step, jam)
            )
        else:
            effect = task.pick([step, step, draw(task.likely(), step)])
            task.action(f"move{number}", "?p - part", every(here, task.maybe(0.15, "(running)")), effect)
    if task.chance(0.5):
        task.action("toss", "?p - part", places[0], task.risk(), swap(places[0], places[-1]))
    spots = ["(by-door)", "(by-press)", "(by-shelf)"] if task.chance(0.7) else []
    for number, (here, there) in enumerate(zip(spots * 2, spots[1:] + spots[:1] * 2, strict=False)):
        task.action(f"roll{number}", "", here, swap(here, there if here != there else spots[2]), alive="")
    task.init += spots[:1]
    task.goal += spots[:1]
    task.action("restart", "", every("(not (running))", *spots[1:2]), "(running)", task.risk(0.5))
    task.action("lift", "?p - part", every(places[1], *spots[2:]), draw("1/4", swap(*places[1::2][:2])))
    names, mixed = task.declare("part", size + 1, *places), task.chance(0.2)
    task.init += ["(running)", *(task.pick(places[: 1 + mixed]).replace("?p", name) for name in names)]
    task.goal += [task.pick(places[-2:] if mixed else places[-1:]).replace("?p", name) for name in names]


def roads(task, size):
    """One-way roads, with spare tyres and fuel that are used up."""
    flat, fuelled, loops = task.unlikely(), task.chance(0.3), task.chance(0.3)
    burn = "(forall (?x ?y - level) (when (and (fuel ?x) (below ?y ?x)) (and (not (fuel ?x)) (fuel ?y))))"
    can_go = every("(at ?a) (road ?a ?b) (sound)", "(not (fuel level0))" * fuelled)
    go = swap("(at ?a)", "(at ?b)")
    task.action("drive", "?a ?b - place", can_go, go, draw(flat, "(not (sound))"), burn * fuelled)
    task.action("load", "?a - place", "(and (at ?a) (spare ?a))", "(not (spare ?a)) (carrying)")
    task.action("change", "", "(carrying)", draw(task.likely(), "(and (not (carrying)) (sound))"))
    if not task.is_risky or task.chance(0.3):
        task.action("tow", "", "(not (sound))", draw(task.likely(), "(sound)"), task.risk(), cost=20)
    if fuelled:
        levels = task.declare("level", 4, "(fuel ?x)", "(below ?x ?y)")
        task.init += ["(fuel level3)", *(f"(below {a} {b})" for a, b in pairwise(levels))]
        task.action("refuel", "", "(fuel level0)", swap("(fuel level0)", "(fuel level3)"), task.risk(0.5))
    places = task.declare("place", size + 5, "(at ?a)", "(spare ?a)", "(road ?a ?b)")
    for number, place in enumerate(places[:-1]):
        ahead = {places[number + 1], *(task.pick(places[number + 1 : number + 5]) for _ in range(2))}
        ahead |= {places[max(number - 2, 0)]} - {place} if loops and task.chance(0.3) else set()
        task.init += [*(f"(road {place} {other})" for other in sorted(ahead))]
        task.init.append(task.maybe(0.7, f"(spare {place})"))
    task.init += ["(sound)", either("3/4", "(at place0)", "(at place1)") if size % 5 == 0 else "(at place0)"]
    task.goal.append(f"(at {places[-1]})")


def errands(task, size):
    """Trips from a hub, whose cost operator counting does not see, so that the search is long."""
    returns, undoes = task.chance(0.7), task.chance(0.3)
    for number in range(size + 3):
        there, done = f"(at{number})", f"(done{number})"
        needs = task.maybe(0.25, f"(done{task.random.randrange(number)})") if number else ""
        spoils = task.maybe(0.3, draw(task.unlikely(), f"(not (done{number - 1}))")) if number else ""
        task.action(f"go{number}", "", "(home)", draw(task.likely(), swap("(home)", there)), task.risk(0.2))
        task.action(f"work{number}", "", every(there, needs), draw(task.likely(), done), spoils * undoes)
        task.action(f"return{number}", "", there, swap(there, "(home)"))
        if number and task.chance(0.4):
            task.action(f"cut{number}", "", there, swap(there, f"(at{number - 1})"), task.risk(0.7))
        task.goal.append(task.maybe(0.9, done))
    task.init.append("(home)")
    task.goal += ["(home)"] * returns


def machines(task, size):
    """Conditional draws: a machine that is down may take its neighbour with it."""
    spread = f"(when (and (link ?m ?n) (not (up ?n))) {draw(task.unlikely(), '(not (up ?m))')})"
    jolt = f"(when (and (link ?m ?n) (up ?n)) (and {draw(task.unlikely(), '(not (up ?n))')} {task.pay()}))"
    side = f"(forall (?n - machine) {task.pick([spread, jolt, every(spread, jolt)])})"
    task.action(
        "reboot", "?m - machine", task.maybe(0.5, "(not (up ?m))"), draw(task.likely(), "(up ?m)"), side
    )
    if task.chance(0.6):
        spent = draw(task.likely(), "(not (kit))")
        task.action("replace", "?m - machine", "(kit)", "(up ?m)", spent, task.risk())
        task.init.append("(kit)")
    is_ring = task.chance(0.3)
    names = task.declare("machine", size + 5, "(up ?m)", "(link ?m ?n)")
    links = pairwise([*names, names[0]]) if is_ring else [(name, task.pick(names)) for name in names[::2]]
    task.init += [f"(link {a} {b})" for a, b in links if a != b]
    task.goal += [f"(up {name})" for name in names]


def dice(task, size):
    """Equal, independent draws in one action, some under a condition, behind switches that take a while."""
    colours, chance = ["(red)", "(blue)", "(green)"][: task.pick([2, 2, 3])], task.likely()
    roll = task.pick(
        [
            either(chance, *colours[:2]),
            draw(*(part for colour in colours for part in ("1/3", colour))),
            draw(chance, either("1/2", colours[0], colours[-1])),
            f"(when (on0) {either(chance, *colours[:2])})",
        ]
    )
    once = task.chance(0.7) and task.is_risky
    clear = every(*(f"(not {colour})" for colour in colours))
    task.action("roll", "", "(ready)", "(not (ready))", *[roll] * task.pick([2, 2, 3]))
    task.action("nudge", "", every(colours[0], "(on1)"), draw(task.unlikely(), swap(*colours[:2])))
    if not once:
        task.action("gather", "", "(not (ready))", "(ready)", clear, task.risk(0.5))
    for number in range(size + 3):
        before = task.maybe(0.3, f"(on{number - 1})") if number else ""
        flips = [draw(chance, f"(on{number})")] * task.pick([1, 2])
        task.action(f"switch{number}", "", before, *flips, before and task.maybe(0.5, f"(not {before})"))
        task.goal.append(f"(on{number})")
    task.init.append("(ready)")
    task.goal += colours[:2]


def walk(task, size):
    """A walk on a grid that slips or drifts, maybe away from the goal, with pits."""
    ahead = Fraction(task.pick(["2/5", "9/20", "1/2", "3/5", "4/5", "9/10"]))
    ways = [(task.chance(0.5), task.chance(0.3) and task.unlikely(), task.pay()) for _ in "xy"]
    axes = [[f"({axis}{number})" for number in range(min(2 * size + 12, 28))] for axis in "xy"]
    cells = [every(*(task.pick(axis[1:]) for axis in axes)) for _ in range(2 * task.is_risky)]
    pits = " ".join(f"(when {cell} {task.risk()})" for cell in cells)
    for axis, (can_return, leap, pay) in zip(axes, ways, strict=True):
        for down, here, up in zip([axis[0], *axis], axis, [*axis[1:], axis[-1]], strict=False):
            name = here[1:-1]
            task.action(
                f"on-{name}", "", here, either(ahead, swap(here, up), swap(here, down)), pits, pay, cost=0
            )
            if can_return:
                task.action(f"back-{name}", "", here, swap(here, down))
            if leap:
                task.action(f"leap-{name}", "", here, swap(here, up), draw(leap, "(not (alive))"))
        task.init.append(axis[0])
        task.goal.append(axis[-1])


def ladder(task, size):
    """Rungs from which one may fall to the bottom or for good, so that success is rare or late."""
    rungs = [f"(rung{number})" for number in range(task.pick([6, 12, 24, 36]))]
    gear, falls = [f"(gear{number})" for number in range(size + 1)], task.pick(["1/10", "1/3", "1/2"])
    for number, (here, there) in enumerate(pairwise(rungs)):
        below = task.pick([rungs[0], rungs[max(number - 1, 0)], *["(not (alive))"] * task.is_risky])
        task.action(f"climb{number}", "", here, either(falls, swap(here, below), swap(here, there)))
        if task.chance(0.5):
            needed = task.pick(gear)
            wear = draw(task.unlikely(), f"(not {needed})")
            task.action(f"haul{number}", "", every(here, needed), swap(here, there), wear, task.risk(0.3))
        if task.chance(0.2):
            task.action(f"descend{number}", "", there, swap(there, here), cost=0)
    for number, item in enumerate(gear):
        task.action(f"buy{number}", "", task.pick(rungs[:3]), draw(task.likely(), item), task.risk(0.3))
    task.init.append(rungs[0])
    task.goal.append(rungs[-1])


def blocks(task, size):
    """Blocks that slip, which gives many invariants."""
    dropped, held = "(and (table ?b) (clear ?b) (free))", "(and (held ?b) (not (clear ?b)) (not (free)))"
    lifted = either(task.likely(), held, "(table ?b)")
    placed = either(task.likely(), "(and (on ?b ?c) (not (clear ?c)) (clear ?b) (free))", dropped)
    top, two = "(clear ?b) (free)", "?b ?c - block"
    task.action("lift", two, every("(on ?b ?c)", top), "(not (on ?b ?c)) (clear ?c)", lifted, task.risk(0.3))
    task.action("take", "?b - block", every("(table ?b)", top), draw(task.likely(), swap("(table ?b)", held)))
    task.action("drop", "?b - block", "(held ?b)", "(not (held ?b))", dropped, task.risk(0.5))
    task.action("stack", two, "(and (held ?b) (clear ?c) (not (= ?b ?c)))", "(not (held ?b))", placed)
    named = task.pick([2, 3, 6, 6])
    names = task.declare("block", min(size + 3, 6), "(on ?b ?c)", "(table ?b)", "(clear ?b)", "(held ?b)")
    task.goal += [f"(on {a} {b})" for a, b in pairwise(names[:named])]
    order = task.random.sample(names, len(names))
    cut = task.random.randrange(1, len(names))
    for tower in (order[:cut], order[cut:]):
        task.init += [
            f"(clear {tower[0]}) (table {tower[-1]})",
            *(f"(on {a} {b})" for a, b in pairwise(tower)),
        ]
    task.init.append("(free)")


def tangle(task, size):
    """Variables of a few values each, and actions that read and write them at random."""
    is_strips = task.chance(0.4)
    variables = [[f"(v{n}-{value})" for value in range(task.pick([2, 3, 4, 5]))] for n in range(size + 2)]

    def condition():
        atom, other = (task.pick(task.pick(variables)) for _ in "ab")
        return atom if is_strips else task.pick([atom, atom, f"(not {atom})", f"(or {atom} {other})"])

    for number, values in enumerate(variables):
        one_way = task.chance(0.4)
        moves = [
            *pairwise(values),
            *(sorted(task.random.sample(values, 2), reverse=not one_way) for _ in "ab"),
        ]
        for index, (here, there) in enumerate(moves):
            slip = task.pick(values[values.index(here) :] if one_way else values)
            effect = task.pick(
                [swap(here, there), either(task.likely(), swap(here, there), swap(here, slip))]
            )
            other = task.pick([item for item in variables if item is not values])
            old, new = task.random.sample(other, 2)
            side = task.pick([swap(old, new), draw(task.unlikely(), every(swap(old, new), task.pay()))])
            needs, side = (old, side) if is_strips else ("", f"(when {every(old, condition())} {side})")
            needs, side = (needs, side) if task.chance(0.25) else (task.maybe(0.25, condition()), "")
            task.action(f"move{number}-{index}", "", every(here, needs), effect, side, task.risk(0.15))
        task.init.append(values[0])
        task.goal.append(task.maybe(0.7, values[-1]))


def rover(task, size):
    """A battery, a clock, and a load that only the parcels bound. Odds and costs come from functions."""
    stops = task.declare("stop", 3, "(at ?s)")
    crates = task.declare("crate", 2, "(waiting ?c)", "(aboard ?c)")
    task.functions += ["(grip ?s - stop)", "(drain ?s - stop)", "(weight ?c - crate)"]
    battery, load = task.number("(level-battery)", 2 * size + 2), task.number("(level-load)", 0)
    clock, worn = task.number("(level-clock)", 0), task.number("(used-tyres)")
    for stop in stops:
        task.init += [f"(= (grip {stop}) {task.likely()})", f"(= (drain {stop}) {task.pick([1, 1, 2, 0.5])})"]
    for crate in crates:
        task.init += [f"(waiting {crate})", f"(= (weight {crate}) {task.pick([1, 1, 2])})"]
    timed = task.chance(0.6)
    moved = every(swap("(at ?s)", "(at ?t)"), task.maybe(0.5, f"(increase {worn} {load})"))
    task.action(
        "drive",
        "?s ?t - stop",
        every("(at ?s) (not (= ?s ?t))", f"(>= {battery} (drain ?t))", f"(< {clock} {size + 5})"),
        f"(decrease {battery} (drain ?t)) (increase {clock} {int(timed)})",
        draw("(grip ?t)", moved, "(/ (- 1 (grip ?t)) 2)", f"(decrease {battery} 1)"),
        task.maybe(0.5, f"(when (> {load} 1) (decrease {battery} 1))"),
        task.risk(0.3),
        cost=task.pick([None, f"(+ 1 {load})", f"(* (drain ?t) {load})"]),
    )
    fits = f"(<= (+ {load} (weight ?c)) {task.pick([2, 3])})"
    lifted = swap("(waiting ?c)", "(aboard ?c)"), f"(increase {load} (weight ?c))"
    task.action("take", "?c - crate", f"(at stop1) (waiting ?c) {fits}", draw(task.likely(), every(*lifted)))
    dropped = f"(when (aboard ?c) (and (not (aboard ?c)) (decrease {load} (weight ?c))))"
    task.action("tip", "", "(at stop2)", f"(forall (?c - crate) {dropped})")
    task.action("charge", "", "(at stop0)", draw(task.likely(), f"(assign {battery} {2 * size + 2})"))
    task.init.append("(at stop0)")
    task.goal += [
        "(forall (?c - crate) (not (waiting ?c)))",
        f"(= {load} 0)",
        task.maybe(0.3, f"(> {battery} 0)"),
    ]
    task.goal = list(filter(None, task.goal))


def gauges(task, size):
    """Numbers that actions test and change at random, in nested effects."""
    numbers = [task.number(f"(level-{name})") for name in "ab"]
    flags, top, used = ["(p)", "(q)"], size + 1, task.number("(used-up)")

    def amount():
        return task.pick([1, 1, 1, 2, 3, task.pick(numbers)])

    def condition():
        left, right = task.random.sample(numbers, 2)
        sides = task.pick(
            [f"{left} {task.pick(range(top))}"] * 3 + [f"{left} {right}", f"(* {left} {right}) 4"]
        )
        test = f"({task.pick(['<', '<=', '=', '>=', '>'])} {sides})"
        return task.pick([test, test, f"(not {test})", task.pick(flags), f"(or {test} {task.pick(flags)})"])

    def effect(depth, changed):
        choice = task.random.random()
        if depth and choice < 0.25:
            return f"(when {condition()} {every(effect(depth - 1, changed), effect(depth - 1, changed))})"
        if depth and choice < 0.55:
            return draw(task.likely() / 2, effect(depth - 1, changed), "1/2", effect(depth - 1, changed))
        if choice < 0.85:
            return f"({task.pick(['increase', 'decrease'])} {task.pick(changed)} {amount()})"
        square = "(* {0} {0})".format(task.pick(numbers))
        charges = [f"(increase {account} {task.pick([1, square])})" for account in (used, "(total-cost)")]
        return task.pick([task.pick(flags), f"(not {task.pick(flags)})", *charges])

    inside = every(*(f"(>= {number} 0) (<= {number} {top})" for number in numbers))
    for index in range(4):
        changed = task.random.sample(numbers, task.pick([1, 1, 2]))
        effects = [effect(2, changed) for _ in range(task.pick([1, 2, 3]))]
        task.action(f"turn{index}", "", every(inside, task.maybe(0.3, condition())), *effects, task.risk(0.2))
    for name, number, other in zip("ab", numbers, numbers[::-1], strict=True):
        test = condition()
        reset = (
            f"(when {test} (assign {number} {task.pick([0, other])})) (when (not {test}) (assign {number} 1))"
        )
        task.action(f"reset-{name}", "", "", reset)
        doubled = task.pick([f"(scale-up {number} 2)", f"(increase {number} 1)"])
        task.action(f"raise-{name}", "", inside, draw(task.likely(), doubled), task.maybe(0.3, doubled))
        task.init.append(
            either("1/4", f"(= {number} 0)", f"(= {number} 1)") if task.chance(0.3) else f"(= {number} 0)"
        )
    for flag in flags:
        task.action(f"flip-{flag[1]}", "", task.maybe(0.3, condition()), either("1/2", flag, f"(not {flag})"))
    task.goal += [f"(>= {numbers[0]} {top})", f"(>= {numbers[1]} 1)", f"(or (p) {condition()})"]


def network(task, size):
    """Derived predicates over links that fail: recursive, with negation, and in two strata."""
    nodes = task.declare("node", 4, "(link ?a ?b)", "(site ?a ?b)", "(source ?a)", "(fed ?a)", "(dark ?a)")
    pairs = [(a, b) for a in nodes for b in nodes if a != b and (int(b[-1]) - int(a[-1])) % 4 != 1]
    task.random.shuffle(pairs)
    pairs = [*pairwise([*nodes, nodes[0]]), *pairs][: size + 6]
    task.init += [f"(site {a} {b})" for a, b in pairs] + ["(source node0)"]
    feeds = "(exists (?b - node) (and (link ?b ?a) (fed ?b)))"
    every_site = "(forall (?b - node) (or (not (site ?b ?a)) (link ?b ?a) (fed ?b)))"
    body = task.pick([feeds, feeds, every(feeds, every_site)])
    task.rules += [
        f"(:derived (fed ?a - node) (or (source ?a) {body}))",
        "(:derived (dark ?a - node) (and (not (fed ?a)) (exists (?b - node) (link ?a ?b))))",
    ]
    task.action(
        "wire",
        "?a ?b - node",
        every("(site ?a ?b) (not (link ?a ?b))", task.maybe(0.3, "(not (dark ?b))")),
        draw(task.likely(), "(link ?a ?b)"),
        task.maybe(0.7, f"(when (fed ?a) {every(task.risk(), task.pay())})"),
    )
    task.action("cut", "?a ?b - node", "(link ?a ?b)", draw(task.likely(), "(not (link ?a ?b))"))
    task.goal += ["(fed node3)", "(link node2 node3)", task.pick(["(fed node2)", "(not (link node3 node0))"])]
    task.goal.append("(forall (?a - node) (not (dark ?a)))")


NUMERIC_FAMILIES = (rover, gauges, network)
FAMILIES = (
    parcels,
    roads,
    errands,
    machines,
    dice,
    walk,
    ladder,
    blocks,
    tangle,
    conveyors,
    *NUMERIC_FAMILIES,
)
