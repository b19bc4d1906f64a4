# The optimal policy of a graph. See policy_iteration.pyx.

from libc.stdint cimport int64_t

from ssplan.containers cimport Array
from ssplan.monitor cimport Monitor
from ssplan.plugins.shared.graph.chain cimport Chain
from ssplan.plugins.shared.graph.components cimport Components
from ssplan.plugins.shared.graph.reachability cimport Reachability
from ssplan.plugins.shared.graph.view cimport Graph, States


cdef class PolicyIteration:
    # By state. The owner fills both before a run: with the boundary's values, and elsewhere with a guess.
    cdef Array[double] values
    cdef Array[int] policy  # a choice, GIVE_UP or UNDECIDED
    cdef Py_ssize_t patience  # the work that may go into trying tied choices

    cdef Components components  # the states that were solved
    cdef Reachability reachability  # its `lost` states are the dead ends
    cdef int64_t q_values

    cdef Graph graph
    cdef Monitor monitor
    cdef Chain chain
    cdef Components _envelope  # of the policy, within one component of the graph

    cdef int run(self, const Graph* graph, States roots) except -1 nogil
    cdef int solve_component(self, States span) except -1 nogil
    cdef bint evaluate(self, States span) except -1 nogil
