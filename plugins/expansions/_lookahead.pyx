"""Expansions that look one step ahead."""

from ssplan.space cimport GIVE_UP, Node, SearchSpace, choose, give_up_cost_in, is_beaten, q_value


cdef class Lookahead(Expansion):
    cdef double decide(self, int state) except -1:
        """Fills `q_values` and `greedy`, and returns the least Q-value."""
        cdef Node node = self.space.nodes[state]
        cdef double least = give_up_cost_in(self.space, state)
        cdef int choice
        self.greedy = GIVE_UP
        self.q_values.clear()
        for choice in range(node.first, node.first + node.live):
            self.q_values.push(q_value(self.space, choice))
            if self.q_values.back() < least:
                least, self.greedy = self.q_values.back(), choice
        return least


cdef class Single(Lookahead):
    cpdef int expand(self, int state) except -1:
        self.decide(state)
        return choose(self.space, state, self.greedy)


cdef class Tied(Lookahead):
    cpdef int expand(self, int state) except -1:
        cdef double limit = self.decide(state) + self.cutoff
        cdef int index, admitted, policy = GIVE_UP, first = self.space.nodes[state].first
        for index in range(self.q_values.size):
            if not is_beaten(self.space, self.q_values[index], limit):
                admitted = self.space.admit(state, first + index)
                if first + index == self.greedy:
                    policy = admitted
        return choose(self.space, state, policy)


cdef class Within(Tied):
    def __init__(self, SearchSpace space not None, options):
        super().__init__(space, options)
        self.cutoff = options.cutoff


cdef class Everything(Lookahead):
    cpdef int expand(self, int state) except -1:
        self.decide(state)
        self.space.admit_all(state)
        return choose(self.space, state, self.greedy)
