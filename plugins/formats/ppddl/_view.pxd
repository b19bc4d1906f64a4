# The arrays of a `ssplan.task.GroundTask`, which the caller keeps alive.

from ssplan.containers cimport Lists, doubles_of, ints_of, lists_of


cdef enum:
    NO_FORMULA = -1


cdef struct TaskView:
    int variable_count
    int fact_count
    int action_count
    int formula_count
    int effect_count
    int draw_count
    Lists preconditions
    const int* precondition_formulas
    const int* action_effects
    const double* action_costs
    const int* is_or
    Lists literals
    Lists children
    Lists adds
    Lists deletes
    Lists draws
    const double* costs
    const int* conditions
    Lists branches  # each draw's effects
    const double* probabilities


cdef inline TaskView view_of(object task) except *:
    cdef TaskView view
    formulas, effects = task.formulas, task.effects
    view.variable_count = task.variable_count
    view.fact_count = task.fact_count
    view.action_count = task.action_count
    view.formula_count = len(formulas.is_or)
    view.effect_count = len(effects.costs)
    view.draw_count = len(effects.draw_conditions)
    view.preconditions = lists_of(task.preconditions)
    view.precondition_formulas = ints_of(task.precondition_formulas)
    view.action_effects = ints_of(task.action_effects)
    view.action_costs = doubles_of(task.action_costs)
    view.is_or = ints_of(formulas.is_or)
    view.literals = lists_of(formulas.literals)
    view.children = lists_of(formulas.children)
    view.adds = lists_of(effects.adds)
    view.deletes = lists_of(effects.deletes)
    view.draws = lists_of(effects.draws)
    view.costs = doubles_of(effects.costs)
    view.conditions = ints_of(effects.draw_conditions)
    view.branches = Lists(ints_of(effects.branch_starts), ints_of(effects.branch_effects))
    view.probabilities = doubles_of(effects.branch_probabilities)
    return view


# For loops: `for item in row(lists, index)[:length(lists, index)]`.
cdef inline int* row(Lists lists, int index) noexcept:
    return <int*>lists.items + lists.starts[index]


cdef inline int length(Lists lists, int index) noexcept:
    return lists.starts[index + 1] - lists.starts[index]
