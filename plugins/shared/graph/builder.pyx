"""The arrays of a graph that is no search space."""

cimport cython
from libc.stdint cimport uint64_t
from libc.string cimport memcmp, memcpy

from ssplan.containers cimport mix
from ssplan.space cimport TERMINAL

cdef enum:
    CACHE_SIZE = 256


@cython.final
cdef class GraphBuilder:
    """Add the states in order, each followed by its choices, and each choice by its outcomes."""

    cdef void clear(self) noexcept nogil:
        self._nodes.clear()
        self._flags.clear()
        self._choices.clear()
        self._successors.clear()
        self._weights.clear()

    cdef int add_state(self, uint8_t flags) except -1 nogil:
        """The flags are GENERATED for an inner state and TERMINAL for one on the boundary."""
        self._nodes.push(Node(self._choices.size, 0, 0, 0, 0))
        self._flags.push(flags)
        return 0

    cdef int add_choice(self, double cost) except -1 nogil:
        """Returns its number."""
        self._nodes[self._nodes.size - 1].count += 1
        self._choices.push(Choice(0, 0, self._weights.size, 0))
        self._weights.push(cost)
        return self._choices.size - 1

    cdef int add_outcome(self, int successor, double probability) except -1 nogil:
        cdef Choice* choice = &self._choices.back()
        if choice.size == 0:
            choice.target = successor
        else:
            if choice.size == 1:
                self._successors.push(choice.target)
                choice.target = self._successors.size - 1
            self._successors.push(successor)
        choice.size += 1
        self._weights.push(probability)
        return 0

    cdef int share_weights(self) except -1 nogil:
        """Lets the last choice, which is complete, use the cost and probabilities of a recent equal one."""
        cdef Choice* choice = &self._choices.back()
        cdef const double* own = self._weights.data + choice.weights
        cdef uint64_t cost, chance
        memcpy(&cost, own, sizeof(double))
        memcpy(&chance, own + choice.size, sizeof(double))
        self._recent.resize(CACHE_SIZE, 0)
        cdef int* recent = &self._recent[mix(cost + 3 * chance + choice.size) % CACHE_SIZE]
        cdef bint is_earlier = recent[0] + choice.size < <Py_ssize_t>choice.weights
        if is_earlier and not memcmp(&self._weights[recent[0]], own, (choice.size + 1) * sizeof(double)):
            self._weights.size, choice.weights = choice.weights, recent[0]
        recent[0] = choice.weights
        return 0

    cdef void make_terminal(self, int state) noexcept nogil:
        """Moves a state to the boundary, in the views too."""
        self._flags[state] = TERMINAL

    cdef Graph view(self, double give_up_cost) noexcept nogil:
        return Graph(
            self._nodes.size, self._choices.size, self._nodes.data, self._flags.data,
            self._choices.data, self._successors.data, self._weights.data, give_up_cost,
        )
