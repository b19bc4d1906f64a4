"""FF's search, in this process: enforced hill-climbing over helpful actions, then greedy best-first search.

It numbers states in an SSP of its own, so that the solver's arrays do not grow with them. Estimates, plans
and proofs are kept from call to call, and a search ends where it meets an earlier plan.
"""

from libc.stdint cimport int64_t
from libcpp.queue cimport priority_queue

from ssplan.containers cimport Array
from ssplan.ground cimport GroundSSP
from ssplan.monitor cimport Monitor, tick
from ssplan.plugins.expansions.ff._relaxed_plan cimport HOPELESS, RelaxedPlanner
from ssplan.ssp cimport Transitions

from ssplan.plugins.expansions.ff._planner import NoAnswer

cdef enum:
    NOWHERE = -1
    UNKNOWN = -1
    MOST_STATES_KEPT = 2_000_000


cdef struct Record:
    int estimate  # 0 in a goal, and on a plan
    int following  # on a plan
    int parent
    int visit  # the last search that met it


cdef class Search:
    """A `Planner` that expands at most `most_expansions` states in a call."""

    cdef object task
    cdef Monitor monitor
    cdef GroundSSP ssp
    cdef RelaxedPlanner relaxation
    cdef Transitions transitions
    cdef Array[Record] records
    cdef Array[int] met  # by the current search
    cdef Array[int] path
    cdef int visit
    cdef int64_t most_expansions
    cdef int64_t expansions_left

    def __init__(self, task, most_expansions, Monitor monitor):
        self.task, self.most_expansions, self.monitor = task, min(most_expansions, 2**62), monitor
        self.relaxation = RelaxedPlanner(task, monitor)
        self.transitions = Transitions()

    def plan(self, facts):
        if self.ssp is None or self.records.size > MOST_STATES_KEPT:
            self.ssp = GroundSSP(self.task, 0, self.monitor)
            self.records.clear()
            self.visit = 0
        cdef int state = self.ssp.state_of(facts)
        self.expansions_left = self.most_expansions
        if self._estimate(state) == HOPELESS or not (self._climb(state) or self._search_best_first(state)):
            return None
        self._remember_path()
        states = []
        while self.records[state].following != NOWHERE:
            state = self.records[state].following
            states.append(state)
        return self.ssp.state_facts(states)

    cdef bint _climb(self, int state) except -1:
        self.path.assign(1, state)
        while self.records[state].estimate > 0:
            state = self._nearest_better(state)
            if state == NOWHERE:
                return False
            self._extend_path(state)
        return True

    cdef int _nearest_better(self, int start) except -2:
        """Breadth-first over helpful actions. It leaves half of the expansions to the complete search."""
        cdef Py_ssize_t head = 0
        cdef int state, successor, bar = self.records[start].estimate
        self._begin(start)
        while head < self.met.size and 2 * self.expansions_left > self.most_expansions:
            state = self.met[head]
            head += 1
            self._expand(state)
            self._keep_helpful(state)
            for successor in self.transitions.successors.data[:self.transitions.successors.size]:
                if self._meet(successor, state) and self.records[successor].estimate < bar:
                    return successor
        return NOWHERE

    cdef int _keep_helpful(self, int state) except -1:
        """Drops the other actions' successors from `transitions`."""
        cdef int* successors = self.transitions.successors.data
        cdef Py_ssize_t action, outcome, start = 0, kept = 0
        self.relaxation.length(self.ssp.facts(state))
        for action in range(self.transitions.actions.size):
            if self.relaxation.helpful[self.transitions.actions[action]] == self.relaxation.evaluation:
                for outcome in range(start, self.transitions.ends[action]):
                    successors[kept] = successors[outcome]
                    kept += 1
            start = self.transitions.ends[action]
        self.transitions.successors.size = kept
        return 0

    cdef bint _search_best_first(self, int start) except -1:
        """False only if no goal can be reached."""
        # An entry is an estimate above a place in `met`, negated: the least and then the oldest comes first.
        cdef priority_queue[int64_t] queue
        cdef int state, successor
        self.path.assign(1, start)
        self._begin(start)
        queue.push(0)
        while not queue.empty():
            state = self.met[<int>-queue.top()]
            queue.pop()
            if self.records[state].estimate == 0:
                self._extend_path(state)
                return True
            self._expand(state)
            for successor in self.transitions.successors.data[:self.transitions.successors.size]:
                if self._meet(successor, state):
                    queue.push(-(<int64_t>self.records[successor].estimate << 32 | self.met.size - 1))
        for state in self.met.data[:self.met.size]:
            self.records[state].estimate = HOPELESS
        return False

    cdef int _begin(self, int start) except -1:
        self.visit += 1
        self.met.clear()
        return self._meet(start, NOWHERE)

    cdef bint _meet(self, int state, int parent) except -1:
        """Whether the state is new to this search, and not hopeless."""
        if self._estimate(state) == HOPELESS or self.records[state].visit == self.visit:
            return False
        self.records[state].visit, self.records[state].parent = self.visit, parent
        self.met.push(state)
        return True

    cdef int _expand(self, int state) except -1:
        if self.expansions_left == 0:
            raise NoAnswer(f"the search reached its limit of {self.most_expansions:,} states")
        self.expansions_left -= 1
        self.transitions.clear()
        self.ssp.expand(state, self.transitions)
        return tick(self.monitor, 20 + 4 * self.transitions.successors.size)

    cdef int _estimate(self, int state) except -1:
        if state >= self.records.size:
            self.records.resize(state + 1, Record(UNKNOWN, NOWHERE, NOWHERE, 0))
        if self.records[state].estimate == UNKNOWN:
            if self.ssp.is_goal(state):
                self.records[state].estimate = 0
            else:
                self.records[state].estimate = max(1, self.relaxation.length(self.ssp.facts(state)))
        return self.records[state].estimate

    cdef int _extend_path(self, int end) except -1:
        """Appends the way from the current search's start."""
        cdef Array[int] backwards
        while self.records[end].parent != NOWHERE:
            backwards.push(end)
            end = self.records[end].parent
        while backwards.size:
            self.path.push(backwards.pop())
        return 0

    cdef void _remember_path(self) noexcept:
        """From the end, so that a state which the path visits twice keeps its later step."""
        cdef Py_ssize_t index
        for index in reversed(range(self.path.size - 1)):
            if self.records[self.path[index]].estimate > 0:
                self.records[self.path[index]].estimate = 0
                self.records[self.path[index]].following = self.path[index + 1]
