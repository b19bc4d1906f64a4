# A sparse linear program: minimise c·x subject to Ax ≥ b and x ≥ 0. See program.pyx.

from ssplan.containers cimport Array
from ssplan.monitor cimport Monitor
from ssplan.plugins.shared.containers.lists cimport IntLists


cdef class Matrix(IntLists):
    # Each list is a line of the matrix. `values` runs parallel to `items`, which are positions in the line.
    cdef Array[double] values

    cdef int put(self, int position, double value) except -1
    cdef Matrix flipped(self, int position_count)


cdef class Program:
    cdef Matrix rows
    cdef Matrix columns
    cdef Array[double] costs
    cdef bint has_free_columns  # whether some column costs nothing
    cdef double least_cost  # of any column
    cdef double least_entry  # in absolute value, before any was dropped or rounded
    cdef Array[int] row_numbers  # for each given row, its number here; -1 if it can never bind

    cdef int _number_rows(self, Matrix rows, Matrix columns, object demanding, Array[char]& useful) except -1
