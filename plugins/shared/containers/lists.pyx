"""Lists of integer lists that compiled code builds up."""

cimport cython
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcmp, memcpy
from libcpp.algorithm cimport sort, unique

from ssplan.containers cimport mix


cdef class IntLists:
    def __cinit__(self):
        self.starts.push(0)

    cdef int close(self) except -1:
        """Ends the open list and returns its number."""
        if self.items.size > 0x7fffffff:
            raise MemoryError
        self.starts.push(self.items.size)
        self.count += 1
        return self.count - 1

    cdef int close_as_set(self) except -1:
        """Like `close`, but sorts the list and drops its repeats."""
        cdef int* start = self.items.data + self.starts.back()
        cdef int* end = self.items.data + self.items.size
        sort(start, end)
        self.items.size = unique(start, end) - self.items.data
        return self.close()

    cdef IntLists transposed(self, int item_count):
        """For each item below `item_count`, the lists that hold it, ascending."""
        cdef IntLists result = IntLists()
        cdef int index, position, item
        result.count = item_count
        result.starts.assign(item_count + 1, 0)
        result.items.resize(self.items.size, 0)
        for position in range(self.items.size):
            result.starts[self.items[position]] += 1
        for item in range(item_count):
            result.starts[item + 1] += result.starts[item]
        for index in reversed(range(self.count)):
            for position in range(self.starts[index], self.starts[index + 1]):
                item = self.items[position]
                result.starts[item] -= 1
                result.items[result.starts[item]] = index
        return result


@cython.final
cdef class DistinctLists(IntLists):
    def __cinit__(self):
        self.slots.assign(16, 0)

    cdef int intern(self) except -1:
        """Returns the number of the list that equals the open one, which is closed if it is new."""
        cdef int start = self.starts.back(), size = self.items.size - start
        cdef uint64_t code = _hash(self.items.data + start, size)
        cdef uint64_t* slot = _slot(self, self.items.data + start, size, code)
        if slot[0]:
            self.items.size = start
            return <int><uint32_t>slot[0] - 1
        slot[0] = code << 32 | <uint64_t>(self.close() + 1)
        if 3 * <Py_ssize_t>self.count > 2 * self.slots.size:
            _grow(self)
        return self.count - 1

    cdef int intern_copy(self, const int* key, int size) except -1:
        if size:
            memcpy(self.items.extend(size), key, size * sizeof(int))
        return self.intern()

    cdef int find(self, const int* key, int size) noexcept:
        return <int><uint32_t>_slot(self, key, size, _hash(key, size))[0] - 1


cdef inline uint64_t _hash(const int* key, int size) noexcept:
    cdef uint64_t code = size
    cdef int index
    for index in range(size):
        code = (code + <uint32_t>key[index]) * 0x9e3779b97f4a7c15ULL
        code ^= code >> 29
    return mix(code) >> 32


cdef inline uint64_t* _slot(DistinctLists lists, const int* key, int size, uint64_t code) noexcept:
    """The slot that holds the key, or the empty one where it belongs."""
    cdef size_t mask = lists.slots.size - 1, slot = code & mask
    cdef int known
    while lists.slots[slot]:
        known = <int><uint32_t>lists.slots[slot] - 1
        if lists.slots[slot] >> 32 == code and length(lists, known) == size:
            if size == 0 or memcmp(first(lists, known), key, size * sizeof(int)) == 0:
                break
        slot = (slot + 1) & mask
    return &lists.slots[slot]


cdef int _grow(DistinctLists lists) except -1:
    cdef Array[uint64_t] grown
    grown.assign(2 * lists.slots.size, 0)
    cdef size_t mask = grown.size - 1, slot
    cdef uint64_t entry
    for entry in lists.slots.data[:lists.slots.size]:
        if entry:
            slot = (entry >> 32) & mask
            while grown[slot]:
                slot = (slot + 1) & mask
            grown[slot] = entry
    lists.slots.swap(grown)
    return 0
