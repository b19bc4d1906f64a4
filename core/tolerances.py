"""Every allowance for rounding, and what it protects. All are relative.

No bound rests on `TIE` or `LEAST_GAIN`: they steer, and the check judges the outcome. From the smallest up,
each must stay clear of the noise that those before it let through:

    ROUNDING < LEAST_GAIN < EVALUATION < CLEARLY_WORSE < LEAK <= SAME_NUMBER < TIE < OVERESTIMATE
"""

from typing import Final

ROUNDING: Final = 2.0**-52
"""What one operation on doubles can lose, twice over."""
LEAST_GAIN: Final = 1e-14
"""Policy iteration changes a choice only for this much, so that rounding leads it into no free cycle."""
EVALUATION: Final = 5e-14
"""How close the two bounds on a policy's cost come before its evaluation ends."""
CLEARLY_WORSE: Final = 2.5e-13
"""A choice that looks this much worse than an evaluated policy is worse, whatever the evaluation's error."""
LEAK: Final = 1e-12
"""What a lower bound gives away for each step by a choice that is not clearly worse than the policy's."""
SAME_NUMBER: Final = 1e-12
"""Two results of short calculations that agree this well are taken for one number."""
TIE: Final = 1e-10
"""Q-values this close are tied, or the last digits of a heuristic would lure a policy over a plateau."""
OVERESTIMATE: Final = 1e-9
"""How far an estimate may exceed a policy's cost, or one chance another, before that counts as a fault."""

SMALLEST_CHANCE: Final = 1e-280
"""Not relative: below this, underflow may have spoilt a probability."""
LARGEST_COST: Final = 1e100
"""Not relative: a larger cost is refused, since a sum that overflowed would pass for a dead end."""
