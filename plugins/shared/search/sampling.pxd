# Draws outcomes. This file stands alone: cimporting it imports no module of its own.

from libc.stdint cimport uint64_t

from ssplan.containers cimport uniform
from ssplan.space cimport SearchSpace, probabilities_of, successors_of


cdef inline int sample_successor(SearchSpace space, int choice, uint64_t* generator) noexcept:
    cdef int outcome, last = space.choices[choice].size - 1
    cdef double point = uniform(generator) if last else 0
    for outcome in range(last):
        point -= probabilities_of(space, choice)[outcome]
        if point < 0:
            return successors_of(space, choice)[outcome]
    return successors_of(space, choice)[last]
