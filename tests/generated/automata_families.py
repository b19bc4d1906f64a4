"""Draws networks of automata, and writes each in PRISM and in JANI.

An expression is a number, a Boolean, a variable's name, or an operator of PRISM and its operands.
"""

import json
import random
from fractions import Fraction
from typing import NamedTuple

# From the weakest to the strongest. A PRISM text has only the parentheses that these demand.
LEVELS = [
    ["?"],
    ["=>"],
    ["<=>"],
    ["|"],
    ["&"],
    ["!"],
    ["=", "!="],
    ["<", "<=", ">=", ">"],
    ["+", "-"],
    ["*", "/"],
    ["^"],
    ["neg"],
]
LEVEL = {op: level for level, ops in enumerate(LEVELS) for op in ops}
JANI_OPS = {
    "|": "∨",
    "&": "∧",
    "!": "¬",
    "=>": "⇒",
    "<=>": "=",
    "!=": "≠",
    "<=": "≤",
    ">=": "≥",
    "mod": "%",
    "^": "pow",
}


class Command(NamedTuple):
    label: str | None
    guard: object
    updates: list  # of a probability and a dict of new values


class Question(NamedTuple):
    measure: str  # P or R
    direction: str
    target: object = False
    allowed: object = True
    bound: tuple | None = None  # "steps" or "reward", and the least and the greatest total, or None
    steps: int | None = None  # of C<=
    filter: str = "max"


