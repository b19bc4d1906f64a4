# Strongly connected components of a search space, found by a search that can stop at the fringe.

cimport cython
from libc.stdint cimport UINT32_MAX, uint32_t

from ssplan.containers cimport Array
from ssplan.space cimport SearchSpace


# Which of a state's choices the search follows.
cpdef enum Follow:
    POLICY
    INTERNAL_CHOICES
    EVERY_CHOICE  # eliminated ones too; here the fringe is what has not been generated

cdef struct Frame:
    int state
    uint32_t low
    Py_ssize_t pending  # where its unvisited successors start

# A run of `Components.states`.
cdef struct Span:
    const int* states
    int size


@cython.final
cdef class Components:
    cdef SearchSpace space
    cdef Follow follow
    # The states that were entered. A component stands after all that it leads to, and is in post-order.
    cdef Array[int] states
    cdef Array[int] ends

    cdef Array[uint32_t] _marks
    cdef uint32_t _done
    cdef uint32_t _counter
    cdef Array[Frame] _frames
    cdef Array[int] _pending
    cdef Array[int] _waiting

    cdef int start(self) except -1
    cdef int start_from(self, Span sources) except -1
    cdef int next_fringe(self) except -2
    cdef int next_state(self) except -2
    cdef int enter(self, int state, bint with_fringe) except -1
    cdef void prefetch_beyond(self, int state) noexcept
    cdef int append(self, int state) except -1
    cdef int finish(self) except -1
    cdef void exclude(self, Span span) noexcept
    cdef bint is_closed(self, Span span) noexcept
    cdef void include_all(self) noexcept


cdef inline Span component(Components components, Py_ssize_t index) noexcept:
    cdef int start = components.ends[index - 1] if index else 0
    return Span(components.states.data + start, components.ends[index] - start)


cdef inline Span all_states(Components components) noexcept:
    return Span(components.states.data, components.states.size)


cdef inline bint is_excluded(Components components, int state) noexcept:
    return state < components._marks.size and components._marks[state] == UINT32_MAX
