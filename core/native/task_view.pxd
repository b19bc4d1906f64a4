# A `ssplan.task.GroundTask` as compiled code reads it: pointers into the task's arrays. Keep the task alive
# as long as its view. This file stands alone: cimporting it imports no module.
#
#     cdef TaskView view = view_of(task)
#     for fact in listed(view.preconditions, action): ...

from ssplan.containers cimport Lists, doubles_of, ints_of, lists_of


cdef extern from * namespace "ssplan" nogil:
    """
    #ifndef SSPLAN_SPAN
    #define SSPLAN_SPAN
    namespace ssplan {
    struct Span {
        int *from, *to;
        Span() = default;
        Span(const int* from, const int* to) : from(const_cast<int*>(from)), to(const_cast<int*>(to)) {}
        int* begin() { return from; }
        int* end() { return to; }
    };
    }
    #endif
    """
    # What a `for` loop runs over.
    cdef cppclass Span:
        Span()
        Span(const int* start, const int* end)
        int* begin()
        int* end()


cdef enum:
    NO_FORMULA = -1  # in place of a formula's number: always holds


cdef struct TaskView:
    int variable_count
    int fact_count  # of all variables together
    int action_count
    int formula_count  # a formula's children have smaller numbers than it has
    int effect_count  # and so have the effects below an effect
    int draw_count  # equal draws share a number; each mention of one is drawn independently

    const int* variable_starts  # by variable: its first fact, the default; one more entry ends the last
    const int* fact_variables  # by fact: its variable

    const int* goal_facts  # the facts that a goal requires
    int goal_fact_count  # their number
    int goal_formula  # what else it requires, or NO_FORMULA

    Lists preconditions  # by action: the required facts, ascending
    const int* precondition_formulas  # by action: what else it requires, or NO_FORMULA
    const int* action_effects  # by action: the root of its effect tree
    const double* action_costs  # by action: the part of its cost that is the same in every state
    const double* minimum_costs  # by action: a lower bound on its cost in any state

    const int* is_or  # by formula: 1 for a disjunction, 0 for a conjunction
    Lists literals  # by formula: `fact` where it must hold, `~fact` where it must not
    Lists children  # by formula: the formulas among its operands

    Lists adds  # by effect: the facts that it gives their variables
    Lists deletes  # by effect: the facts that give way to the default, unless an add names their variable
    Lists draws  # by effect: its independent draws
    const double* costs  # by effect: what it adds to its action's cost when it happens

    const int* conditions  # by draw: the formula under which it is made, or NO_FORMULA
    Lists branches  # by draw: the effects of which it picks one
    const double* probabilities  # of each of `branches.items`


cdef inline TaskView view_of(object task) except *:
    cdef TaskView view
    formulas, effects = task.formulas, task.effects
    view.variable_count = task.variable_count
    view.fact_count = task.fact_count
    view.action_count = task.action_count
    view.formula_count = len(formulas.is_or)
    view.effect_count = len(effects.costs)
    view.draw_count = len(effects.draw_conditions)
    view.variable_starts = ints_of(task.variable_starts)
    view.fact_variables = ints_of(task.fact_variables)
    view.goal_facts = ints_of(task.goal_facts)
    view.goal_fact_count = len(task.goal_facts)
    view.goal_formula = task.goal_formula
    view.preconditions = lists_of(task.preconditions)
    view.precondition_formulas = ints_of(task.precondition_formulas)
    view.action_effects = ints_of(task.action_effects)
    view.action_costs = doubles_of(task.action_costs)
    view.minimum_costs = doubles_of(task.minimum_costs)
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


# One of the lists: to loop over, its first item, and its length.
cdef inline Span listed(Lists lists, int index) noexcept nogil:
    return Span(lists.items + lists.starts[index], lists.items + lists.starts[index + 1])


cdef inline int* row(Lists lists, int index) noexcept nogil:
    return <int*>lists.items + lists.starts[index]


cdef inline int length(Lists lists, int index) noexcept nogil:
    return lists.starts[index + 1] - lists.starts[index]
