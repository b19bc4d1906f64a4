"""With time_limit=2 this ran for 48 s and reported 1.8 s: the sparse LU runs in a thread whose time is not
counted.
"""

import time

import numpy as np
import scipy.sparse as sp

import ssplan

size, random = 6000, np.random.default_rng(0)
rows = np.repeat(np.arange(size), 4)
actions = [
    sp.csr_matrix((np.full(4 * size, 0.25), (rows, random.integers(size, size=4 * size))), shape=(size, size))
    for _ in range(3)
]
start = time.process_time()
result = ssplan.solve(
    ssplan.Matrices(actions, rewards=random.random((size, 3))), discount=0.9999, time_limit=2
)
spent = time.process_time() - start
# The run's clock is the process's: all threads count, so the limit sees all the work.
assert result.statistics["seconds"]["total"] >= 0.7 * spent - 0.3, (spent, result.statistics["seconds"])