class Draft:
    """`flat` has constant updates, probabilities and rewards, so that it fits a ground task."""

    def __init__(self, seed, width=3, flat=False):
        self.random = source = random.Random(seed)
        self.flat, self.is_chain = flat, not flat and source.random() < 0.25
        self.ranges, self.modules = {}, {}
        owned = {f"m{number}": self._variables(f"m{number}", width) for number in range(source.randint(1, 3))}
        self.globals = [self._integer("g", width)] if source.random() < 0.4 else []
        self.owned = owned
        self.initial = {name: source.choice(values) for name, values in self.ranges.items()}
        self.free = None if flat or source.random() < 0.8 else source.choice(list(self.ranges))
        for module, variables in owned.items():
            self.modules[module] = [self._command(variables) for _ in range(source.randint(3, 4 + width))]
        self.labels = sorted({it.label for commands in self.modules.values() for it in commands if it.label})
        self.state_rewards = [self._item() for _ in range(source.randint(0, 2))]
        self.step_rewards = [
            (label, *self._item()) for label in [None, *self.labels] if source.random() < 0.7
        ]

    def _integer(self, name, width):
        lower = self.random.choice([0, 0, 1, -2])
        self.ranges[name] = list(range(lower, lower + self.random.randint(2, width + 1)))
        return name

    def _variables(self, module, width):
        names = [self._integer(f"{module}x{number}", width) for number in range(self.random.randint(1, 2))]
        if self.random.random() < 0.5:
            self.ranges[f"{module}b"] = [False, True]
            names.append(f"{module}b")
        return names

    def is_boolean(self, name):
        return self.ranges[name][0] is False

    def number(self, depth):
        source = self.random
        if depth <= 0 or source.random() < 0.2:
            return source.choice(
                [*(it for it in self.ranges if not self.is_boolean(it)), source.randint(0, 3)]
            )
        op = source.choice(
            ["+", "+", "-", "-", "*", "min", "max", "mod", "?", "neg", "^", "floor", "ceil", "round"]
        )
        left = self.number(depth - 1)
        if op in ("floor", "ceil", "round"):
            return op, ("/", left, source.choice([2, 4]))
        if op in ("mod", "^"):
            return op, left, source.randint(2, 3)
        if op == "?":
            return op, self.condition(depth - 1), left, self.number(depth - 1)
        return (op, left) if op == "neg" else (op, left, self.number(depth - 1))

    def condition(self, depth):
        source = self.random
        relation = source.choice(["=", "!=", "!=", "<", "<=", "<=", ">=", ">=", ">"])
        if depth <= 0 or source.random() < 0.3:
            name = source.choice(list(self.ranges))
            return name if self.is_boolean(name) else (relation, name, source.choice(self.ranges[name]))
        op = source.choice(["&", "&", "|", "|", "!", "=>", "<=>", relation, relation])
        if op == relation:
            return op, self.number(depth - 1), self.number(depth - 1)
        return (
            (op, self.condition(depth - 1))
            if op == "!"
            else (op, self.condition(depth - 1), self.condition(depth - 1))
        )

    def _value(self, name):
        source, values = self.random, self.ranges[name]
        if self.flat or source.random() < 0.3:
            return source.choice(values)
        if self.is_boolean(name):
            return self.condition(1)
        moved = ("+", name, source.choice([1, 1, -1, self.number(2)]))
        if source.random() < 0.5:
            return "+", ("mod", ("-", moved, values[0]), len(values)), values[0]
        return "max", values[0], ("min", values[-1], moved)

    def _command(self, variables):
        source = self.random
        label = source.choice([None, None, "a", "b"])
        menu = [[1], [1], [Fraction(1, 2)] * 2, [Fraction(1, 10), Fraction(9, 10)], [Fraction(1, 3)] * 3]
        chances = source.choice(menu)
        if not self.flat and source.random() < 0.2:
            chance = ("/", ("mod", self.number(1), 4), 3)
            chances = [chance, ("-", 1, chance)]
        writable = variables + self.globals * (label is None)
        updates = [
            (chance, {name: self._value(name) for name in writable if source.random() < 0.6})
            for chance in chances
        ]
        return Command(label, self.condition(source.randint(0, 2)), updates)

    def _item(self):
        if self.flat:
            return True, self.random.randint(0, 3)
        return self.condition(1), self.random.choice([1, 2, Fraction(1, 2), ("mod", self.number(1), 3)])

    def question(self, kind, target):
        """`kind` is `F`, `U`, `steps`, `reward`, `R` or `C`."""
        source = self.random
        fields = {"direction": source.choice(["min", "max"]), "filter": source.choice(["min", "max"])}
        if kind == "C":
            return Question("R", steps=source.randint(0, 6), **fields)
        if kind != "F" and kind != "R" and (kind == "U" or source.random() < 0.3):
            fields["allowed"] = ("|", self.condition(1), self.condition(1))
        if kind in ("steps", "reward"):
            least, most = source.randint(1, 3), source.randint(3, 7)
            fields["bound"] = kind, *source.choice([(None, most), (None, most), (least, None), (least, most)])
        return Question("R" if kind == "R" else "P", target=target, **fields)

    def _restriction(self):
        condition = True
        for name, value in self.initial.items():
            condition = condition if name == self.free else ("&", condition, ("=", name, value))
        return condition

    def prism(self):
        def declared(name):
            values = self.ranges[name]
            initial = "" if self.free else f" init {prism_text(self.initial[name])}"
            return f"{name} : {'bool' if self.is_boolean(name) else f'[{values[0]}..{values[-1]}]'}{initial};"

        lines = ["dtmc" if self.is_chain else "mdp", *(f"global {declared(name)}" for name in self.globals)]
        for module, commands in self.modules.items():
            lines += [f"module {module}", *map(declared, self.owned[module])]
            for label, guard, updates in commands:
                parts = [
                    f"{prism_text(chance)} : "
                    + (" & ".join(f"({name}'={prism_text(it)})" for name, it in values.items()) or "true")
                    for chance, values in updates
                ]
                lines.append(f"[{label or ''}] {prism_text(guard)} -> {' + '.join(parts)};")
            lines.append("endmodule")
        lines.append('rewards "r"')
        lines += [f"{prism_text(guard)} : {prism_text(amount)};" for guard, amount in self.state_rewards]
        lines += [
            f"[{label or ''}] {prism_text(guard)} : {prism_text(it)};"
            for label, guard, it in self.step_rewards
        ]
        lines.append("endrewards")
        return "\n".join(lines + [f"init {prism_text(self._restriction())} endinit"] * bool(self.free)) + "\n"

    def jani(self, question):
        def declared(name):
            values = self.ranges[name]
            kind = {"kind": "bounded", "base": "int", "lower-bound": values[0], "upper-bound": values[-1]}
            initial = {} if self.free else {"initial-value": self.initial[name]}
            return {"name": name, "type": "bool" if self.is_boolean(name) else kind, **initial}

        def earned(items):
            total = 0
            for guard, amount in items:
                total = ("+", total, ("?", guard, amount, 0))
            return {"ref": "r", "value": jani_tree(total)}

        def edge(module, label, guard, updates):
            pays = label is None or module == self.users(label)[0]
            extra = [earned(item[1:] for item in self.step_rewards if item[0] == label)] * pays
            destinations = [
                {
                    "location": "l",
                    "probability": {"exp": jani_tree(chance)},
                    "assignments": [{"ref": name, "value": jani_tree(it)} for name, it in values.items()]
                    + extra,
                }
                for chance, values in updates
            ]
            action = {"action": label} if label else {}
            return {
                "location": "l",
                **action,
                "guard": {"exp": jani_tree(guard)},
                "destinations": destinations,
            }

        automata = [
            {
                "name": module,
                "locations": [
                    {"name": "l", "transient-values": [earned(self.state_rewards)] * (module == "m0")}
                ],
                "initial-locations": ["l"],
                "edges": [edge(module, *command) for command in commands],
            }
            for module, commands in self.modules.items()
        ]
        vectors = [
            [label if module in self.users(label) else None for module in self.modules]
            for label in self.labels
        ]
        model = {
            "jani-version": 1,
            "name": "drawn",
            "type": "dtmc" if self.is_chain else "mdp",
            "actions": [{"name": label} for label in self.labels],
            "variables": [
                *map(declared, self.ranges),
                {"name": "r", "type": "real", "transient": True, "initial-value": 0},
            ],
            "restrict-initial": {"exp": jani_tree(self._restriction()) if self.free else True},
            "automata": automata,
            "system": {
                "elements": [{"automaton": module} for module in self.modules],
                "syncs": [
                    {"synchronise": it, "result": label}
                    for label, it in zip(self.labels, vectors, strict=True)
                ],
            },
            "properties": [{"name": "asked", "expression": jani_property(question)}],
        }
        return json.dumps(model, ensure_ascii=False) + "\n"

    def users(self, label):
        return [
            module for module, commands in self.modules.items() if any(it.label == label for it in commands)
        ]


