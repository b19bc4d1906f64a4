"""Tables of lower bounds, and how several of them make one."""

import attrs
import numpy as np

from ssplan.task import Floats

Pattern = tuple[int, ...]

UNKNOWN = -1e290
"""In a table: makes any sum worthless, except one that is infinite."""


@attrs.frozen(eq=False, repr=False, slots=False)
class LookupTable:
    """A value for each assignment to the pattern, whose first variable varies fastest.

    Infinity marks a dead end, and `UNKNOWN` an assignment about which nothing is known.
    """

    pattern: Pattern
    values: Floats


@attrs.frozen(eq=False, repr=False, slots=False)
class CountingTable:
    """A value for each number of `facts` that hold."""

    facts: tuple[int, ...]
    values: Floats


SPLIT = np.dtype([("values", "u8"), ("variable", "i4"), ("first_fact", "i4"), ("sides", "i4", 2)])
"""A state goes to the second side if its value's bit is set. A side is a further split, or `~place`."""


@attrs.frozen(eq=False, repr=False, slots=False)
class TreeTable:
    """A value for each leaf of a decision tree, whose root is the first split."""

    splits: np.ndarray
    values: Floats


@attrs.define(eq=False, repr=False, slots=False)
class Combination:
    """The sum of `summands`, to which each of `factors` then adds its value h.

    Giving up, at the cost D, is paid once. Summands have a share of D each. A factor has all of it, so
    it is the savings on giving up, 1 - h/D, that multiply. That is admissible if no action changes both a
    factor's pattern and another table's: it then changes one term of a product whose others are at most 1.
    """

    summands: list[LookupTable | CountingTable | TreeTable] = attrs.field(factory=list)
    factors: list[LookupTable] = attrs.field(factory=list)
