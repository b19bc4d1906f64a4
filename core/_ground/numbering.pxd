# Turns the packed outcomes of a state's actions into numbered successors.

from libc.stdint cimport uint32_t, uint64_t

from ssplan._ground.outcomes cimport Outcomes
from ssplan.containers cimport Array, prefetch
from ssplan.native.packing cimport StateRegistry, tag_of
from ssplan.ssp cimport Transitions


# Up to this many outcomes of an action are compared one by one; more go through a table.
cdef enum:
    FEW_OUTCOMES = 16


# Hashes all of a state's outcomes before any is looked up, so that their cache misses overlap.
cdef inline int hash_outcomes(StateRegistry registry, Outcomes outcomes, Array[uint32_t]* room) except -1:
    cdef Py_ssize_t index, width = registry.width
    cdef uint64_t* packed = outcomes.words.data
    room.clear()
    cdef uint32_t* tags = room.extend(outcomes.probabilities.size)
    for index in range(room.size):
        tags[index] = tag_of(packed + index * width, width)
        prefetch(registry.buckets.data + (tags[index] >> registry.bucket_shift))
    return 0


# Turns the packed outcomes into states, and adds up those of one action that are the same.
cdef inline int number_outcomes(
    StateRegistry registry, Outcomes outcomes, uint32_t* tags, Array[int]* positions, Transitions transitions
) except -1:
    cdef Py_ssize_t action, outcome, first, position, listed, start = 0, end, width = registry.width
    cdef double probability
    cdef int successor
    for action in range(transitions.actions.size):
        first, end = transitions.successors.size, transitions.ends[action]
        for outcome in range(start, end):
            successor = registry.insert(&outcomes.words[outcome * width], tags[outcome])
            probability = outcomes.probabilities[outcome]
            if end - start <= FEW_OUTCOMES:
                position, listed = first, transitions.successors.size
                while position < listed and transitions.successors[position] != successor:
                    position += 1
            else:
                position = _position_of(positions, transitions, first, successor)
            if position < transitions.successors.size:
                transitions.probabilities[position] += probability
            elif probability > 0:
                transitions.successors.push(successor)
                transitions.probabilities.push(probability)
        start = end
        transitions.ends[action] = transitions.successors.size
    return 0


# Where the successor stands among the outcomes from `first` on, or where it is about to.
cdef inline int _position_of(
    Array[int]* positions, Transitions transitions, int first, int successor
) except -1:
    if successor >= positions.size:
        positions.resize(successor + 1, -1)
    cdef int position = positions[0][successor]
    if not first <= position < transitions.successors.size or transitions.successors[position] != successor:
        position = transitions.successors.size
        positions[0][successor] = position
    return position
