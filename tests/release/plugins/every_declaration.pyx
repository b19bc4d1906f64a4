# Uses each declaration of the public .pxd files of release 0.1.0. It is translated, and never run.

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from ssplan.containers cimport Array, Lists, doubles_of, ints_of, lists_of, mix, prefetch, uniform
from ssplan.expansion cimport Expansion
from ssplan.ground cimport GroundSSP
from ssplan.heuristic cimport Heuristic
from ssplan.monitor cimport WORK_BETWEEN_POLLS, Monitor, tick, work_done
from ssplan.solver cimport Solver
from ssplan.space cimport (
    DEAD_END, GENERATED, GIVE_UP, GOAL, INTERNAL, MUST_GO_ON, QUICK, SEEN, TERMINAL, UNDECIDED, Choice, Node,
    SearchSpace, at_roots, choose_greedily, cost_of, distance, give_up_cost_in, is_beaten, is_fringe,
    probabilities_of, q_under, q_value, successors_of,
)
from ssplan.ssp cimport SSP, Transitions


cdef class OwnSSP(SSP):
    cpdef list initial_distribution(self):
        self.value_offset = 1
        return [self.task]

    cpdef bint is_goal(self, int state) except -1:
        return False

    cpdef int expand(self, int state, Transitions transitions) except -1:
        cdef Array[int]* integers = &transitions.actions
        cdef Array[double]* numbers = &transitions.costs
        integers = &transitions.ends
        integers = &transitions.successors
        numbers = &transitions.probabilities
        transitions.clear()
        transitions.add_action(0, numbers[0][0])
        return transitions.add_outcome(integers[0][0], 1)


cdef class OwnHeuristic(Heuristic):
    cpdef double estimate(self, int state) except? -1:
        cdef const int* facts = (<GroundSSP?>self.ssp).facts(state)
        self.name = str((self.context, self.options))
        self.admissible = self.has_quick_estimate = True
        self.revision += 1
        return facts[0]

    cpdef double quick_estimate(self, int state) except? -1:
        return 0


cdef class OwnExpansion(Expansion):
    cpdef int expand(self, int state) except -1:
        return self.space.admit_all(state) if self.options else 0


cdef class OwnSolver(Solver):
    cpdef bint solve(self, double epsilon) except -1:
        self.residual = epsilon
        self.keeps_lower_bound = self.options is None
        return self.space.pause_due()


cdef object containers(object array, object ragged):
    cdef Array[int] first, second
    cdef Lists lists = lists_of(ragged)
    cdef uint64_t generator = mix(1)
    cdef int* items = first.extend(2)
    cdef double* numbers = doubles_of(array)
    items = ints_of(array)
    first.push(lists.starts[0] + lists.items[0])
    first.resize(3, items[0])
    first.assign(3, first.pop())
    first[0] = first.back()
    first.swap(second)
    prefetch(first.data)
    first.clear()
    first.release()
    return first.size, uniform(&generator), numbers[0]


cdef object monitoring(Monitor monitor):
    monitor.countdown = WORK_BETWEEN_POLLS
    monitor.time_limit = monitor.memory_limit = monitor.probe = None
    tick(monitor, 1)
    return monitor.poll(), monitor.work, monitor.phase, monitor.stopping, work_done(monitor)


cdef object fields(SearchSpace space):
    cdef SSP ssp = space.ssp
    cdef Heuristic heuristic = space.heuristic
    cdef Monitor monitor = space.monitor
    cdef Array[double]* numbers = &space.values
    cdef Array[int]* integers = &space.successors
    cdef Array[uint8_t]* flags = &space.flags
    cdef Array[Node]* nodes = &space.nodes
    cdef Array[Choice]* choices = &space.choices
    cdef int64_t* counter = &space.q_values
    cdef Node* node = &nodes[0][0]
    cdef Choice* choice = &choices[0][0]
    cdef uint32_t* weights = &choice.weights
    numbers = &space.estimates
    numbers = &space.weights
    numbers = &space.root_probabilities
    integers = &space.roots
    counter = &space.pause_at
    space.lazy = space.plain
    space.tie_factor = space.tie_margin = space.give_up_cost
    node.policy = GIVE_UP if flags[0][0] & (SEEN | GOAL | TERMINAL | DEAD_END) else UNDECIDED
    flags[0][0] = GENERATED | INTERNAL | MUST_GO_ON | QUICK
    return (
        ssp, heuristic, monitor, space.context, numbers.size, integers.size, counter[0], weights[0],
        node.first, node.internal, node.live, node.count, choice.action, choice.size, choice.target,
        space.heuristic_calls, space.generated_states, space.expanded_count, space.heuristic_seconds,
    )


cdef object methods(SearchSpace space, int state, int choice):
    return (
        space.generate(state), space.refine(state), space.refresh(), space.open(state),
        space.admit(state, choice), space.admit_all(state), space.eliminate(state, choice),
        space.mark_dead_end(state), space.backup(state), space.pause_due(),
    )


cdef object functions(SearchSpace space, int state, int choice):
    cdef const int* successors = successors_of(space, choice)
    cdef const double* probabilities = probabilities_of(space, choice)
    return (
        successors[0], probabilities[0], cost_of(space, choice), give_up_cost_in(space, state),
        is_fringe(space, state), q_under(space, choice, space.values.data), q_value(space, choice),
        at_roots(space, space.values.data), is_beaten(space, 1, 2), choose_greedily(space, state),
        distance(1, 2),
    )
