"""The delete relaxation of a ground task's all-outcomes determinisation.

The result is a STRIPS task without deletes. Formulas and negated facts become propositions of their own,
which free operators derive. An outcome of an action becomes a *label*: one operator for each condition
under which it adds something, all paid for at once. An action's top-level draws are multiplied out while
that gives few outcomes; any other draw takes all its branches together, which only makes the task easier.
So does making a large table that many actions share a proposition, from which its entries are derived.
"""

cimport cython
from libcpp.algorithm cimport binary_search, sort

from ssplan.containers cimport doubles_of
from ssplan.monitor cimport Monitor, tick
from ssplan.native.task_view cimport Span, TaskView, listed, view_of
from ssplan.plugins.shared.containers.lists cimport DistinctLists, first, last, length, members
from ssplan.plugins.shared.task.tables cimport table_of

cdef extern from "<algorithm>" namespace "std":
    bint includes(int*, int*, int*, int*)

cdef int MAX_OUTCOMES = 16
# A table is shared if its copies would come to more operators than this.
cdef long long MOST_COPIED_ENTRIES = 20_000


cdef struct Visit:
    int effect
    int condition  # a proposition


@cython.final
cdef class _Translation:
    """Every operator of the relaxation, needed or not. Fact `f` is the proposition `f + 2`."""

    cdef int proposition_count
    cdef IntLists preconditions, adds
    cdef Array[int] labels, label_actions
    cdef Array[double] label_probabilities

    cdef Monitor monitor
    cdef TaskView task
    cdef Array[int] formula_propositions, negations
    cdef Array[int] table_propositions  # by effect: for a shared table, that some outcome has it; else -1
    # The current action: its precondition as propositions, and by variable as a fact or -1.
    cdef Array[int] precondition, required
    # The current outcome. `added_by` has the last effect visit that gave each variable a fact.
    cdef Array[Visit] pending
    cdef Array[long long] conditional_adds, added_by
    cdef long long visit

    def __init__(self, task, Monitor monitor):
        self.task, self.monitor = view_of(task), monitor
        self.preconditions, self.adds = IntLists(), IntLists()
        self.proposition_count = task.fact_count + 2
        self.negations.assign(task.fact_count, -1)
        self.required.assign(task.variable_count, -1)
        self.added_by.assign(task.variable_count, -1)

        self.translate_formulas()
        for fact in task.goal_facts:
            self.preconditions.items.push(fact + 2)
        self.derive(GOAL, self.formula(task.goal_formula))
        self.share_tables()
        self.translate_actions()

    cdef inline int formula(self, int number) noexcept:
        return ALWAYS if number < 0 else self.formula_propositions[number]

    cdef inline int new_proposition(self) noexcept:
        self.proposition_count += 1
        return self.proposition_count - 1

    cdef int close_operator(self) except -1:
        self.preconditions.close_as_set()
        self.adds.close_as_set()
        self.labels.push(self.label_actions.size - 1)
        return 0

    cdef int derive(self, int conclusion, int premise) except -1:
        """Adds a free operator that needs `premise` and the open list of preconditions."""
        self.preconditions.items.push(premise)
        self.adds.items.push(conclusion)
        self.label_actions.push(-1)
        self.label_probabilities.push(1)
        return self.close_operator()

    cdef int negate_variable(self, int variable) except -1:
        """A fact is false once an earlier or a later one holds. Chains keep that linear in size."""
        cdef int start = self.task.variable_starts[variable], end = self.task.variable_starts[variable + 1]
        cdef int fact, step, seen, shorter
        if end - start == 2:
            self.negations[start], self.negations[start + 1] = start + 3, start + 2
            return 0
        for fact in range(start, end):
            self.negations[fact] = self.new_proposition()
        for step in (1, -1):
            fact = start if step == 1 else end - 1
            seen = fact + 2
            while start <= fact + step < end:
                fact += step
                self.derive(self.negations[fact], seen)
                shorter, seen = seen, self.new_proposition()
                self.derive(seen, shorter)
                self.derive(seen, fact + 2)
        return 0

    cdef int translate_formulas(self) except -1:
        cdef Array[int] parts
        cdef int number, index, literal, child, whole
        for number in range(self.task.formula_count):
            parts.clear()
            for literal in listed(self.task.literals, number):
                if literal < 0 and self.negations[~literal] < 0:
                    self.negate_variable(self.task.fact_variables[~literal])
                parts.push(literal + 2 if literal >= 0 else self.negations[~literal])
            for child in listed(self.task.children, number):
                parts.push(self.formula_propositions[child])
            tick(self.monitor, 5 + parts.size)
            if parts.size == 1:
                self.formula_propositions.push(parts[0])
                continue
            whole = self.new_proposition()
            self.formula_propositions.push(whole)
            for index in range(parts.size):
                if self.task.is_or[number]:
                    self.derive(whole, parts[index])
                else:
                    self.preconditions.items.push(parts[index])
            if not self.task.is_or[number]:
                self.derive(whole, ALWAYS)
        return 0

    cdef int share_tables(self) except -1:
        cdef Array[long long] mentions, entries
        cdef int effect, draw, branch
        self.table_propositions.assign(self.task.effect_count, -1)
        for draw in range(self.task.draw_count):
            if table_of(&self.task, draw) >= 0:
                break
        else:
            return 0
        mentions.assign(self.task.effect_count, 0)
        entries.assign(self.task.effect_count, 1)
        for effect in self.task.action_effects[:self.task.action_count]:
            mentions.data[effect] += 1
        for effect in range(self.task.effect_count):
            for draw in listed(self.task.draws, effect):
                for branch in listed(self.task.branches, draw):
                    entries[effect] = min(entries[effect] + entries[branch], 1 << 30)
        for effect in reversed(range(self.task.effect_count)):
            for draw in listed(self.task.draws, effect):
                for branch in listed(self.task.branches, draw):
                    mentions[branch] = min(mentions[branch] + mentions[effect], 1 << 30)
        for draw in range(self.task.draw_count):
            effect = table_of(&self.task, draw)
            if effect < 0 or (mentions[effect] - 1) * entries[effect] <= MOST_COPIED_ENTRIES:
                continue
            if self.table_propositions[effect] < 0:
                self.table_propositions[effect] = self.new_proposition()
                self.pending.push(Visit(effect, ALWAYS))
                self.collect_pending(self.visit + 1)
                self.precondition.assign(1, self.table_propositions[effect])
                self.label_probabilities.push(1)
                self.emit_outcome(-1)
        return 0

    cdef int translate_actions(self) except -1:
        cdef int action, fact, outcome, outcome_count
        for action in range(self.task.action_count):
            self.precondition.assign(1, self.formula(self.task.precondition_formulas[action]))
            for fact in listed(self.task.preconditions, action):
                self.precondition.push(fact + 2)
                self.required[self.task.fact_variables[fact]] = fact
            outcome, outcome_count = 0, 1
            while outcome < outcome_count:
                outcome_count = self.collect_outcome(self.task.action_effects[action], outcome)
                self.emit_outcome(action)
                outcome += 1
            for fact in listed(self.task.preconditions, action):
                self.required[self.task.fact_variables[fact]] = -1
        return 0

    cdef int collect_outcome(self, int root, int outcome) except -1:
        """Gathers what an action's outcome adds, and returns how many outcomes there are."""
        cdef int draw, branch, branches, outcome_count = 1
        cdef long long root_visit = self.visit + 1
        cdef double probability = 1
        self.collect_facts(Visit(root, ALWAYS), root_visit)
        for draw in listed(self.task.draws, root):
            branches = self.task.branches.starts[draw + 1] - self.task.branches.starts[draw]
            if self.task.conditions[draw] < 0 and 1 < branches <= MAX_OUTCOMES // outcome_count:
                branch = self.task.branches.starts[draw] + outcome // outcome_count % branches
                self.pending.push(Visit(self.task.branches.items[branch], ALWAYS))
                outcome_count *= branches
                probability *= self.task.probabilities[branch]
            else:
                self.take_all_branches(draw, ALWAYS)
        self.collect_pending(root_visit)
        self.label_probabilities.push(probability)
        return outcome_count

    cdef int collect_pending(self, long long root_visit) except -1:
        cdef Visit visit
        cdef int draw
        while self.pending.size:
            visit = self.pending.pop()
            self.collect_facts(visit, root_visit)
            for draw in listed(self.task.draws, visit.effect):
                self.take_all_branches(draw, visit.condition)
        return 0

    cdef int take_all_branches(self, int draw, int outer) except -1:
        cdef int branch, condition = self.formula(self.task.conditions[draw])
        cdef int table = table_of(&self.task, draw)
        if table >= 0 and self.table_propositions[table] >= 0:
            self.conditional_adds.push(<long long>outer << 32 | self.table_propositions[table])
            return 0
        if condition == ALWAYS:
            condition = outer
        elif outer != ALWAYS:
            self.preconditions.items.push(condition)
            condition = self.new_proposition()
            self.derive(condition, outer)
        for branch in listed(self.task.branches, draw):
            self.pending.push(Visit(branch, condition))
        return 0

    cdef int collect_facts(self, Visit visit, long long root_visit) except -1:
        cdef int fact, variable
        cdef long long key = <long long>visit.condition << 32
        self.visit += 1
        for fact in listed(self.task.adds, visit.effect):
            self.conditional_adds.push(key | fact + 2)
            if self.added_by[self.task.fact_variables[fact]] != root_visit:
                self.added_by[self.task.fact_variables[fact]] = self.visit
        for fact in listed(self.task.deletes, visit.effect):
            variable = self.task.fact_variables[fact]
            if self.added_by[variable] in (root_visit, self.visit):
                continue
            if self.required[variable] in (-1, fact):
                self.conditional_adds.push(key | self.task.variable_starts[variable] + 2)
        return tick(self.monitor, 10)

    cdef int emit_outcome(self, int action) except -1:
        cdef long long* adds = self.conditional_adds.data
        cdef Py_ssize_t count = self.conditional_adds.size, index, position
        sort(adds, adds + count)
        self.label_actions.push(action)
        for index in range(count):
            self.adds.items.push(<int>adds[index])
            if index + 1 == count or adds[index + 1] >> 32 != adds[index] >> 32:
                self.preconditions.items.push(adds[index] >> 32)
                for position in range(self.precondition.size):
                    self.preconditions.items.push(self.precondition[position])
                self.close_operator()
        self.conditional_adds.clear()
        return tick(self.monitor, 3 * count)


