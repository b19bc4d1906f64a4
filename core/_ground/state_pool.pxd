from libc.stdint cimport uint32_t, uint64_t

from ssplan.containers cimport Array, mix


# Where a fact lives in a packed state: it holds if `words[word] & mask == bits`.
cdef struct Slot:
    int word
    int shift
    uint64_t mask
    uint64_t bits

cdef struct Bucket:
    uint32_t tag
    int state  # -1 if empty


cdef class StatePool:
    cdef int width  # words per state
    cdef int size
    cdef Array[Slot] slots  # by fact
    cdef Array[Slot] variable_slots
    cdef Array[int] defaults  # each variable's first fact
    cdef Array[uint64_t] words
    cdef Array[Bucket] buckets
    cdef int bucket_shift
    cdef Array[int] bit_variables  # for each bit of a state
    cdef Array[uint64_t] unpacked_words
    cdef Array[int] unpacked_facts

    cdef int insert(self, const uint64_t* packed, uint32_t tag) except -1
    cdef int find(self, const uint64_t* packed) noexcept
    cdef void pack(self, const int* facts, uint64_t* packed) noexcept
    cdef const int* unpack(self, int state) noexcept
    cdef int _grow(self) except -1


cdef inline uint32_t tag_of(const uint64_t* packed, int width) noexcept:
    cdef uint64_t digest = 0
    cdef int word
    for word in range(width):
        digest = mix(digest + packed[word] + 1)
    return digest >> 32
