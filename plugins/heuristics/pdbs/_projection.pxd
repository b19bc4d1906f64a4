# A task's state space as it looks on a few variables.

from ssplan.containers cimport Array
from ssplan.plugins.heuristics.pdbs._abstract_operators cimport AbstractOperators
from ssplan.plugins.shared.task.analysis cimport TaskAnalysis
from ssplan.plugins.shared.containers.lists cimport IntLists


cdef class Projection:
    cdef readonly tuple pattern  # the variables, ascending
    cdef readonly int table_size  # the number of assignments to them
    cdef readonly int state_count  # of those that can be reached
    cdef readonly bint has_dead_ends  # whether some state is in no component and is no goal
    cdef TaskAnalysis analysis  # the task, and the count of work
    cdef AbstractOperators operators  # the task's actions on the pattern
    cdef Array[int] strides  # by place: a state's rank is the sum of its values times these
    cdef Array[int] ranks  # by state
    cdef Array[int] states  # by rank; negative if it cannot be reached
    cdef Array[char] is_goal  # by state: whether it may stand for a goal
    cdef IntLists transitions  # by state, one after another: an operator, then a successor for each outcome
    cdef IntLists predecessors  # by state: the other states that may lead to it
    # The states that are no goals and can reach one, by strongly connected component. A component comes
    # after all that it leads to, and has the states nearest to a goal first.
    cdef IntLists components

    cdef int state_of(self, const int* facts) noexcept
    cdef int find_solvable(self, bint surely) except -1  # fills in `components` and `has_dead_ends`


cdef inline int outcome_count(AbstractOperators operators, int operator) noexcept:
    return operators.outcome_starts[operator + 1] - operators.outcome_starts[operator]