def prism_text(tree, weakest=0):
    if isinstance(tree, Fraction):
        tree = ("/", tree.numerator, tree.denominator)
    if not isinstance(tree, tuple):
        return str(tree).lower()
    op, *args = tree
    if op not in LEVEL:
        return f"{op}({', '.join(map(prism_text, args))})"
    level = LEVEL[op]
    if op == "?":
        text = f"{prism_text(args[0], 1)} ? {prism_text(args[1], 1)} : {prism_text(args[2])}"
    elif len(args) == 1:
        text = ("-" if op == "neg" else op) + prism_text(args[0], level)
    else:
        text = f"{prism_text(args[0], level + (op == '=>'))} {op} {prism_text(args[1], level + (op != '=>'))}"
    return f"({text})" if level < weakest else text


def prism_property(question):
    measure, direction, target, allowed, bound, steps, extreme = question
    window = ""
    if bound is not None:
        on, least, most = bound
        window = f"<={most}" if least is None else f">={least}" if most is None else f"[{least},{most}]"
        window = f'^{{rew{{"r"}}{window}}}' if on == "reward" else window
    start = "F" if allowed is True else f"{prism_text(allowed)} U"
    path = f"{start}{window} ({prism_text(target)})" if steps is None else f"C<={steps}"
    return f'filter({extreme}, {measure}{direction}=? [{path}], "init")'


def jani_tree(tree):
    if isinstance(tree, Fraction):
        tree = ("/", tree.numerator, tree.denominator)
    if not isinstance(tree, tuple):
        return tree
    op, *args = tree
    if op == "neg":
        return jani_tree(("-", 0, *args))
    if op == "round":
        return jani_tree(("floor", ("+", *args, Fraction(1, 2))))
    keys = [["exp"], ["left", "right"], ["if", "then", "else"]][len(args) - 1]
    return {
        "op": "ite" if op == "?" else JANI_OPS.get(op, op),
        **dict(zip(keys, map(jani_tree, args), strict=True)),
    }


def jani_property(question):
    measure, direction, target, allowed, bound, steps, extreme = question
    reward = {"exp": "r", "accumulate": ["steps", "exit"]}
    if measure == "R":
        end = {"reach": jani_tree(target)} if steps is None else {"step-instant": steps}
        values = {"op": f"E{direction}", **reward, **end}
    else:
        path = {"op": "U", "left": jani_tree(allowed), "right": jani_tree(target)}
        if bound is not None:
            ends = {
                key: end for key, end in zip(("lower", "upper"), bound[1:], strict=True) if end is not None
            }
            path |= (
                {"step-bounds": ends}
                if bound[0] == "steps"
                else {"reward-bounds": [{**reward, "bounds": ends}]}
            )
        values = {"op": f"P{direction}", "exp": path}
    return {"op": "filter", "fun": extreme, "states": {"op": "initial"}, "values": values}
