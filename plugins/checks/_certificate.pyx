"""Turns a solver's values into a proven lower bound. docs/bounds.md has the argument.

A vector W is a lower bound if, in every state, W is at most the admissible estimate, or else at most the
cost of giving up and the Q-value under W of every choice, be it internal, external or eliminated.
"""

cimport cython
from libc.math cimport INFINITY

from ssplan.containers cimport Array
from ssplan.monitor cimport tick
from ssplan.space cimport (
    GENERATED, INTERNAL, TERMINAL, Node, SearchSpace, at_roots, cost_of, give_up_cost_in, q_under,
)

from ssplan.plugins.shared.graph.exits import mark_dead_ends

# A constraint that fails by less than this share of the value is taken to fail by rounding alone.
cdef double ROUNDING = 1e-13
cdef int MOST_SWEEPS = 40


@cython.final
cdef class Certificate:
    """Lowers a copy of the values until they satisfy the constraints, or nearly, and scales the rest away.

    The sweeps end early once scaling loses at most the share `affordable` of the bound.
    """

    cdef readonly double lower_bound
    cdef SearchSpace _space
    cdef Array[double] _values

    def __init__(self, SearchSpace space not None, double affordable):
        self._space = space
        cdef Py_ssize_t state
        for state in range(space.flags.size):
            if space.values[state] == INFINITY and space.estimates[state] < INFINITY:
                mark_dead_ends(space)
                break
        self._values.resize(space.flags.size, 0)
        for state in range(space.flags.size):
            self._values[state] = space.estimates[state]
            # Infinite values would vouch for each other around a cycle, so only proven ones count.
            if space.flags[state] & (GENERATED | TERMINAL) == GENERATED and space.values[state] < INFINITY:
                self._values[state] = max(
                    space.estimates[state], min(space.values[state], give_up_cost_in(space, state))
                )
        cdef double scale = self._sweep(False)
        cdef int sweeps = 0
        while scale < 1 - affordable and sweeps < MOST_SWEEPS:
            sweeps += 1
            scale = self._sweep(True)
            if 1 - affordable <= scale < 1 or (scale < 1 and sweeps == MOST_SWEEPS):
                scale = self._sweep(False)
        self.lower_bound = max(
            space.initial_estimate(), scale * at_roots(space, self._values.data) if scale else 0
        )

    cdef double _sweep(self, bint lowering) except -1:
        """Returns the factor that makes the constraints hold as they were found; 1 if none was violated."""
        cdef SearchSpace space = self._space
        cdef double* values = self._values.data
        cdef double q, least, cost, scale = 1
        cdef int state, choice
        cdef Node node
        for state in reversed(range(self._values.size)):
            if not values[state] > space.estimates[state]:
                continue
            node, least = space.nodes[state], values[state]
            for choice in range(node.first, node.first + node.count):
                q = q_under(space, choice, values)
                if q * (1 + ROUNDING) < values[state]:
                    least, cost = min(least, q), cost_of(space, choice)
                    scale = min(scale, cost / (values[state] - q + cost), 1 - ROUNDING)
            if lowering:
                values[state] = max(least, space.estimates[state])
            tick(space.monitor, 1 + node.count)
        return scale

    def repair(self):
        """Hands the lowered values to the space, with the choices that lowered them. Returns those states."""
        cdef SearchSpace space = self._space
        cdef int state, choice
        cdef Node node
        violations = []
        for state in range(self._values.size):
            if not self._values[state] < space.values[state]:
                continue
            node = space.nodes[state]
            for choice in range(node.first + node.internal, node.first + node.count):
                if space.flags[state] & INTERNAL and (
                    q_under(space, choice, self._values.data) < space.values[state]
                ):
                    space.admit(state, choice)
            space.values[state] = self._values[state]
            violations.append(state)
            tick(space.monitor, 5 + node.count)
        return violations
