"""The components of a search space, found by a search that stops to let the fringe be expanded."""

cimport cython
from libc.stdint cimport UINT32_MAX, uint32_t

from ssplan.containers cimport prefetch
from ssplan.monitor cimport tick
from ssplan.plugins.shared.graph.components cimport component, enter, follow, is_excluded, next_unvisited
from ssplan.plugins.shared.graph.view cimport roots_of
from ssplan.plugins.shared.search.prefetch cimport prefetch_items
from ssplan.space cimport INTERNAL, TERMINAL, Node, is_fringe, successors_of


def components(SearchSpace space not None, *, bint whole=False):
    """The strongly connected components of the states that the policy reaches, each a list, last first.

    With `whole`, those of the partial SSP. A fringe state is a component, and terminal ones are left out.
    """
    cdef Envelope envelope = Envelope(space, whole=whole)
    cdef States span
    cdef int state
    envelope.start()
    while (state := envelope.next_fringe()) >= 0:
        envelope.append(state)
    found = []
    for index in range(envelope.ends.size):
        span = component(envelope, index)
        found.append([state for state in span.states[:span.size]])
    return found


@cython.final
cdef class Envelope(Components):
    """Call `start`, then `next_fringe` until it returns -1. Terminal states are left out."""

    def __init__(self, SearchSpace space not None, *, bint whole=False):
        super().__init__(space.monitor)
        self.space, self.whole = space, whole

    cdef int start(self) except -1:
        """Begins a search from the initial states."""
        return self.start_from(roots_of(self.space), self.space.flags.size)

    cdef int next_fringe(self) except -2:
        """Searches on to the next fringe state, which the caller may expand and go through. -1 at the end."""
        cdef int state
        while (state := self.next_state()) >= 0 and self.space.flags[state] & INTERNAL:
            self.go_through(state, True)
        return state

    cdef int next_state(self) except -2:
        """Like `next_fringe`, but stops at internal states too."""
        cdef int state
        while (state := next_unvisited(self)) >= 0 and self.space.flags[state] & TERMINAL:
            self.marks[state] = UINT32_MAX
        return state

    cdef int go_through(self, int state, bint with_fringe) except -1:
        """Without `with_fringe`, the state's successors in the fringe are passed over."""
        if self.marks.size < self.space.flags.size:
            self.marks.resize(self.space.flags.size, 0)
        cdef Node node = self.space.nodes[state]
        cdef int choice, outcome, successor, first = node.first, last = node.first + node.internal
        cdef Py_ssize_t pending = self.pending.size
        cdef const int* successors
        if not self.whole:
            first, last = max(node.policy, 0), node.policy + 1
        enter(self, state)
        for choice in range(first, last):
            successors = successors_of(self.space, choice)
            for outcome in reversed(range(self.space.choices[choice].size)):
                successor = successors[outcome]
                if (with_fringe or not is_fringe(self.space, successor)) and follow(self, successor):
                    prefetch(&self.space.nodes[successor])
        return tick(self.monitor, 8 + 2 * (self.pending.size - pending) + max(last - first, 0))

    cdef void prefetch_beyond(self, int state) noexcept:
        """Has the memory fetch what the search may need next, while the caller backs the state up."""
        cdef Node node = self.space.nodes[state]
        cdef int choice
        for choice in range(node.first, node.first + node.internal):
            prefetch_items(self.space, choice, self.space.nodes.data, sizeof(Node))
            prefetch_items(self.space, choice, self.marks.data, sizeof(uint32_t))

    cdef int append(self, int state) except -1:
        """Lists a fringe state as a component of its own, and does not go through it."""
        self.states.push(state)
        self.ends.push(self.states.size)
        return 0

    cdef bint is_closed(self, States span) noexcept:
        """Whether the policy leads from these states only to each other, and to excluded or terminal ones."""
        cdef int state, outcome, choice, successor
        cdef bint closed = True
        for state in span.states[:span.size]:
            self.marks[state] = UINT32_MAX
        for state in span.states[:span.size]:
            choice = self.space.nodes[state].policy
            for outcome in range(self.space.choices[choice].size if choice >= 0 else 0):
                successor = successors_of(self.space, choice)[outcome]
                closed = closed and (is_excluded(self, successor) or self.space.flags[successor] & TERMINAL)
            if not closed:
                break
        for state in span.states[:span.size]:
            self.marks[state] = self.done
        return closed

    cdef void include_all(self) noexcept:
        self.marks.clear()
