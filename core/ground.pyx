"""The SSP of a ground task."""

from libc.string cimport memcpy

from ssplan._ground.state_pool cimport Slot, tag_of
from ssplan.containers cimport ints_of, prefetch
from ssplan.monitor cimport Monitor
from ssplan.ssp cimport Transitions

import numpy as np

# Up to this many outcomes of an action are compared one by one; more go through a table.
cdef int FEW_OUTCOMES = 16


cdef class GroundSSP(SSP):
    """Numbers states as it meets them. The seed shuffles the actions once, which decides ties.

    With `fold`, states that differ only in the names of interchangeable objects are one state. A policy
    over those needs `unfold` before it applies to the task.
    """

    def __init__(self, task, seed=0, Monitor monitor=None, *, bint fold=False):
        monitor = monitor or Monitor()
        self.task = task
        self._pool = StatePool(task)
        self._conditions = Conditions(task, seed, monitor)
        self._outcomes = Outcomes(task, self._pool, self._conditions, monitor)
        self._orbits = Orbits(task, self._pool) if fold and len(task.interchangeable) else None
        _prepare_goal(self)
        _prepare_forgetting(self)
        initial = {}
        for facts, probability in zip(task.initial_states, task.initial_probabilities.tolist()):
            if probability > 0:
                state = self.state_of(facts)
                initial[state] = initial.get(state, 0.0) + probability
        self._initial = list(initial.items())

    cdef const int* facts(self, int state) except NULL:
        _check_state(self, state)
        return self._pool.unpack(state)

    cpdef list initial_distribution(self):
        return list(self._initial)

    cpdef bint is_goal(self, int state) except -1:
        _check_state(self, state)
        cdef const uint64_t* packed = _words_of(self, state)
        cdef int word
        for word in range(self._pool.width):
            if packed[word] & self._goal_masks[word] != self._goal_bits[word]:
                return False
        return self._goal_formula < 0 or self._conditions.holds(self._goal_formula, self.facts(state))

    cpdef int expand(self, int state, Transitions transitions) except -1:
        cdef const int* facts = self.facts(state)
        cdef Py_ssize_t index
        cdef int action
        self._conditions.applicable(facts, &self._applicable)
        self._outcomes.words.clear()
        self._outcomes.probabilities.clear()
        for index in range(self._applicable.size):
            action = <int>self._applicable[index]
            transitions.actions.push(action)
            transitions.costs.push(self._outcomes.apply(action, _words_of(self, state), facts))
            transitions.ends.push(self._outcomes.probabilities.size)
        _hash_outcomes(self)
        return _number_outcomes(self, transitions)

    def state_of(self, facts, bint create=True):
        """The number of the state with these facts, one for each variable; None if new and not `create`."""
        facts = np.ascontiguousarray(facts, dtype=np.int32)
        starts = self.task.variable_starts
        if facts.shape != (len(starts) - 1,) or ((facts < starts[:-1]) | (facts >= starts[1:])).any():
            raise ValueError("a state needs one fact of each variable, in order")
        cdef Array[uint64_t] packed
        packed.assign(self._pool.width, 0)
        self._pool.pack(ints_of(facts), packed.data)
        if create:
            return self._insert(packed.data)
        self._reduce(packed.data)
        state = self._pool.find(packed.data)
        return state if state >= 0 else None

    def state_facts(self, states):
        """Each variable's fact, as an array: one row for a state, or a matrix for a sequence of states."""
        numbers = np.ascontiguousarray(states, dtype=np.int32)
        cdef Py_ssize_t index, variables = self._pool.defaults.size
        table = np.empty((len(numbers), variables), dtype=np.int32)
        cdef const int* number = ints_of(numbers)
        cdef int* rows = ints_of(table)
        for index in range(len(numbers)):
            memcpy(rows + index * variables, self.facts(number[index]), variables * sizeof(int))
        return table if np.ndim(states) else table[0]

    def state_label(self, int state):
        """The state's true atoms, as a frozenset, without the static ones."""
        cdef const int* facts = self.facts(state)
        atoms = self.task.atoms
        true = [atoms[facts[variable]] for variable in range(self._pool.defaults.size)]
        return frozenset([atom for atom in true if atom is not None])

    def action_label(self, int action):
        return self.task.action_names[action]

    def forgotten_variables(self, int state):
        """The variables that no longer matter in this state, which therefore stands for all their values."""
        cdef const int* facts = self.facts(state)
        forgotten = set()
        for index in range(self._witnesses.size):
            forgotten.update(self.task.forgettable[facts[self._witnesses[index]]].tolist())
        return frozenset(forgotten)

    def unfold(self, policy, Monitor monitor=None):
        """A closed policy of this SSP, restated over an SSP that is not folded."""
        if self._orbits is None:
            return policy
        from ssplan._ground.unfold import unfold

        return unfold(policy, monitor or Monitor())

    cdef const uint64_t* _packed(self, int state) noexcept:
        return _words_of(self, state)

    cdef void _reduce(self, uint64_t* packed) noexcept:
        """Turns a state into the one that stands for it."""
        _forget(self, packed)
        if self._orbits is not None:
            self._orbits.fold(packed)

    cdef int _insert(self, uint64_t* packed) except -1:
        self._reduce(packed)
        return self._pool.insert(packed, tag_of(packed, self._pool.width))

    cdef double _apply(self, int state, int action) except -1:
        """Leaves just this action's outcomes in `_outcomes`."""
        self._outcomes.words.clear()
        self._outcomes.probabilities.clear()
        return self._outcomes.apply(action, _words_of(self, state), self.facts(state))


