# Strongly connected components. See components.pyx.

from libc.stdint cimport UINT32_MAX, uint8_t, uint32_t

from ssplan.containers cimport Array
from ssplan.monitor cimport Monitor
from ssplan.plugins.shared.graph.view cimport Graph, States


# A state on the search's path.
cdef struct Frame:
    int state
    uint32_t low  # the least preorder number that it is known to lead to
    Py_ssize_t pending  # where its unvisited successors start


cdef class Components:
    cdef Monitor monitor
    # The states that were entered. A component stands after all that it leads to, and is in post-order.
    cdef Array[int] states
    cdef Array[int] ends  # of each component in `states`

    cdef Array[uint32_t] marks  # by state
    cdef uint32_t done  # the mark of a state whose component is finished
    cdef uint32_t counter  # the last preorder number
    cdef Array[Frame] frames
    cdef Array[int] pending  # successors still to be visited, of all frames
    cdef Array[int] waiting  # states that were left while their component was open

    cdef int start_from(self, States sources, Py_ssize_t state_count) except -1 nogil
    cdef int find(self, const Graph* graph, States sources, const uint8_t* removed) except -1 nogil
    cdef int find_under(self, const Graph* graph, States sources, const int* policy) except -1 nogil
    cdef void exclude(self, States span) noexcept nogil


# Any graph can be searched with these three, after `start_from`:
#
#     while (state := next_unvisited(components)) >= 0:
#         enter(components, state)  # or leave it out
#         for successor in ...:
#             follow(components, successor)
cdef inline int next_unvisited(Components self) except -2 nogil:
    cdef int state
    cdef Frame* frame
    while True:
        frame = &self.frames.back()
        if self.pending.size == frame.pending:
            if frame.state < 0:
                return -1
            _leave(self)
            continue
        state = self.pending.pop()
        if self.marks[state] < self.done:
            self.marks[state] = self.done
            return state
        if self.done < self.marks[state] < frame.low:
            frame.low = self.marks[state]


cdef inline int enter(Components self, int state) except -1 nogil:
    self.counter += 1
    self.marks[state] = self.counter
    self.frames.push(Frame(state, self.counter, self.pending.size))
    return 0


# Returns whether the successor is yet to be visited.
cdef inline bint follow(Components self, int successor) except -1 nogil:
    cdef uint32_t mark = self.marks[successor]
    if mark < self.done:
        self.pending.push(successor)
        return True
    cdef Frame* frame = &self.frames.back()
    if self.done < mark < frame.low:
        frame.low = mark
    return False


cdef inline int _leave(Components self) except -1 nogil:
    cdef Frame frame = self.frames.pop()
    cdef Frame* parent = &self.frames.back()
    self.waiting.push(frame.state)
    if frame.low < self.marks[frame.state]:
        parent.low = min(parent.low, frame.low)
        return 0
    cdef Py_ssize_t index, first = self.waiting.size - 1
    while first and self.marks[self.waiting[first - 1]] > frame.low:
        first -= 1
    for index in range(first, self.waiting.size):
        self.marks[self.waiting[index]] = self.done
        self.states.push(self.waiting[index])
    self.waiting.size = first
    self.ends.push(self.states.size)
    return 0


cdef inline States component(Components self, Py_ssize_t index) noexcept nogil:
    cdef int start = self.ends[index - 1] if index else 0
    return States(self.states.data + start, self.ends[index] - start)


cdef inline States all_states(Components self) noexcept nogil:
    return States(self.states.data, self.states.size)


cdef inline bint is_excluded(Components self, int state) noexcept nogil:
    return state < self.marks.size and self.marks[state] == UINT32_MAX
