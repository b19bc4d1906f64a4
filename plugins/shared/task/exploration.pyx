"""Reachability and h-max (Bonet and Geffner, 2001) in a delete relaxation.

h-max is Dijkstra's algorithm with a counter of missing preconditions on each operator. Its queue is a
radix heap (Ahuja et al., 1990) on the costs' bits, which order as the costs do: an entry waits in the
bucket of the highest bit in which it differs from the last cost taken out. So small whole costs are about
as cheap as in a bucket queue, and any others work too.
"""

cimport cython
from libc.math cimport INFINITY
from libc.string cimport memcpy, memset

from ssplan.ground cimport GroundSSP
from ssplan.monitor cimport Monitor, tick
from ssplan.plugins.shared.containers.lists cimport length, members
from ssplan.plugins.shared.task.relaxation cimport ALWAYS, GOAL

cdef extern from *:
    int __builtin_clzll(uint64_t)
    int __builtin_ctzll(uint64_t)


cdef inline uint64_t _bits(double cost) noexcept:
    cdef uint64_t bits = 0
    memcpy(&bits, &cost, sizeof(bits))
    return bits


@cython.final
cdef class Exploration:
    """A state is given as each variable's fact."""

    def __init__(self, RelaxedTask task):
        self.task = task
        cdef int operator
        for operator in range(task.operator_count):
            self._precondition_counts.push(length(task.preconditions, operator))
            self.operator_costs.push(task.label_costs[task.labels[operator]])
        # One spare item keeps the memory valid in a task without operators.
        self._precondition_counts.push(0)
        self._missing.resize(task.operator_count + 1, 0)
        self.supporters.resize(task.operator_count + 1, -1)
        self._stack.resize(task.proposition_count + 1, 0)
        self._reached.resize(task.proposition_count, 0)
        self.costs.resize(task.proposition_count, INFINITY)

    cdef bint reaches_goal(self, const int* facts) noexcept:
        cdef int fact, proposition, size = 1
        memcpy(self._missing.data, self._precondition_counts.data, self._missing.size * sizeof(int))
        memset(self._reached.data, 0, self._reached.size)
        self.work += 5 + self._missing.size // 32
        self._stack[0] = ALWAYS
        for fact in facts[:self.task.variable_count]:
            proposition = self.task.fact_propositions[fact]
            if proposition >= 0:
                self._reached[proposition] = True
                self._stack[size] = proposition
                size += 1
        self._spread(&size)
        return self._reached[GOAL]

    cdef bint has_reached(self, int proposition) noexcept:
        return self._reached[proposition]

    cdef bint widen(self, int proposition) noexcept:
        """After `reaches_goal` has failed: adds an unreached proposition, unless that reaches the goal."""
        cdef int operator, size = 1
        self._stack[0], self._reached[proposition] = proposition, True
        cdef int done = self._spread(&size)
        if not self._reached[GOAL]:
            return True
        for proposition in self._stack.data[:done]:
            for operator in members(self.task.consumers, proposition):
                self._missing[operator] += 1
        for proposition in self._stack.data[:size]:
            self._reached[proposition] = False
        return False

    cdef inline int _spread(self, int* size) noexcept:
        """Follows up the first `size` of the stack, which grows, until the goal. Returns how many it did."""
        cdef int* missing = self._missing.data
        cdef int* queue = self._stack.data
        cdef char* reached = self._reached.data
        cdef int proposition, operator, added, head = 0, end = size[0]
        while head < end and not reached[GOAL]:
            proposition = queue[head]
            head += 1
            self.work += 1 + length(self.task.consumers, proposition) // 4
            for operator in members(self.task.consumers, proposition):
                missing[operator] -= 1
                if missing[operator] == 0:
                    for added in members(self.task.adds, operator):
                        queue[end] = added
                        end += not reached[added]
                        reached[added] = True
        size[0] = end
        return head

    cdef Py_ssize_t take_work(self) noexcept:
        """The work since the last call, in the units of `tick`."""
        cdef Py_ssize_t work = self.work
        self.work = 0
        return work

    cdef double explore(self, const int* facts, bint stop_at_goal) except -1:
        """Returns the goal's h-max value. `stop_at_goal` leaves more expensive propositions unfinished."""
        cdef int* missing = self._missing.data
        cdef int fact, proposition, operator
        memcpy(missing, self._precondition_counts.data, self._missing.size * sizeof(int))
        memset(self.supporters.data, 0xff, self.supporters.size * sizeof(int))
        self.costs.assign(self.task.proposition_count, INFINITY)
        self.work += 5 + self._missing.size // 16
        self._clear_queue()
        self._offer(ALWAYS, 0)
        for fact in facts[:self.task.variable_count]:
            if self.task.fact_propositions[fact] >= 0:
                self._offer(self.task.fact_propositions[fact], 0)
        while True:
            proposition = self._pop()
            if proposition < 0 or (stop_at_goal and proposition == GOAL):
                return self.costs[GOAL]
            self.work += 2 + length(self.task.consumers, proposition) // 3
            for operator in members(self.task.consumers, proposition):
                missing[operator] -= 1
                if missing[operator] == 0:
                    self.supporters[operator] = proposition
                    self._apply(operator, self._floor)

    cdef double lower(self, const int* operators, int count) except -1:
        """Repairs a whole exploration after some operators' costs fell, and returns the goal's value."""
        cdef int operator, proposition
        self._clear_queue()
        for operator in operators[:count]:
            if self.supporters[operator] >= 0:
                self._apply(operator, self._choose_supporter(operator))
        self.work += count
        while True:
            proposition = self._pop()
            if proposition < 0:
                return self.costs[GOAL]
            self.work += 2 + length(self.task.consumers, proposition) // 3
            for operator in members(self.task.consumers, proposition):
                if self.supporters[operator] == proposition:
                    self._apply(operator, self._choose_supporter(operator))

    cdef inline double _choose_supporter(self, int operator) noexcept:
        """Keeps the present supporter on a tie, and returns its cost."""
        cdef int proposition, supporter = self.supporters[operator]
        cdef double highest = self.costs[supporter]
        for proposition in members(self.task.preconditions, operator):
            if self.costs[proposition] > highest:
                supporter, highest = proposition, self.costs[proposition]
        self.supporters[operator] = supporter
        return highest

    cdef inline int _apply(self, int operator, double cost) except -1:
        cdef int proposition
        cost += self.operator_costs[operator]
        for proposition in members(self.task.adds, operator):
            self._offer(proposition, cost)
        return 0

    cdef inline int _offer(self, int proposition, double cost) except -1:
        if cost < self.costs[proposition]:
            self.costs[proposition] = cost
            self._entries.push(QueueEntry(cost, proposition, -1))
            self._link(self._entries.size - 1)
        return 0

    cdef inline void _clear_queue(self) noexcept:
        self._entries.clear()
        self._filled = 0
        self._floor = 0

    cdef inline void _link(self, int entry) noexcept:
        cdef uint64_t difference = _bits(self._entries[entry].cost) ^ _bits(self._floor)
        cdef int bucket = 63 - __builtin_clzll(difference << 1 | 1)
        self._entries[entry].next = self._heads[bucket] if self._filled >> bucket & 1 else -1
        self._heads[bucket] = entry
        self._filled |= 1ULL << bucket

    cdef inline int _pop(self) noexcept:
        """The cheapest waiting proposition, whose cost becomes the floor; -1 if there is none."""
        cdef int bucket, entry, following
        while self._filled:
            if not self._filled & 1:
                bucket = __builtin_ctzll(self._filled)
                self._filled &= self._filled - 1
                self._floor = INFINITY
                entry = self._heads[bucket]
                while entry >= 0:
                    self._floor = min(self._floor, self._entries[entry].cost)
                    entry = self._entries[entry].next
                entry = self._heads[bucket]
                while entry >= 0:
                    following = self._entries[entry].next
                    self._link(entry)
                    entry = following
            entry = self._heads[0]
            self._heads[0] = self._entries[entry].next
            if self._heads[0] < 0:
                self._filled &= ~1ULL
            if self.costs[self._entries[entry].proposition] == self._floor:
                return self._entries[entry].proposition
        return -1


cdef class DeleteRelaxation:
    """A ground SSP's task when deletes are ignored and outcomes can be chosen.

    An action costs the least that it can, times `cost_scale`. The work counts against `monitor`'s limits.
    """

    cdef GroundSSP ssp
    cdef Monitor monitor
    cdef Exploration exploration

    def __init__(self, GroundSSP ssp not None, double cost_scale=1, Monitor monitor=None):
        if not 0 <= cost_scale < INFINITY:
            raise ValueError(f"cost_scale must be finite and at least 0, not {cost_scale}")
        self.ssp, self.monitor = ssp, monitor or Monitor()
        self.exploration = Exploration(RelaxedTask(ssp.task, cost_scale, self.monitor))

    def reaches_goal(self, int state):
        """False proves that no goal can be reached from the state."""
        tick(self.monitor, self.exploration.take_work())
        return self.exploration.reaches_goal(self.ssp.facts(state))

    def hmax(self, int state):
        """A lower bound on the cost of any path from the state to a goal; infinite if none can be reached."""
        tick(self.monitor, self.exploration.take_work())
        return self.exploration.explore(self.ssp.facts(state), True)
