# Builds the conditions, effects and actions of a ground task, simplified and stored once each.

from libc.math cimport fabs
from libc.stdint cimport uint64_t

from ssplan.containers cimport Array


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


# Numbers distinct lists of integers in the order of their arrival.
cdef class ListTable:
    cdef Array[int] starts
    cdef Array[int] items
    cdef Array[uint64_t] slots

    cdef int find(self, const int* key, int length) noexcept  # -1 if absent
    cdef int intern(self, const int* key, int length) except -1
    cdef Py_ssize_t _slot(self, const int* key, int length, uint64_t code) noexcept
    cdef int _grow(self) except -1


cdef struct Branch:
    double probability
    int effect


# The heights of the stacks on which the parts of an effect wait.
cdef struct Mark:
    Py_ssize_t adds
    Py_ssize_t deletes
    Py_ssize_t draws


# A caller notes the height of a stack, pushes parts, and calls a `close` method, which takes them off.
cdef class TaskBuilder:
    cdef Array[int] terms
    cdef Array[int] adds
    cdef Array[int] deletes
    cdef Array[int] draws
    cdef Array[Branch] branches

    cdef object _fact_variables_array
    cdef const int* _fact_variables
    cdef Array[int] _key
    cdef ListTable _formulas
    cdef ListTable _effects
    cdef ListTable _draws
    cdef ListTable _distinct_actions
    cdef Array[int] _required
    cdef Array[int] _required_starts
    cdef Array[int] _action_formulas
    cdef Array[int] _action_effects
    cdef Array[double] _action_costs
    cdef Array[int] _origins
    cdef list _goal_facts
    cdef int _goal_formula

    cdef int close_junction(self, Py_ssize_t height, bint is_or) except? -3
    cdef Mark mark(self) noexcept
    cdef int close_effect(self, Mark mark, double cost) except -1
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
