from ssplan.containers cimport Array
from ssplan.monitor cimport Monitor
from ssplan.plugins.shared.task.exploration cimport Exploration
from ssplan.plugins.shared.task.relaxation cimport RelaxedTask


cdef enum:
    DEAD_END = 0x7fffffff  # in place of a length: there is no relaxed plan


cdef class RelaxedPlanner:
    cdef long long evaluation  # counts the calls of `length`
    cdef Array[long long] helpful  # by action: the last evaluation that found it helpful

    cdef RelaxedTask task  # with every action at cost 1
    cdef Exploration exploration  # finds each proposition's layer
    cdef Monitor monitor  # is told of the work
    cdef Array[long long] achieved  # by proposition: the last evaluation whose plan achieved it
    cdef Array[long long] counted  # by label: the last evaluation whose plan took it
    cdef Array[int] subgoals  # the propositions that the plan has yet to achieve

    cdef int length(self, const int* facts) except -1
    cdef int _easiest_achiever(self, int proposition) noexcept
