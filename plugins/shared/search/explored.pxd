# Graph algorithms on the explored SSP. See explored.pyx.

from ssplan.containers cimport Array
from ssplan.plugins.shared.graph.policy_iteration cimport PolicyIteration
from ssplan.space cimport SearchSpace


cdef int copy_policy(SearchSpace space, Array[int]& policy) except -1
cdef PolicyIteration solve_explored(SearchSpace space, double shift, const int* policy, bint thorough)
