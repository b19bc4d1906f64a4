# Lists of integer lists that compiled code builds up.

from libc.stdint cimport uint64_t

from ssplan.containers cimport Array
from ssplan.native.task_view cimport Span, listed


# Push a new list's items, then `close` it.
cdef class IntLists:
    cdef Array[int] starts  # list i is `items[starts[i]:starts[i + 1]]`
    cdef Array[int] items  # of the closed lists, and then of the open one
    cdef int count  # of the closed lists

    cdef int close(self) except -1
    cdef int close_as_set(self) except -1
    cdef IntLists transposed(self, int item_count)


# Numbers distinct lists in the order of their arrival. End the open list with `intern`, not with `close`.
cdef class DistinctLists(IntLists):
    cdef Array[uint64_t] slots  # open addressing: a list's hash above its number plus 1, or 0

    cdef int intern(self) except -1
    cdef int intern_copy(self, const int* key, int size) except -1  # while no list is open
    cdef int find(self, const int* key, int size) noexcept  # -1 if absent


cdef inline int length(IntLists lists, int index) noexcept:
    return lists.starts[index + 1] - lists.starts[index]


cdef inline int* first(IntLists lists, int index) noexcept:
    return lists.items.data + lists.starts[index]


cdef inline int* last(IntLists lists, int index) noexcept:
    """One past the list's last item."""
    return lists.items.data + lists.starts[index + 1]


cdef inline Span members(IntLists lists, int index) noexcept:
    return Span(first(lists, index), last(lists, index))


cdef inline Span every(IntLists lists) noexcept:
    return Span(lists.items.data, lists.items.data + lists.items.size)


# A double takes two items.
cdef union _Halves:
    double value
    int items[2]


cdef inline int push_double(IntLists lists, double value) except -1:
    cdef _Halves halves
    halves.value = value + 0.0  # -0.0 becomes 0.0, so that equal numbers have equal bits
    lists.items.push(halves.items[0])
    lists.items.push(halves.items[1])
    return 0


cdef inline double read_double(const int* items) noexcept:
    cdef _Halves halves
    halves.items[0], halves.items[1] = items[0], items[1]
    return halves.value
