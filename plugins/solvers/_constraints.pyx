"""The linear program of an SSP, written out for a general solver."""

from libc.math cimport INFINITY

from ssplan.containers cimport Array, doubles_of
from ssplan.monitor cimport tick
from ssplan.plugins.shared.containers.arrays cimport take_doubles, take_ints
from ssplan.plugins.shared.graph.components cimport all_states
from ssplan.plugins.shared.graph.view cimport States
from ssplan.plugins.solvers._value_iteration cimport VI
from ssplan.space cimport (
    TERMINAL, Node, choose_greedily, cost_of, give_up_cost_in, probabilities_of, q_under, set_value,
    successors_of,
)

from ssplan.plugins.shared.search.explored import mark_dead_ends


cdef class BellmanConstraints(VI):
    """Has a variable V(s) for each reachable state and a constraint V(s) <= Q(s, a) for each choice."""

    def constraints(self):
        """Returns the rows in compressed sparse form, their right-hand sides, and the variables' ceilings."""
        self.explore()
        # A dead end that cannot give up would leave the program unbounded.
        if not self.space.context.objective.may_give_up and mark_dead_ends(self.space):
            self._explored = False
            self.explore()
        cdef States span = all_states(self.graph)
        cdef Array[int] variables, columns, starts
        cdef Array[double] coefficients, limits, ceilings
        cdef int index, choice, outcome, successor
        cdef double probability
        cdef Node node
        variables.assign(self.space.flags.size, -1)
        for index in range(span.size):
            variables[span.states[index]] = index
            ceilings.push(give_up_cost_in(self.space, span.states[index]))
        starts.push(0)
        for index in range(span.size):
            node = self.space.nodes[span.states[index]]
            for choice in range(node.first, node.first + node.count):
                if q_under(self.space, choice, self.space.estimates.data) == INFINITY:
                    continue
                columns.push(index)
                coefficients.push(1)
                limits.push(cost_of(self.space, choice))
                for outcome in range(self.space.choices[choice].size):
                    successor = successors_of(self.space, choice)[outcome]
                    probability = probabilities_of(self.space, choice)[outcome]
                    if self.space.flags[successor] & TERMINAL:
                        limits[limits.size - 1] += probability * self.space.values[successor]
                    else:
                        columns.push(variables[successor])
                        coefficients.push(-probability)
                starts.push(columns.size)
            tick(self.space.monitor, 5 + 5 * node.count)
        rows = take_doubles(&coefficients), take_ints(&columns), take_ints(&starts)
        return rows, take_doubles(&limits), take_doubles(&ceilings)

    def adopt(self, solution):
        """Takes the variables' values, and the policy that is greedy under them."""
        cdef States span = all_states(self.graph)
        cdef const double* values = doubles_of(solution)
        cdef int index
        for index in range(span.size):
            set_value(self.space, span.states[index], max(values[index], 0))
        for index in range(span.size):
            choose_greedily(self.space, span.states[index])
