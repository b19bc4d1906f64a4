# A ground task as compiled code reads it, with what depends on what. See _structure.pyx.

cimport cython

from ssplan.containers cimport Array, Lists
from ssplan.monitor cimport Monitor
from ssplan.plugins.shared.containers.lists cimport IntLists


cdef enum:
    NO = 0
    MAYBE = 1
    YES = 2


@cython.final
cdef class Structure:
    cdef readonly object task
    cdef readonly tuple goal_variables
    cdef readonly Py_ssize_t work  # of everything that is built on this, in the units of `tick`
    cdef Monitor monitor
    cdef dict goal_values  # by variable with a goal fact: that fact's number within it
    cdef set forgettable_variables

    cdef int variable_count
    cdef const int* variable_starts
    cdef const int* fact_variables
    cdef const int* precondition_formulas
    cdef const int* action_effects
    cdef const int* draw_conditions
    cdef const int* branch_starts
    cdef const int* branch_effects
    cdef const double* branch_probabilities
    cdef const int* is_or
    cdef Lists preconditions, adds, deletes, draws, literals, children

    cdef IntLists reads  # by action: the variables in its conditions
    cdef IntLists writes  # by action: the variables in its effects
    cdef IntLists writers  # by variable: the actions that write it

    # The selected formulas with all their parts, and by formula what `evaluate` found.
    cdef Array[int] selection
    cdef Array[char] truths
    cdef Array[char] _is_selected

    cdef int spend(self, Py_ssize_t work) except -1
    cdef void clear_selection(self) noexcept
    cdef int select(self, int formula) except -1
    cdef int list_selected_variables(self, Array[int]& variables) except -1
    cdef void evaluate(self, const int* facts) noexcept
    cdef int _index_action(self, int action, Array[int]& pending) except -1
