"""Lower bounds on a graph's optimal values, by optimistic policy iteration. See docs/explanations/bounds.md.

An evaluated policy is optimal if every other choice is clearly worse. A tie may hide a gain below rounding,
which a long run would add up. So a tied choice is taken, with a small bonus, until all that are left are
clearly worse. End components of free choices would earn the bonus for ever, so each first becomes one state.
Where a run can dawdle so long that the bonus spoils the bound, the values are lowered digit by digit instead.
"""

cimport cython
from libc.math cimport INFINITY, NAN, fabs

from ssplan.containers cimport Array
from ssplan.plugins.shared.graph.builder cimport GraphBuilder
from ssplan.plugins.shared.graph.components cimport Components, all_states
from ssplan.plugins.shared.graph.policy_iteration cimport PolicyIteration
from ssplan.plugins.shared.graph.reachability cimport Reachability
from ssplan.plugins.shared.graph.view cimport (
    Outcomes, end_choice, first_choice, giving_up, outcomes_of, q_of, spend,
)
from ssplan.space cimport GENERATED, GIVE_UP, MUST_GO_ON, TERMINAL, UNDECIDED

from ssplan import tolerances

cdef double CLEARLY_WORSE = tolerances.CLEARLY_WORSE, LEAK = tolerances.LEAK
cdef int MOST_ROUNDS = 100
cdef int SWEEPS_PER_ROUND = 16
cdef int MOST_LOWERINGS = 2000
cdef double TOLERATED_LOSS = 1e-8


cdef int bound_from_below(
    const Graph* graph, States roots, const int* policy, double* values, Monitor monitor
) except -1:
    """Replaces the values of the inner states that the roots reach. They and the policy serve as a start."""
    cdef Components reached = Components(monitor)
    cdef _Optimistic iteration = _Optimistic(monitor)
    cdef Array[int] representatives, starts
    cdef int state
    reached.find(graph, roots, NULL)
    cdef States span = all_states(reached)
    _find_free_end_components(graph, span, representatives, monitor)
    cdef GraphBuilder builder = _quotient(
        graph, span, representatives.data, policy, iteration.policy, monitor
    )
    cdef Graph quotient = builder.view(graph.give_up_cost)
    for state in range(graph.state_count):
        iteration.values.push(values[state])
    for state in roots.states[:roots.size]:
        starts.push(representatives[state])
    iteration.leaks.assign(graph.state_count, NAN)
    iteration.entered.assign(graph.state_count, False)
    iteration.chain.leaks = iteration.leaks.data
    iteration.run(&quotient, States(starts.data, starts.size))
    for state in span.states[:span.size]:
        values[state] = iteration.values[representatives[state]]
    return 0


cdef int _find_free_end_components(
    const Graph* graph, States span, Array[int]& representatives, Monitor monitor
) except -1:
    cdef Reachability reachability = Reachability(monitor)
    cdef int index
    for index in range(graph.state_count):
        representatives.push(index)
    reachability.attach(graph)
    for index in range(graph.choice_count):
        reachability.removed[index] = outcomes_of(graph, index).cost > 0
    return reachability.find_end_components(span, representatives.data)


cdef GraphBuilder _quotient(
    const Graph* graph, States span, const int* representatives, const int* policy, Array[int]& start,
    Monitor monitor,
):
    """Each representative gets the choices of all its states, without their self-loops. Fills `start`."""
    cdef GraphBuilder builder = GraphBuilder()
    cdef Array[int] heads, links  # the states of each representative, as linked lists
    cdef int state, member, choice, added, flags
    heads.assign(graph.state_count, -1)
    links.assign(graph.state_count, -1)
    start.assign(graph.state_count, UNDECIDED)
    for state in span.states[:span.size]:
        links[state] = heads[representatives[state]]
        heads[representatives[state]] = state
    for state in range(graph.state_count):
        member, flags = heads[state], MUST_GO_ON
        while member >= 0:
            member, flags = links[member], flags & graph.flags[member]
        member = heads[state]
        builder.add_state(TERMINAL if member < 0 else GENERATED | flags)
        while member >= 0:
            for choice in range(first_choice(graph, member), end_choice(graph, member)):
                added = _add_choice(builder, outcomes_of(graph, choice), state, representatives)
                if choice == policy[member] and added != UNDECIDED:
                    start.data[state] = added
                spend(monitor, 5)
            member = links[member]
    return builder


cdef int _add_choice(
    GraphBuilder builder, Outcomes outcomes, int state, const int* representatives
) except -1:
    cdef double leaving = 0
    cdef int index, added
    for index in range(outcomes.size):
        if representatives[outcomes.successors[index]] != state:
            leaving += outcomes.probabilities[index]
    if leaving == 0:
        return UNDECIDED
    added = builder.add_choice(outcomes.cost / leaving)
    for index in range(outcomes.size):
        if representatives[outcomes.successors[index]] != state:
            builder.add_outcome(
                representatives[outcomes.successors[index]], outcomes.probabilities[index] / leaving
            )
    return added


