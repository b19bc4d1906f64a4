"""Finds equal actions by interning them. Equal formulas and effects are taken to have one number."""

from ssplan.containers cimport Array
from ssplan.monitor cimport Monitor, tick
from ssplan.native.task_view cimport TaskView, listed, view_of
from ssplan.plugins.shared.containers.arrays cimport take_ints
from ssplan.plugins.shared.containers.lists cimport DistinctLists, push_double


def first_of_their_kind(task, Monitor monitor):
    """A flag for each action that equals no earlier one."""
    cdef TaskView view = view_of(task)
    cdef DistinctLists kinds = DistinctLists()
    cdef Array[int] flags
    cdef int action, fact, known
    for action in range(view.action_count):
        tick(monitor, 5)
        kinds.items.push(view.precondition_formulas[action])
        kinds.items.push(view.action_effects[action])
        push_double(kinds, view.action_costs[action])
        for fact in listed(view.preconditions, action):
            kinds.items.push(fact)
        known = kinds.count
        flags.push(kinds.intern() == known)
    return take_ints(&flags)
