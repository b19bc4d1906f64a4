"""Solves the explored SSP exactly: every generated state with all its choices, the fringe at its estimates.

Policy iteration (Howard, 1960) goes through the strongly connected components, last first. It starts from a
policy that is sure to end, and changes a choice only for a strictly better one, so it never enters a
zero-cost cycle. That eliminates all traps at once, which FRET (Kolobov et al., 2011) does one by one.
With an admissible heuristic the values are lower bounds.
"""

cimport cython
from libc.math cimport INFINITY, fabs

from ssplan.monitor cimport tick
from ssplan.plugins.shared.graph.components cimport EVERY_CHOICE, POLICY, Span, all_states, component
from ssplan.space cimport GIVE_UP, INTERNAL, TERMINAL, UNDECIDED, Node, give_up_cost_in, q_under

# The least relative gain that is not taken for rounding.
cdef double LEAST_GAIN = 1e-14
cdef int ROUNDS_BEFORE_DOUBT = 64


def settle(SearchSpace space not None):
    """Gives the space the explored SSP's optimal policy and values.

    Returns a fringe state that this policy reaches, or -1.
    """
    cdef PolicyIteration iteration = PolicyIteration(space)
    iteration.run()
    cdef Span solved = all_states(iteration._graph)
    cdef int index, state
    for index in range(solved.size):
        state = solved.states[index]
        space.values[state] = iteration.values[state]
        if space.heuristic.admissible:
            space.values[state] = max(space.values[state], space.estimates[state])
    iteration._envelope.include_all()
    iteration._envelope.start()
    return iteration._envelope.next_fringe()


@cython.final
cdef class PolicyIteration:
    """`shift` is taken off the value of every way to end, which makes values close to it precise."""

    def __init__(self, SearchSpace space not None, double shift=0):
        self.space, self._shift = space, shift
        self._graph = Components(space, EVERY_CHOICE)
        self._envelope = Components(space, POLICY)
        self._chain = Chain(space, 1, space.give_up_cost - shift)
        self._exits = ExitFinder(space)

    cpdef int run(self) except -1:
        """Sets the space's policy and this object's `values`."""
        cdef Py_ssize_t index
        cdef Span span
        self.values.resize(self.space.flags.size, 0)
        for index in range(self.values.size):
            self.values[index] = self.space.estimates[index] - self._shift
        self._graph.start()
        self._graph.finish()
        self._envelope.include_all()
        self._envelope.start()
        for index in range(self._graph.ends.size):
            span = component(self._graph, index)
            _solve_component(self, span)
            _admit_policy(self, span)
            self._envelope.exclude(span)
        return 0


cdef int _solve_component(PolicyIteration self, Span span) except -1:
    cdef int index, state, rounds = 0
    cdef double gain = LEAST_GAIN
    for index in range(span.size):
        state = span.states[index]
        self.space.flags[state] |= INTERNAL
        if self.space.nodes[state].policy == UNDECIDED:
            self.space.nodes[state].policy = GIVE_UP
            self.values[state] = give_up_cost_in(self.space, state) - self._shift
            _improve(self, Span(&state, 1), 0)
    if span.size == 1 and not self.space.plain:
        # Without self-loops one backup is exact.
        self._chain.solve(span, self.values.data)
        _improve(self, span, gain)
        if self.values[span.states[0]] == INFINITY:
            self.space.mark_dead_end(span.states[0])
        return 0
    while True:
        if not _evaluate(self, span):
            _make_proper(self, span)
            _evaluate(self, span)
            if rounds:
                gain *= 10  # only rounding can have led into a trap
        if not _improve(self, span, gain):
            return 0
        _improve(self, span, gain)
        rounds += 1
        if rounds % ROUNDS_BEFORE_DOUBT == 0 and not _improve(self, span, 1e3 * gain):
            gain *= 10


cdef bint _evaluate(PolicyIteration self, Span span) except -1:
    """Returns whether the policy's cost is finite in all of these states."""
    cdef Py_ssize_t index
    cdef Span part
    self._envelope.start_from(span)
    self._envelope.finish()
    for index in range(self._envelope.ends.size):
        part = component(self._envelope, index)
        self._chain.solve(part, self.values.data)
        if self.values[part.states[0]] == INFINITY:
            return False
    return True


cdef int _make_proper(PolicyIteration self, Span span) except -1:
    cdef int index
    self._exits.find(span)
    for index in range(span.size):
        if self.space.flags[span.states[index]] & TERMINAL:
            self.values[span.states[index]] = INFINITY
        else:
            self.space.nodes[span.states[index]].policy = self._exits.ways_out[index]
    return 0


cdef bint _improve(PolicyIteration self, Span span, double gain) except -1:
    """One sweep, in which a lower value counts at once. Returns whether the policy changed."""
    cdef bint changed = False
    cdef int index, state, choice, best
    cdef double q, least
    cdef Node* node
    for index in range(span.size):
        state = span.states[index]
        if self.space.flags[state] & TERMINAL:
            continue
        node = &self.space.nodes[state]
        least, best = give_up_cost_in(self.space, state) - self._shift, GIVE_UP
        for choice in range(node.first, node.first + node.count):
            q = q_under(self.space, choice, self.values.data)
            if q < least:
                least, best = q, choice
        if least + gain * fabs(least) < self.values[state]:
            changed = changed or best != node.policy
            self.values[state], node.policy = least, best
        self.space.q_values += node.count
        tick(self.space.monitor, 1 + node.count)
    return changed


cdef int _admit_policy(PolicyIteration self, Span span) except -1:
    cdef int index, state
    for index in range(span.size):
        state = span.states[index]
        if self.space.nodes[state].policy >= 0:
            self.space.admit(state, self.space.nodes[state].policy)
    return 0
