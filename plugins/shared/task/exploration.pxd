# Reachability and h-max in a delete relaxation. See exploration.pyx.

cimport cython
from libc.stdint cimport uint64_t

from ssplan.containers cimport Array
from ssplan.plugins.shared.task.relaxation cimport RelaxedTask


cdef struct QueueEntry:
    double cost
    int proposition
    int next


@cython.final
cdef class Exploration:
    cdef readonly RelaxedTask task
    cdef Py_ssize_t work  # grows with the time spent, in the units of `tick`
    cdef Array[double] operator_costs  # the task's, until the owner changes them
    cdef Array[double] costs  # each proposition's h-max value
    cdef Array[int] supporters  # each operator's dearest precondition; -1 if it was not reached

    cdef Array[int] _precondition_counts
    cdef Array[int] _missing
    cdef Array[int] _stack
    cdef Array[char] _reached
    cdef Array[QueueEntry] _entries
    cdef int _heads[64]
    cdef uint64_t _filled
    cdef double _floor

    cdef bint reaches_goal(self, const int* facts) noexcept
    cdef bint has_reached(self, int proposition) noexcept
    cdef bint widen(self, int proposition) noexcept
    cdef double explore(self, const int* facts, bint stop_at_goal) except -1
    cdef double lower(self, const int* operators, int count) except -1
    cdef Py_ssize_t take_work(self) noexcept

    cdef inline int _spread(self, int* size) noexcept
    cdef inline void _link(self, int entry) noexcept
    cdef inline int _offer(self, int proposition, double cost) except -1
    cdef inline int _apply(self, int operator, double cost) except -1
    cdef inline int _pop(self) noexcept
    cdef inline void _clear_queue(self) noexcept
    cdef inline double _choose_supporter(self, int operator) noexcept
