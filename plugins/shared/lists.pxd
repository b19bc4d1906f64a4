# Lists of integer lists that compiled code builds up. See lists.pyx.

from ssplan.containers cimport Array, Lists


cdef extern from * namespace "ssplan" nogil:
    """
    #ifndef SSPLAN_SPAN
    #define SSPLAN_SPAN
    namespace ssplan {
    struct Span {
        int *from, *to;
        Span() = default;
        Span(const int* from, const int* to) : from(const_cast<int*>(from)), to(const_cast<int*>(to)) {}
        int* begin() { return from; }
        int* end() { return to; }
    };
    }
    #endif
    """
    # What a `for` loop runs over.
    cdef cppclass Span:
        Span()
        Span(const int* start, const int* end)
        int* begin()
        int* end()


cdef class IntLists:
    # List i is `items[starts[i]:starts[i + 1]]`. Push a new list's items, then `close` it.
    cdef Array[int] starts
    cdef Array[int] items
    cdef int count

    cdef int close(self) except -1
    cdef int close_as_set(self) except -1
    cdef IntLists transposed(self, int item_count)


cdef class DistinctLists(IntLists):
    cdef Array[int] _slots
    cdef Array[unsigned int] _hashes

    cdef int intern(self) except -1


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


# The same for a view of a task's `Ragged`.
cdef inline Span listed(Lists lists, int index) noexcept:
    return Span(lists.items + lists.starts[index], lists.items + lists.starts[index + 1])


# A double takes two items.
cdef union _Halves:
    double value
    int items[2]


cdef inline int push_double(IntLists lists, double value) except -1:
    cdef _Halves halves
    halves.value = value
    lists.items.push(halves.items[0])
    lists.items.push(halves.items[1])
    return 0


cdef inline double read_double(const int* items) noexcept:
    cdef _Halves halves
    halves.items[0], halves.items[1] = items[0], items[1]
    return halves.value
