# The value function and the partial SSP, with every transition that has been generated.
#
# A *choice* is an action in a state, with its cost under the objective and its outcomes. A state's
# choices lie side by side, from `Node.first`, in three runs:
#
#     internal (in the partial SSP) | external (left out) | eliminated
#     ^ first                       ^ first + internal    ^ first + live      ^ first + count
#
# `admit` and `eliminate` move choices between the runs, and so renumber them. `generate` grows the
# arrays, so pointers into them do not survive it. Plugins read the arrays, and write them only through the
# methods and the inline functions below.

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint8_t, uint32_t

from ssplan.containers cimport Array
from ssplan.heuristic cimport Heuristic
from ssplan.monitor cimport Monitor
from ssplan.ssp cimport SSP, Transitions


# What a policy can hold in place of a choice.
cdef enum:
    GIVE_UP = -1
    UNDECIDED = -2

# The bits of `flags`.
cdef enum:
    SEEN = 1  # has a value
    GOAL = 2
    TERMINAL = 4  # its value is final without a search: a goal, or a state in which giving up is best
    DEAD_END = 8  # known to have an infinite cost unless it gives up
    GENERATED = 16  # has its choices
    INTERNAL = 32  # was expanded into the partial SSP
    MUST_GO_ON = 64  # the objective's restriction forbids giving up here
    QUICK = 128  # has had only the heuristic's quick estimate

cdef struct Choice:
    int action
    int size  # the number of outcomes
    uint32_t weights  # where in `weights` the cost stands, followed by the probabilities
    int target  # the only successor, or where in `successors` they start

cdef struct Node:
    int first  # choice
    int internal
    int live
    int count
    int policy  # an internal choice, GIVE_UP or UNDECIDED


@cython.final
cdef class ChoiceData:
    cdef Array[double] data  # by choice
    cdef double _initial


@cython.final
cdef class _Numbers:
    cdef Array[double] data  # by state


@cython.final
cdef class SearchSpace:
    cdef readonly object context
    cdef readonly SSP ssp
    cdef readonly Heuristic heuristic
    cdef readonly Monitor monitor
    cdef readonly bint plain
    cdef readonly double give_up_cost
    cdef readonly bint keeps_self_loops  # see `simplify`
    cdef public bint lazy  # see `evaluate_lazily`
    # A policy keeps its choice unless that choice's Q-value exceeds least * tie_factor + tie_margin.
    cdef public double tie_factor
    cdef public double tie_margin

    # By state.
    cdef Array[double] values  # the value function
    cdef Array[double] estimates  # the heuristic's, capped; raised to infinity in a proven dead end
    cdef Array[uint8_t] flags
    cdef Array[Node] nodes

    cdef Array[Choice] choices
    cdef Array[int] successors
    cdef Array[double] weights

    cdef Array[int] roots  # the initial states
    cdef Array[double] root_probabilities

    cdef public int64_t q_values
    cdef public int64_t pause_at
    cdef readonly int64_t heuristic_calls
    cdef readonly int64_t generated_states
    cdef readonly int64_t expanded_count  # the states that have their choices
    cdef readonly double heuristic_seconds  # by the wall clock, which is cheap to read

    cdef double _cost_scale
    cdef Array[double] _further_weights  # by the SSP's `cost_names`
    cdef bint _merges_twins
    cdef list _choice_data
    cdef list _upper_bounds  # of `_Numbers`
    cdef int _revision  # of the heuristic, as last seen
    cdef int _estimate_work  # ticked for a call
    cdef object _restriction
    cdef object _estimate_batch
    cdef Transitions _transitions
    cdef Array[int] _fresh  # states that wait for the heuristic
    cdef Array[int] _recent_weights  # caches by hash, of places in `weights` and of choices
    cdef Array[int] _recent_choices

    cpdef int generate(self, int state) except -1
    cpdef bint refine(self, int state) except -1
    cpdef bint refresh(self) except -1
    cpdef int open(self, int state) except -1
    cpdef int admit(self, int state, int choice) except -1
    cpdef int admit_all(self, int state) except -1
    cpdef int eliminate(self, int state, int choice) except -1
    cpdef int mark_dead_end(self, int state) except -1
    cpdef double backup(self, int state) except -1
    cpdef bint pause_due(self) noexcept


