"""Hands growable arrays over to numpy."""

from libc.string cimport memcpy

from ssplan.containers cimport doubles_of, ints_of

import numpy as np

# From this many items on, numpy gets the memory itself: a copy would cost time, and a peak in memory.
cdef Py_ssize_t LARGE = 1 << 18


cdef class _Block:
    """Owns the memory of a numpy array."""

    cdef Array[int] ints
    cdef Array[double] doubles
    cdef readonly dict __array_interface__

    cdef object array(self, const void* data, Py_ssize_t size, kind):
        layout = {"shape": (size,), "typestr": np.dtype(kind).str, "data": (<size_t>data, False)}
        self.__array_interface__ = layout | {"version": 3}
        return np.asarray(self)


cdef object take_ints(Array[int]* values):
    cdef _Block block
    if values.size >= LARGE:
        block = _Block()
        block.ints.swap(values[0])
        return block.array(block.ints.data, block.ints.size, np.int32)
    array = np.empty(values.size, np.int32)
    if values.size:
        memcpy(ints_of(array), values.data, values.size * sizeof(int))
    values.release()
    return array


cdef object take_doubles(Array[double]* values):
    cdef _Block block
    if values.size >= LARGE:
        block = _Block()
        block.doubles.swap(values[0])
        return block.array(block.doubles.data, block.doubles.size, np.float64)
    array = np.empty(values.size, np.float64)
    if values.size:
        memcpy(doubles_of(array), values.data, values.size * sizeof(double))
    values.release()
    return array
