# What depends on what in a ground task, and its formulas in three-valued logic.

cimport cython

from ssplan.containers cimport Array
from ssplan.monitor cimport Monitor
from ssplan.native.task_view cimport TaskView
from ssplan.plugins.shared.containers.lists cimport IntLists


cdef enum:
    NO = 0
    MAYBE = 1
    YES = 2


@cython.final
cdef class TaskAnalysis:
    cdef readonly object task  # the `GroundTask`
    cdef TaskView view  # of `task`
    cdef readonly tuple goal_variables  # those that the goal reads, ascending
    cdef readonly Py_ssize_t work  # of everything that is built on this, in the units of `tick`
    cdef Monitor monitor  # is told of that work
    cdef dict goal_values  # by variable with a goal fact: that fact's number within it
    cdef set forgettable_variables  # those that the SSP may reset to their default
    cdef IntLists reads  # by action: the variables in its conditions
    cdef IntLists writes  # by action: the variables in its effects
    cdef IntLists writers  # by variable: the actions that write it
    cdef Array[int] selection  # the selected formulas, with all their parts
    cdef Array[char] truths  # by formula: what `evaluate` found
    cdef Array[char] _is_selected  # by formula

    cdef int spend(self, Py_ssize_t work) except -1
    cdef void clear_selection(self) noexcept
    cdef int select(self, int formula) except -1
    cdef int list_selected_variables(self, Array[int]& variables) except -1
    cdef void evaluate(self, const int* facts) noexcept
    cdef int _index_action(self, int action, Array[int]& pending) except -1


cdef inline int domain_size(TaskAnalysis analysis, int variable) noexcept:
    return analysis.view.variable_starts[variable + 1] - analysis.view.variable_starts[variable]
