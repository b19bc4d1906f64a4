"""A walk that drifts away from its goal. At 40 x 40 the lower bound is 4.5% above the optimum, and from 44
x 44 on the policy's cost is negative. The reference is elimination without subtraction, along the band.
"""

import numpy as np
import scipy.sparse as sp

import ssplan

for n in (40, 50):
    size = n * n
    cell = np.arange(size)
    x, y = np.divmod(cell, n)
    targets = [
        np.clip(x + dx, 0, n - 1) * n + np.clip(y + dy, 0, n - 1)
        for dx, dy in ((-1, 0), (0, -1), (1, 0), (0, 1))
    ]
    walk = sp.csr_matrix(
        (np.repeat([0.3, 0.3, 0.2, 0.2], size), (np.tile(cell, 4), np.concatenate(targets))),
        shape=(size, size),
    )

    dense, cost = walk.toarray(), np.ones(size)
    leaves = dense[:, -1].copy()
    for last in range(size - 2, 0, -1):
        band = slice(max(0, last - n), last)
        share = dense[band, last] / (dense[last, band].sum() + leaves[last])
        dense[band, band] += np.outer(share, dense[last, band])
        leaves[band] += share * leaves[last]
        cost[band] += share * cost[last]
    exact = cost[0] / leaves[0]

    model = ssplan.Matrices([walk], goals=[size - 1], initial=0)
    result = ssplan.solve(model, dead_ends="avoid", time_limit=60)
    assert abs(result.value / exact - 1) < 1e-4 and result.lower_bound <= exact * (1 + 1e-9), (
        n,
        exact,
        result.value,
    )
    assert ssplan.solve(model, penalty=500, time_limit=60).value == 500
