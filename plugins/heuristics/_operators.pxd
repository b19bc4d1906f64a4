# A task's actions as they look on a few variables. See _operators.pyx.

cimport cython
from libc.stdint cimport uint64_t

from ssplan.containers cimport Array
from ssplan.plugins.heuristics._structure cimport Structure
from ssplan.plugins.shared.containers.lists cimport IntLists


# A place in the pattern, and a value there: a fact's number within its variable.
cdef struct Assignment:
    int place
    int value


@cython.final
cdef class Operators:
    cdef Array[int] variables  # the pattern
    cdef Array[int] sizes  # by place: the number of values
    cdef int count

    # Operator `o` requires the value `required[o * places + place]`, or nothing where that is -1. It has
    # the outcomes from `outcome_starts[o]`, each of which makes the changes from `change_starts[outcome]`.
    cdef Array[int] required
    cdef Array[int] outcome_starts
    cdef Array[double] probabilities
    cdef Array[int] change_starts
    cdef Array[Assignment] changes
    # By operator: the values that cannot hold with its actions' preconditions, numbered across the places.
    cdef IntLists excluded

    # The actions that write a variable of the pattern, and for each of them the operators that it can be.
    cdef Array[int] actions
    cdef IntLists cases


cdef struct Outcome:
    uint64_t code
    double probability


cdef struct Node:
    int effect
    int parent
    int draw
    double probability
    bint matters  # it, or an effect below it, writes a variable of the pattern
    bint happens  # the conditions above it hold
    int start  # its distribution, in `outcomes`
    int end
