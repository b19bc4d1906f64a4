# An explicit SSP as plain arrays, which is all that the graph algorithms see. They need no interpreter lock.
# This file stands alone: cimporting it imports no module of its own.

from libc.math cimport INFINITY
from libc.stdint cimport uint8_t

from ssplan.monitor cimport Monitor
from ssplan.space cimport GENERATED, MUST_GO_ON, TERMINAL, Choice, Node, SearchSpace


# The arrays are laid out as in `ssplan.space`. A policy is a separate array, with a choice for each state.
cdef struct Graph:
    int state_count
    int choice_count
    const Node* nodes  # by state; only `first` and `count` are read
    const uint8_t* flags  # by state; only GENERATED, TERMINAL and MUST_GO_ON are read
    const Choice* choices
    const int* successors
    const double* weights
    double give_up_cost


cdef struct Outcomes:
    int size
    const int* successors
    const double* probabilities
    double cost


cdef struct States:
    const int* states
    int size


# Valid until the space next generates a state or renumbers a choice.
cdef inline Graph view_of(SearchSpace space) noexcept:
    return Graph(
        space.flags.size, space.choices.size, space.nodes.data, space.flags.data,
        space.choices.data, space.successors.data, space.weights.data, space.give_up_cost,
    )


cdef inline States roots_of(SearchSpace space) noexcept:
    return States(space.roots.data, space.roots.size)


# The other states are the *boundary*: the algorithms take their values as given.
cdef inline bint is_inner(const Graph* graph, int state) noexcept nogil:
    return graph.flags[state] & (GENERATED | TERMINAL) == GENERATED


cdef inline double giving_up(const Graph* graph, int state) noexcept nogil:
    return INFINITY if graph.flags[state] & MUST_GO_ON else graph.give_up_cost


cdef inline int first_choice(const Graph* graph, int state) noexcept nogil:
    return graph.nodes[state].first


cdef inline int end_choice(const Graph* graph, int state) noexcept nogil:
    return graph.nodes[state].first + graph.nodes[state].count


cdef inline Outcomes outcomes_of(const Graph* graph, int choice) noexcept nogil:
    cdef const Choice* entry = graph.choices + choice
    cdef const int* successors = &entry.target if entry.size == 1 else graph.successors + entry.target
    return Outcomes(entry.size, successors, graph.weights + entry.weights + 1, graph.weights[entry.weights])


cdef inline double q_of(const Graph* graph, int choice, const double* values) noexcept nogil:
    cdef Outcomes outcomes = outcomes_of(graph, choice)
    cdef double total = outcomes.cost
    cdef int index
    for index in range(outcomes.size):
        total += outcomes.probabilities[index] * values[outcomes.successors[index]]
    return total


cdef inline int _poll(Monitor monitor) except -1 with gil:
    return monitor.poll()


# The monitor's `tick`, which takes the lock only to poll.
cdef inline int spend(Monitor monitor, Py_ssize_t work) except -1 nogil:
    monitor.countdown -= work
    return _poll(monitor) if monitor.countdown < 0 else 0
