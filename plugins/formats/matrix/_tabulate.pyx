"""Copies one matrix for each action into a table by state, and checks and scales each row on the way."""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, fabs

from ssplan.containers cimport Array, doubles_of, ints_of, prefetch

import numpy as np

cdef enum:
    AHEAD = 24  # entries


cdef struct Rows:
    const int* starts
    const int* successors
    const double* probabilities
    int size  # of the last two


def tabulate(matrices, const double[:, :] costs, double shift, double tolerance):
    """The arrays of a `Table`, or None if a matrix is not canonical or a row is no distribution.

    A matrix is its CSR arrays `(indptr, indices, data)`. `costs` is (S, A), and NaN for an unused action.
    """
    cdef Array[Rows] parts
    cdef Py_ssize_t entries = 0, size = costs.shape[0], action_count = costs.shape[1]
    for indptr, indices, data in matrices:
        parts.push(Rows(ints_of(indptr), ints_of(indices), doubles_of(data), min(len(indices), len(data))))
        entries += max(int(indptr[size]) - int(indptr[0]), 0)
    if max(entries, size * action_count) >= 2**31 - 1:
        return None
    arrays = {
        "choice_starts": np.empty(size + 1, np.int32),
        "actions": np.empty(size * action_count, np.int32),
        "costs": np.empty(size * action_count),
        "outcome_starts": np.empty(size * action_count + 1, np.int32),
        "successors": np.empty(entries, np.int32),
        "probabilities": np.empty(entries),
    }
    cdef int* choice_starts = ints_of(arrays["choice_starts"])
    cdef int* actions = ints_of(arrays["actions"])
    cdef double* choice_costs = doubles_of(arrays["costs"])
    cdef int* outcome_starts = ints_of(arrays["outcome_starts"])
    cdef int* successors = ints_of(arrays["successors"])
    cdef double* probabilities = doubles_of(arrays["probabilities"])
    cdef Py_ssize_t state, action, entry, start, end, choice = 0, outcome = 0
    cdef int successor, previous
    cdef double probability, total, least
    cdef bint valid = True
    cdef Rows rows
    choice_starts[0] = outcome_starts[0] = 0
    for state in range(size):
        for action in range(action_count):
            rows = parts[action]
            start, end, previous, total = rows.starts[state], rows.starts[state + 1], -1, 0
            if not (0 <= start <= end <= rows.size and outcome + end - start <= entries):
                return None
            # There are too many streams for the processor to foresee.
            for entry in range(end + AHEAD, 2 * end - start + AHEAD, 8):
                prefetch(rows.probabilities + entry)
                prefetch(rows.successors + entry)
            least = 1
            for entry in range(end - start):
                successor, probability = rows.successors[start + entry], rows.probabilities[start + entry]
                valid &= previous < successor
                successors[outcome + entry], probabilities[outcome + entry] = successor, probability
                previous, total, least = successor, total + probability, min(least, probability)
            if not (valid and previous < size and least >= 0 and total < INFINITY):
                return None
            if least > 0:
                outcome += end - start
            else:
                for entry in range(outcome, outcome + end - start):
                    successors[outcome], probabilities[outcome] = successors[entry], probabilities[entry]
                    outcome += probabilities[entry] > 0
            if costs[state, action] != costs[state, action]:
                outcome = outcome_starts[choice]
                continue
            if not fabs(total - 1) <= tolerance:
                return None
            if fabs(total - 1) > 2 * DBL_EPSILON:  # a division would leave as much
                for entry in range(outcome_starts[choice], outcome):
                    probabilities[entry] /= total
            actions[choice], choice_costs[choice] = action, costs[state, action] + shift
            choice += 1
            outcome_starts[choice] = outcome
        choice_starts[state + 1] = choice
    lengths = (size + 1, choice, choice, choice + 1, outcome, outcome)
    return {name: array[:length] for (name, array), length in zip(arrays.items(), lengths)}
