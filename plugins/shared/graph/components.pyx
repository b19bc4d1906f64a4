"""Strongly connected components by Tarjan's method, in Pearce's form (2016) and without recursion.

Each state has one mark. Marks only grow from search to search, so nothing is cleared in between: one below
`_done` is unvisited, `_done` is in a finished component, a larger one is the preorder number of a state
whose component is still open, and the largest excludes the state from every search.
"""

cimport cython

from ssplan.containers cimport prefetch
from ssplan.monitor cimport tick
from ssplan.plugins.shared.search.prefetch cimport warm_items
from ssplan.space cimport GENERATED, INTERNAL, TERMINAL, Node, is_fringe, successors_of

cdef uint32_t EXCLUDED = UINT32_MAX


@cython.final
cdef class Components:
    """Call `start`, then `next_fringe` until it returns -1, or `finish`. Terminal states are left out."""

    def __init__(self, SearchSpace space not None, Follow follow):
        self.space, self.follow = space, follow

    cdef int start(self) except -1:
        """Begins a search from the initial states."""
        return self.start_from(Span(self.space.roots.data, self.space.roots.size))

    cdef int start_from(self, Span sources) except -1:
        cdef Py_ssize_t index
        if self._counter > UINT32_MAX // 2:
            for index in range(self._marks.size):
                if self._marks[index] != EXCLUDED:
                    self._marks[index] = 0
            self._counter = 0
        self._counter += 1
        self._done = self._counter
        self._marks.resize(self.space.flags.size, 0)
        self.states.clear()
        self.ends.clear()
        self._waiting.clear()
        self._pending.clear()
        self._frames.assign(1, Frame(-1, 0, 0))
        for index in reversed(range(sources.size)):
            self._pending.push(sources.states[index])
        return 0

    cdef int next_fringe(self) except -2:
        """Searches on to the next fringe state, which the caller may expand and `enter`. -1 at the end."""
        cdef int state, opened = GENERATED if self.follow == EVERY_CHOICE else INTERNAL
        while (state := self.next_state()) >= 0 and self.space.flags[state] & opened:
            self.enter(state, True)
        return state

    cdef int next_state(self) except -2:
        """Like `next_fringe`, but stops at internal states too."""
        cdef int state
        cdef Frame* frame
        while True:
            frame = &self._frames.back()
            if self._pending.size == frame.pending:
                if frame.state < 0:
                    return -1
                _leave(self)
                continue
            state = self._pending.pop()
            if self._marks[state] >= self._done:
                if self._done < self._marks[state] < frame.low:
                    frame.low = self._marks[state]
            elif self.space.flags[state] & TERMINAL:
                self._marks[state] = EXCLUDED
            else:
                self._marks[state] = self._done
                return state

    cdef int enter(self, int state, bint with_fringe) except -1:
        """Goes on through the state. Without `with_fringe`, its successors in the fringe are passed over."""
        if self._marks.size < self.space.flags.size:
            self._marks.resize(self.space.flags.size, 0)
        cdef Node node = self.space.nodes[state]
        cdef int choice, outcome, successor, first = node.first
        cdef int last = first + (node.count if self.follow == EVERY_CHOICE else node.internal)
        if self.follow == POLICY:
            first, last = max(node.policy, 0), node.policy + 1
        self._counter += 1
        self._marks[state] = self._counter
        cdef Frame frame = Frame(state, self._counter, self._pending.size)
        cdef const int* successors
        cdef uint32_t mark
        for choice in range(first, last):
            successors = successors_of(self.space, choice)
            for outcome in reversed(range(self.space.choices[choice].size)):
                successor = successors[outcome]
                mark = self._marks[successor]
                if mark < self._done:
                    if with_fringe or not is_fringe(self.space, successor):
                        prefetch(&self.space.nodes[successor])
                        self._pending.push(successor)
                elif self._done < mark < frame.low:
                    frame.low = mark
        self._frames.push(frame)
        return tick(self.space.monitor, 8 + 2 * (self._pending.size - frame.pending) + max(last - first, 0))

    cdef void prefetch_beyond(self, int state) noexcept:
        """Has the memory fetch what the search may need next, while the caller backs the state up."""
        cdef Node node = self.space.nodes[state]
        cdef int choice
        for choice in range(node.first, node.first + node.internal):
            warm_items(self.space, choice, self.space.nodes.data, sizeof(Node))
            warm_items(self.space, choice, self._marks.data, sizeof(uint32_t))

    cdef int append(self, int state) except -1:
        """Lists a fringe state as a component of its own, and does not go on through it."""
        self.states.push(state)
        self.ends.push(self.states.size)
        return 0

    cdef int finish(self) except -1:
        """Ends the search without expanding anything. Returns the number of fringe states that it met."""
        cdef int met = 0
        while self.next_fringe() >= 0:
            met += 1
        return met

    cdef void exclude(self, Span span) noexcept:
        """Keeps later searches out of these states."""
        cdef int index
        for index in range(span.size):
            self._marks[span.states[index]] = EXCLUDED

    cdef bint is_closed(self, Span span) noexcept:
        """Whether the policy leads from these states only to each other, and to excluded or terminal ones."""
        cdef int index, outcome, choice, successor
        cdef bint closed = True
        self.exclude(span)
        for index in range(span.size):
            choice = self.space.nodes[span.states[index]].policy
            for outcome in range(self.space.choices[choice].size if choice >= 0 else 0):
                successor = successors_of(self.space, choice)[outcome]
                closed = closed and (is_excluded(self, successor) or self.space.flags[successor] & TERMINAL)
            if not closed:
                break
        for index in range(span.size):
            self._marks[span.states[index]] = self._done
        return closed

    cdef void include_all(self) noexcept:
        self._marks.clear()


cdef inline int _leave(Components self) except -1:
    cdef Frame frame = self._frames.pop()
    self._waiting.push(frame.state)
    if frame.low < self._marks[frame.state]:
        self._frames.back().low = min(self._frames.back().low, frame.low)
        return 0
    cdef Py_ssize_t index, first = self._waiting.size - 1
    while first and self._marks[self._waiting[first - 1]] > frame.low:
        first -= 1
    for index in range(first, self._waiting.size):
        self._marks[self._waiting[index]] = self._done
        self.states.push(self._waiting[index])
    self._waiting.size = first
    self.ends.push(self.states.size)
    return 0
