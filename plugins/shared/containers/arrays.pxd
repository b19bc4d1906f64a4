# Hands growable arrays over to numpy.

from ssplan.containers cimport Array


# Each returns a numpy array of the items, and frees the source.
cdef object take_ints(Array[int]* values)
cdef object take_doubles(Array[double]* values)
