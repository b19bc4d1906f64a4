"""What is known about a query, in the user's units."""

import math
import operator

import attrs

from ssplan.task import Floats, Ints

_RELATIONS = {"<": operator.lt, "<=": operator.le, ">=": operator.ge, ">": operator.gt}


@attrs.frozen(kw_only=True, eq=False)
class Answer:
    """The optimum, and the policy's real value, lie between the bounds."""

    value: float | None = None
    lower: float = 0.0
    upper: float = math.inf
    is_final: bool = False
    """If so, a probability is 0 or 1, and a cost 0 or infinite, exactly if the optimum is."""
    states: Ints | None = None
    actions: Ints | None = None
    values: Floats | None = None

    def is_within(self, gap: float) -> bool:
        """Whether the bounds are this close, relative to the value itself."""
        return self.value is not None and (
            self.lower == self.upper or self.upper - self.lower <= gap * self.lower
        )

    def verdict(self, threshold: tuple[str, float], is_probability: bool) -> bool | None:
        """None if the bounds do not decide."""
        relation, number = _RELATIONS[threshold[0]], threshold[1]
        if self.is_final and self.value is not None and (number == 0 or (number == 1 and is_probability)):
            return bool(relation(self.value, number))
        low, high = relation(self.lower, number), relation(self.upper, number)
        return bool(low) if low == high else None