@cython.final
cdef class _Pruned:
    """The operators of a translation that can help to reach the goal, over renumbered propositions."""

    cdef Array[int] numbers  # by proposition of the translation; -1 if it is not needed
    cdef int proposition_count
    cdef IntLists preconditions, adds
    cdef Array[int] labels, actions
    cdef Array[double] probabilities

    def __init__(self, _Translation whole, bint every_fact):
        self.preconditions, self.adds = IntLists(), IntLists()
        self.number_needed_propositions(whole, every_fact)
        cdef int operator, proposition
        cdef Span needs
        for operator in range(whole.adds.count):
            tick(whole.monitor, 5)
            needs = members(whole.preconditions, operator)
            for proposition in members(whole.adds, operator):
                if self.numbers[proposition] >= 0 and not binary_search(
                    needs.begin(), needs.end(), proposition
                ):
                    self.adds.items.push(self.numbers[proposition])
            if self.adds.items.size == self.adds.starts.back():
                continue
            for proposition in needs:
                if proposition != ALWAYS or length(whole.preconditions, operator) == 1:
                    self.preconditions.items.push(self.numbers[proposition])
            self.adds.close()
            self.preconditions.close()
            self.labels.push(whole.labels[operator])
            self.actions.push(whole.label_actions[whole.labels[operator]])
            self.probabilities.push(whole.label_probabilities[whole.labels[operator]])

    cdef int number_needed_propositions(self, _Translation whole, bint every_fact) except -1:
        cdef IntLists achievers = whole.adds.transposed(whole.proposition_count)
        cdef Array[int] stack
        cdef int wanted, operator, proposition
        self.numbers.assign(whole.proposition_count, -1)
        self.numbers[ALWAYS] = self.numbers[GOAL] = 0
        stack.push(GOAL)
        for proposition in range(2, 2 + whole.task.fact_count if every_fact else 2):
            self.numbers[proposition] = 0
            stack.push(proposition)
        while stack.size:
            wanted = stack.pop()
            tick(whole.monitor, length(achievers, wanted))
            for operator in members(achievers, wanted):
                for proposition in members(whole.preconditions, operator):
                    if self.numbers[proposition] < 0:
                        self.numbers[proposition] = 0
                        stack.push(proposition)
        for proposition in range(whole.proposition_count):
            if self.numbers[proposition] == 0:
                self.numbers[proposition] = self.proposition_count
                self.proposition_count += 1
        return 0

    cdef bint is_alone(self, int operator) noexcept:
        """Whether the operator is its label's only one."""
        return (operator == 0 or self.labels[operator - 1] != self.labels[operator]) and (
            operator + 1 == self.labels.size or self.labels[operator + 1] != self.labels[operator]
        )

    cdef bint is_dominated(self, int operator) noexcept:
        """Whether another outcome of the same action adds more, and needs no more."""
        cdef int other, step, action = self.actions[operator]
        cdef IntLists adds = self.adds, needs = self.preconditions
        for step in (1, -1):
            other = operator + step
            while action >= 0 and 0 <= other < self.actions.size and self.actions[other] == action:
                if (
                    length(adds, other) > length(adds, operator)
                    and _includes(adds, other, operator)
                    and _includes(needs, operator, other)
                ):
                    return True
                other += step
        return False


