# The uses of resources that a task's effects list; see `ssplan.task`. Keep the task alive as long as these.
#
#     cdef Lists uses = uses_of(task)
#     for use in used(uses, effect): ...

from ssplan.containers cimport Lists, lists_of
from ssplan.native.task_view cimport Span, listed


# Its `starts` is NULL if no effect has any.
cdef inline Lists uses_of(object task) except *:
    if task.effects.uses is None:
        return Lists(NULL, NULL)
    return lists_of(task.effects.uses)


cdef inline Span used(Lists uses, int effect) noexcept nogil:
    if uses.starts == NULL:
        return Span(NULL, NULL)
    return listed(uses, effect)


cdef inline bint has_uses(Lists uses, int effect) noexcept nogil:
    return uses.starts != NULL and uses.starts[effect] < uses.starts[effect + 1]
