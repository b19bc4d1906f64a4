"""Graph algorithms on the *explored SSP*: every generated state with all its choices, also those that the
partial SSP lacks, and the fringe at its estimates. With an admissible heuristic its optimum is a lower bound.
"""

from libc.math cimport INFINITY

from ssplan.plugins.shared.graph.components cimport Components, all_states, component
from ssplan.plugins.shared.graph.reachability cimport Reachability
from ssplan.plugins.shared.graph.view cimport Graph, States, is_inner, roots_of, view_of
from ssplan.plugins.shared.search.envelope cimport Envelope
from ssplan.space cimport INTERNAL, at_roots, choose, count_q_values, set_value

cdef Py_ssize_t THOROUGH_WORK = 30_000_000


def iterate_policy(SearchSpace space not None, *, bint admit_all=True, bint thorough=False):
    """Gives the space the explored SSP's optimal policy and values, by policy iteration.

    A state that this opens gets all its choices or, without `admit_all`, only the policy's. Returns a fringe
    state that the policy reaches, or -1. `thorough` also looks for gains that rounding hides.
    """
    cdef PolicyIteration iteration = solve_explored(space, 0, NULL, thorough)
    cdef double value, shift = 0
    cdef int state
    if space.context.objective.actions_are_free and (
        space.give_up_cost / 2 < at_roots(space, iteration.values.data)
    ):
        # Doubles are precise near 0, so a likely failure is solved again as an unlikely success.
        count_q_values(space, iteration.q_values)
        shift = space.give_up_cost
        iteration = solve_explored(space, shift, iteration.policy.data, thorough)
    count_q_values(space, iteration.q_values)
    cdef States solved = all_states(iteration.components)
    for state in solved.states[:solved.size]:
        if iteration.reachability.lost[state]:
            space.mark_dead_end(state)
            continue
        value = max(iteration.values[state] + shift, 0.0)
        set_value(space, state, max(value, space.estimates[state]) if space.heuristic.admissible else value)
        if admit_all and not space.flags[state] & INTERNAL:
            space.admit_all(state)
        choose(space, state, iteration.policy[state])
    cdef Envelope envelope = Envelope(space)
    envelope.start()
    return envelope.next_fringe()


def mark_dead_ends(SearchSpace space not None, *, bint suspected=False):
    """Marks the generated states from which no policy is sure to end. Returns whether there were any.

    With `suspected`, it looks only if some value is infinite without a proof.
    """
    cdef Py_ssize_t index
    for index in range(space.flags.size):
        if not suspected or space.estimates[index] < space.values[index] == INFINITY:
            break
    else:
        return False
    cdef Graph graph = view_of(space)
    cdef Components components = Components(space.monitor)
    cdef Reachability reachability = Reachability(space.monitor)
    cdef bint found = False
    reachability.attach(&graph)
    for index in range(graph.state_count):
        reachability.lost[index] = space.estimates[index] == INFINITY
    components.find(&graph, roots_of(space), NULL)
    for index in range(components.ends.size):
        found |= reachability.find_dead_ends(component(components, index), True)
    for index in range(graph.state_count):
        if reachability.lost[index] and is_inner(&graph, index):
            space.mark_dead_end(index)
    return found


cdef int copy_policy(SearchSpace space, Array[int]& policy) except -1:
    cdef Py_ssize_t state
    policy.resize(space.nodes.size, 0)
    for state in range(space.nodes.size):
        policy.data[state] = space.nodes[state].policy
    return 0


cdef PolicyIteration solve_explored(SearchSpace space, double shift, const int* policy, bint thorough):
    """Starts from `policy`, or else the space's, and changes nothing. `shift` is taken off every value."""
    cdef PolicyIteration iteration = PolicyIteration(space.monitor)
    cdef Graph graph = view_of(space)
    cdef int state
    cdef double value
    graph.give_up_cost -= shift
    copy_policy(space, iteration.policy)
    for state in range(graph.state_count):
        value = space.values[state] if is_inner(&graph, state) else INFINITY
        iteration.values.push((value if value < INFINITY else space.estimates[state]) - shift)
        if policy != NULL:
            iteration.policy[state] = policy[state]
    iteration.patience = THOROUGH_WORK if thorough else 0
    iteration.run(&graph, roots_of(space))
    return iteration