cdef inline int _check_state(GroundSSP ssp, int state) except -1:
    if not 0 <= state < ssp._pool.size:
        raise IndexError(f"there is no state {state}")
    return 0


cdef inline const uint64_t* _words_of(GroundSSP ssp, int state) noexcept:
    return &ssp._pool.words[<Py_ssize_t>state * ssp._pool.width]


cdef int _prepare_goal(GroundSSP ssp) except -1:
    cdef Slot slot
    cdef bint contradictory = False
    ssp._goal_formula = ssp.task.goal_formula
    ssp._goal_masks.assign(ssp._pool.width, 0)
    ssp._goal_bits.assign(ssp._pool.width, 0)
    for fact in set(ssp.task.goal_facts.tolist()):
        slot = ssp._pool.slots[fact]
        contradictory |= ssp._goal_masks[slot.word] & slot.mask != 0
        ssp._goal_masks[slot.word] |= slot.mask
        ssp._goal_bits[slot.word] |= slot.bits
    if contradictory:
        ssp._goal_masks[0], ssp._goal_bits[0] = 0, 1
    return 0


cdef int _prepare_forgetting(GroundSSP ssp) except -1:
    """Turns the task's lists of forgettable variables into a mask for each fact."""
    forgettable = ssp.task.forgettable
    if forgettable is None:
        return 0
    cdef Py_ssize_t fact, width = ssp._pool.width
    cdef Slot slot
    facts = np.flatnonzero(np.diff(forgettable.starts))
    ssp._remembered.assign(ssp.task.fact_count * width, ~(<uint64_t>0))
    for fact in facts.tolist():
        for variable in forgettable[fact].tolist():
            slot = ssp._pool.variable_slots[variable]
            ssp._remembered[fact * width + slot.word] &= ~slot.mask
    for variable in sorted(set(ssp.task.fact_variables[facts].tolist())):
        ssp._witnesses.push(variable)
    return 0


cdef inline void _forget(GroundSSP ssp, uint64_t* packed) noexcept:
    cdef Py_ssize_t index, word, fact, width = ssp._pool.width
    cdef const Slot* slot
    for index in range(ssp._witnesses.size):
        slot = &ssp._pool.variable_slots[ssp._witnesses[index]]
        fact = ssp._pool.defaults[ssp._witnesses[index]] + ((packed[slot.word] & slot.mask) >> slot.shift)
        for word in range(width):
            packed[word] &= ssp._remembered[fact * width + word]


cdef int _hash_outcomes(GroundSSP ssp) except -1:
    """Hashes all of a state's outcomes before any is looked up, so that their cache misses overlap."""
    cdef Py_ssize_t index, width = ssp._pool.width
    cdef uint64_t* packed = ssp._outcomes.words.data
    ssp._tags.clear()
    cdef uint32_t* tags = ssp._tags.extend(ssp._outcomes.probabilities.size)
    for index in range(ssp._tags.size):
        ssp._reduce(packed + index * width)
        tags[index] = tag_of(packed + index * width, width)
        prefetch(ssp._pool.buckets.data + (tags[index] >> ssp._pool.bucket_shift))
    return 0


cdef int _number_outcomes(GroundSSP ssp, Transitions transitions) except -1:
    """Turns the packed outcomes into states, and adds up those of one action that are the same."""
    cdef Py_ssize_t action, outcome, first, position, listed, start = 0, end, width = ssp._pool.width
    cdef double probability
    cdef int successor
    for action in range(transitions.actions.size):
        first, end = transitions.successors.size, transitions.ends[action]
        for outcome in range(start, end):
            successor = ssp._pool.insert(&ssp._outcomes.words[outcome * width], ssp._tags[outcome])
            probability = ssp._outcomes.probabilities[outcome]
            if end - start <= FEW_OUTCOMES:
                position, listed = first, transitions.successors.size
                while position < listed and transitions.successors[position] != successor:
                    position += 1
            else:
                position = _position_of(ssp, transitions, first, successor)
            if position < transitions.successors.size:
                transitions.probabilities[position] += probability
            elif probability > 0:  # a product of very many probabilities can underflow
                transitions.successors.push(successor)
                transitions.probabilities.push(probability)
        start = end
        transitions.ends[action] = transitions.successors.size
    return 0


cdef Py_ssize_t _position_of(GroundSSP ssp, Transitions transitions, int first, int successor) except -1:
    """Where the successor stands among the outcomes from `first` on, or where it is about to."""
    if successor >= ssp._positions.size:
        ssp._positions.resize(successor + 1, -1)
    cdef int position = ssp._positions[successor]
    if not first <= position < transitions.successors.size or transitions.successors[position] != successor:
        position = transitions.successors.size
        ssp._positions[successor] = position
    return position
