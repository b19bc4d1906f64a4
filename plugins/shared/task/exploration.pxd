# Reachability and h-max in a delete relaxation. See exploration.pyx.

cimport cython
from libc.stdint cimport uint64_t

from ssplan.containers cimport Array
from ssplan.plugins.shared.task.relaxation cimport RelaxedTask


cdef struct QueueEntry:
    double cost  # at which the proposition was offered
    int proposition  # what waits
    int next  # in the same bucket; -1 at its end


@cython.final
cdef class Exploration:
    cdef readonly RelaxedTask task  # what is explored
    cdef Py_ssize_t work  # grows with the time spent, in the units of `tick`
    cdef Array[double] operator_costs  # the task's, until the owner changes them
    cdef Array[double] costs  # each proposition's h-max value
    cdef Array[int] supporters  # each operator's most expensive precondition; -1 if it was not reached

    cdef Array[int] _precondition_counts  # by operator
    cdef Array[int] _missing  # by operator: its preconditions that are not reached yet
    cdef Array[int] _stack  # the reached propositions, in order
    cdef Array[char] _reached  # by proposition
    cdef Array[QueueEntry] _entries  # of the radix heap
    cdef int _heads[64]  # by bucket: its first entry
    cdef uint64_t _filled  # the bit set of the buckets that have entries
    cdef double _floor  # the last cost taken out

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
