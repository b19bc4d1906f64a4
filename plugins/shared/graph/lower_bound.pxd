# Lower bounds on a graph's optimal values that rounding cannot spoil. See lower_bound.pyx.

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, fabs, nextafter

from ssplan.monitor cimport Monitor
from ssplan.plugins.shared.graph.view cimport Graph, Outcomes, States, outcomes_of, q_of


cdef int bound_from_below(
    const Graph* graph, States roots, const int* policy, double* values, Monitor monitor
) except -1


# By how much the value exceeds the choice's Q-value. It adds up differences, whose rounding is that of the
# probabilities' last digits. That of the Q-value itself would hide a rare outcome, which a long run adds up.
cdef inline double violation(
    const Graph* graph, int choice, double value, const double* values
) noexcept nogil:
    cdef Outcomes outcomes = outcomes_of(graph, choice)
    if q_of(graph, choice, values) - value > (outcomes.size + 2) * DBL_EPSILON * fabs(value):
        return 0
    cdef double term, slack = outcomes.cost, size = outcomes.cost
    cdef int index
    for index in range(outcomes.size):
        term = outcomes.probabilities[index] * (values[outcomes.successors[index]] - value)
        slack, size = slack + term, size + fabs(term)
    return -slack if slack < -2 * DBL_EPSILON * size else 0


# `value - amount`, rounded down.
cdef inline double lowered(double value, double amount) noexcept nogil:
    cdef double result = value - amount
    return nextafter(result, -INFINITY) if value - result < amount else result
