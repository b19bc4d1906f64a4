# The exact solution of all that has been generated.

cimport cython

from ssplan.containers cimport Array
from ssplan.plugins.shared.graph.chain cimport Chain
from ssplan.plugins.shared.graph.components cimport Components
from ssplan.plugins.shared.graph.exits cimport ExitFinder
from ssplan.space cimport SearchSpace


@cython.final
cdef class PolicyIteration:
    cdef SearchSpace space
    cdef Array[double] values  # by state, less `_shift`
    cdef double _shift
    cdef Components _graph
    cdef Components _envelope
    cdef Chain _chain
    cdef ExitFinder _exits

    cpdef int run(self) except -1