@cython.final
cdef class _Optimistic(PolicyIteration):
    cdef Array[double] leaks  # see `Chain`
    cdef Array[char] entered  # by state: whether it is in the component at hand

    cdef int solve_component(self, States span) except -1 nogil:
        cdef double floor = _cheapest_end(self, span)
        cdef Array[double] optimistic, evaluated
        cdef int index, state
        cdef bint lossy = False
        self.chain.underflowed = False
        PolicyIteration.solve_component(self, span)
        if span.size == 1 and self.values[span.states[0]] < INFINITY:
            _lower(self, span, floor)  # exact in one sweep
            return 0
        for state in span.states[:span.size]:
            evaluated.push(self.values[state])
        cdef bint proven = _take_all_ties(self, span, floor)
        for index in range(span.size):
            state = span.states[index]
            if not self.reachability.lost[state]:
                if not (proven and floor < self.values[state] < INFINITY):
                    self.values[state] = floor
                if evaluated[index] == INFINITY:
                    evaluated[index] = floor  # it overflowed
                lossy |= evaluated[index] - self.values[state] > TOLERATED_LOSS * fabs(evaluated[index])
            optimistic.push(self.values[state])
        if lossy:
            for index in range(span.size):
                self.values[span.states[index]] = evaluated[index]
            proven = _lower(self, span, floor)
            for index in range(span.size):
                state = span.states[index]
                if not proven or self.values[state] < optimistic[index]:
                    self.values[state] = optimistic[index]
        return 0


cdef bint _take_all_ties(_Optimistic self, States span, double floor) except -1 nogil:
    """Returns whether the values are then lower bounds."""
    cdef int rounds, _sweep
    for rounds in range(MOST_ROUNDS):
        if not _take_ties(self, span, floor):
            return not self.chain.underflowed
        for _sweep in range(min(rounds, SWEEPS_PER_ROUND)):
            _take_ties(self, span, floor)
        self.evaluate(span)
    return False


cdef bint _lower(_Optimistic self, States span, double floor) except -1 nogil:
    """Lowers the values by their violations. Returns whether there came a sweep without any."""
    cdef int state, choice, _sweep
    cdef double worst
    cdef bint violated
    for _sweep in range(MOST_LOWERINGS):
        violated = False
        for state in span.states[:span.size]:
            if not floor < self.values[state] < INFINITY:
                continue
            worst = self.values[state] - giving_up(&self.graph, state)
            for choice in range(first_choice(&self.graph, state), end_choice(&self.graph, state)):
                worst = max(worst, violation(&self.graph, choice, self.values[state], self.values.data))
                spend(self.monitor, 2)
            if worst > 0:
                self.values[state], violated = max(lowered(self.values[state], worst), floor), True
        if not violated:
            return True
    return False


cdef double _cheapest_end(_Optimistic self, States span) except? -1 nogil:
    """The least value of an exit from the component, or of giving up. No state of it is worth less.

    There is no such floor where costs are negative, which they may be in a graph without end components.
    """
    cdef double floor = INFINITY
    cdef int state, choice, successor
    cdef Outcomes outcomes
    for state in span.states[:span.size]:
        self.entered[state] = True
    for state in span.states[:span.size]:
        floor = min(floor, giving_up(&self.graph, state))
        for choice in range(first_choice(&self.graph, state), end_choice(&self.graph, state)):
            outcomes = outcomes_of(&self.graph, choice)
            floor = -INFINITY if outcomes.cost < 0 else floor
            for successor in outcomes.successors[:outcomes.size]:
                if not self.entered[successor]:
                    floor = min(floor, self.values[successor])
    for state in span.states[:span.size]:
        self.entered[state] = False
    return floor


cdef bint _take_ties(_Optimistic self, States span, double floor) except -1 nogil:
    """One sweep. Returns whether a state took a choice that is not clearly worse than its own."""
    cdef double q, least, value, margin = CLEARLY_WORSE + 2 * self.chain.error
    cdef int state, choice, best
    cdef bint changed = False
    for state in span.states[:span.size]:
        value = self.values[state]
        if value == INFINITY or value - floor <= CLEARLY_WORSE * fabs(value):
            continue
        least, best = value + margin * fabs(value), GIVE_UP
        for choice in range(first_choice(&self.graph, state), end_choice(&self.graph, state)):
            # The policy's own choice holds by the evaluation, as long as its leak is a bonus.
            if choice != self.policy[state] or value < self.leaks[state]:
                q = q_of(&self.graph, choice, self.values.data)
                if q < least:
                    least, best = q, choice
            spend(self.monitor, 2)
        if best != GIVE_UP:
            self.policy[state], self.leaks[state], changed = best, least - fabs(least), True
            self.values[state] = least - LEAK * fabs(least)
    return changed
