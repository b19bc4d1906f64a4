# Lower bounds on a graph's optimal values that rounding cannot spoil. See lower_bound.pyx.

from ssplan.monitor cimport Monitor
from ssplan.plugins.shared.graph.view cimport Graph, States


cdef int bound_from_below(
    const Graph* graph, States roots, const int* policy, double* values, Monitor monitor
) except -1
