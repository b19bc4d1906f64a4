"""The value function and the partial SSP. space.pxd describes the layout."""

cimport cython
from cpython.time cimport monotonic
from libc.stdint cimport INT32_MAX

from ssplan._space.choices cimport CACHE_SIZE, add_choice, apply_weights, swap_choices, weigh_further_costs
from ssplan._space.states cimport estimate_fresh, estimate_queued, meet, record_estimate, start_upper_bound
from ssplan.containers cimport doubles_of
from ssplan.monitor cimport tick

from types import FunctionType

import numpy as np

from ssplan import tolerances
from ssplan.errors import blaming

cdef double LARGEST_COST = tolerances.LARGEST_COST


@cython.final
cdef class SearchSpace:
    """What a solver works on: values, the policy, and the choices of every generated state.

    A *choice* is an action in a state, and has a number. `admit` and `eliminate` renumber a state's choices.
    """

    def __init__(self, context, Heuristic heuristic not None, *, bint empty=False):
        self.context, self.heuristic = context, heuristic
        self.ssp, self.monitor, self.plain = context.ssp, context.monitor, context.settings.plain
        self.give_up_cost = context.objective.give_up_cost
        self.pause_at = 2**62
        self._cost_scale = context.objective.cost_scale
        self._restriction = context.objective.restriction
        self.tie_factor = 1 + tolerances.TIE
        self.keeps_self_loops, self._merges_twins = self.plain, not self.plain
        self._choice_data, self._upper_bounds = [], []
        weigh_further_costs(self, context.objective.weights)
        self._estimate_batch = getattr(heuristic, "estimate_batch", None)
        # Compiled heuristics tick for themselves.
        self._estimate_work = 200 if isinstance(type(heuristic).estimate, FunctionType) else 5
        self._transitions = Transitions()
        self._recent_weights.assign(CACHE_SIZE, -1)
        self._recent_choices.assign(CACHE_SIZE, -1)
        for state, probability in () if empty else zip(*self.ssp.initial_arrays()):
            if probability > 0:
                self.roots.push(state)
                self.root_probabilities.push(probability)
                meet(self, state)
        estimate_fresh(self)

    cpdef int generate(self, int state) except -1:
        """Gives the state its choices, all external, and their successors a value. Does so only once."""
        _check_state(self, state)
        if self.flags[state] & (GENERATED | GOAL):
            return 0
        self._transitions.clear()
        self.ssp.expand(state, self._transitions)
        cdef Py_ssize_t index, outcomes = self._transitions.successors.size
        cdef int start = 0, first = self.choices.size
        if max(self.choices.size, self.successors.size, self.weights.size) + 2 * outcomes > INT32_MAX:
            raise MemoryError("too many transitions for 32-bit numbers")
        apply_weights(self)
        for index in range(self._transitions.actions.size):
            if self._restriction is None or self._restriction.allows(state, self._transitions.actions[index]):
                add_choice(self, state, first, index, start, LARGEST_COST)
            start = self._transitions.ends[index]
        estimate_fresh(self)
        cdef int count = self.choices.size - first
        self.nodes[state] = Node(first, 0, count, count, self.nodes[state].policy)
        self.flags[state] |= GENERATED if count else GENERATED | DEAD_END
        self.expanded_count += 1
        for kept in self._choice_data:
            (<ChoiceData>kept).data.resize(self.choices.size, (<ChoiceData>kept)._initial)
        return tick(self.monitor, 30 + 10 * outcomes)

    cpdef bint refine(self, int state) except -1:
        """Replaces a quick estimate by the full one. Returns whether that raised the state's value."""
        _check_state(self, state)
        if not self.flags[state] & QUICK:
            return False
        self.flags[state] &= ~QUICK
        cdef double before = self.values[state]
        self._fresh.assign(1, state)
        estimate_queued(self, False)
        return self.values[state] > before

    cpdef bint refresh(self) except -1:
        """If the heuristic has a new `revision`, raises all states to its quick estimate. Returns whether."""
        if self._revision == self.heuristic.revision:
            return False
        self._revision = self.heuristic.revision
        cdef double started = monotonic()
        cdef int state
        with blaming("heuristic", self.heuristic.name):
            for state in range(self.flags.size):
                if self.flags[state] & (SEEN | TERMINAL) == SEEN:
                    record_estimate(self, state, self.heuristic.quick_estimate(state))
                    tick(self.monitor, 5)
        self.heuristic_seconds += monotonic() - started
        return True

    cpdef int open(self, int state) except -1:
        """Generates the state and makes it an internal one, as yet without actions."""
        self.generate(state)
        self.flags[state] |= INTERNAL
        return 0

    cpdef int admit(self, int state, int choice) except -1:
        """Adds a choice of the state to the partial SSP, and returns its new number.

        If it was external, it trades numbers with the first external one, so a loop over ascending numbers
        can go on.
        """
        _check_choice(self, state, choice)
        cdef Node* node = &self.nodes[state]
        self.flags[state] |= INTERNAL
        if choice >= node.first + node.live:
            choice = swap_choices(self, node, choice, node.first + node.live)
            node.live += 1
        if choice >= node.first + node.internal:
            choice = swap_choices(self, node, choice, node.first + node.internal)
            node.internal += 1
        return choice

    cpdef int admit_all(self, int state) except -1:
        """Opens the state with every action that is not eliminated."""
        self.open(state)
        self.nodes[state].internal = self.nodes[state].live
        return 0

    cpdef int eliminate(self, int state, int choice) except -1:
        """Sets a choice aside as never optimal. Choices of the state with smaller numbers stay in place."""
        _check_choice(self, state, choice)
        cdef Node* node = &self.nodes[state]
        if choice == node.policy:
            raise ValueError("the policy's own choice cannot be eliminated")
        if choice < node.first + node.internal:
            node.internal -= 1
            choice = swap_choices(self, node, choice, node.first + node.internal)
        if choice < node.first + node.live:
            node.live -= 1
            swap_choices(self, node, choice, node.first + node.live)
        return 0

    cpdef int mark_dead_end(self, int state) except -1:
        """Records a proof that the state can do no better than to give up."""
        _check_state(self, state)
        self.values[state] = self.estimates[state] = give_up_cost_in(self, state)
        self.nodes[state].policy = GIVE_UP
        self.flags[state] = self.flags[state] & ~QUICK | TERMINAL | DEAD_END
        return 0

    cpdef double backup(self, int state) except -1:
        """A Bellman backup over the state's internal choices. Returns how far its value moved."""
        _check_state(self, state)
        if self.flags[state] & (INTERNAL | TERMINAL) != INTERNAL:
            return 0
        tick(self.monitor, 1 + self.nodes[state].internal)
        cdef double old = self.values[state]
        self.values[state] = choose_greedily(self, state)
        return distance(old, self.values[state])

    cpdef bint pause_due(self) noexcept:
        """Whether the solver should return, unfinished, so that the driver can look at its work."""
        return self.q_values >= self.pause_at

    def count_q_values(self, int64_t count):
        """Adds Q-values that a plugin has worked out by itself to the statistics."""
        count_q_values(self, count)

    def pause_after(self, q_values):
        """Makes a pause due once so many more Q-values have been computed."""
        self.pause_at = self.q_values + q_values

    def simplify(self, *, self_loops=None, twins=None):
        """Says how new choices are simplified, which changes no value. By default both are on, or off under
        `--plain`. With `self_loops`, an action that may leave its state as it is stands for repeating it
        until it does not. With `twins`, of actions with the same outcomes only the cheapest is kept.
        """
        if self_loops is not None:
            # Those that were generated before stay.
            self.keeps_self_loops = not self_loops or (self.keeps_self_loops and self.expanded_count > 0)
        if twins is not None:
            self._merges_twins = twins

    def evaluate_lazily(self, bint lazy):
        """Gives new states the heuristic's quick estimate, if it has one, until `refine` is called."""
        self.lazy = lazy and self.heuristic.has_quick_estimate

    def tolerate_ties(self, double epsilon):
        """Lets the policy keep a choice that is all but the best, or it would wander over every plateau."""
        self.tie_margin = epsilon / 2
        self.tie_factor = 1 + max(min(epsilon * 1e-3, 1e-7), 10 * tolerances.LEAST_GAIN)

    def choice_data(self, double initial=0):
        """A new number for each choice, as `data[choice]`, that follows the choice when it is renumbered."""
        cdef ChoiceData kept = ChoiceData()
        kept._initial = initial
        kept.data.assign(self.choices.size, initial)
        self._choice_data.append(kept)
        return kept

    def upper_bounds(self):
        """A new value function for the solver's own use. Starts at the cost of giving up, or 0 in goals."""
        cdef _Numbers bounds = _Numbers()
        for state in range(self.flags.size):
            start_upper_bound(self, bounds, state)
        self._upper_bounds.append(bounds)
        return ValueFunction(self, bounds)

    # What follows is the same data, for plugins in Python.

    @property
    def value_function(self):
        """The solver's values, on which the policy is greedy and from which the check starts."""
        return ValueFunction(self)

    @property
    def choice_count(self):
        """How many choices have been generated."""
        return self.choices.size

    def initial_states(self):
        """The initial states whose probability is above 0."""
        return [self.roots[index] for index in range(self.roots.size)]

    def initial_distribution(self):
        """The same, as `(state, probability)` pairs."""
        return [(self.roots[index], self.root_probabilities[index]) for index in range(self.roots.size)]

    def start_from(self, int state):
        """Makes this the only initial state, and keeps all that is known. Then `revise` the solver."""
        meet(self, state)
        estimate_fresh(self)
        self.roots.assign(1, state)
        self.root_probabilities.assign(1, 1)

    def initial_value(self):
        """The expected value of the initial states."""
        return at_roots(self, self.values.data)

    def initial_estimate(self):
        """The expected estimate of the initial states, each capped at the cost of giving up."""
        return at_roots(self, self.estimates.data)

    def is_terminal(self, int state):
        """Whether the state is a goal, or is known to be best left by giving up."""
        _check_state(self, state)
        return self.flags[state] & TERMINAL != 0

    def is_fringe(self, int state):
        """Whether the state is neither terminal nor expanded."""
        _check_state(self, state)
        return is_fringe(self, state)

    def value(self, int state):
        """The state's value, which starts as its estimate."""
        _check_state(self, state)
        return self.values[state]

    def set_value(self, int state, double value):
        """Changes the state's value, unless it is terminal."""
        _check_state(self, state)
        if not value >= 0:
            raise ValueError(f"a state cannot have the value {value}")
        if not self.flags[state] & TERMINAL:
            self.values[state] = value

    def value_array(self):
        """A copy of all values, by state; NaN for a state that has none."""
        return self.value_function.array()

    def give_up_cost_in(self, int state):
        """The cost of giving up in this state; infinite where that is not allowed."""
        _check_state(self, state)
        return give_up_cost_in(self, state)

    def policy(self, int state):
        """The state's choice, or None if it gives up or has not decided."""
        _check_state(self, state)
        return self.nodes[state].policy if self.nodes[state].policy >= 0 else None

    def set_policy(self, int state, choice):
        """Admits the choice and makes it the state's policy. None gives up."""
        self.open(state)
        choose(self, state, GIVE_UP if choice is None else self.admit(state, choice))

    def choices_of(self, int state):
        """The numbers of the state's internal and external choices. Generates the state."""
        self.generate(state)
        return range(self.nodes[state].first, self.nodes[state].first + self.nodes[state].live)

    def internal_choices(self, int state):
        """The numbers of the state's choices that are in the partial SSP."""
        _check_state(self, state)
        return range(self.nodes[state].first, self.nodes[state].first + self.nodes[state].internal)

    def action(self, int choice):
        """The SSP's number of the choice's action."""
        return self.choices[_existing(self.choices.size, choice)].action

    def cost(self, int choice):
        """The choice's cost under the objective."""
        return cost_of(self, _existing(self.choices.size, choice))

    def outcomes(self, int choice):
        """The choice's `(successor, probability)` pairs."""
        cdef const int* successors = successors_of(self, _existing(self.choices.size, choice))
        cdef const double* probabilities = probabilities_of(self, choice)
        return [(successors[index], probabilities[index]) for index in range(self.choices[choice].size)]

    def q_value(self, int choice, ValueFunction values=None):
        """The choice's cost plus the expected value of its outcomes, by default the space's own. Counted."""
        tick(self.monitor, 10)
        count_q_values(self, 1)
        _existing(self.choices.size, choice)
        return q_under(self, choice, self.values.data if values is None else values.data())


