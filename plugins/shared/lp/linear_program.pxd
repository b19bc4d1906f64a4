# A sparse linear program: minimise c·x subject to Ax ≥ b and x ≥ 0.

from ssplan.containers cimport Array
from ssplan.monitor cimport Monitor
from ssplan.plugins.shared.containers.lists cimport IntLists


cdef class SparseMatrix(IntLists):
    cdef Array[double] values  # of each of `items`, which are positions in a line of the matrix

    cdef int put(self, int position, double value) except -1
    cdef SparseMatrix flipped(self, int position_count)


cdef class LinearProgram:
    cdef SparseMatrix rows  # A
    cdef SparseMatrix columns  # A, transposed
    cdef Array[double] costs  # c
    cdef bint has_free_columns  # whether some column costs nothing
    cdef double least_cost  # of any column
    cdef bint has_tiny_entries  # whether the given matrix has some, beside the largest of their column
    cdef Array[int] row_numbers  # for each given row, its number here; -1 if it can never bind

    cdef int _presolve(self, SparseMatrix rows, SparseMatrix columns, demanding, Array[char]& kept) except -1
