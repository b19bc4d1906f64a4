# States of finite-domain variables as packed words, their numbers, and the contract for canonicalising them.

from libc.stdint cimport uint32_t, uint64_t

from ssplan._interface cimport BinaryInterface2
from ssplan.containers cimport Array, mix


# Where a fact lives in a packed state: it holds if `words[word] & mask == bits`.
cdef struct Slot:
    int word
    int shift  # of the mask's lowest bit
    uint64_t mask
    uint64_t bits

cdef struct Bucket:
    uint32_t tag  # see `tag_of`
    int state  # -1 if empty


cdef class StateRegistry:
    cdef readonly int width  # words per state
    cdef readonly int size  # the number of states
    cdef Array[Slot] slots  # by fact
    cdef Array[Slot] variable_slots  # by variable: the slot of its default, whose bits are 0
    cdef Array[int] defaults  # by variable: its first fact
    cdef Array[uint64_t] words  # all states, end to end
    cdef Array[Bucket] buckets  # the hash table
    cdef int bucket_shift  # a tag, shifted right by this, is its home bucket
    cdef Array[int] _bit_variables  # for each bit of a state
    cdef Array[uint64_t] _unpacked_words  # the state that was last unpacked
    cdef Array[int] _unpacked_facts  # and its facts

    cdef int insert(self, const uint64_t* packed, uint32_t tag) except -1
    cdef int find(self, const uint64_t* packed) noexcept  # -1 if absent
    cdef void pack(self, const int* facts, uint64_t* packed) noexcept
    cdef const int* unpack(self, int state) noexcept
    cdef int _grow(self) except -1


cdef class Canonicaliser:
    cdef StateRegistry registry  # of the SSP that this serves
    cdef readonly bint needs_lifting  # whether a state may need another action than its representative

    cdef void canonicalise(self, uint64_t* packed, Py_ssize_t count) noexcept
    cdef Py_ssize_t thin_out(self, const uint64_t* packed, uint64_t* actions, Py_ssize_t count) noexcept


# A state's words. Inserting another state may move them.
cdef inline const uint64_t* words_of(StateRegistry registry, int state) noexcept:
    return &registry.words[<Py_ssize_t>state * registry.width]


cdef inline int fact_in(StateRegistry registry, const uint64_t* packed, int variable) noexcept:
    cdef const Slot* slot = &registry.variable_slots[variable]
    return registry.defaults[variable] + ((packed[slot.word] & slot.mask) >> slot.shift)


# 32 bits of a packed state's hash.
cdef inline uint32_t tag_of(const uint64_t* packed, int width) noexcept:
    cdef uint64_t digest = 0
    cdef int word
    for word in range(width):
        digest = mix(digest + packed[word] + 1)
    return digest >> 32
