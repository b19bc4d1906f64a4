"""Seeded families of explicit models.

Each function takes a generator and roughly the number of states. It returns, for each action, the successors
and their probabilities as arrays of shape (states, outcomes); and the goal states.
"""

import numpy as np


def _grid(size):
    side = min(int(size**0.5) + 1, 70)
    x, y = np.divmod(np.arange(side * side), side)
    return side * side, lambda dx, dy: np.clip(x + dx, 0, side - 1) * side + np.clip(y + dy, 0, side - 1)


def slippery_grid(random, size):
    size, move = _grid(size)
    slip = random.choice([0.1, 0.1, 0.25, 1e-6])
    steps = ((1, 0), (0, 1), (-1, 0), (0, -1))
    return [
        (np.c_[move(dx, dy), move(dy, dx), move(-dy, -dx)], [1 - 2 * slip, slip, slip]) for dx, dy in steps
    ], [size - 1]


def drifting_grid(random, size):
    """Every action drifts away from the goal, or at best nowhere."""
    size, move = _grid(min(size, 1600))
    targets = np.c_[move(-1, 0), move(0, -1), move(1, 0), move(0, 1)]
    back = random.choice([0.25, 0.26, 0.28, 0.3])
    tilts = [0, 0.05, -0.05][: random.integers(1, 4)]
    return [(targets, [back + tilt, back - tilt, 0.5 - back - tilt, 0.5 - back + tilt]) for tilt in tilts], [
        size - 1
    ]


def queue(random, size):
    """A long line of states, with steps both ways and a rare fall to the start."""
    here, fall = np.arange(size), random.choice([0, 1e-9, 1e-4])
    return [
        (
            np.c_[np.minimum(here + stride, size - 1), np.maximum(here - 1, 0), 0 * here],
            [p, 1 - p - fall, fall],
        )
        for stride, p in zip((1, 2, 5), random.choice([0.3, 0.5, 0.6, 0.9], 3), strict=True)
    ], [size - 1]


def clusters(random, size):
    """Random moves within a window that slides towards the goals, some of them rare."""
    here, back, ahead = np.arange(size)[:, None], random.choice([0, 3, 20]), random.choice([5, 30])
    rare = random.choice([0.1, 1e-3, 1e-8])
    return [
        (np.clip(here + random.integers(-back, ahead + back, (size, 3)), 0, size - 1), chances)
        for chances in ([0.5, 0.25, 0.25], [1 - 2 * rare, rare, rare], [1, 0, 0])
    ], [size - 1, size - 7]


FAMILIES = (slippery_grid, drifting_grid, queue, clusters)
