"""Hands growable arrays over to numpy."""

from libc.string cimport memcpy

from ssplan.containers cimport doubles_of, ints_of

import numpy as np


cdef object take_ints(Array[int]* values):
    array = np.empty(values.size, np.int32)
    if values.size:
        memcpy(ints_of(array), values.data, values.size * sizeof(int))
    values.release()
    return array


cdef object take_doubles(Array[double]* values):
    array = np.empty(values.size, np.float64)
    if values.size:
        memcpy(doubles_of(array), values.data, values.size * sizeof(double))
    values.release()
    return array
