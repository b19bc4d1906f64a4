# Policy evaluation within one strongly connected component. See chain.pyx.

cimport cython

from ssplan.containers cimport Array
from ssplan.monitor cimport Monitor
from ssplan.plugins.shared.graph.elimination cimport Elimination, Entry, Row
from ssplan.plugins.shared.graph.view cimport Graph, States


# What the last sweep added to a state's cost and to its chance of having left, and its chance of staying on.
cdef struct Increment:
    double cost
    double left
    double staying


# A sum of increments.
cdef struct Sum:
    double cost
    double left


@cython.final
cdef class Chain:
    # The owner sets these.
    cdef Graph graph
    cdef const int* policy
    cdef const double* leaks  # NULL, or by state: the value with which a step ends by the chance LEAK, or NaN
    cdef double cost_factor  # on the choices' costs
    cdef double trap_value  # of a run that never ends, or that gives up where it may not
    cdef double precision  # relative; elimination may do better

    # Solves add to these, and the owner clears them.
    cdef double error  # the largest relative one that sweeps have left
    cdef double slowness  # the largest value, in units of the largest cost of a step or an exit
    cdef bint underflowed  # some values are only upper bounds
    cdef Py_ssize_t work  # about the number of terms that were added

    cdef Monitor _monitor
    cdef Elimination _elimination
    cdef Array[int] _columns  # by state; -1 outside the component
    cdef Array[Row] _rows
    cdef Array[Entry] _entries
    cdef Array[Increment] _increments  # by row, like the rest
    cdef Array[double] _guesses
    cdef Array[double] _residuals  # of the guesses
    cdef Array[Sum] _totals
    cdef Array[Sum] _windows  # of the latest sweeps
    cdef Array[double] _solution

    cdef bint solve(self, States span, double* values) except -1 nogil
