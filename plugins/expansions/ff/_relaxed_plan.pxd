from ssplan.containers cimport Array
from ssplan.monitor cimport Monitor
from ssplan.plugins.shared.task.exploration cimport Exploration
from ssplan.plugins.shared.task.relaxation cimport RelaxedTask


cdef enum:
    DEAD_END = 0x7fffffff


cdef class RelaxedPlanner:
    # An action is helpful in the state that was last evaluated if its entry equals `evaluation`.
    cdef Array[long long] helpful
    cdef long long evaluation

    cdef RelaxedTask task
    cdef Exploration exploration
    cdef Monitor monitor
    cdef Array[long long] achieved
    cdef Array[long long] counted
    cdef Array[int] subgoals

    cdef int length(self, const int* facts) except -1
    cdef int _easiest_achiever(self, int proposition) noexcept
