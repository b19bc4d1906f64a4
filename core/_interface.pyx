"""Refuses plugins that were compiled against other layouts. _interface.pxd says how."""


cdef class BinaryInterface2:
    pass


def __getattr__(name):
    if name.startswith("BinaryInterface"):
        raise ImportError(
            f"it was compiled for ssplan's binary interface {name.removeprefix('BinaryInterface')}, "
            f"and this is {BinaryInterface2.__name__.removeprefix('BinaryInterface')}; rebuild it"
        )
    raise AttributeError(name)
