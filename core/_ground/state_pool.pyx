"""Numbers the states of a ground task.

A state is packed into a few 64-bit words, a bit field for each variable, and all states lie end to end
in one array. An open-addressing table maps words to numbers. A bucket keeps 32 bits of the hash, whose
top bits are also its home position: a probe seldom reads a wrong state, and growing reads none.
"""

from libc.string cimport memset

from ssplan.containers cimport ints_of

cdef extern from *:
    int __builtin_ctzll(uint64_t)

cdef int INITIAL_BUCKET_BITS = 8
cdef int MOST_BUCKET_BITS = 31


cdef inline Bucket* _probe(StatePool pool, const uint64_t* packed, uint32_t tag) noexcept:
    """The bucket that holds this state, or the empty one where it belongs."""
    cdef uint32_t position = tag >> pool.bucket_shift
    cdef const uint64_t* stored
    cdef Bucket* bucket
    cdef int word
    while True:
        bucket = &pool.buckets[position]
        if bucket.state < 0:
            return bucket
        if bucket.tag == tag:
            stored = &pool.words[<Py_ssize_t>bucket.state * pool.width]
            for word in range(pool.width):
                if stored[word] != packed[word]:
                    break
            else:
                return bucket
        position = (position + 1) & (pool.buckets.size - 1)


cdef class StatePool:
    def __init__(self, task):
        cdef const int* starts = ints_of(task.variable_starts)
        cdef int variable, fact, bits, word = 0, used = 0
        cdef uint64_t mask
        for variable in range(task.variable_count):
            bits = 1
            while (starts[variable + 1] - starts[variable] - 1) >> bits > 0:
                bits += 1
            if used + bits > 64:
                word, used = word + 1, 0
            mask = ((<uint64_t>1 << bits) - 1) << used
            self.defaults.push(starts[variable])
            self.variable_slots.push(Slot(word, used, mask, 0))
            for fact in range(starts[variable], starts[variable + 1]):
                self.slots.push(Slot(word, used, mask, <uint64_t>(fact - starts[variable]) << used))
            used += bits
            self.bit_variables.resize(64 * word + used, variable)
            self.unpacked_facts.push(starts[variable])
        self.width = word + 1
        self.unpacked_words.assign(self.width, 0)
        self.unpacked_facts.push(0)  # so that a task without variables has memory to point to
        self.bucket_shift = 32 - INITIAL_BUCKET_BITS
        self.buckets.assign(1 << INITIAL_BUCKET_BITS, Bucket(0, -1))

    cdef int insert(self, const uint64_t* packed, uint32_t tag) except -1:
        """The state's number, new if need be. `packed` must not point into the pool."""
        cdef Bucket* bucket = _probe(self, packed, tag)
        if bucket.state >= 0:
            return bucket.state
        cdef uint64_t* stored = self.words.extend(self.width)
        cdef int word
        for word in range(self.width):
            stored[word] = packed[word]
        bucket[0] = Bucket(tag, self.size)
        self.size += 1
        if self.size > self.buckets.size // 4 * 3:
            self._grow()
        return self.size - 1

    cdef int find(self, const uint64_t* packed) noexcept:
        return _probe(self, packed, tag_of(packed, self.width)).state

    cdef void pack(self, const int* facts, uint64_t* packed) noexcept:
        cdef Py_ssize_t variable
        memset(packed, 0, self.width * sizeof(uint64_t))
        for variable in range(self.defaults.size):
            packed[self.slots[facts[variable]].word] |= self.slots[facts[variable]].bits

    cdef const int* unpack(self, int state) noexcept:
        """Each variable's fact, until the next call. Reads only what differs from the state before."""
        cdef const uint64_t* packed = &self.words[<Py_ssize_t>state * self.width]
        cdef int* facts = self.unpacked_facts.data
        cdef const Slot* slot
        cdef uint64_t changed
        cdef int word, variable
        for word in range(self.width):
            changed = packed[word] ^ self.unpacked_words[word]
            self.unpacked_words[word] = packed[word]
            while changed:
                variable = self.bit_variables[64 * word + __builtin_ctzll(changed)]
                slot = &self.variable_slots[variable]
                facts[variable] = self.defaults[variable] + ((packed[word] & slot.mask) >> slot.shift)
                changed &= ~slot.mask
        return facts

    cdef int _grow(self) except -1:
        if 32 - self.bucket_shift >= MOST_BUCKET_BITS:
            raise MemoryError("too many states for 32-bit numbers")
        cdef Array[Bucket] larger
        cdef Py_ssize_t index
        cdef uint32_t position
        larger.assign(self.buckets.size * 2, Bucket(0, -1))
        self.bucket_shift -= 1
        for index in range(self.buckets.size):
            if self.buckets[index].state >= 0:
                position = self.buckets[index].tag >> self.bucket_shift
                while larger[position].state >= 0:
                    position = (position + 1) & (larger.size - 1)
                larger[position] = self.buckets[index]
        self.buckets.swap(larger)
        return 0
