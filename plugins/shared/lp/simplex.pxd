# Re-solves one linear program as its right-hand side changes. See simplex.pyx.

cimport cython

from ssplan.containers cimport Array
from ssplan.monitor cimport Monitor
from ssplan.plugins.shared.lp.program cimport Program


cdef struct Entry:
    int index
    double value


@cython.final
cdef class DualSimplex:
    cdef readonly Program program
    cdef readonly Py_ssize_t pivots, restarts, fallbacks
    cdef public Py_ssize_t pivot_limit  # for one solve
    cdef public Py_ssize_t allowance  # the work for one solve; 0 for no limit
    cdef Py_ssize_t work  # grows with the time spent, in the units of `tick`
    # By row of the program. For any right-hand side b, (`duals`·b - `margin`) × `shrinkage` is a lower bound.
    cdef Array[double] duals
    cdef double margin, shrinkage

    cdef void set_demand(self, int row, double demand) noexcept
    cdef double solve(self) except -1

    cdef Monitor _monitor
    cdef int _height, _width, _stride
    cdef Array[double] _demands, _reduced_costs, _values, _inverse, _dense_row, _dense_column
    cdef Array[int] _basis, _positions, _tight_rows, _slots, _touched
    cdef Array[char] _is_touched
    cdef Array[Entry] _inverse_row, _column, _candidates
    cdef double _violation, _magnitude, _condition

    cdef int _restart(self) except -1
    cdef int _verify(self) except -1
    cdef inline void _add_inverse_column(self, int row, double factor, double* target) noexcept
    cdef int _choose_leaving(self, bint careful) noexcept
    cdef int _price(self, int position) except -1
    cdef void _note_condition(self, Array[Entry]& entries) noexcept
    cdef int _choose_entering(self, bint careful) noexcept
    cdef bint _proves_infeasibility(self) noexcept
    cdef void _move_duals(self, double step) noexcept
    cdef bint _exchange(self, int position, int entering, double expected) except -1
    cdef double _bound(self, double size) noexcept
    cdef double _fall_back(self) except -1
