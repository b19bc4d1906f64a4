"""Turns a solver's values into a proven lower bound. docs/explanations/bounds.md has the argument.

A vector W is a lower bound if, in every state, W is at most the admissible estimate, or else at most the
cost of giving up and the Q-value under W of every choice, be it internal, external or eliminated.
"""

cimport cython
from libc.math cimport INFINITY

from ssplan.containers cimport Array
from ssplan.monitor cimport tick
from ssplan.plugins.shared.containers.arrays cimport take_doubles
from ssplan.plugins.shared.graph.lower_bound cimport bound_from_below, lowered, violation
from ssplan.plugins.shared.graph.view cimport (
    Graph, end_choice, first_choice, is_inner, outcomes_of, roots_of, view_of,
)
from ssplan.plugins.shared.search.explored cimport copy_policy
from ssplan.space cimport (
    INTERNAL, TERMINAL, Node, SearchSpace, give_up_cost_in, q_under, raise_value, set_value,
)

from ssplan import tolerances

cdef double ROUNDING = tolerances.ROUNDING


@cython.final
cdef class Certificate:
    """Lowers a copy of the values until they satisfy the constraints, or nearly, and scales the rest away.

    The sweeps end early once scaling loses at most the share `affordable` of the bound.
    """

    cdef readonly double scale  # 0 if the constraint of a free choice is still violated
    cdef SearchSpace _space
    cdef Graph _graph
    cdef Array[double] _values  # by state, less `_shift`
    cdef double _shift

    def __init__(self, SearchSpace space not None, double affordable, int most_sweeps=40):
        self._space, self._graph = space, view_of(space)
        cdef int state, sweeps = 0
        cdef double value
        for state in range(space.flags.size):
            # Infinite values would vouch for each other around a cycle, so only proven ones count.
            value = space.values[state] if is_inner(&self._graph, state) else INFINITY
            value = min(value, give_up_cost_in(space, state)) if value < INFINITY else 0
            self._values.push(max(value, space.estimates[state]))
        self.scale = self._sweep(False)
        while self.scale < 1 - affordable and sweeps < most_sweeps:
            sweeps += 1
            self.scale = self._sweep(True)
            if 1 - affordable <= self.scale < 1 or (self.scale < 1 and sweeps == most_sweeps):
                self.scale = self._sweep(False)

    def lower_bound(self, double shift=0):
        """No policy costs less. `shift` is taken off it, without a loss of precision."""
        cdef double total = 0
        cdef Py_ssize_t index
        for index in range(self._space.roots.size):
            total += self._space.root_probabilities[index] * self._bound_in(self._space.roots[index], shift)
        return total

    def bounds(self):
        """The same for each state, as an array."""
        cdef Array[double] bounds
        cdef int state
        for state in range(self._values.size):
            bounds.push(self._bound_in(state, 0))
        return take_doubles(&bounds)

    def trust(self):
        """The largest factor under which all of the space's values are proven to be lower bounds."""
        cdef double factor = 1
        cdef int state
        for state in range(self._values.size):
            if self._space.values[state] > self._space.estimates[state]:
                factor = min(factor, self._bound_in(state, 0) / self._space.values[state])
        return factor

    def sharpen(self, double shift):
        """Solves the explored SSP for its own bounds, which is slower but copes with free and rare cycles.

        Bounds near `shift` become precise.
        """
        cdef SearchSpace space = self._space
        cdef Graph graph = view_of(space)
        cdef Array[unsigned char] flags
        cdef Array[int] policy
        cdef int state
        for state in range(graph.state_count):
            flags.push(graph.flags[state])
            if shift == 0 and self._values[state] == space.estimates[state] > 0:
                flags[state] |= TERMINAL  # the heuristic may know more than the states beyond
            self._values[state] -= shift
        graph.flags, graph.give_up_cost = flags.data, graph.give_up_cost - shift
        copy_policy(space, policy)
        self.scale, self._shift = 0, shift
        bound_from_below(&graph, roots_of(space), policy.data, self._values.data, space.monitor)
        self.scale = 1

    def raise_values(self):
        """Raises the space's values to the proven bounds."""
        cdef int state
        for state in range(self._values.size):
            if is_inner(&self._graph, state):
                raise_value(self._space, state, self._bound_in(state, 0))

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
            set_value(space, state, self._values[state])
            violations.append(state)
            tick(space.monitor, 5 + node.count)
        return violations

    cdef inline double _bound_in(self, int state, double shift) noexcept:
        cdef double scaled = self.scale * self._values[state] if self.scale else -INFINITY
        return max(scaled + (self._shift - shift), self._space.estimates[state] - shift)

    cdef double _sweep(self, bint lowering) except -1:
        """Returns the factor that makes the constraints hold as they were found; 1 if none was violated."""
        cdef double* values = self._values.data
        cdef double value, cost, excess, worst, scale = 1
        cdef int state, choice
        for state in reversed(range(self._values.size)):
            value, worst = values[state], 0
            if not value > self._space.estimates[state]:
                continue
            for choice in range(first_choice(&self._graph, state), end_choice(&self._graph, state)):
                if (excess := violation(&self._graph, choice, value, values)) > 0:
                    worst, cost = max(worst, excess), outcomes_of(&self._graph, choice).cost
                    scale = min(scale, cost / (cost + excess), 1 - ROUNDING)
            if lowering and worst > 0:
                values[state] = max(lowered(value, worst), self._space.estimates[state])
            tick(self._space.monitor, 1 + self._graph.nodes[state].count)
        return scale
