# A task's actions as they look on a few variables.

cimport cython

from ssplan.containers cimport Array
from ssplan.plugins.shared.task.analysis cimport TaskAnalysis
from ssplan.plugins.shared.containers.lists cimport IntLists


cdef struct Assignment:
    int place  # an index into the pattern
    int value  # a fact's number within its variable


@cython.final
cdef class AbstractOperators:
    cdef Array[int] variables  # the pattern
    cdef Array[int] sizes  # by place: the number of values
    cdef int count  # of operators
    cdef Array[int] required  # by operator, then by place: the required value, or -1
    cdef Array[int] outcome_starts  # by operator: its first outcome
    cdef Array[double] probabilities  # by outcome
    cdef Array[int] change_starts  # by outcome: its first change
    cdef Array[Assignment] changes  # what the outcomes write
    cdef IntLists excluded  # by operator: values that are mutex with its precondition, numbered across places
    cdef Array[int] actions  # those that write a variable of the pattern
    cdef IntLists cases  # for each of `actions`, the operators that it can be
