"""Generates states ahead of need, so that one pass over the explored SSP does the work of many."""

from libc.math cimport INFINITY
from libcpp.algorithm cimport pop_heap, push_heap
from libcpp.utility cimport pair

from ssplan.containers cimport Array
from ssplan.monitor cimport tick
from ssplan.space cimport GENERATED, TERMINAL, Node, SearchSpace, q_value, successors_of


def widen(SearchSpace space not None, Py_ssize_t quota):
    """Generates up to `quota` fringe states, those first that the policy misses by least.

    This is Dijkstra's search from the initial states, in which a choice costs its regret: how far its
    Q-value lies above the state's best.
    """
    cdef Array[float] regrets
    cdef Array[pair[float, int]] heap  # negated, so that the least regret and the oldest state come first
    cdef Array[int] level  # states of the least regret, which need no heap
    cdef Array[double] q_values
    cdef Py_ssize_t index, taken = 0, generated = 0
    cdef int state, choice, outcome, successor
    cdef float further, regret = 0
    cdef double least
    cdef Node node
    regrets.assign(space.flags.size, INFINITY)
    for index in range(space.roots.size):
        regrets[space.roots[index]] = 0
        level.push(space.roots[index])
    while generated < quota and (taken < level.size or heap.size):
        if taken < level.size:
            state = level[taken]
            taken += 1
        else:
            pop_heap(heap.data, heap.data + heap.size)
            regret, state = -heap.back().first, -heap.back().second
            heap.pop()
            level.clear()
            taken = 0
        if regret > regrets[state] or space.flags[state] & TERMINAL:
            continue
        if not space.flags[state] & GENERATED:
            space.refine(state)
            if space.flags[state] & TERMINAL:
                continue
            space.generate(state)
            regrets.resize(space.flags.size, INFINITY)
            generated += 1
        node = space.nodes[state]
        least = INFINITY
        q_values.clear()
        for choice in range(node.first, node.first + node.count):
            q_values.push(q_value(space, choice))
            least = min(least, q_values.back())
        for choice in range(node.first, node.first + node.count):
            further = regret if choice == node.policy else regret + (q_values[choice - node.first] - least)
            for outcome in range(space.choices[choice].size):
                successor = successors_of(space, choice)[outcome]
                if further < regrets[successor]:
                    regrets[successor] = further
                    if further == regret:
                        level.push(successor)
                    else:
                        heap.push(pair[float, int](-further, -successor))
                        push_heap(heap.data, heap.data + heap.size)
        tick(space.monitor, 20 + 2 * node.count)
