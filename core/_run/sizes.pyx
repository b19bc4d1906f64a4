"""The size and density of the partial SSP."""

from libc.stdint cimport int64_t, uint8_t

from ssplan.containers cimport Array
from ssplan.space cimport INTERNAL, Node, SearchSpace, successors_of

cdef enum:
    BINS = 1000
    POINTS = 20


def measure(SearchSpace space):
    """The statistics `states`, `actions`, `expanded_states`, `density` and `density_curve`.

    A state's density is the share of its actions that are in the partial SSP. `density` is the mean over
    expanded states that have actions, which is the area under the paper's density curve; `density_curve`
    is that curve at 0%, 5%, ... 100% of the states.
    """
    cdef Array[uint8_t] inside
    cdef Array[int64_t] histogram
    cdef int64_t states = 0, actions = 0, expanded = 0, with_actions = 0
    cdef double total = 0
    cdef Py_ssize_t state, choice, outcome
    cdef const int* successors
    cdef Node node
    inside.assign(space.flags.size, 0)
    histogram.assign(BINS + 1, 0)
    for state in range(space.roots.size):
        inside[space.roots[state]] = 1
    for state in range(space.flags.size):
        if not space.flags[state] & INTERNAL:
            continue
        node = space.nodes[state]
        inside[state] = 1
        expanded += 1
        actions += node.internal
        if node.count:
            with_actions += 1
            total += <double>node.internal / node.count
            histogram[<int64_t>node.internal * BINS // node.count] += 1
        for choice in range(node.first, node.first + node.internal):
            successors = successors_of(space, choice)
            for outcome in range(space.choices[choice].size):
                inside[successors[outcome]] = 1
    for state in range(inside.size):
        states += inside[state]

    curve = []
    cdef int64_t below = 0
    for state in range(BINS + 1):
        below += histogram[state]
        while below and len(curve) <= POINTS and below * POINTS >= len(curve) * with_actions:
            curve.append(state / <double>BINS)
    return {
        "states": states,
        "actions": actions,
        "expanded_states": expanded,
        "density": total / with_actions if with_actions else None,
        "density_curve": curve,
    }
