"""The initial states of a network.

Variables get their values one by one. What is then left of the initial condition is an expression, and
equal expressions are one object, so the partial states merge as in a decision diagram. That counts the states
before any is made, and never tries the values of a variable that the condition does not read.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ssplan.plugins.formats.automata.expressions import FALSE, TRUE, Expression, Mistake
from ssplan.plugins.formats.automata.network import Network

Words = np.ndarray[Any, np.dtype[np.uint64]]
_Layer = dict[Expression, list[tuple[range, Expression]]]
"""For each condition: values of the next variable, and what they leave of it."""


def initial_states(network: Network, places: Sequence[tuple[int, int]], width: int) -> Words:
    """A row for each packed state. `places` has each variable's word and shift."""
    make, variables = network.expressions, network.variables
    fixed = {number: it.initial for number, it in enumerate(variables) if it.initial is not None}
    free = [number for number in range(len(variables)) if number not in fixed]
    root = make.substituted(network.initial, fixed)
    layers, counts = _diagram(network, root, free)
    if not counts[0].get(root):
        raise Mistake("no state satisfies the initial condition")
    if counts[0][root] > make.limits.max_initial:
        raise Mistake(make.limits.refusal("max_initial", "the model has", "initial states"))

    first = np.zeros((1, width), np.uint64)
    for number, value in fixed.items():
        word, shift = places[number]
        first[0, word] |= np.uint64((value - variables[number].lower) << shift)
    states = {root: first}
    for number, layer, later in zip(free, layers, counts[1:], strict=True):
        (word, shift), lower = places[number], variables[number].lower
        pieces = defaultdict(list)
        for condition, partial in states.items():
            make.monitor.poll()
            for values, rest in layer[condition]:
                if later.get(rest):
                    bits = np.arange(values.start - lower, values.stop - lower, dtype=np.uint64)
                    piece = np.repeat(partial, len(values), axis=0)
                    piece[:, word] |= np.tile(bits << np.uint64(shift), len(partial))
                    pieces[rest].append(piece)
        states = {rest: np.concatenate(parts) for rest, parts in pieces.items()}
    return states[TRUE]


def _diagram(
    network: Network, root: Expression, free: list[int]
) -> tuple[list[_Layer], list[dict[Expression, int]]]:
    """The layers, and before each and after the last, how many ways there are to satisfy each condition."""
    make, layers, conditions, work = network.expressions, [], [root], 0
    for number in free:
        layer: _Layer = {}
        for condition in conditions:
            values = _candidates(network, condition, number)
            if not condition.reads >> number & 1:
                layer[condition] = [(values, condition)]
                continue
            work += len(values)
            if work > make.limits.max_size:
                raise Mistake(make.limits.refusal("max_size", "the initial condition has", "cases"))
            rests = [(value, make.substituted(condition, {number: value})) for value in values]
            layer[condition] = [(range(value, value + 1), rest) for value, rest in rests if rest is not FALSE]
        layers.append(layer)
        conditions = list(dict.fromkeys(rest for branches in layer.values() for _, rest in branches))
    if not {TRUE, FALSE}.issuperset(conditions):
        raise Mistake("the initial condition is undefined for some values")
    counts = [{TRUE: 1}]
    for layer in reversed(layers):
        later = counts[-1]
        counts.append(
            {key: sum(len(span) * later.get(rest, 0) for span, rest in layer[key]) for key in layer}
        )
    return layers, counts[::-1]


def _candidates(network: Network, condition: Expression, number: int) -> range:
    """The variable's range, cut by the comparisons with constants that the condition demands."""
    lower, upper = network.variables[number].lower, network.variables[number].upper
    for part in network.expressions.conjuncts(condition):
        if part.reads == 1 << number and part.op in ("=", "<", "<="):
            left, right = part.args
            if {left.op, right.op} == {"variable", "constant"}:
                value = left.value if left.op == "constant" else right.value
                if part.op == "=" or left.op == "constant":
                    lower = max(lower, math.ceil(value))
                if part.op == "=" or right.op == "constant":
                    upper = min(upper, math.floor(value))
    return range(lower, upper + 1)
