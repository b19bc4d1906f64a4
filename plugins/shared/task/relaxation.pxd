# The delete relaxation of the all-outcomes determinisation. See relaxation.pyx.

from ssplan.containers cimport Array
from ssplan.plugins.shared.containers.lists cimport IntLists


cdef enum:
    ALWAYS = 0  # the proposition that holds in every state
    GOAL = 1  # the proposition that stands for the goal


cdef class RelaxedTask:
    cdef readonly int variable_count
    cdef readonly int proposition_count
    cdef readonly int operator_count
    cdef Array[int] fact_propositions  # -1 for a fact that cannot help to reach the goal

    # By operator. No operator is without a precondition.
    cdef IntLists preconditions
    cdef IntLists adds
    cdef Array[int] labels

    # By proposition: the operators that need it, and those that add it.
    cdef IntLists consumers
    cdef IntLists achievers

    # By label: the operators from `label_starts[l]` up to `label_starts[l + 1]` are paid for together.
    cdef Array[int] label_starts
    cdef Array[int] label_actions  # -1 for an operator that only evaluates a formula
    cdef Array[double] label_costs
