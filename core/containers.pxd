# Growable arrays, access to numpy's memory, and random numbers for compiled code.
# This file stands alone: cimporting it imports no module.

from cpython.buffer cimport (
    PyBUF_C_CONTIGUOUS, PyBUF_FORMAT, PyBuffer_Release, PyObject_GetBuffer,
)
from libc.stdint cimport uint64_t

cimport ssplan.native._array


cdef extern from * namespace "ssplan" nogil:
    # A vector of plain data that grows by realloc, which moves large blocks without a copy and so
    # without a peak in memory. Growing invalidates pointers and raises MemoryError on failure.
    # Indices are checked in a build with SSPLAN_SANITIZE=1.
    # Do not write `array[i] = a if c else b`: Cython may keep `a` through a reference that dangles.
    cdef cppclass Array[T]:
        T* data
        Py_ssize_t size
        T& operator[](Py_ssize_t index)
        void push(T item) except +
        T* extend(Py_ssize_t count) except +  # returns the new items, which are not initialised
        void resize(Py_ssize_t count, T fill) except +
        void assign(Py_ssize_t count, T fill) except +
        T pop()
        T& back()
        void clear()
        void release()
        void swap(Array[T]& other)

    void prefetch(const void* address)


cdef inline void* _memory(object array, char code) except? NULL:
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT)
    cdef bint matches = view.format[0] == code
    cdef void* memory = view.buf
    PyBuffer_Release(&view)
    if not matches:
        raise TypeError(f"expected an array of type code '{chr(code)}'")
    return memory


# The memory of a contiguous int32 or float64 array. The caller keeps the array alive.
cdef inline int* ints_of(object array) except? NULL:
    return <int*>_memory(array, b"i")


cdef inline double* doubles_of(object array) except? NULL:
    return <double*>_memory(array, b"d")


# A view of a `ssplan.task.Ragged`, which the caller keeps alive.
cdef struct Lists:
    const int* starts
    const int* items


cdef inline Lists lists_of(object ragged) except *:
    return Lists(ints_of(ragged.starts), ints_of(ragged.items))


# SplitMix64's finaliser (Steele, Lea and Flood, 2014): a bijection that spreads every bit.
cdef inline uint64_t mix(uint64_t bits) noexcept nogil:
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ULL
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebULL
    return bits ^ (bits >> 31)


# Advances `generator`, which its owner seeds with any number, and returns a number in [0, 1).
cdef inline double uniform(uint64_t* generator) noexcept nogil:
    generator[0] += 0x9e3779b97f4a7c15ULL
    return (mix(generator[0]) >> 11) / 9007199254740992.0
