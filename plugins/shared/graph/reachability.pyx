"""Reachability, almost-sure reachability and end components (de Alfaro, 1997), and proper policies.

All work on a set of inner states, whose *exits* are the states outside it that are not `lost`. They share
one step: a state that has no choice left is lost, and every choice that risks it is removed in turn.
"""

cimport cython
from libc.math cimport INFINITY, log
from libcpp.algorithm cimport pop_heap, push_heap
from libcpp.utility cimport pair

from ssplan.plugins.shared.graph.components cimport component
from ssplan.plugins.shared.graph.view cimport (
    Outcomes, end_choice, first_choice, giving_up, outcomes_of, q_of, spend,
)
from ssplan.space cimport GIVE_UP

from ssplan import tolerances

cdef double TIE = tolerances.TIE
# The length of a step is -log of its probability, and this, so that the shorter of two sure ways wins.
cdef double STEP = 0.01
cdef double RANK = 1e9  # longer than any way

ctypedef pair[double, int] Offer  # a negated priority, and an index of `_arrivals`


@cython.final
cdef class Reachability:
    def __init__(self, Monitor monitor not None):
        self._monitor, self._components = monitor, Components(monitor)

    cdef int attach(self, const Graph* graph) except -1 nogil:
        """Starts afresh, with nothing lost or removed."""
        self._graph, self._span = graph[0], States(NULL, 0)
        self.lost.assign(graph.state_count, False)
        self.removed.assign(graph.choice_count, False)
        self._places.assign(graph.state_count, -1)
        return 0

    cdef int focus(self, States span, bint may_give_up) except -1 nogil:
        """Takes up a set of states, which must stay where it is, and indexes the arrivals in each."""
        cdef int place, state, choice, index, target, filling
        cdef Outcomes outcomes
        for state in self._span.states[:self._span.size]:
            self._places[state] = -1
        self._span = span
        self._options.clear()
        for place in range(span.size):
            state = span.states[place]
            self._places[state] = place
            self._options.push(may_give_up and giving_up(&self._graph, state) < INFINITY)
            for choice in range(first_choice(&self._graph, state), end_choice(&self._graph, state)):
                self._options[place] += not self.removed[choice]
        self._starts.assign(span.size + 2, 0)
        for filling in range(2):
            for place in range(span.size):
                state = span.states[place]
                for choice in range(first_choice(&self._graph, state), end_choice(&self._graph, state)):
                    outcomes = outcomes_of(&self._graph, choice)
                    for index in range(0 if self.removed[choice] else outcomes.size):
                        target = self._places[outcomes.successors[index]]
                        if target < 0 and self.lost[outcomes.successors[index]]:
                            continue
                        target = span.size if target < 0 else target
                        self._starts[target] += -1 if filling else 1
                        if filling:
                            self._arrivals[self._starts[target]] = Arrival(
                                place, choice, outcomes.probabilities[index]
                            )
                    spend(self._monitor, 1 + outcomes.size)
            if not filling:
                for place in range(span.size + 1):
                    self._starts[place + 1] += self._starts[place]
                self._arrivals.resize(self._starts[span.size + 1], Arrival(0, 0, 0))
        return 0

    cdef int remove(self, int state, int choice) except -1 nogil:
        """Removes a choice of a state of the set, with all that follows from that."""
        return _lose(self, self._places[state]) if _was_last(self, self._places[state], choice) else 0

    cdef int find_dead_ends(self, States span, bint surely) except -1 nogil:
        """Marks as `lost` the states that cannot reach an exit or, if `surely`, cannot be sure to end.

        Only then does giving up count as a way to end. Returns whether there were any.
        """
        cdef int place, state, choice, successor
        cdef bint found = True, any_lost = False
        cdef Outcomes outcomes
        self.focus(span, surely)
        for state in span.states[:span.size if surely else 0]:
            for choice in range(first_choice(&self._graph, state), end_choice(&self._graph, state)):
                outcomes = outcomes_of(&self._graph, choice)
                for successor in outcomes.successors[:outcomes.size]:
                    if self.lost[successor]:
                        self.remove(state, choice)
        while found:
            _search_backwards(self, surely)
            found = False
            for place in range(span.size):
                any_lost |= not self._reached[place]
                if not self._reached[place] and not self.lost[span.states[place]]:
                    self.lost[span.states[place]], found = True, surely
                    if surely:
                        _lose(self, place)
        return any_lost

    cdef int find_proper_policy(self, int* policy, const double* values) except -1 nogil:
        """After `find_dead_ends`: a policy that is sure to end, by the likeliest ways to the exits.

        With `values`, it keeps the present choices where it can, and otherwise prefers greedy ones.
        """
        cdef Array[Offer] heap
        cdef Array[double] lengths  # until a place has its way out, the best offer, negated
        cdef States span = self._span
        cdef int place, state
        lengths.assign(span.size + 1, -INFINITY)
        _settle(self, span.size, 0, heap, lengths, policy, values)
        for place in range(span.size):
            state = span.states[place]
            if values != NULL and policy[state] == GIVE_UP and giving_up(&self._graph, state) < INFINITY:
                _settle(self, place, 0, heap, lengths, policy, values)
        _take_offers(self, heap, lengths, policy, values)
        for place in range(span.size):
            state = span.states[place]
            if lengths[place] < 0 and (self.lost[state] or giving_up(&self._graph, state) < INFINITY):
                policy[state] = GIVE_UP
                _settle(self, place, 0, heap, lengths, policy, values)
                _take_offers(self, heap, lengths, policy, values)
        return 0

    cdef int find_end_components(self, States span, int* representatives) except -1 nogil:
        """Finds the maximal end components among the choices that are not `removed`, and removes the rest.

        Gives each state of the set one state of its component, or itself.
        """
        cdef Py_ssize_t index
        cdef int state, choice, successor
        cdef bint outside, changed = True
        cdef Outcomes outcomes
        cdef States part
        self.focus(span, False)
        while changed:
            changed = False
            self._components.find(&self._graph, span, self.removed.data)
            for index in range(self._components.ends.size):
                part = component(self._components, index)
                for state in part.states[:part.size]:
                    representatives[state] = part.states[0]
            for state in span.states[:span.size]:
                for choice in range(first_choice(&self._graph, state), end_choice(&self._graph, state)):
                    outcomes = outcomes_of(&self._graph, choice)
                    for successor in outcomes.successors[:0 if self.removed[choice] else outcomes.size]:
                        outside = self._places[successor] < 0
                        if outside or representatives[successor] != representatives[state]:
                            self.remove(state, choice)
                            changed = True
        return 0