@cython.final
cdef class ValueFunction:
    """A value for each state that the space has met, as `values[state]`."""

    def __init__(self, SearchSpace space not None, _Numbers own=None):
        self._space, self._own = space, own

    cdef double* data(self) noexcept:
        return self._space.values.data if self._own is None else self._own.data.data

    def __getitem__(self, int state):
        _check_state(self._space, state)
        return self.data()[state]

    def __setitem__(self, int state, double value):
        _check_state(self._space, state)
        if self._own is not None:
            self.data()[state] = value
        else:
            self._space.set_value(state, value)

    def array(self):
        """A copy of all values, by state; NaN for a state that has none."""
        array = np.full(self._space.flags.size, np.nan)
        cdef double* copy = doubles_of(array)
        cdef const double* values = self.data()
        cdef Py_ssize_t state
        for state in range(self._space.flags.size):
            if self._space.flags[state] & SEEN:
                copy[state] = values[state]
        return array


@cython.final
cdef class _Numbers:
    pass


@cython.final
cdef class ChoiceData:
    """See `SearchSpace.choice_data`."""

    def __getitem__(self, int choice):
        return self.data[_existing(self.data.size, choice)]

    def __setitem__(self, int choice, double number):
        self.data[_existing(self.data.size, choice)] = number


cdef inline int _check_state(SearchSpace space, int state) except -1:
    if not (0 <= state < space.flags.size and space.flags[state] & SEEN):
        raise IndexError(f"state {state} has not been generated")
    return 0


cdef inline int _check_choice(SearchSpace space, int state, int choice) except -1:
    _check_state(space, state)
    if not 0 <= choice - space.nodes[state].first < space.nodes[state].count:
        raise IndexError(f"choice {choice} does not belong to state {state}")
    return 0


cdef inline int _existing(Py_ssize_t count, int choice) except -1:
    if not 0 <= choice < count:
        raise IndexError(f"there is no choice {choice}")
    return choice
