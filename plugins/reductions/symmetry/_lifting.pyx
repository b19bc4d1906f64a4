"""Lifts a policy over the representatives of orbits to the task's own states, with the same value.

A state does what its representative does: it takes an action with the same cost, the same use of each
resource and the same distribution over orbits. By symmetry it has one.
"""

from libc.math cimport INFINITY, fabs
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from ssplan.containers cimport Array
from ssplan.ground cimport GroundSSP
from ssplan.monitor cimport Monitor, tick
from ssplan.native.packing cimport words_of
from ssplan.plugins.shared.containers.arrays cimport take_ints

from ssplan.errors import PluginError
from ssplan.tolerances import SAME_NUMBER

# Symmetric actions multiply and add the same numbers, but in another order.
cdef double RELATIVE_ERROR = SAME_NUMBER


cdef class OrbitLifter:
    """A `ssplan.reduction.Lifter`."""

    cdef readonly GroundSSP ssp
    cdef GroundSSP folded
    cdef Monitor monitor
    cdef Array[int] positions  # by representative: its place in the policy, or -1
    cdef Array[int] actions  # by place
    cdef Array[double] wanted  # by representative: its probability under the action to be matched
    cdef Array[double] offered  # and under a candidate
    cdef Array[double] wanted_uses  # by resource: what the action to be matched uses
    cdef Array[double] offered_uses  # and a candidate
    cdef Array[int] successors
    cdef Array[int] wanted_successors
    cdef Array[uint64_t] words
    cdef Array[double] chances

    def __init__(self, GroundSSP folded not None, states, actions):
        self.folded, self.monitor = folded, Monitor()
        self.ssp = GroundSSP(folded.task, original=folded.original)
        self.positions.assign(folded.registry.size, -1)
        self.wanted.assign(folded.registry.size, 0)
        self.offered.assign(folded.registry.size, 0)
        for state, action in zip(states.tolist(), actions.tolist()):
            self.positions[state] = self.actions.size
            self.actions.push(action)

    def action(self, int state):
        self.ssp.facts(state)  # refuses a number that is no state's
        cdef int image = self._representative(state)
        if image < 0 or self.positions[image] < 0:
            raise KeyError(state)
        return self._action_in(state, image)

    def counterpart(self, int state, int action):
        self.ssp.facts(state)
        # A search may have gone on since.
        self.positions.resize(self.folded.registry.size, -1)
        self.wanted.resize(self.folded.registry.size, 0)
        self.offered.resize(self.folded.registry.size, 0)
        cdef int image = self._representative(state)
        if image < 0:
            raise KeyError(state)
        return self._counterpart(state, image, action)

    def table(self, Monitor monitor not None):
        cdef Array[int] queue, states, actions, positions
        cdef Array[char] seen
        cdef Py_ssize_t head = 0, index
        cdef int state, image
        seen.assign(self.ssp.registry.size, False)
        for state, _ in self.ssp.initial_distribution():
            queue.push(state)
            seen[state] = True
        self.monitor = monitor
        try:
            while head < queue.size:
                state, head = queue[head], head + 1
                if self.ssp.is_goal(state):
                    continue
                image = self._representative(state)
                if image < 0 or self.positions[image] < 0:
                    raise PluginError(f"the policy has no action for {self.ssp.describe(state)}")
                states.push(state)
                positions.push(self.positions[image])
                actions.push(self._action_in(state, image))
                if actions.back() >= 0:
                    self.ssp.apply(state, actions.back(), &self.words, &self.chances)
                    for index in range(self.chances.size):
                        state = self.ssp.number(&self.words[index * self.ssp.registry.width])
                        seen.resize(self.ssp.registry.size, False)
                        if not seen[state]:
                            seen[state] = True
                            queue.push(state)
        finally:
            self.monitor = Monitor()
        return take_ints(&states), take_ints(&actions), take_ints(&positions)

    cdef int _action_in(self, int state, int image) except -2:
        return self._counterpart(state, image, self.actions[self.positions[image]])

    cdef int _counterpart(self, int state, int image, int action) except -2:
        if action < 0:
            return action
        cdef double cost = self._spread(self.folded, image, action, self.wanted.data)
        self.wanted_successors.swap(self.successors)
        self._meter(self.folded, image, action, &self.wanted_uses)
        try:
            # Taking the lowest number keeps the policy to few of the equivalent states.
            for action in self.ssp.applicable_actions(state):
                if self._matches(state, action, cost):
                    return action
        finally:
            for image in self.wanted_successors.data[:self.wanted_successors.size]:
                self.wanted[image] = 0
        raise PluginError(f"the task's objects are not interchangeable in {self.ssp.describe(state)}")

    cdef bint _matches(self, int state, int action, double cost) except -1:
        cdef bint same = _is_close(self._spread(self.ssp, state, action, self.offered.data), cost)
        cdef int image, resource
        same &= self.successors.size == self.wanted_successors.size
        for image in self.successors.data[:self.successors.size]:
            same &= _is_close(self.offered[image], self.wanted[image])
            self.offered[image] = 0
        if same:
            self._meter(self.ssp, state, action, &self.offered_uses)
            for resource in range(self.wanted_uses.size):
                same &= _is_close(self.offered_uses[resource], self.wanted_uses[resource])
        return same

    cdef int _meter(self, GroundSSP ssp, int state, int action, Array[double]* uses) except -1:
        uses.clear()
        for amount in ssp.further_costs(state, action).values() if ssp.cost_names else ():
            uses.push(amount)
        return 0

    cdef double _spread(self, GroundSSP ssp, int state, int action, double* probabilities) except -1:
        """Adds up the action's outcomes by representative, and lists those in `successors`.

        Returns its cost, or infinity if an outcome is in an orbit that was never met.
        """
        cdef double cost = ssp.apply(state, action, &self.words, &self.chances)
        cdef Py_ssize_t index
        cdef int image
        self.successors.clear()
        tick(self.monitor, 20 * self.chances.size)
        self.folded.canonicalise(self.words.data, self.chances.size)
        for index in range(self.chances.size):
            image = self._find(&self.words[index * ssp.registry.width])
            if image < 0:
                return INFINITY
            if probabilities[image] == 0:
                self.successors.push(image)
            probabilities[image] += self.chances[index]
        return cost

    cdef int _representative(self, int state) except -2:
        self.words.assign(self.ssp.registry.width, 0)
        memcpy(self.words.data, words_of(self.ssp.registry, state), self.words.size * sizeof(uint64_t))
        self.folded.canonicalise(self.words.data, 1)
        return self._find(self.words.data)

    cdef inline int _find(self, const uint64_t* packed) noexcept:
        cdef int image = self.folded.registry.find(packed)
        return image if image < self.positions.size else -1


cdef inline bint _is_close(double number, double wanted) noexcept:
    return fabs(number - wanted) <= RELATIVE_ERROR * wanted
