"""The trial rollout, the paper's Algorithm 3."""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint64_t

from ssplan.containers cimport Array
from ssplan.monitor cimport tick
from ssplan.plugins.expansions._lookahead cimport Tied
from ssplan.plugins.shared.search.sampling cimport sample_successor
from ssplan.space cimport (
    GIVE_UP, GOAL, INTERNAL, TERMINAL, Node, SearchSpace, choose, give_up_cost_in, q_value, raise_value,
    successors_of,
)


cdef struct Step:
    int state
    int choice


cdef class Trial(Tied):
    cdef int _most_steps
    cdef uint64_t _generator
    cdef Array[Step] _trajectory
    cdef Array[int] _last_visits
    cdef int64_t _trials
    cdef int64_t _successes

    def __init__(self, SearchSpace space not None, options):
        super().__init__(space, options)
        self._most_steps = options.steps
        self._generator = space.context.settings.seed % 2**64

    cpdef int expand(self, int state) except -1:
        self._trials += 1
        if not self._roll_out(state):
            return Tied.expand(self, state)
        self._successes += 1
        self._last_visits.resize(self.space.flags.size, 0)
        cdef int index
        cdef Step step
        for index in range(self._trajectory.size):
            self._last_visits[self._trajectory[index].state] = index
        # Going on from each state's last visit leaves out the cycles.
        index = 0
        while index < self._trajectory.size:
            index = self._last_visits[self._trajectory[index].state]
            step = self._trajectory[index]
            choose(self.space, step.state, step.choice)
            index += 1
        return 0

    def counters(self):
        return {"trials": self._trials, "successful_trials": self._successes}

    cdef bint _roll_out(self, int state) except -1:
        """Fills the trajectory. Returns whether it ends in a goal or an internal state."""
        cdef SearchSpace space = self.space
        cdef int choice
        self._trajectory.clear()
        while not space.flags[state] & GOAL:
            space.refine(state)
            if self._trajectory.size > self._most_steps or space.flags[state] & TERMINAL:
                return False
            space.generate(state)
            choice = self._best_choice_to_internal(state)
            if choice != GIVE_UP:
                self._trajectory.push(Step(state, choice))
                return True
            choice = self._back_up(state)
            if choice == GIVE_UP:
                return False
            self._trajectory.push(Step(state, choice))
            state = sample_successor(space, choice, &self._generator)
        return True

    cdef int _best_choice_to_internal(self, int state) except -2:
        """The best choice that can reach an internal state, or GIVE_UP if there is none."""
        cdef Node node = self.space.nodes[state]
        cdef int choice, outcome, best = GIVE_UP
        cdef double q, least = INFINITY
        for choice in range(node.first, node.first + node.live):
            for outcome in range(self.space.choices[choice].size):
                if self.space.flags[successors_of(self.space, choice)[outcome]] & INTERNAL:
                    q = q_value(self.space, choice)
                    if q < least or best == GIVE_UP:
                        least, best = q, choice
                    break
        tick(self.space.monitor, 2 + 2 * node.live)
        return best

    cdef int _back_up(self, int state) except -2:
        """Returns the greedy choice. The value never falls, since the solver would not hear of it."""
        cdef Node node = self.space.nodes[state]
        cdef int choice, best = GIVE_UP
        cdef double q, least = give_up_cost_in(self.space, state)
        for choice in range(node.first, node.first + node.live):
            q = q_value(self.space, choice)
            if q < least:
                least, best = q, choice
        raise_value(self.space, state, least)
        return best
