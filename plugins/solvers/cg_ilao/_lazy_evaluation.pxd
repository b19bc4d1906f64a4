# Lazy evaluation: a state has the heuristic's quick estimate until a choice that leads there may be greedy.
# This file stands alone: cimporting it imports no module of its own.

from ssplan.space cimport (
    QUICK, Node, SearchSpace, count_q_values, give_up_cost_in, q_under, q_value, successors_of,
)


# The choice's Q-value, now `q`, after refining its successors for as long as it stays below `rival`.
cdef inline double refined_q(SearchSpace space, int choice, double q, double rival) except -1:
    cdef int outcome, successor
    for outcome in range(space.choices[choice].size):
        successor = successors_of(space, choice)[outcome]
        if space.flags[successor] & QUICK and space.refine(successor):
            q = q_value(space, choice)
            if q > rival:
                break
    return q


# Refines successors until a greedy choice of the state rests on full estimates alone.
cdef inline int refine_greedy_choice(SearchSpace space, int state) except -1:
    cdef Node node = space.nodes[state]
    cdef int choice, first = -1
    cdef double q, least = give_up_cost_in(space, state)
    cdef double rival = least
    for choice in range(node.first, node.first + node.live):
        q = q_under(space, choice, space.values.data)
        if q < least:
            least, first = q, choice
    count_q_values(space, node.live)
    if first < 0:
        return 0
    q = refined_q(space, first, least, rival)
    if q == least:
        return 0
    least = min(q, rival)
    for choice in range(node.first, node.first + node.live):
        q = q_value(space, choice)
        if q < least:
            least = min(least, refined_q(space, choice, q, least))
    return 0
