# The delete relaxation of the all-outcomes determinisation. See relaxation.pyx.

from ssplan.containers cimport Array
from ssplan.plugins.shared.containers.lists cimport IntLists


cdef enum:
    ALWAYS = 0  # the proposition that holds in every state
    GOAL = 1  # the proposition that stands for the goal


cdef class RelaxedTask:
    cdef readonly int variable_count  # of the ground task
    cdef readonly int proposition_count  # they stand for facts, negated facts and formulas
    cdef readonly int operator_count  # they stand for actions' outcomes, and evaluate formulas
    cdef Array[int] fact_propositions  # by fact; -1 for one that cannot help to reach the goal
    cdef IntLists preconditions  # by operator; never empty
    cdef IntLists adds  # by operator
    cdef Array[int] labels  # by operator; those with one label are paid for together
    cdef IntLists consumers  # by proposition: the operators that need it
    cdef IntLists achievers  # by proposition: the operators that add it
    cdef Array[int] label_starts  # by label: its first operator
    cdef Array[int] label_actions  # by label; -1 for one that only evaluates a formula
    cdef Array[double] label_costs  # by label
    cdef Array[double] label_probabilities  # by label: its outcome's, which says little after `merge`
