"""A textbook grid of 150 x 150 cells ends in an internal error: "a policy costs -1.3e16". 120 x 120 is
solved.

An early policy almost never arrives, and the result of the sparse LU that evaluates it is trusted.
"""

import numpy as np
import scipy.sparse as sp

import ssplan

n = 150
cell = np.arange(n * n)
x, y = np.divmod(cell, n)


def move(dx, dy):
    return np.clip(x + dx, 0, n - 1) * n + np.clip(y + dy, 0, n - 1)


def action(dx, dy):
    targets = np.r_[move(dx, dy), move(dy, dx), move(-dy, -dx)]
    return sp.csr_matrix(
        (np.repeat([0.8, 0.1, 0.1], n * n), (np.tile(cell, 3), targets)), shape=(n * n, n * n)
    )


actions = [action(1, 0), action(0, 1), action(-1, 0), action(0, -1)]
result = ssplan.solve(ssplan.Matrices(actions, goals=[n * n - 1], initial=0), time_limit=120)
assert result.status == "solved" and abs(result.value - 367.33) < 0.05, (result.status, result.value)
