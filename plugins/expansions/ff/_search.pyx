"""FF's search, in this process: enforced hill-climbing over helpful actions, then greedy best-first search.

It numbers states in an SSP of its own, so that the solver's arrays do not grow with them. Estimates, plans
and proofs are kept from call to call, and a search ends where it meets an earlier plan.
"""

from libc.stdint cimport int64_t
from libcpp.queue cimport priority_queue

from ssplan.containers cimport Array
from ssplan.ground cimport GroundSSP
from ssplan.monitor cimport Monitor, tick
from ssplan.plugins.shared.task.relaxed_plan cimport DEAD_END, RelaxedPlanner
from ssplan.ssp cimport Transitions

from ssplan.plugins.expansions.ff._planner import NoAnswer, Plan

cdef enum:
    NOWHERE = -1
    UNKNOWN = -1
    MOST_STATES_KEPT = 2_000_000


cdef struct Step:
    int action
    int state  # at the action's other end


cdef struct Record:
    int estimate  # 0 in a goal, and on a plan
    Step following  # on a plan
    Step parent
    int visit  # the last search that met it


cdef class Search:
    """A `Planner` that expands at most `most_expansions` states in a call.

    With `likeliest_only`, an action leads to its likeliest successor alone, the first of equal ones.
    """

    cdef object task
    cdef Monitor monitor
    cdef GroundSSP ssp
    cdef RelaxedPlanner relaxation
    cdef Transitions transitions
    cdef Array[Step] steps  # from the state that was last expanded
    cdef Array[Record] records
    cdef Array[int] met  # by the current search
    cdef Array[Step] path
    cdef bint likeliest_only
    cdef int visit
    cdef int64_t most_expansions
    cdef int64_t expansions_left

    def __init__(self, task, most_expansions, Monitor monitor, bint likeliest_only=False):
        self.task, self.most_expansions, self.monitor = task, min(most_expansions, 2**62), monitor
        self.relaxation = RelaxedPlanner(task, monitor)
        self.transitions, self.likeliest_only = Transitions(), likeliest_only

    def plan(self, facts):
        cdef int state = self._start(facts)
        if self._estimate(state) == DEAD_END or not (self._climb(state) or self._search_best_first(state)):
            return None
        self._remember_path()
        actions, states = [], []
        while self.records[state].following.state != NOWHERE:
            actions.append(self.records[state].following.action)
            state = self.records[state].following.state
            states.append(state)
        return Plan(actions, self.ssp.state_facts(states))

    def allows(self, facts, plan):
        """Whether this search could take every step of another planner's plan."""
        cdef int state = self._start(facts)
        for action, after in zip(*plan):
            self._list_steps(state)
            state = self.ssp.state_of(after)
            steps = [(step.action, step.state) for step in self.steps.data[:self.steps.size]]
            if (action, state) not in steps:
                return False
        return True

    cdef int _start(self, facts) except -1:
        if self.ssp is None or self.records.size > MOST_STATES_KEPT:
            self.ssp = GroundSSP(self.task, 0, self.monitor)
            self.records.clear()
            self.visit = 0
        self.expansions_left = self.most_expansions
        return self.ssp.state_of(facts)

    cdef bint _climb(self, int state) except -1:
        self.path.assign(1, Step(NOWHERE, state))
        while self.records[state].estimate > 0:
            state = self._nearest_better(state)
            if state == NOWHERE:
                return False
            self._extend_path(state)
        return True

    cdef int _nearest_better(self, int start) except -2:
        """Breadth-first over helpful actions. It leaves half of the expansions to the complete search."""
        cdef Py_ssize_t head = 0
        cdef int state, bar = self.records[start].estimate
        cdef Step step
        self._begin(start)
        while head < self.met.size and 2 * self.expansions_left > self.most_expansions:
            state = self.met[head]
            head += 1
            self._expand(state)
            self.relaxation.length(self.ssp.facts(state))
            self._keep_helpful()
            for step in self.steps.data[:self.steps.size]:
                if self._meet(step, state) and self.records[step.state].estimate < bar:
                    return step.state
        return NOWHERE

    cdef void _keep_helpful(self) noexcept:
        """Drops the steps that are not helpful in the state that was last evaluated."""
        cdef Py_ssize_t kept = 0
        cdef Step step
        for step in self.steps.data[:self.steps.size]:
            if self.relaxation.helpful[step.action] == self.relaxation.evaluation:
                self.steps[kept] = step
                kept += 1
        self.steps.size = kept

    cdef bint _search_best_first(self, int start) except -1:
        """False only if no goal can be reached."""
        # An entry is an estimate above a place in `met`, negated: the least and then the oldest comes first.
        cdef priority_queue[int64_t] queue
        cdef int state
        cdef Step step
        self.path.assign(1, Step(NOWHERE, start))
        self._begin(start)
        queue.push(0)
        while not queue.empty():
            state = self.met[<int>-queue.top()]
            queue.pop()
            if self.records[state].estimate == 0:
                self._extend_path(state)
                return True
            self._expand(state)
            for step in self.steps.data[:self.steps.size]:
                if self._meet(step, state):
                    queue.push(-(<int64_t>self.records[step.state].estimate << 32 | self.met.size - 1))
        for state in self.met.data[:self.met.size]:
            self.records[state].estimate = DEAD_END
        return False

    cdef int _begin(self, int start) except -1:
        self.visit += 1
        self.met.clear()
        return self._meet(Step(NOWHERE, start), NOWHERE)

    cdef bint _meet(self, Step step, int parent) except -1:
        """Whether the step leads to a state that is new to this search, and no known dead end."""
        cdef int state = step.state
        if self._estimate(state) == DEAD_END or self.records[state].visit == self.visit:
            return False
        self.records[state].visit, self.records[state].parent = self.visit, Step(step.action, parent)
        self.met.push(state)
        return True

    cdef int _expand(self, int state) except -1:
        if self.expansions_left == 0:
            raise NoAnswer(f"the search reached its limit of {self.most_expansions:,} states")
        self.expansions_left -= 1
        return self._list_steps(state)

    cdef int _list_steps(self, int state) except -1:
        cdef Transitions transitions = self.transitions
        cdef Py_ssize_t index, outcome, likeliest, start = 0
        transitions.clear()
        self.ssp.expand(state, transitions)
        self.steps.clear()
        for index in range(transitions.actions.size):
            likeliest = start
            for outcome in range(start, transitions.ends[index]):
                if not self.likeliest_only:
                    self.steps.push(Step(transitions.actions[index], transitions.successors[outcome]))
                elif transitions.probabilities[outcome] > transitions.probabilities[likeliest]:
                    likeliest = outcome
            if self.likeliest_only:
                self.steps.push(Step(transitions.actions[index], transitions.successors[likeliest]))
            start = transitions.ends[index]
        return tick(self.monitor, 20 + 4 * transitions.successors.size)

    cdef int _estimate(self, int state) except -1:
        if state >= self.records.size:
            self.records.resize(state + 1, Record(UNKNOWN, Step(NOWHERE, NOWHERE), Step(NOWHERE, NOWHERE), 0))
        if self.records[state].estimate == UNKNOWN:
            if self.ssp.is_goal(state):
                self.records[state].estimate = 0
            else:
                self.records[state].estimate = max(1, self.relaxation.length(self.ssp.facts(state)))
        return self.records[state].estimate

    cdef int _extend_path(self, int end) except -1:
        """Appends the way from the current search's start."""
        cdef Array[Step] backwards
        while self.records[end].parent.state != NOWHERE:
            backwards.push(Step(self.records[end].parent.action, end))
            end = self.records[end].parent.state
        while backwards.size:
            self.path.push(backwards.pop())
        return 0

    cdef void _remember_path(self) noexcept:
        """From the end, so that a state which the path visits twice keeps its later step."""
        cdef Py_ssize_t index
        for index in reversed(range(self.path.size - 1)):
            if self.records[self.path[index].state].estimate > 0:
                self.records[self.path[index].state].estimate = 0
                self.records[self.path[index].state].following = self.path[index + 1]