cdef inline bint _includes(IntLists lists, int larger, int smaller) noexcept:
    return includes(first(lists, larger), last(lists, larger), first(lists, smaller), last(lists, smaller))


cdef int _copy(IntLists source, int index, IntLists target) except -1:
    cdef int item
    for item in members(source, index):
        target.items.push(item)
    return 0


cdef class RelaxedTask:
    """The relaxation of `task`, where an action costs its least cost times `cost_scale`.

    With `merge`, an outcome is left out if another one does as much. With `every_fact`, those facts stay
    too that cannot help to reach the goal.
    """

    def __init__(self, task, double cost_scale, Monitor monitor, *, bint merge=True, bint every_fact=False):
        cdef _Pruned pruned = _Pruned(_Translation(task, monitor), every_fact)
        cdef const double* costs = doubles_of(task.minimum_costs)
        cdef DistinctLists seen = DistinctLists()
        cdef Array[int] seen_labels
        cdef int fact, operator, action, twin
        cdef double cost
        self.variable_count = task.variable_count
        self.proposition_count = pruned.proposition_count
        for fact in range(task.fact_count):
            self.fact_propositions.push(pruned.numbers[fact + 2])
        self.preconditions, self.adds = IntLists(), IntLists()
        for operator in range(pruned.labels.size):
            tick(monitor, 10)
            action = pruned.actions[operator]
            cost = costs[action] * cost_scale if action >= 0 else 0
            if merge and pruned.is_alone(operator):
                if pruned.is_dominated(operator):
                    continue
                _copy(pruned.preconditions, operator, seen)
                seen.items.push(-1)
                _copy(pruned.adds, operator, seen)
                twin = seen.intern()
                if twin < seen_labels.size:
                    if cost < self.label_costs[seen_labels[twin]]:
                        self.label_costs[seen_labels[twin]] = cost
                        self.label_actions[seen_labels[twin]] = action
                    continue
                seen_labels.push(self.label_costs.size)
            if operator == 0 or pruned.labels[operator] != pruned.labels[operator - 1]:
                self.label_starts.push(self.adds.count)
                self.label_actions.push(action)
                self.label_costs.push(cost)
                self.label_probabilities.push(pruned.probabilities[operator])
            self.labels.push(self.label_costs.size - 1)
            _copy(pruned.preconditions, operator, self.preconditions)
            _copy(pruned.adds, operator, self.adds)
            self.preconditions.close()
            self.adds.close()
        self.operator_count = self.adds.count
        self.label_starts.push(self.operator_count)
        self.consumers = self.preconditions.transposed(self.proposition_count)
        self.achievers = self.adds.transposed(self.proposition_count)
