"""The arrays of a graph that is no search space."""

cimport cython


@cython.final
cdef class GraphBuilder:
    """Add the states in order, each followed by its choices, and each choice by its outcomes."""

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

    cdef Graph view(self, double give_up_cost) noexcept nogil:
        return Graph(
            self._nodes.size, self._choices.size, self._nodes.data, self._flags.data,
            self._choices.data, self._successors.data, self._weights.data, give_up_cost,
        )
