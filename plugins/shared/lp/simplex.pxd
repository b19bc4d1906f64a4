# Re-solves one linear program as its right-hand side changes. See simplex.pyx.

cimport cython

from ssplan.containers cimport Array
from ssplan.monitor cimport Monitor
from ssplan.plugins.shared.lp.linear_program cimport LinearProgram


cdef struct Entry:
    int index  # in a sparse vector
    double value  # there


@cython.final
cdef class DualSimplex:
    cdef readonly LinearProgram program  # what is solved
    cdef readonly Py_ssize_t pivots, restarts, fallbacks  # counters
    cdef public Py_ssize_t pivot_limit  # for one solve
    cdef public Py_ssize_t allowance  # the work for one solve; 0 for no limit
    cdef Py_ssize_t work  # grows with the time spent, in the units of `tick`
    cdef Array[double] duals  # by row
    cdef double margin, shrinkage  # for any b, (`duals`·b - `margin`) × `shrinkage` is a lower bound

    cdef Monitor _monitor  # is told of the work
    cdef int _height, _width, _stride  # the numbers of rows and columns, and the length of a slot
    cdef Array[double] _demands  # by row: b
    cdef Array[double] _reduced_costs  # by column
    cdef Array[int] _basis  # by position: the basic variable
    cdef Array[double] _values  # by position: that variable's value
    cdef Array[int] _positions  # by variable; -1 outside the basis
    cdef Array[double] _inverse  # by slot: the column of the basis's inverse for a tight row
    cdef Array[int] _tight_rows, _slots  # by slot its row, and by row its slot or -1
    cdef Array[double] _dense_row, _dense_column  # of the tableau; zero between pivots
    cdef Array[int] _touched  # the columns that `_dense_row` has an entry for, and then -1
    cdef Array[char] _is_touched  # by column
    cdef Array[Entry] _inverse_row, _column  # of the current pivot
    cdef Array[Entry] _candidates  # the variables that may enter, with their pivots
    cdef double _violation, _magnitude  # the largest violation of dual feasibility, and the largest dual
    cdef double _condition  # the largest ratio of two entries in a line of the tableau

    cdef void set_demand(self, int row, double demand) noexcept
    cdef double solve(self) except -1
    cdef int _restart(self) except -1
    cdef int _verify(self) except -1
    cdef inline void _add_inverse_column(self, int row, double factor, double* target) noexcept
    cdef int _choose_leaving(self, bint careful) noexcept
    cdef int _price(self, int position) except -1
    cdef void _note_condition(self, Array[Entry]& entries) noexcept
    cdef int _choose_entering(self, bint careful) noexcept
    cdef bint _proves_infeasibility(self) except -1
    cdef void _move_duals(self, double step) noexcept
    cdef bint _exchange(self, int position, int entering, double expected) except -1
    cdef double _bound(self, double size) noexcept
    cdef double _fall_back(self) except -1
