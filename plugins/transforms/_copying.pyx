"""Carries what one solve has explored into the search space of another objective."""

from libc.stdint cimport uint8_t

from ssplan.containers cimport Array
from ssplan.monitor cimport tick
from ssplan.plugins.shared.graph.view cimport Graph, Outcomes, end_choice, first_choice, outcomes_of, view_of
from ssplan.space cimport DEAD_END, GENERATED, TERMINAL, SearchSpace


def copy_explored(SearchSpace source not None, SearchSpace target not None):
    """Generates the source's states in the target, and marks its dead ends.

    The source must allow giving up and have an admissible heuristic, so that those cannot reach a goal.
    """
    cdef Array[int] queue
    cdef Array[uint8_t] seen
    cdef Py_ssize_t done = 0
    cdef int state, choice, successor
    cdef Graph graph
    cdef Outcomes outcomes
    seen.assign(source.flags.size, False)
    for state in target.roots.data[:target.roots.size]:
        queue.push(state)
    while done < queue.size:
        state = queue[done]
        done += 1
        if source.flags[state] & DEAD_END:
            target.mark_dead_end(state)
        elif source.flags[state] & GENERATED and not target.flags[state] & TERMINAL:
            target.generate(state)
            graph = view_of(target)
            for choice in range(first_choice(&graph, state), end_choice(&graph, state)):
                outcomes = outcomes_of(&graph, choice)
                for successor in outcomes.successors[:outcomes.size]:
                    if successor < seen.size and not seen[successor]:
                        seen[successor] = True
                        queue.push(successor)
        tick(target.monitor, 5)
