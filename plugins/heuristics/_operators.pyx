"""A task's actions as they look on a *pattern*, a few of its variables.

An action becomes *operators* without formulas or conditions: one for each assignment to the pattern's
variables that it reads. A condition that also reads other variables may be undecided; then there is an
operator for each way to decide it, so whatever the action does in a state, one of its operators does in that
state's projection. Draws that leave the pattern alone are never multiplied out. Equal operators are one.
"""

cimport cython
from libcpp.algorithm cimport sort, unique

from ssplan.plugins.heuristics._mutexes cimport Mutexes, compatible
from ssplan.plugins.heuristics._structure cimport MAYBE, NO, YES
from ssplan.plugins.shared.containers.lists cimport DistinctLists, length, listed, members, push_double

from ssplan.plugins.heuristics._structure import TooLarge

# A code has a field for each place. Where two effects meet, the larger field wins, as an add does.
cdef enum:
    UNCHANGED = 0
    DELETED = 1
    FIRST_VALUE = 2

cdef int MAX_UNDECIDED = 10


cdef bint _by_code(const Outcome& left, const Outcome& right) noexcept nogil:
    return left.code < right.code


@cython.final
cdef class _Projector:
    cdef Structure task
    cdef Operators result
    cdef Mutexes mutexes
    cdef DistinctLists distinct
    cdef Py_ssize_t work_limit
    cdef Array[int] shifts  # by place, and one more: where its field starts
    cdef Array[int] places  # by variable; -1 outside the pattern
    cdef Array[int] facts  # by variable; -1 where the current case does not say
    cdef Array[int] read, undecided, excluded
    cdef Array[Node] nodes  # the current action's effects, parents first and the branches of a draw together
    cdef Array[Outcome] outcomes, mixture

    def __init__(self, Structure task, Operators result, Py_ssize_t allowance, Mutexes mutexes):
        self.mutexes = mutexes
        self.task, self.result, self.distinct = task, result, DistinctLists()
        self.work_limit = task.work + allowance
        self.places.assign(task.variable_count, -1)
        self.facts.assign(task.variable_count, -1)
        self.shifts.push(0)
        cdef int place
        for place in range(result.variables.size):
            self.places[result.variables[place]] = place
            self.shifts.push(self.shifts[place] + (<object>(result.sizes[place] + 1)).bit_length())
        if self.shifts.back() > 63:
            raise TooLarge

    cdef inline int spend(self, Py_ssize_t work) except -1:
        self.task.spend(work)
        if self.task.work > self.work_limit:
            raise TooLarge
        return 0

    cdef inline uint64_t mask(self, int place) noexcept:
        return (1ULL << self.shifts[place + 1]) - (1ULL << self.shifts[place])

    cdef inline uint64_t encode(self, int place, int fact) noexcept:
        cdef int value = fact - self.task.variable_starts[self.result.variables[place]]
        return <uint64_t>(FIRST_VALUE + value) << self.shifts[place]

    cdef inline uint64_t combine(self, uint64_t left, uint64_t right) noexcept:
        cdef uint64_t code = 0
        cdef int place
        if left == 0 or right == 0:
            return left | right
        for place in range(self.result.variables.size):
            code |= max(left & self.mask(place), right & self.mask(place))
        return code

    cdef int project(self, int action) except -1:
        cdef Structure task = self.task
        cdef const int* required = task.preconditions.items + task.preconditions.starts[action]
        cdef int fact, variable, index
        cdef int required_count = task.preconditions.starts[action + 1] - task.preconditions.starts[action]
        for fact in required[:required_count]:
            self.facts[task.fact_variables[fact]] = fact
        if self.mutexes is not None:
            self.list_excluded_values(action)
        self.list_effects(action)
        self.list_variables_read(action)
        while True:
            self.project_case(action)
            for index in range(self.read.size):
                variable = self.read[index]
                self.facts[variable] += 1
                if self.facts[variable] < task.variable_starts[variable + 1]:
                    break
                self.facts[variable] = task.variable_starts[variable]
            else:
                break
        for variable in self.read.data[:self.read.size]:
            self.facts[variable] = -1
        for fact in required[:required_count]:
            self.facts[task.fact_variables[fact]] = -1
        return self.result.cases.close_as_set()

    cdef int list_excluded_values(self, int action) except -1:
        cdef Structure task = self.task
        cdef int place, variable, value, fact, offset = 0, tests = 0
        self.excluded.clear()
        for place in range(self.result.variables.size):
            variable = self.result.variables[place]
            for value in range(self.result.sizes[place] if self.facts[variable] < 0 else 0):
                for fact in listed(task.preconditions, action):
                    tests += 1
                    if not compatible(self.mutexes, fact, task.variable_starts[variable] + value):
                        self.excluded.push(offset + value)
                        break
            offset += self.result.sizes[place]
        return self.spend(tests // 6)

    cdef int list_effects(self, int action) except -1:
        """Also starts `read` with the variables for which it matters whether a deleted fact held."""
        cdef Structure task = self.task
        cdef int number = 0, effect, index, variable, draw, branch, above
        cdef bint matters
        self.read.clear()
        self.nodes.clear()
        self.nodes.push(Node(task.action_effects[action], -1, -1, 1, False, True, 0, 0))
        while number < self.nodes.size:
            effect, matters = self.nodes[number].effect, False
            for index in range(task.adds.starts[effect], task.adds.starts[effect + 1]):
                matters |= self.places[task.fact_variables[task.adds.items[index]]] >= 0
            for index in range(task.deletes.starts[effect], task.deletes.starts[effect + 1]):
                variable = task.fact_variables[task.deletes.items[index]]
                if self.places[variable] >= 0:
                    matters = True
                    if self.result.sizes[self.places[variable]] > 2:
                        self.read.push(variable)
            above = number
            while matters and above >= 0 and not self.nodes[above].matters:
                self.nodes[above].matters = True
                above = self.nodes[above].parent
            for draw in listed(task.draws, effect):
                for branch in range(task.branch_starts[draw], task.branch_starts[draw + 1]):
                    self.nodes.push(Node(
                        task.branch_effects[branch], number, draw, task.branch_probabilities[branch],
                        False, True, 0, 0,
                    ))
            number += 1
        return self.spend(2 * number + length(task.writes, action) // 4)

    cdef int list_variables_read(self, int action) except -1:
        """Leaves in `read` the pattern's variables that decide what the action does, at their first facts."""
        cdef Structure task = self.task
        cdef int number, variable, count = 0
        task.clear_selection()
        task.select(task.precondition_formulas[action])
        for number in range(1, self.nodes.size):
            if self.nodes[number].matters:
                task.select(task.draw_conditions[self.nodes[number].draw])
        task.list_selected_variables(self.read)
        for variable in self.read.data[:self.read.size]:
            if self.places[variable] >= 0 and self.facts[variable] < 0:
                self.facts[variable] = task.variable_starts[variable]
                self.read[count] = variable
                count += 1
        self.read.size = count
        return 0

    cdef int project_case(self, int action) except -1:
        cdef Structure task = self.task
        cdef int number, condition, index, decisions
        self.spend(1)
        task.evaluate(self.facts.data)
        condition = task.precondition_formulas[action]
        if condition >= 0 and task.truths[condition] == NO:
            return 0
        self.undecided.clear()
        for number in range(1, self.nodes.size):
            condition = task.draw_conditions[self.nodes[number].draw]
            if self.nodes[number].matters and condition >= 0 and task.truths[condition] == MAYBE:
                task.truths[condition] = NO
                self.undecided.push(condition)
        if self.undecided.size > MAX_UNDECIDED:
            raise TooLarge
        for decisions in range(1 << self.undecided.size):
            for index in range(self.undecided.size):
                task.truths[self.undecided[index]] = YES if decisions >> index & 1 else NO
            self.distribute()
            self.result.cases.items.push(self.intern())
        return 0

    cdef int distribute(self) except -1:
        """Computes each effect's distribution from those below it, and ends with the root's."""
        cdef int number, condition, child, end = self.nodes.size, start
        cdef Node* node
        for number in range(1, self.nodes.size):
            node = &self.nodes[number]
            condition = self.task.draw_conditions[node.draw]
            node.happens = self.nodes[node.parent].happens and (
                condition < 0 or self.task.truths[condition] == YES
            )
        self.outcomes.clear()
        for number in reversed(range(self.nodes.size)):
            node = &self.nodes[number]
            start = end
            while self.nodes[start - 1].parent == number:
                start -= 1
            if number == 0 or (node.matters and node.happens):
                node.start = self.outcomes.size
                self.outcomes.push(Outcome(self.own_code(node.effect), 1))
                child = start
                while child < end:
                    child = self.multiply_by_draw(node.start, child)
                node.end = self.outcomes.size
            end = start
        return self.spend(2 * self.nodes.size)

    cdef uint64_t own_code(self, int effect) noexcept:
        cdef Structure task = self.task
        cdef uint64_t code = 0
        cdef int fact, variable, place
        for fact in listed(task.adds, effect):
            place = self.places[task.fact_variables[fact]]
            if place >= 0:
                code = self.combine(code, self.encode(place, fact))
        for fact in listed(task.deletes, effect):
            variable = task.fact_variables[fact]
            place = self.places[variable]
            if place >= 0 and fact != task.variable_starts[variable] and self.facts[variable] in (-1, fact):
                code = self.combine(code, <uint64_t>DELETED << self.shifts[place])
        return code

    cdef int multiply_by_draw(self, int start, int child) except -1:
        """Multiplies the outcomes from `start` by the draw whose first branch is `child`; returns its end."""
        cdef int draw = self.nodes[child].draw, index, known = self.outcomes.size
        cdef int end = child + self.task.branch_starts[draw + 1] - self.task.branch_starts[draw]
        cdef bint matters = False
        cdef Node* node
        cdef Outcome left, right
        self.mixture.clear()
        for child in range(child, end):
            node = &self.nodes[child]
            if node.matters and node.happens:
                matters = True
                for right in self.outcomes.data[node.start:node.end]:
                    self.mixture.push(Outcome(right.code, right.probability * node.probability))
            else:
                self.mixture.push(Outcome(UNCHANGED, node.probability))
        if not matters:
            return end
        self.spend(2 * (known - start) * self.mixture.size)
        for index in range(start, known):
            left = self.outcomes[index]
            self.outcomes[index].probability = 0
            for right in self.mixture.data[:self.mixture.size]:
                self.outcomes.push(
                    Outcome(self.combine(left.code, right.code), left.probability * right.probability)
                )
        self.merge(start)
        return end

    cdef void merge(self, int start) noexcept:
        """Sorts the outcomes from `start`, sums equal ones and drops impossible ones."""
        cdef Outcome outcome
        cdef int end = start
        sort(self.outcomes.data + start, self.outcomes.data + self.outcomes.size, _by_code)
        for outcome in self.outcomes.data[start:self.outcomes.size]:
            if end > start and self.outcomes[end - 1].code == outcome.code:
                self.outcomes[end - 1].probability += outcome.probability
            elif outcome.probability > 0:
                self.outcomes[end] = outcome
                end += 1
        self.outcomes.size = end

    cdef int intern(self) except -1:
        """The number of the operator that has the current case's facts and the root's distribution."""
        cdef int start = self.nodes[0].start, place, fact, index, number
        cdef uint64_t required = 0, code, field
        for place in range(self.result.variables.size):
            fact = self.facts[self.result.variables[place]]
            if fact >= 0:
                required |= self.encode(place, fact)
        for index in range(start, self.outcomes.size):
            code = 0
            for place in range(self.result.variables.size):
                field = self.outcomes[index].code & self.mask(place)
                if field >> self.shifts[place] == DELETED:
                    field = <uint64_t>FIRST_VALUE << self.shifts[place]
                if field != required & self.mask(place):
                    code |= field
            self.outcomes[index].code = code
        self.merge(start)
        _push_code(self.distinct, required)
        self.distinct.items.push(self.excluded.size)
        for index in self.excluded.data[:self.excluded.size]:
            self.distinct.items.push(index)
        for index in range(start, self.outcomes.size):
            _push_code(self.distinct, self.outcomes[index].code)
            push_double(self.distinct, self.outcomes[index].probability)
        self.spend(6)
        number = self.distinct.intern()
        if number == self.result.count:
            self.publish(required, start)
        return number

    cdef int publish(self, uint64_t required, int start) except -1:
        cdef Operators result = self.result
        cdef Outcome outcome
        cdef int place, field
        for place in range(result.variables.size):
            field = (required & self.mask(place)) >> self.shifts[place]
            result.required.push(field - FIRST_VALUE if field else -1)
        for outcome in self.outcomes.data[start:self.outcomes.size]:
            for place in range(result.variables.size):
                field = (outcome.code & self.mask(place)) >> self.shifts[place]
                if field:
                    result.changes.push(Assignment(place, field - FIRST_VALUE))
            result.change_starts.push(result.changes.size)
            result.probabilities.push(outcome.probability)
        result.outcome_starts.push(result.probabilities.size)
        for field in self.excluded.data[:self.excluded.size]:
            result.excluded.items.push(field)
        result.excluded.close()
        result.count += 1
        return 0


cdef inline int _push_code(IntLists lists, uint64_t code) except -1:
    lists.items.push(<int>code)
    lists.items.push(<int>(code >> 32))
    return 0


@cython.final
cdef class Operators:
    """Raises `TooLarge` once it has taken more work than `allowance`."""

    def __init__(self, Structure task, pattern, Py_ssize_t allowance, Mutexes mutexes=None):
        cdef int variable, action
        for variable in pattern:
            self.variables.push(variable)
            self.sizes.push(task.variable_starts[variable + 1] - task.variable_starts[variable])
            for action in members(task.writers, variable):
                self.actions.push(action)
        cdef int* actions = self.actions.data
        if self.variables.size > 1:
            task.spend(2 * self.actions.size)
            sort(actions, actions + self.actions.size)
            self.actions.size = unique(actions, actions + self.actions.size) - actions
        self.cases, self.excluded = IntLists(), IntLists()
        self.outcome_starts.push(0)
        self.change_starts.push(0)
        cdef _Projector projector = _Projector(task, self, allowance, mutexes)
        for action in self.actions.data[:self.actions.size]:
            projector.project(action)
