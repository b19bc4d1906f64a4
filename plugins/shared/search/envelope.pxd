# The components of a search space, found by a search that stops at the fringe. See envelope.pyx.

cimport cython

from ssplan.plugins.shared.graph.components cimport Components
from ssplan.plugins.shared.graph.view cimport States
from ssplan.space cimport SearchSpace


@cython.final
cdef class Envelope(Components):
    cdef SearchSpace space
    cdef bint whole  # follows every internal choice, and not just the policy

    cdef int start(self) except -1
    cdef int next_fringe(self) except -2
    cdef int next_state(self) except -2
    cdef int go_through(self, int state, bint with_fringe) except -1
    cdef void prefetch_beyond(self, int state) noexcept
    cdef int append(self, int state) except -1
    cdef bint is_closed(self, States span) noexcept
    cdef void include_all(self) noexcept
