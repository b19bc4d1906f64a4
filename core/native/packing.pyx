"""Packs and numbers states of finite-domain variables.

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


cdef inline Bucket* _probe(StateRegistry registry, const uint64_t* packed, uint32_t tag) noexcept:
    """The bucket that holds this state, or the empty one where it belongs."""
    cdef uint32_t position = tag >> registry.bucket_shift
    cdef const uint64_t* stored
    cdef Bucket* bucket
    cdef int word
    while True:
        bucket = &registry.buckets[position]
        if bucket.state < 0:
            return bucket
        if bucket.tag == tag:
            stored = words_of(registry, bucket.state)
            for word in range(registry.width):
                if stored[word] != packed[word]:
                    break
            else:
                return bucket
        position = (position + 1) & (registry.buckets.size - 1)


cdef class StateRegistry:
    """Variable `v` has the facts `variable_starts[v]` up to `variable_starts[v + 1]`, an int32 array."""

    def __init__(self, variable_starts):
        cdef const int* starts = ints_of(variable_starts)
        cdef int variable, fact, bits, word = 0, used = 0
        cdef uint64_t mask
        for variable in range(len(variable_starts) - 1):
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
            self._bit_variables.resize(64 * word + used, variable)
            self._unpacked_facts.push(starts[variable])
        self.width = word + 1
        self._unpacked_words.assign(self.width, 0)
        self._unpacked_facts.push(0)  # so that a task without variables has memory to point to
        self.bucket_shift = 32 - INITIAL_BUCKET_BITS
        self.buckets.assign(1 << INITIAL_BUCKET_BITS, Bucket(0, -1))

    cdef int insert(self, const uint64_t* packed, uint32_t tag) except -1:
        """The state's number, new if need be. `packed` must not point into the registry."""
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
        cdef const uint64_t* packed = words_of(self, state)
        cdef int* facts = self._unpacked_facts.data
        cdef uint64_t changed
        cdef int word, variable
        for word in range(self.width):
            changed = packed[word] ^ self._unpacked_words[word]
            self._unpacked_words[word] = packed[word]
            while changed:
                variable = self._bit_variables[64 * word + __builtin_ctzll(changed)]
                facts[variable] = fact_in(self, packed, variable)
                changed &= ~self.variable_slots[variable].mask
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


cdef class Canonicaliser:
    """Maps each class of equivalent states to one *representative*, before they are numbered.

    Equivalent states are goals alike, and offer the same costs and the same distributions over classes.
    A reduction adds its subclass to `GroundTask.canonicalisers`.
    """

    # Set if `thin_out` keeps the optimum only from the initial states.
    prunes = False

    def __init__(self, task, StateRegistry registry not None):
        self.registry = registry

    cdef void canonicalise(self, uint64_t* packed, Py_ssize_t count) noexcept:
        """Overwrites `count` states, which lie end to end, with their representatives."""

    cdef Py_ssize_t thin_out(self, const uint64_t* packed, uint64_t* actions, Py_ssize_t count) noexcept:
        """May drop those of a state's actions that do what another does, and returns how many are left.

        Each action is the low half of a word. Those that are left move to the front, in their order.
        """
        return count

    def forgotten_variables(self, int state):
        """The variables for all of whose values this representative stands."""
        return frozenset()

    def lifter(self, ssp, states, actions):
        """With `needs_lifting`: a `Lifter` for the policy that takes these actions in these states."""
        raise NotImplementedError
