"""The actions that keep the greatest goal probability."""

cimport cython
from libc.stdint cimport uint8_t

from ssplan.containers cimport Array
from ssplan.monitor cimport tick
from ssplan.plugins.shared.graph.policy_iteration cimport PolicyIteration
from ssplan.space cimport GENERATED, TERMINAL, SearchSpace
from ssplan.ssp cimport Transitions

from ssplan.plugins.shared.search.widening import widen

# The share of the chance of success, and of that of failure, by which an action may be worse than the best.
cdef double TOLERANCE = 1e-11


@cython.final
cdef class SafestActions:
    """A restriction, made from the search space of a `max-prob` solve.

    That solve has shown one policy to be good enough. This explores on, and solves exactly, until every state
    that any safest action can lead to has its exact value. The chances of failure and of success are solved
    separately, because each is precise only where it is small.
    """

    cdef SearchSpace _space
    cdef PolicyIteration _failure
    cdef PolicyIteration _success  # its values are the negated chances
    cdef Transitions _transitions
    cdef Array[int] _successors  # of the allowed actions of `_state`
    cdef set _allowed
    cdef int _state

    def __init__(self, SearchSpace space not None):
        self._space, self._transitions, self._state = space, Transitions(), -1
        self._failure, self._success = PolicyIteration(space), PolicyIteration(space, shift=1)
        space.lazy = False
        while True:
            self._failure.run()
            self._success.run()
            self._failure.run()
            if not self._generate_fringe():
                break

    def allows(self, int state, int action):
        if state != self._state:
            self._look_at(state)
        return action in self._allowed

    def may_give_up(self, int state):
        return self._success.values[state] == 0

    cdef bint _generate_fringe(self) except -1:
        """Generates the states that the allowed actions reach, and more. Returns whether there were any."""
        cdef SearchSpace space = self._space
        cdef Array[int] queue
        cdef Array[uint8_t] seen
        cdef Py_ssize_t index, done = 0, expanded = space.expanded_count
        cdef int state
        seen.assign(space.flags.size, False)
        for index in range(space.roots.size):
            queue.push(space.roots[index])
        while done < queue.size:
            state = queue[done]
            done += 1
            if space.flags[state] & TERMINAL or self._success.values[state] == 0:
                continue
            if not space.flags[state] & GENERATED:
                space.generate(state)
                continue
            self._look_at(state)
            for index in range(self._successors.size):
                if not seen[self._successors[index]]:
                    seen[self._successors[index]] = True
                    queue.push(self._successors[index])
        if space.expanded_count == expanded:
            return False
        for index in range(self._failure.values.size):
            space.values[index] = max(self._failure.values[index], space.estimates[index])
        widen(space, expanded // 2)
        return True

    cdef int _look_at(self, int state) except -1:
        cdef Transitions transitions = self._transitions
        cdef int choice = self._space.nodes[state].policy
        cdef int index, outcome, successor, start = 0
        cdef double leaving, failure, success
        self._state, self._allowed = state, set()
        self._successors.clear()
        if choice < 0:
            return 0
        transitions.clear()
        self._space.ssp.expand(state, transitions)
        for index in range(transitions.actions.size):
            leaving = failure = success = 0
            for outcome in range(start, transitions.ends[index]):
                successor = transitions.successors[outcome]
                if successor != state:
                    leaving += transitions.probabilities[outcome]
                    failure += transitions.probabilities[outcome] * self._failure.values[successor]
                    success -= transitions.probabilities[outcome] * self._success.values[successor]
            if transitions.actions[index] == self._space.choices[choice].action or (
                leaving > 0
                and failure <= leaving * self._failure.values[state] * (1 + TOLERANCE)
                and success >= leaving * -self._success.values[state] * (1 - TOLERANCE)
            ):
                self._allowed.add(transitions.actions[index])
                for outcome in range(start, transitions.ends[index]):
                    self._successors.push(transitions.successors[outcome])
            start = transitions.ends[index]
        return tick(self._space.monitor, 20 + 4 * start)
