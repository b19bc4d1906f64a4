# The expected cost of a policy within one of its strongly connected components.

cimport cython

from ssplan.containers cimport Array
from ssplan.plugins.shared.graph.components cimport Span
from ssplan.space cimport SearchSpace


cdef struct Entry:
    int column
    double probability

# One equation: x = constant + the sum over its entries. `leaving` is the probability that they lack.
cdef struct Row:
    double constant
    double leaving
    Py_ssize_t end

# What the sweeps know of one state: the residuals gathered so far, and the chance of having left by then.
cdef struct Estimate:
    double gathered
    double left


@cython.final
cdef class Chain:
    cdef SearchSpace space
    cdef double cost_factor  # on the choices' costs
    cdef double give_up_value
    cdef double trap_value  # of a component that is never left
    cdef double precision  # relative; elimination may do better

    cdef Array[int] _columns  # by state; -1 outside the component
    cdef Array[Row] _rows
    cdef Array[Entry] _entries
    cdef Array[Row] _reduced_rows
    cdef Array[Entry] _reduced_entries
    cdef Array[double] _dense
    cdef Array[int] _earlier
    cdef Array[double] _guesses
    cdef Array[double] _residuals
    cdef Array[Estimate] _estimates
    cdef Array[double] _solution

    cdef bint solve(self, Span span, double* values) except -1
