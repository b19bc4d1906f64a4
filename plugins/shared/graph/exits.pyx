"""Finds a policy that is sure to leave a set of states, and the dead ends from which none is.

This is almost-sure reachability (de Alfaro, 1997): search backwards from the exits, strike out what was
not reached with every choice that risks it, and repeat. It ranges over all choices, also those that the
partial SSP lacks. Any state outside the set that has a finite value is an exit, so the fringe is one.
"""

cimport cython
from libc.math cimport INFINITY

from ssplan.monitor cimport tick
from ssplan.plugins.shared.graph.components cimport EVERY_CHOICE, Components, component
from ssplan.space cimport (
    GIVE_UP, TERMINAL, UNDECIDED, Node, give_up_cost_in, is_beaten, q_under, successors_of,
)


def mark_dead_ends(SearchSpace space not None):
    """Marks the generated states from which no policy is sure to end. Returns whether there were any."""
    cdef Components components = Components(space, EVERY_CHOICE)
    cdef ExitFinder finder = ExitFinder(space)
    cdef Py_ssize_t index, marked = 0
    components.start()
    components.finish()
    for index in range(components.ends.size):
        marked += finder.find(component(components, index))
    return marked > 0


@cython.final
cdef class ExitFinder:
    def __init__(self, SearchSpace space not None):
        self.space = space

    cdef int find(self, Span span) except -1:
        """Fills `ways_out`, close to the present policy. Marks the dead ends and returns their number."""
        cdef int place, marked = 0, before = -1
        self._span = span
        self._places.resize(self.space.flags.size, -1)
        for place in range(span.size):
            self._places[span.states[place]] = place
        _list_arrivals(self)
        while marked > before:
            before = marked
            _search_backwards(self)
            for place in range(span.size):
                if self.ways_out[place] == UNDECIDED and not self.space.flags[span.states[place]] & TERMINAL:
                    self.space.mark_dead_end(span.states[place])
                    marked += 1
        for place in range(span.size):
            self._places[span.states[place]] = -1
        return marked


cdef int _list_arrivals(ExitFinder self) except -1:
    """Sorts the choices by the places that they lead to. One more place stands for the outside."""
    cdef int place, choice, outcome, target, size = self._span.size
    cdef bint filling
    cdef Node node
    self._starts.assign(size + 2, 0)
    for filling in range(2):
        for place in range(size):
            node = self.space.nodes[self._span.states[place]]
            for choice in range(node.first, node.first + node.count):
                for outcome in range(self.space.choices[choice].size):
                    target = self._places[successors_of(self.space, choice)[outcome]]
                    target = size if target < 0 else target
                    if filling:
                        self._starts[target] -= 1
                        self._arrivals[self._starts[target]] = Move(place, choice)
                    else:
                        self._starts[target] += 1
            tick(self.space.monitor, 1 + 2 * node.count)
        if not filling:
            for place in range(size + 1):
                self._starts[place + 1] += self._starts[place]
            self._arrivals.resize(self._starts[size + 1], Move(0, 0))
    return 0


cdef int _search_backwards(ExitFinder self) except -1:
    """Prefers the policy's moves, then those that the values favour, then any, and last to give up anew."""
    cdef int place
    self.ways_out.assign(self._span.size, UNDECIDED)
    _offer_arrivals(self, self._span.size)
    for place in range(self._span.size):
        if self.space.nodes[self._span.states[place]].policy == GIVE_UP:
            self._kept.push(Move(place, GIVE_UP))
    _take_offers(self)
    for place in range(self._span.size):
        if self.ways_out[place] == UNDECIDED:
            self._kept.push(Move(place, GIVE_UP))
            _take_offers(self)
    return 0


cdef int _take_offers(ExitFinder self) except -1:
    cdef Py_ssize_t greedy_taken = 0, others_taken = 0
    cdef Move move
    while True:
        if self._kept.size:
            move = self._kept.pop()
        elif greedy_taken < self._greedy.size:
            move = self._greedy[greedy_taken]
            greedy_taken += 1
            if self.ways_out[move.place] == UNDECIDED and not _is_greedy(self, move):
                self._others.push(move)
                continue
        elif others_taken < self._others.size:
            move = self._others[others_taken]
            others_taken += 1
        else:
            break
        if self.ways_out[move.place] == UNDECIDED and _is_safe(self, move):
            self.ways_out[move.place] = move.choice
            _offer_arrivals(self, move.place)
    self._greedy.clear()
    self._others.clear()
    return 0


cdef inline bint _is_greedy(ExitFinder self, Move move) noexcept:
    cdef const double* values = self.space.values.data
    cdef int state = self._span.states[move.place]
    return not is_beaten(self.space, q_under(self.space, move.choice, values), values[state])


cdef inline int _offer_arrivals(ExitFinder self, int place) except -1:
    cdef int index
    cdef Move move
    for index in range(self._starts[place], self._starts[place + 1]):
        move = self._arrivals[index]
        if self.ways_out[move.place] == UNDECIDED:
            if move.choice == self.space.nodes[self._span.states[move.place]].policy:
                self._kept.push(move)
            else:
                self._greedy.push(move)
    return tick(self.space.monitor, 2 + self._starts[place + 1] - self._starts[place])


cdef inline bint _is_safe(ExitFinder self, Move move) noexcept:
    cdef int outcome, successor, state = self._span.states[move.place]
    if self.space.flags[state] & TERMINAL:
        return False
    if move.choice == GIVE_UP:
        return give_up_cost_in(self.space, state) < INFINITY
    for outcome in range(self.space.choices[move.choice].size):
        successor = successors_of(self.space, move.choice)[outcome]
        # Only a proof counts here: a solver's own values may be too high.
        if self.space.estimates[successor] == INFINITY:
            return False
    return True
