"""Turns a policy over folded states into one over the task's own states, with the same value.

A state does what the state that stands for it does: it takes an action with the same cost and the same
distribution over folded states. By symmetry it has one.
"""

from libc.math cimport INFINITY, fabs
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from ssplan._ground.outcomes cimport Outcomes
from ssplan.containers cimport Array
from ssplan.ground cimport GroundSSP
from ssplan.monitor cimport Monitor, tick

import attrs
import numpy as np

from ssplan.errors import PluginError

cdef enum:
    GIVE_UP = -1
    NO_RULE = -2

cdef double ROUNDING = 1e-12


cdef class _Unfolding:
    cdef GroundSSP folded, whole
    cdef Monitor monitor
    cdef Array[int] policy  # by folded state
    cdef Array[double] wanted  # by folded state: its probability under the action to be matched
    cdef Array[double] offered
    cdef Array[int] successors
    cdef Array[int] wanted_successors
    cdef Array[uint64_t] applicable
    cdef Array[uint64_t] packed

    def run(self, policy, Monitor monitor):
        cdef GroundSSP folded = policy.ssp
        self.folded, self.whole, self.monitor = folded, GroundSSP(folded.task, 0, monitor), monitor
        self.policy.assign(folded._pool.size, NO_RULE)
        self.wanted.assign(folded._pool.size, 0)
        self.offered.assign(folded._pool.size, 0)
        self.packed.assign(folded._pool.width, 0)
        cdef int state, action, image
        for state, action in zip(policy.states.tolist(), policy.actions.tolist()):
            self.policy[state] = action
        # Only the states that the policy reaches get numbers, so those are the queue.
        states, actions, images = [], [], []
        state = 0
        while state < self.whole._pool.size:
            if not self.whole.is_goal(state):
                image = self._image(self.whole._packed(state))
                action = self._action_in(state, image)
                states.append(state)
                actions.append(action)
                images.append(image)
                if action != GIVE_UP:
                    self._number_successors(state, action)
            state += 1
        values = None
        if policy.state_values is not None:
            values = np.empty(folded._pool.size)
            values[policy.states] = policy.state_values
        return attrs.evolve(
            policy,
            ssp=self.whole,
            states=np.array(states, np.int32),
            actions=np.array(actions, np.int32),
            state_values=None if values is None else values[images],
        )

    cdef int _action_in(self, int state, int image) except -2:
        if image < 0 or self.policy[image] == NO_RULE:
            raise PluginError(f"the policy has no action for {self.whole.describe(state)}")
        if self.policy[image] == GIVE_UP:
            return GIVE_UP
        cdef double cost = self._spread(self.folded, image, self.policy[image], self.wanted.data)
        self.wanted_successors.swap(self.successors)
        self.whole._conditions.applicable(self.whole.facts(state), &self.applicable)
        # Taking the lowest number keeps the policy to few of the equivalent states.
        cdef int action, best = -1
        cdef uint64_t entry
        for entry in self.applicable.data[:self.applicable.size]:
            action = <int>entry
            if (best < 0 or action < best) and self._matches(state, action, cost):
                best = action
        for image in self.wanted_successors.data[:self.wanted_successors.size]:
            self.wanted[image] = 0
        if best < 0:
            raise PluginError(f"the task's objects are not interchangeable in {self.whole.describe(state)}")
        return best

    cdef bint _matches(self, int state, int action, double cost) except -1:
        cdef bint same = _is_close(self._spread(self.whole, state, action, self.offered.data), cost)
        cdef int image
        same &= self.successors.size == self.wanted_successors.size
        for image in self.successors.data[:self.successors.size]:
            same &= _is_close(self.offered[image], self.wanted[image])
            self.offered[image] = 0
        return same

    cdef double _spread(self, GroundSSP ssp, int state, int action, double* probabilities) except -1:
        """Adds up the action's outcomes by folded state, and lists those in `successors`.

        Returns its cost, or infinity if an outcome is a state that was never met.
        """
        cdef double cost = ssp._apply(state, action)
        cdef Outcomes outcomes = ssp._outcomes
        cdef Py_ssize_t index
        cdef int image
        self.successors.clear()
        tick(self.monitor, 20 * outcomes.probabilities.size)
        for index in range(outcomes.probabilities.size):
            if outcomes.probabilities[index] > 0:
                image = self._image(&outcomes.words[index * outcomes.width])
                if image < 0:
                    return INFINITY
                if probabilities[image] == 0:
                    self.successors.push(image)
                probabilities[image] += outcomes.probabilities[index]
        return cost

    cdef int _image(self, const uint64_t* words) noexcept:
        memcpy(self.packed.data, words, self.packed.size * sizeof(uint64_t))
        self.folded._reduce(self.packed.data)
        return self.folded._pool.find(self.packed.data)

    cdef int _number_successors(self, int state, int action) except -1:
        cdef Outcomes outcomes = self.whole._outcomes
        cdef Py_ssize_t index
        self.whole._apply(state, action)
        for index in range(outcomes.probabilities.size):
            if outcomes.probabilities[index] > 0:
                self.whole._insert(&outcomes.words[index * outcomes.width])
        return 0


cdef inline bint _is_close(double number, double wanted) noexcept:
    return fabs(number - wanted) <= ROUNDING * wanted


def unfold(policy, monitor):
    return _Unfolding().run(policy, monitor)
