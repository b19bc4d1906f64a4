# Gives the states that the search space meets their flags and their estimates.

from cpython.time cimport monotonic
from libc.math cimport INFINITY

from ssplan.monitor cimport tick
from ssplan.space cimport (
    DEAD_END, GIVE_UP, GOAL, MUST_GO_ON, QUICK, SEEN, TERMINAL, UNDECIDED, Node, SearchSpace, _Numbers,
    give_up_cost_in,
)


# Makes room for a state, and queues it for the heuristic if it is new.
cdef inline int meet(SearchSpace space, int state) except -1:
    if state >= space.flags.size:
        space.values.resize(state + 1, 0)
        space.estimates.resize(state + 1, 0)
        space.nodes.resize(state + 1, Node(0, 0, 0, 0, UNDECIDED))
        space.flags.resize(state + 1, 0)
    if space.flags[state] & SEEN:
        return 0
    space.flags[state] = SEEN
    space.generated_states += 1
    if space.ssp.is_goal(state):
        space.flags[state] |= GOAL | TERMINAL
    else:
        if space._restriction is not None and not space._restriction.may_give_up(state):
            space.flags[state] |= MUST_GO_ON
        space._fresh.push(state)
    if space._upper_bounds:
        for bounds in space._upper_bounds:
            start_upper_bound(space, bounds, state)
    return 0


cdef inline int start_upper_bound(SearchSpace space, _Numbers bounds, int state) except -1:
    bounds.data.resize(space.flags.size, 0)
    if not space.flags[state] & GOAL:
        bounds.data[state] = give_up_cost_in(space, state)
    return 0


cdef inline int estimate_fresh(SearchSpace space) except -1:
    if space._fresh.size:
        estimate_queued(space, space.lazy and space.heuristic.has_quick_estimate)
    return 0


# Gives the queued states the heuristic's value.
cdef inline int estimate_queued(SearchSpace space, bint quick) except -1:
    cdef double started = monotonic()
    cdef Py_ssize_t index
    cdef int state
    try:
        if space._estimate_batch is not None and not quick:
            states = [space._fresh[index] for index in range(space._fresh.size)]
            for state, estimate in zip(states, space._estimate_batch(states), strict=True):
                record_estimate(space, state, estimate)
        else:
            for index in range(space._fresh.size):
                state = space._fresh[index]
                if quick:
                    space.flags[state] |= QUICK
                    record_estimate(space, state, space.heuristic.quick_estimate(state))
                else:
                    record_estimate(space, state, space.heuristic.estimate(state))
                tick(space.monitor, 5 if quick else space._estimate_work)
    except Exception:
        from ssplan.errors import blaming
        with blaming("heuristic", space.heuristic.name):
            raise
    if not quick:
        space.heuristic_calls += space._fresh.size
    space._fresh.clear()
    space.heuristic_seconds += monotonic() - started
    return 0


cdef inline int record_estimate(SearchSpace space, int state, double estimate) except -1:
    if not estimate >= 0:
        from ssplan.errors import PluginError
        raise PluginError(
            f"the heuristic '{space.heuristic.name}' gave the estimate {estimate} for "
            f"{space.ssp.describe(state)}; an estimate must be a number of at least 0"
        )
    space.estimates[state] = max(space.estimates[state], min(estimate, space.give_up_cost))
    space.values[state] = max(space.values[state], space.estimates[state])
    if space.estimates[state] >= give_up_cost_in(space, state):
        space.nodes[state].policy = GIVE_UP
        space.flags[state] = space.flags[state] & ~QUICK | TERMINAL
        if estimate == INFINITY:
            space.flags[state] |= DEAD_END
    return 0
