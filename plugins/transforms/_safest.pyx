"""The actions that keep the greatest goal probability."""

cimport cython
from libc.math cimport fabs
from libc.stdint cimport uint8_t

from ssplan.containers cimport Array
from ssplan.monitor cimport tick
from ssplan.plugins.shared.graph.components cimport all_states, component
from ssplan.plugins.shared.graph.policy_iteration cimport PolicyIteration
from ssplan.plugins.shared.graph.reachability cimport Reachability
from ssplan.plugins.shared.graph.view cimport Graph, States, end_choice, first_choice, is_inner, view_of
from ssplan.plugins.shared.search.evaluation cimport Evaluation
from ssplan.plugins.shared.search.explored cimport solve_explored
from ssplan.space cimport GENERATED, GIVE_UP, TERMINAL, SearchSpace, choose, count_q_values, set_value
from ssplan.ssp cimport Transitions

from ssplan import tolerances
from ssplan.plugins.shared.search.widening import widen

cdef double SAME_NUMBER = tolerances.SAME_NUMBER, SMALLEST_CHANCE = tolerances.SMALLEST_CHANCE
cdef double OVERESTIMATE = tolerances.OVERESTIMATE, ROUNDING = tolerances.ROUNDING


@cython.final
cdef class SafestActions:
    """A restriction, made from the search space of a `max-prob` solve.

    That solve has shown one policy to be good enough. `explore` goes on, with policy iteration, until every
    state that any safest action can lead to has its exact value; before that, values are optimistic. The
    chances of failure and of success are solved separately, because each is precise only where it is small.
    """

    cdef readonly bint is_exact  # false once an action was allowed or forbidden without a proof
    cdef SearchSpace _space
    cdef PolicyIteration _failure
    cdef PolicyIteration _success  # its values are the negated chances
    cdef Reachability _reachability  # its `lost` states are the dead ends
    cdef set _forbidden  # (state, action) pairs whose losses, too small to see in one step, add up
    cdef Transitions _transitions
    cdef int _state  # the last that was looked at
    cdef dict _allowed  # its allowed actions, each with the share of the chance that it seems to lose
    cdef Array[int] _successors  # of those

    def __init__(self, SearchSpace space not None):
        self._space, self._transitions, self._state = space, Transitions(), -1
        self._reachability, self._forbidden, self.is_exact = Reachability(space.monitor), set(), True
        space.evaluate_lazily(False)
        self._solve()

    def explore(self):
        """Must come before any use as a restriction."""
        while self._generate_fringe():
            self._solve()

    def are_taken_by(self, solution):
        """Whether the solution's policy has the best chances wherever it goes, and ends just in dead ends."""
        cdef Array[double] successes, failures
        cdef int state, action
        _evaluate(solution, successes, failures)
        for state, action in zip(solution.states.tolist(), solution.actions.tolist()):
            if state >= self._space.flags.size or self.may_give_up(state) != (action < 0):
                return False
            if action >= 0 and not (
                successes[state] >= max(-self._success.values[state] * (1 - SAME_NUMBER), SMALLEST_CHANCE)
                and failures[state] <= self._failure.values[state] * (1 + SAME_NUMBER)
            ):
                return False
        return True

    def allows(self, int state, int action):
        self._look_at(state)
        return action in self._allowed

    def may_give_up(self, int state):
        return self._reachability.lost[state] != 0

    def forbid_losses(self, solution):
        """If the solution's policy falls short of the greatest goal probability, forbids the actions that
        are to blame, and returns True.
        """
        cdef SearchSpace space = solution.space
        cdef Array[double] successes, failures
        cdef Evaluation evaluation = _evaluate(solution, successes, failures)
        cdef int state
        cdef Py_ssize_t index
        cdef States span
        # The last component that falls short does so by its own actions.
        for index in range(evaluation.envelope.ends.size):
            span = component(evaluation.envelope, index)
            for state in span.states[:span.size]:
                if (
                    successes[state] < -self._success.values[state] * (1 - OVERESTIMATE) - SMALLEST_CHANCE
                    or failures[state] > self._failure.values[state] * (1 + OVERESTIMATE) + SMALLEST_CHANCE
                ):
                    if self._forbid_among(space, span, evaluation.policy.data):
                        return True
                    break
        return False

    cdef bint _forbid_among(self, SearchSpace space, States span, const int* policy) except -1:
        losses = {}
        cdef int state
        for state in span.states[:span.size]:
            if policy[state] >= 0 and space.choices[policy[state]].action != self._safest_action(state):
                self._look_at(state)
                pair = state, space.choices[policy[state]].action
                losses[pair] = self._allowed[pair[1]]
        guilty = [pair for pair, loss in losses.items() if loss > 8 * ROUNDING]
        self.is_exact &= len(guilty or losses) <= 1
        self._forbidden.update(guilty or losses)
        self._state = -1
        return len(losses) > 0

    cdef int _solve(self) except -1:
        cdef SearchSpace space = self._space
        cdef Graph graph = view_of(space)
        cdef int state
        self._failure = solve_explored(space, 0, NULL, False)
        self._success = solve_explored(space, 1, self._failure.policy.data, False)
        count_q_values(space, self._failure.q_values + self._success.q_values)
        # A chance may underflow, so dead ends are found on the graph.
        self._reachability.attach(&graph)
        for state in range(graph.state_count):
            self._reachability.lost[state] = not is_inner(&graph, state) and space.estimates[state] >= 1
        cdef States solved = all_states(self._success.components)
        self._reachability.find_dead_ends(solved, False)
        for state in solved.states[:solved.size]:
            set_value(space, state, max(self._failure.values[state], space.estimates[state]))
            choose(space, state, self._side(state).policy[state])
        self._state = -1
        return 0

    cdef inline PolicyIteration _side(self, int state):
        return self._failure if self._failure.values[state] < 0.5 else self._success

    cdef inline int _safest_action(self, int state) noexcept:
        cdef int choice = self._space.nodes[state].policy
        return -1 if choice < 0 else self._space.choices[choice].action

    cdef bint _generate_fringe(self) except -1:
        """Generates the states that the allowed actions reach, and more. Returns whether there were any."""
        cdef SearchSpace space = self._space
        cdef Array[int] queue
        cdef Array[uint8_t] seen
        cdef Py_ssize_t done = 0, expanded = space.expanded_count
        cdef int state
        seen.assign(space.flags.size, False)
        for state in space.roots.data[:space.roots.size]:
            queue.push(state)
        while done < queue.size:
            state = queue[done]
            done += 1
            if space.flags[state] & TERMINAL or self._reachability.lost[state]:
                continue
            if not space.flags[state] & GENERATED:
                space.generate(state)
                continue
            self._look_at(state)
            for state in self._successors.data[:self._successors.size]:
                if not seen[state]:
                    seen[state] = True
                    queue.push(state)
        if space.expanded_count == expanded:
            return False
        widen(space, expanded // 2)
        return True

    cdef int _look_at(self, int state) except -1:
        cdef Transitions transitions = self._transitions
        cdef int index, outcome, action, start = 0
        cdef bint hopeful, allowed
        cdef double loss
        if state == self._state:
            return 0
        self._state, self._allowed = state, {}
        self._successors.clear()
        if self._reachability.lost[state]:
            return 0
        cdef bint underflowed = -self._success.values[state] < SMALLEST_CHANCE
        cdef const double* values = self._side(state).values.data
        transitions.clear()
        self._space.ssp.expand(state, transitions)
        for index in range(transitions.actions.size):
            action, hopeful = transitions.actions[index], False
            for outcome in transitions.successors.data[start:transitions.ends[index]]:
                hopeful |= outcome != state and not self._reachability.lost[outcome]
            loss = 0 if underflowed else _loss(transitions, start, index, state, values)
            allowed = hopeful and loss <= SAME_NUMBER and (state, action) not in self._forbidden
            if allowed or action == self._safest_action(state):
                self._allowed[action] = loss
                for outcome in transitions.successors.data[start:transitions.ends[index]]:
                    self._successors.push(outcome)
            start = transitions.ends[index]
        self.is_exact &= not underflowed or len(self._allowed) <= 1
        return tick(self._space.monitor, 20 + 4 * start)


cdef Evaluation _evaluate(solution, Array[double]& successes, Array[double]& failures):
    """Finds both chances of the solution's policy, by state."""
    cdef SearchSpace space = solution.space
    cdef Evaluation evaluation = Evaluation(space)
    cdef Graph graph = view_of(space)
    cdef int state, choice, action
    for state, action in zip(solution.states.tolist(), solution.actions.tolist()):
        evaluation.policy[state] = GIVE_UP
        for choice in range(first_choice(&graph, state), end_choice(&graph, state)):
            if space.choices[choice].action == action:
                evaluation.policy[state] = choice
    evaluation.evaluate()
    evaluation.expect(0, 1, 0, successes)
    evaluation.expect(0, 0, 1, failures)
    return evaluation


cdef double _loss(Transitions transitions, int start, int index, int state, const double* values) noexcept:
    """How much worse the action makes the state's value, as a share of the values that it weighs up.

    Outcomes that leave the value exactly as it is do not count, so they cannot dilute a rare loss.
    """
    cdef double value, change = 0, size = 0
    cdef int outcome
    for outcome in range(start, transitions.ends[index]):
        value = values[transitions.successors[outcome]]
        if value != values[state]:
            change += transitions.probabilities[outcome] * (value - values[state])
            size += transitions.probabilities[outcome] * max(fabs(value), fabs(values[state]))
    return change / size if size else 0
