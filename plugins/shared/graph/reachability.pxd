# Searches backwards through a set of states. See reachability.pyx.

cimport cython
from libc.stdint cimport uint8_t

from ssplan.containers cimport Array
from ssplan.monitor cimport Monitor
from ssplan.plugins.shared.graph.components cimport Components
from ssplan.plugins.shared.graph.view cimport Graph, States


# A choice that may lead to some state.
cdef struct Arrival:
    int place  # of the choice's own state in the set
    int choice
    float probability


@cython.final
cdef class Reachability:
    cdef Array[uint8_t] lost  # by state: struck out. The owner marks those of the boundary.
    cdef Array[uint8_t] removed  # by choice

    cdef Graph _graph
    cdef Monitor _monitor
    cdef Components _components
    cdef States _span  # the set
    cdef Array[int] _places  # by state; -1 outside the set
    cdef Array[int] _starts  # by place, and one more for the outside: its run of `_arrivals`
    cdef Array[Arrival] _arrivals
    cdef Array[int] _options  # by place: the choices that are not removed, and giving up
    cdef Array[int] _queue  # of places
    cdef Array[uint8_t] _reached  # by place

    cdef int attach(self, const Graph* graph) except -1 nogil
    cdef int focus(self, States span, bint may_give_up) except -1 nogil
    cdef int remove(self, int state, int choice) except -1 nogil
    cdef int find_dead_ends(self, States span, bint surely) except -1 nogil
    cdef int find_proper_policy(self, int* policy, const double* values) except -1 nogil
    cdef int find_end_components(self, States span, int* representatives) except -1 nogil
