# Builds the conditions, effects and actions of a ground task, simplified and stored once each.

from libc.math cimport fabs

from ssplan.containers cimport Array, Lists
from ssplan.plugins.shared.containers.lists cimport DistinctLists


# A *term* is a condition as one integer: one of these constants, or `4 * number + kind`.
cdef enum:
    ALWAYS = -1
    NEVER = -2

cdef enum:
    HOLDS = 0  # the number is a fact
    FAILS = 1  # the number is a fact
    COMPOUND = 2  # the number is a formula

cdef enum:
    NO_EFFECT = 0


cdef struct Branch:
    double probability  # positive
    int effect  # from `close_effect`


# The heights of the stacks on which the parts of an effect wait.
cdef struct Mark:
    Py_ssize_t adds
    Py_ssize_t deletes
    Py_ssize_t draws
    Py_ssize_t uses


# A caller notes the height of a stack, pushes parts, and calls a `close` method, which takes them off.
cdef class Assembler:
    cdef Array[int] terms  # the operands of junctions
    cdef Array[int] adds  # facts, for effects
    cdef Array[int] deletes  # facts, for effects
    cdef Array[int] draws  # for effects; `close_draw` pushes them
    cdef Array[int] uses  # for effects; numbers that the caller gives a meaning, and that may repeat
    cdef Array[Branch] branches  # for draws

    cdef object _fact_variables_array  # keeps `_fact_variables` alive
    cdef const int* _fact_variables  # by fact: its variable
    cdef DistinctLists _formulas, _effects, _draws  # laid out as assembler.pyx says
    cdef Array[int] _required  # the facts of all preconditions
    cdef Array[int] _required_starts  # by action: where its facts begin
    cdef Array[int] _action_formulas  # by action: the rest of its precondition
    cdef Array[int] _action_effects  # by action: its root effect
    cdef Array[double] _action_costs  # by action: its cost, but for conditional parts
    cdef Array[int] _origins  # by action: the caller's number for it
    cdef list _goal_facts  # the facts that the goal requires
    cdef int _goal_formula  # the rest of the goal

    cdef int close_junction(self, Py_ssize_t height, bint is_or) except? -3
    cdef Mark mark(self) noexcept
    cdef int close_effect(self, Mark mark, double cost) except -1
    cdef int push_uses(self, Lists uses, int effect) except -1  # those of another task's effect
    cdef int close_draw(self, Py_ssize_t height, int condition) except -1
    # These two take all the terms as a conjunction. `origin` is handed back by `arrays`.
    cdef int close_action(self, int origin, int effect, double cost) except -1
    cdef int close_goal(self) except -1
    cdef Py_ssize_t size(self) noexcept

    cdef bint _simplify(self, Py_ssize_t height, bint is_or) except -1
    cdef int _formula(self, int term) except -2
    cdef int _split_conjunction(self) except -2


# Costs that cancel give exactly 0, so that 0.3 - 0.1 - 0.2 is not taken for a negative cost.
cdef inline double add_costs(double left, double right) noexcept:
    cdef double total = left + right
    return 0.0 if fabs(total) < 1e-13 * fabs(left) else total
