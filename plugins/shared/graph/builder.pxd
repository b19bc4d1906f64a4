# The arrays of a graph that is no search space.

cimport cython
from libc.stdint cimport uint8_t

from ssplan.containers cimport Array
from ssplan.plugins.shared.graph.view cimport Graph
from ssplan.space cimport Choice, Node


@cython.final
cdef class GraphBuilder:
    # As in `Graph`.
    cdef Array[Node] _nodes
    cdef Array[uint8_t] _flags
    cdef Array[Choice] _choices
    cdef Array[int] _successors
    cdef Array[double] _weights
    cdef Array[int] _recent  # a cache by hash, of places in `_weights`

    cdef void clear(self) noexcept nogil
    cdef int add_state(self, uint8_t flags) except -1 nogil
    cdef int add_choice(self, double cost) except -1 nogil
    cdef int add_outcome(self, int successor, double probability) except -1 nogil
    cdef int share_weights(self) except -1 nogil
    cdef void make_terminal(self, int state) noexcept nogil
    cdef Graph view(self, double give_up_cost) noexcept nogil
