"""Lists of integer lists that compiled code builds up."""

cimport cython
from libc.stdint cimport uint64_t
from libc.string cimport memcmp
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
    """Keeps each list once, behind an open-addressing table. End every list with `intern`."""

    def __cinit__(self):
        self._slots.assign(16, -1)

    cdef int intern(self) except -1:
        """Returns the number of the list that equals the open one, which is closed if it is new."""
        cdef int start = self.starts.back(), size = self.items.size - start, position, known
        cdef uint64_t bits = size
        for position in range(start, start + size):
            bits = (bits + <unsigned int>self.items[position]) * 0x9e3779b97f4a7c15ULL
            bits ^= bits >> 32
        cdef unsigned int code = <unsigned int>mix(bits)
        cdef size_t mask = self._slots.size - 1, slot = code & mask
        while self._slots[slot] >= 0:
            known = self._slots[slot]
            if self._hashes[known] == code and length(self, known) == size and (
                size == 0 or memcmp(first(self, known), self.items.data + start, size * sizeof(int)) == 0
            ):
                self.items.size = start
                return known
            slot = (slot + 1) & mask
        self._slots[slot] = self.close()
        self._hashes.push(code)
        if 2 * self.count > self._slots.size:
            _grow(self)
        return self.count - 1


cdef int _grow(DistinctLists lists) except -1:
    lists._slots.assign(4 * lists._slots.size, -1)
    cdef size_t mask = lists._slots.size - 1, slot
    cdef int index
    for index in range(lists.count):
        slot = lists._hashes[index] & mask
        while lists._slots[slot] >= 0:
            slot = (slot + 1) & mask
        lists._slots[slot] = index
    return 0
