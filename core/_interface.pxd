# The binary-interface number is the one in this class's name. Raise it, here and wherever the class is
# cimported, when a release changes a layout or an inline function in a public .pxd file.
#
# A compiled module looks up every class of the .pxd files that it was built with as it loads. So one that
# was built for another number asks for a class that is gone, before any of its own code runs.

cdef class BinaryInterface2:
    pass
