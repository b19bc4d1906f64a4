# A *table* is a large effect that many actions share, such as "lower the battery by 1", with a `when` for
# each value. An action mentions it by a draw with one branch and no condition. It needs no special care to be
# read right, but code that walks every action's tree saves much by reading each table once.

from ssplan.native.task_view cimport NO_FORMULA, TaskView, length, row


# The table that the draw mentions, or -1.
cdef inline int table_of(const TaskView* task, int draw) noexcept nogil:
    if task.conditions[draw] != NO_FORMULA or length(task.branches, draw) != 1:
        return -1
    cdef int effect = row(task.branches, draw)[0]
    return effect if length(task.draws, effect) else -1


# The fact that is the whole condition of a draw with one branch, or -1.
cdef inline int key_of(const TaskView* task, int draw) noexcept nogil:
    cdef int formula = task.conditions[draw]
    if formula == NO_FORMULA or length(task.branches, draw) != 1:
        return -1
    if length(task.literals, formula) != 1 or length(task.children, formula):
        return -1
    return max(row(task.literals, formula)[0], -1)