@cython.final
cdef class ValueFunction:
    cdef SearchSpace _space
    cdef _Numbers _own  # None for the space's own value function

    cdef double* data(self) noexcept  # by state; valid until the space next generates one


cdef inline void set_value(SearchSpace space, int state, double value) noexcept:
    space.values[state] = value


cdef inline void raise_value(SearchSpace space, int state, double value) noexcept:
    space.values[state] = max(space.values[state], value)


# Makes a generated state an internal one with this policy: one of its choices, which is admitted, or GIVE_UP.
cdef inline int choose(SearchSpace space, int state, int choice) except -1:
    cdef Node* node = &space.nodes[state]
    space.flags[state] |= INTERNAL
    if choice >= node.first + node.internal:
        choice = space.admit(state, choice)
    node.policy = choice
    return 0


cdef inline const int* successors_of(SearchSpace space, int choice) noexcept:
    cdef const Choice* entry = &space.choices[choice]
    return &entry.target if entry.size == 1 else &space.successors[entry.target]


cdef inline const double* probabilities_of(SearchSpace space, int choice) noexcept:
    return &space.weights[space.choices[choice].weights + 1]


cdef inline double cost_of(SearchSpace space, int choice) noexcept:
    return space.weights[space.choices[choice].weights]


cdef inline double give_up_cost_in(SearchSpace space, int state) noexcept:
    return INFINITY if space.flags[state] & MUST_GO_ON else space.give_up_cost


cdef inline bint is_fringe(SearchSpace space, int state) noexcept:
    return not space.flags[state] & (INTERNAL | TERMINAL)


# The choice's cost plus the expectation of `values` over its outcomes. Not counted.
cdef inline double q_under(SearchSpace space, int choice, const double* values) noexcept:
    cdef const Choice* entry = &space.choices[choice]
    cdef const double* weights = space.weights.data + entry.weights
    if entry.size == 1:
        return weights[0] + values[entry.target]
    cdef const int* successors = space.successors.data + entry.target
    cdef double total = weights[0]
    cdef int outcome
    for outcome in range(entry.size):
        total += weights[outcome + 1] * values[successors[outcome]]
    return total


# For Q-values that a plugin has worked out by `q_under`.
cdef inline void count_q_values(SearchSpace space, int64_t count) noexcept:
    space.q_values += count


# The paper's Q(s, a), counted.
cdef inline double q_value(SearchSpace space, int choice) noexcept:
    space.q_values += 1
    return q_under(space, choice, space.values.data)


# The expectation of `values` over the initial states.
cdef inline double at_roots(SearchSpace space, const double* values) noexcept:
    cdef double total = 0
    cdef Py_ssize_t index
    for index in range(space.roots.size):
        total += space.root_probabilities[index] * values[space.roots[index]]
    return total


cdef inline bint is_beaten(SearchSpace space, double q, double rival) noexcept:
    return q > rival * space.tie_factor + space.tie_margin


# Makes the state's policy greedy among its internal choices and giving up, and returns the least Q-value.
# Giving up wins ties, and then the current choice does. Rounding counts as a tie, or it would lure the
# policy all over a plateau, and back into a zero-cost cycle.
cdef inline double choose_greedily(SearchSpace space, int state) noexcept:
    cdef Node* node = &space.nodes[state]
    cdef double q, current = INFINITY, least = give_up_cost_in(space, state)
    cdef int choice, best = GIVE_UP
    for choice in range(node.first, node.first + node.internal):
        q = q_under(space, choice, space.values.data)
        if choice == node.policy:
            current = q
        if q < least:
            least, best = q, choice
    space.q_values += node.internal
    if best == GIVE_UP or is_beaten(space, current, least):
        node.policy = best
    return least


# How far a value moved; infinite values do not move.
cdef inline double distance(double old, double new) noexcept:
    return 0 if old == new else (new - old if new > old else old - new)
