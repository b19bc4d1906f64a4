"""A task's state space as it looks on a pattern: the reachable states, with all their transitions."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport uint8_t, uint64_t

from ssplan.containers cimport ints_of
from ssplan.plugins.shared.task.mutexes cimport Mutexes, compatible
from ssplan.plugins.heuristics.pdbs._abstract_operators cimport Assignment
from ssplan.plugins.shared.task.analysis cimport NO, domain_size
from ssplan.plugins.shared.containers.lists cimport first, last, length, members
from ssplan.plugins.shared.graph.builder cimport GraphBuilder
from ssplan.plugins.shared.graph.components cimport Components, component, enter, follow, next_unvisited
from ssplan.plugins.shared.graph.reachability cimport Reachability
from ssplan.plugins.shared.graph.view cimport Graph, States
from ssplan.space cimport GENERATED, TERMINAL

from ssplan.plugins.shared.task.analysis import TooLarge

cdef extern from *:
    int __builtin_ctzll(uint64_t)

cdef int IMPOSSIBLE = -2  # in `states`
cdef Py_ssize_t MAX_TABLE_SIZE = 1 << 22
cdef Py_ssize_t MAX_ITEMS = 1 << 24  # of the transitions, and of the operators' bit sets


cdef class Projection:
    """Raises `TooLarge` once it has taken more work than `allowance`.

    With `surely`, a state counts as able to reach a goal only if some policy is sure to. With `mutexes`,
    a transition that may lead to an impossible state is left out.
    """

    def __init__(self, TaskAnalysis analysis, pattern, Py_ssize_t allowance, bint surely, Mutexes mutexes):
        cdef Py_ssize_t size = 1, work_limit = analysis.work + allowance
        cdef int variable
        self.analysis, self.pattern = analysis, tuple(pattern)
        for variable in self.pattern:
            self.strides.push(size)
            size *= domain_size(analysis, variable)
            if size > MAX_TABLE_SIZE or size > 2 * allowance:
                raise TooLarge
        self.table_size = size
        analysis.spend(300 + size // 8)
        self.operators = AbstractOperators(analysis, self.pattern, allowance, mutexes)
        self.states.assign(size, -1)
        _Explorer(self, mutexes).explore(work_limit)
        self.state_count = self.ranks.size
        self.find_solvable(surely)

    @property
    def size(self):
        """The number of items that describe the transitions."""
        return self.transitions.items.size

    cdef int state_of(self, const int* facts) noexcept:
        return self.states[_rank_of(self, facts)]

    cdef int find_solvable(self, bint surely) except -1:
        return _find_solvable(self, surely)


def project(context, TaskAnalysis analysis, pattern, allowance, Mutexes mutexes=None):
    """None if that takes more work than `allowance`."""
    try:
        return Projection(analysis, pattern, allowance, not context.objective.may_give_up, mutexes)
    except TooLarge:
        return None


cdef inline int _rank_of(Projection projection, const int* facts) noexcept:
    cdef const int* starts = projection.analysis.view.variable_starts
    cdef int place, variable, rank = 0
    for place in range(projection.strides.size):
        variable = projection.operators.variables[place]
        rank += projection.strides[place] * (facts[variable] - starts[variable])
    return rank


@cython.final
cdef class _Explorer:
    """Finds a state's operators by intersecting the bit sets of those that allow each of its values."""

    cdef Projection projection
    cdef AbstractOperators operators
    cdef Mutexes mutexes
    cdef Py_ssize_t words
    cdef Array[uint64_t] allowing, applicable
    cdef Array[int] first_sets, defaults, values, goal_values, facts, forgettable, last_parents, tested
    cdef IntLists successors
    cdef int goal_formula

    def __init__(self, Projection projection, Mutexes mutexes):
        self.projection, self.operators, self.mutexes = projection, projection.operators, mutexes
        self.successors = IntLists()
        task = projection.analysis.task
        cdef Py_ssize_t places = len(projection.pattern)
        self.values.assign(places, 0)
        self.tested.assign(places, 0)
        self.index_operators()
        self.goal_values.assign(places, -1)
        self.goal_formula = task.goal_formula
        self.facts.assign(task.variable_count, -1)
        for place, variable in enumerate(projection.pattern):
            self.defaults.push(task.variable_starts[variable])
            self.goal_values[place] = projection.analysis.goal_values.get(variable, -1)
            if variable in projection.analysis.forgettable_variables:
                self.forgettable.push(place)
        cdef const int* initial = ints_of(task.initial_states)
        cdef Py_ssize_t row, rows = len(task.initial_states)
        for row in range(rows):
            self.number(_rank_of(projection, initial + row * self.facts.size))
        projection.analysis.spend(rows * places // 4)

    cdef int index_operators(self) except -1:
        cdef AbstractOperators operators = self.operators
        cdef int place, operator, value, sets = 0, places = operators.sizes.size
        cdef Py_ssize_t word
        cdef uint64_t* sets_of_place
        self.words = (operators.count + 63) // 64
        for place in range(places):
            self.first_sets.push(sets)
            sets += operators.sizes[place]
        if sets * self.words > MAX_ITEMS:
            raise TooLarge
        self.allowing.assign(sets * self.words, 0)
        for place in range(places):
            sets_of_place = self.allowing.data + self.first_sets[place] * self.words
            self.applicable.assign(self.words, 0)
            for operator in range(operators.count):
                value = operators.required[<Py_ssize_t>operator * places + place]
                if value < 0:
                    self.applicable[operator // 64] |= 1ULL << operator % 64
                else:
                    sets_of_place[value * self.words + operator // 64] |= 1ULL << operator % 64
            for value in range(operators.sizes[place]):
                for word in range(self.words):
                    sets_of_place[value * self.words + word] |= self.applicable[word]
        for operator in range(operators.count):
            for value in members(operators.excluded, operator):
                self.allowing[value * self.words + operator // 64] &= ~(1ULL << operator % 64)
        return 0

    cdef inline int number(self, int rank) except -1:
        if self.projection.states[rank] < 0:
            self.projection.states[rank] = self.projection.ranks.size
            self.projection.ranks.push(rank)
            self.last_parents.push(-1)
        return self.projection.states[rank]

    cdef int explore(self, Py_ssize_t work_limit) except -1:
        cdef Projection projection = self.projection
        cdef TaskAnalysis analysis = projection.analysis
        cdef IntLists transitions = IntLists()
        cdef int state = 0, rank, place
        projection.transitions = transitions
        analysis.clear_selection()
        analysis.select(self.goal_formula)
        while state < projection.ranks.size:
            rank = projection.ranks[state]
            for place in range(self.values.size):
                self.values[place] = rank % self.operators.sizes[place]
                rank //= self.operators.sizes[place]
            projection.is_goal.push(self.may_be_goal())
            self.expand(state)
            transitions.close()
            self.successors.close()
            # The SSP resets what no longer matters, which no action does.
            for place in self.forgettable.data[:self.forgettable.size]:
                self.number(projection.ranks[state] - self.values[place] * projection.strides[place])
            analysis.spend(5 + self.values.size * (4 + self.words) // 8 + length(transitions, state))
            if analysis.work > work_limit or transitions.items.size > MAX_ITEMS:
                raise TooLarge
            state += 1
        projection.predecessors = self.successors.transposed(state)
        return 0

    cdef bint may_be_goal(self) noexcept:
        cdef TaskAnalysis analysis = self.projection.analysis
        cdef int place, variable
        for place in range(self.values.size):
            if self.goal_values[place] not in (-1, self.values[place]):
                return False
        if self.goal_formula < 0:
            return True
        for place in range(self.values.size):
            variable = self.operators.variables[place]
            self.facts[variable] = analysis.view.variable_starts[variable] + self.values[place]
        analysis.evaluate(self.facts.data)
        return analysis.truths[self.goal_formula] != NO

    cdef int expand(self, int state) except -1:
        cdef uint64_t* applicable = self.applicable.data
        cdef const uint64_t* allowing
        cdef Py_ssize_t word
        cdef int place
        for place in range(self.values.size):
            allowing = self.allowing.data + (self.first_sets[place] + self.values[place]) * self.words
            for word in range(self.words):
                applicable[word] = allowing[word] & applicable[word] if place else allowing[word]
        for word in range(self.words):
            while applicable[word]:
                self.apply(state, 64 * word + __builtin_ctzll(applicable[word]))
                applicable[word] &= applicable[word] - 1
        return 0

    cdef inline int apply(self, int state, int operator) except -1:
        cdef int outcome, index, rank, successor
        cdef Assignment change
        cdef const int* change_starts = &self.operators.change_starts[self.operators.outcome_starts[operator]]
        cdef int start = self.projection.transitions.items.size
        cdef int count = outcome_count(self.operators, operator)
        cdef int* transition = self.projection.transitions.items.extend(1 + count)
        transition[0] = operator
        for outcome in range(count):
            rank = self.projection.ranks[state]
            for index in range(change_starts[outcome], change_starts[outcome + 1]):
                change = self.operators.changes[index]
                rank += (change.value - self.values[change.place]) * self.projection.strides[change.place]
            if self.projection.states[rank] < 0 and not self.is_possible(rank, change_starts + outcome):
                self.projection.transitions.items.size = start
                return 0
            transition[1 + outcome] = rank
        for outcome in range(count):
            successor = transition[1 + outcome] = self.number(transition[1 + outcome])
            if successor != state and self.last_parents[successor] != state:
                self.last_parents[successor] = state
                self.successors.items.push(successor)
        return 0

    cdef bint is_possible(self, int rank, const int* changes) noexcept:
        """Whether the facts that an outcome gives the current state may hold with all that it then has."""
        if self.mutexes is None:
            return True
        if self.projection.states[rank] == IMPOSSIBLE:
            return False
        cdef const int* defaults = self.defaults.data
        cdef int* facts = self.tested.data
        cdef int place, index, fact, other
        for place in range(self.values.size):
            facts[place] = defaults[place] + self.values[place]
        for index in range(changes[0], changes[1]):
            place = self.operators.changes[index].place
            facts[place] = defaults[place] + self.operators.changes[index].value
        for index in range(changes[0], changes[1]):
            fact = facts[self.operators.changes[index].place]
            for other in facts[:self.values.size]:
                if not compatible(self.mutexes, fact, other):
                    self.projection.states[rank] = IMPOSSIBLE
                    return False
        return True


cdef int _find_solvable(Projection projection, bint surely) except -1:
    """Orders the states that can reach a goal, or with `surely` be sure to, for value iteration."""
    cdef Array[int] queue
    cdef Reachability safe = None
    cdef int goals = _search_backwards(projection, NULL, queue)
    if surely and queue.size < projection.state_count:
        safe = _almost_sure_reachability(projection)
        _search_backwards(projection, safe.lost.data, queue)
    projection.has_dead_ends = queue.size < projection.state_count
    projection.analysis.spend(2 * queue.size + projection.predecessors.items.size // 3)
    projection.components = _components(projection, States(queue.data + goals, queue.size - goals))
    return 0


cdef int _search_backwards(Projection projection, const uint8_t* lost, Array[int]& queue) except -1:
    """Lists the goals, and then by distance the states not `lost` that lead to one. Counts the goals."""
    cdef Array[char] found
    cdef int state, parent, done = 0
    queue.clear()
    for state in range(projection.state_count):
        found.push(projection.is_goal[state] or (lost != NULL and lost[state]))
        if projection.is_goal[state]:
            queue.push(state)
    cdef int goals = queue.size
    while done < queue.size:
        state = queue[done]
        done += 1
        projection.analysis.spend(1 + length(projection.predecessors, state) // 2)
        for parent in members(projection.predecessors, state):
            if not found[parent]:
                found[parent] = True
                queue.push(parent)
    return goals


cdef Reachability _almost_sure_reachability(Projection projection):
    cdef GraphBuilder builder = GraphBuilder()
    cdef Reachability result = Reachability(projection.analysis.monitor)
    cdef Array[int] inner
    cdef const int* transition
    cdef int state, successor
    for state in range(projection.state_count):
        builder.add_state(TERMINAL if projection.is_goal[state] else GENERATED)
        if not projection.is_goal[state]:
            inner.push(state)
        transition = first(projection.transitions, state)
        while transition < last(projection.transitions, state):
            builder.add_choice(0)
            for successor in transition[1:1 + outcome_count(projection.operators, transition[0])]:
                builder.add_outcome(successor, 1)
            transition += 1 + outcome_count(projection.operators, transition[0])
    cdef Graph graph = builder.view(INFINITY)
    result.attach(&graph)
    result.find_dead_ends(States(inner.data, inner.size), True)
    return result


cdef IntLists _components(Projection projection, States states):
    """The strongly connected components among the states, whose order is kept within each."""
    cdef Components search = Components(projection.analysis.monitor)
    cdef Array[int] numbers  # by state: its component, or -1
    cdef int state, parent, index
    numbers.assign(projection.state_count, -1)
    for state in states.states[:states.size]:
        numbers[state] = 0
    search.start_from(states, projection.state_count)
    while (state := next_unvisited(search)) >= 0:
        enter(search, state)
        for parent in members(projection.predecessors, state):
            if numbers[parent] == 0:
                follow(search, parent)
    # The search went against the transitions, so its order of components is reversed.
    for index in range(search.ends.size):
        for state in component(search, index).states[:component(search, index).size]:
            numbers[state] = search.ends.size - 1 - index
    cdef IntLists homes = IntLists()
    for state in range(states.size):
        homes.items.push(numbers[states.states[state]])
        homes.close()
    cdef IntLists result = homes.transposed(search.ends.size)
    for index in range(states.size):
        result.items[index] = states.states[result.items[index]]
    return result