cdef inline bint _was_last(Reachability self, int place, int choice) noexcept nogil:
    """Removes the choice. Returns whether that left its state without an option."""
    if self.removed[choice]:
        return False
    self.removed[choice] = True
    self._options[place] -= 1
    return self._options[place] == 0


cdef int _lose(Reachability self, int place) except -1 nogil:
    cdef Arrival arrival
    self._queue.assign(1, place)
    while self._queue.size:
        place = self._queue.pop()
        self.lost[self._span.states[place]] = True
        for arrival in self._arrivals.data[self._starts[place]:self._starts[place + 1]]:
            if _was_last(self, arrival.place, arrival.choice):
                self._queue.push(arrival.place)
        spend(self._monitor, 2 + self._starts[place + 1] - self._starts[place])
    return 0


cdef int _search_backwards(Reachability self, bint may_give_up) except -1 nogil:
    cdef int place
    cdef Arrival arrival
    self._reached.assign(self._span.size, False)
    self._queue.assign(1, self._span.size)
    for place in range(self._span.size if may_give_up else 0):
        if giving_up(&self._graph, self._span.states[place]) < INFINITY:
            self._reached[place] = True
            self._queue.push(place)
    while self._queue.size:
        place = self._queue.pop()
        for arrival in self._arrivals.data[self._starts[place]:self._starts[place + 1]]:
            if not (self._reached[arrival.place] or self.removed[arrival.choice]):
                self._reached[arrival.place] = True
                self._queue.push(arrival.place)
        spend(self._monitor, 2 + self._starts[place + 1] - self._starts[place])
    return 0


cdef int _settle(
    Reachability self, int place, double length, Array[Offer]& heap, Array[double]& lengths,
    const int* policy, const double* values,
) except -1 nogil:
    """Dijkstra's step: the place has its way out, and offers it to the choices that lead there."""
    cdef int index, state
    cdef double priority
    cdef Arrival arrival
    lengths.data[place] = length
    for index in range(self._starts[place], self._starts[place + 1]):
        arrival = self._arrivals[index]
        if lengths[arrival.place] < 0 and not self.removed[arrival.choice]:
            state = self._span.states[arrival.place]
            priority = length + STEP - (0 if arrival.probability >= 1 else log(arrival.probability + 1e-40))
            priority = min(priority, RANK / 2)
            if values != NULL and arrival.choice != policy[state]:
                priority += RANK if _is_greedy(&self._graph, state, arrival.choice, values) else 2 * RANK
            if priority < -lengths[arrival.place]:
                lengths.data[arrival.place] = -priority
                heap.push(Offer(-priority, index))
                push_heap(heap.data, heap.data + heap.size)
    return spend(self._monitor, 2 + 5 * (self._starts[place + 1] - self._starts[place]))


cdef int _take_offers(
    Reachability self, Array[Offer]& heap, Array[double]& lengths, int* policy, const double* values
) except -1 nogil:
    cdef Offer offer
    cdef Arrival arrival
    while heap.size:
        pop_heap(heap.data, heap.data + heap.size)
        offer = heap.pop()
        arrival = self._arrivals[offer.second]
        if lengths[arrival.place] < 0:
            policy[self._span.states[arrival.place]] = arrival.choice
            _settle(self, arrival.place, -offer.first % RANK, heap, lengths, policy, values)
    return 0


cdef inline bint _is_greedy(const Graph* graph, int state, int choice, const double* values) noexcept nogil:
    return q_of(graph, choice, values) - values[state] <= TIE * abs(values[state])
