"""Assembles the arrays of a ground task, for the PPDDL grounder and for `TaskBuilder`.

Formulas, effects and draws are lists of integers in tables that store equal lists once. A double takes two
integers. The layouts are:

    formula: is_or, term ...
    effect:  cost (2), the numbers of adds, deletes and uses, add ..., delete ..., use ..., draw ...
    draw:    formula, then (probability (2), effect) for each branch
"""

from libcpp.algorithm cimport sort, unique

from ssplan.containers cimport ints_of
from ssplan.native.uses cimport used
from ssplan.plugins.shared.containers.arrays cimport take_doubles, take_ints
from ssplan.plugins.shared.containers.lists cimport IntLists, first, length, members, push_double, read_double

from ssplan.task import Effects, Formulas, Ragged

cdef enum:
    EFFECT_HEADER = 5
    BRANCH_LENGTH = 3
    MOST_FORMULAS = 1 << 29  # a term needs two more bits


cdef class Assembler:
    def __init__(self, fact_variables):
        """Without `fact_variables`, the facts `2v` and `2v + 1` make up the variable `v`."""
        self._fact_variables_array = fact_variables
        if fact_variables is not None:
            self._fact_variables = ints_of(fact_variables)
        self._formulas, self._effects, self._draws = DistinctLists(), DistinctLists(), DistinctLists()
        self._required_starts.push(0)
        self.close_effect(self.mark(), 0)  # NO_EFFECT

    cdef bint _simplify(self, Py_ssize_t height, bint is_or) except -1:
        """Flattens and sorts the operands of a junction. False if they decide it."""
        cdef Py_ssize_t index = height
        cdef int term, formula, count, variable, previous = -1
        while index < self.terms.size:
            term = self.terms[index]
            if term == (ALWAYS if is_or else NEVER):
                return False
            if term >= 0 and term & 3 == COMPOUND:
                formula = term >> 2
                if first(self._formulas, formula)[0] == is_or:
                    count = length(self._formulas, formula) - 1
                    _append(&self.terms, first(self._formulas, formula) + 1, count)
                    term = -1
            if term < 0:
                self.terms[index] = self.terms.back()
                self.terms.pop()
            else:
                index += 1
        _sort_distinct(&self.terms, height)
        if not is_or:
            for index in range(height, self.terms.size):
                if self.terms[index] & 3 == HOLDS:
                    term = self.terms[index] >> 2
                    variable = term >> 1 if self._fact_variables == NULL else self._fact_variables[term]
                    if variable == previous:
                        return False
                    previous = variable
        return True

    cdef int close_junction(self, Py_ssize_t height, bint is_or) except? -3:
        cdef int term
        if not self._simplify(height, is_or):
            term = ALWAYS if is_or else NEVER
        elif self.terms.size == height:
            term = NEVER if is_or else ALWAYS
        elif self.terms.size == height + 1:
            term = self.terms[height]
        else:
            if self._formulas.count >= MOST_FORMULAS:
                raise MemoryError
            self._formulas.items.push(is_or)
            _append(&self._formulas.items, self.terms.data + height, self.terms.size - height)
            term = 4 * self._formulas.intern() + COMPOUND
        self.terms.size = height
        return term

    cdef int _formula(self, int term) except -2:
        """The number that stands for a term in the task."""
        cdef int[2] key = [term == NEVER, term]
        if term == ALWAYS:
            return -1
        if term != NEVER and term & 3 == COMPOUND:
            return term >> 2
        return self._formulas.intern_copy(key, 1 if term == NEVER else 2)

    cdef Mark mark(self) noexcept:
        return Mark(self.adds.size, self.deletes.size, self.draws.size, self.uses.size)

    cdef int push_uses(self, Lists uses, int effect) except -1:
        cdef int use
        for use in used(uses, effect):
            self.uses.push(use)
        return 0

    cdef int close_effect(self, Mark mark, double cost) except -1:
        _sort_distinct(&self.adds, mark.adds)
        _sort_distinct(&self.deletes, mark.deletes)
        # Equal draws stay: they are independent.
        sort(self.draws.data + mark.draws, self.draws.data + self.draws.size)
        sort(self.uses.data + mark.uses, self.uses.data + self.uses.size)
        cdef Array[int]* key = &self._effects.items
        push_double(self._effects, cost)
        key.push(self.adds.size - mark.adds)
        key.push(self.deletes.size - mark.deletes)
        key.push(self.uses.size - mark.uses)
        _append(key, self.adds.data + mark.adds, self.adds.size - mark.adds)
        _append(key, self.deletes.data + mark.deletes, self.deletes.size - mark.deletes)
        _append(key, self.uses.data + mark.uses, self.uses.size - mark.uses)
        _append(key, self.draws.data + mark.draws, self.draws.size - mark.draws)
        self.adds.size, self.deletes.size, self.draws.size = mark.adds, mark.deletes, mark.draws
        self.uses.size = mark.uses
        return self._effects.intern()

    cdef int close_draw(self, Py_ssize_t height, int condition) except -1:
        """Pushes the draw, or its parts if it has only one outcome. Without a condition it has no costs."""
        cdef Py_ssize_t index, other, end = height
        for index in range(height, self.branches.size):
            # Merging equal branches takes quadratic time, so it looks only at the first few.
            for other in range(height, min(end, height + 64)):
                if self.branches[other].effect == self.branches[index].effect:
                    self.branches[other].probability += self.branches[index].probability
                    break
            else:
                self.branches[end] = self.branches[index]
                end += 1
        self.branches.size = end

        cdef int effect = self.branches[height].effect
        cdef int* parts = first(self._effects, effect)
        cdef int size = length(self._effects, effect) - EFFECT_HEADER
        cdef bint is_certain = end == height + 1
        # To delete a fact when it holds is just to delete it.
        if is_certain and size == parts[3] == 1 and read_double(parts) == 0:
            if condition == 4 * parts[EFFECT_HEADER] + HOLDS:
                condition = ALWAYS
        if is_certain and (condition == ALWAYS or effect == NO_EFFECT):
            _append(&self.adds, parts + EFFECT_HEADER, parts[2])
            _append(&self.deletes, parts + EFFECT_HEADER + parts[2], parts[3])
            index = parts[2] + parts[3]
            _append(&self.uses, parts + EFFECT_HEADER + index, parts[4])
            _append(&self.draws, parts + EFFECT_HEADER + index + parts[4], size - index - parts[4])
        else:
            self._draws.items.push(self._formula(condition))
            for index in range(height, end):
                # Merged probabilities can round to either side of 1.
                push_double(self._draws, 1.0 if is_certain else min(self.branches[index].probability, 1.0))
                self._draws.items.push(self.branches[index].effect)
            self.draws.push(self._draws.intern())
        self.branches.size = height
        return 0

    cdef int _split_conjunction(self) except -2:
        """Moves the facts among the simplified terms to `_required`, and returns the formula of the rest."""
        cdef Py_ssize_t index, rest = 0
        for index in range(self.terms.size):
            if self.terms[index] & 3 == HOLDS:
                self._required.push(self.terms[index] >> 2)
            else:
                self.terms[rest] = self.terms[index]
                rest += 1
        self.terms.size = rest
        return self._formula(self.close_junction(0, False)) if rest else -1

    cdef int close_action(self, int origin, int effect, double cost) except -1:
        if not self._simplify(0, False):
            self.terms.clear()
            return 0
        self._action_formulas.push(self._split_conjunction())
        self._required_starts.push(self._required.size)
        self._action_effects.push(effect)
        self._action_costs.push(cost)
        self._origins.push(origin)
        return 0

    cdef int close_goal(self) except -1:
        cdef Py_ssize_t index, start = self._required.size
        self._goal_formula = self._split_conjunction() if self._simplify(0, False) else self._formula(NEVER)
        self._goal_facts = [self._required[index] for index in range(start, self._required.size)]
        self._required.size = start
        self.terms.clear()
        return 0

    cdef Py_ssize_t size(self) noexcept:
        """About how many integers it holds."""
        return (
            self.terms.size + self.adds.size + self.deletes.size + self.draws.size + self._required.size
            + self.uses.size + _size(self._formulas) + _size(self._effects) + _size(self._draws)
        )

    def set_goal(self, formula):
        """For Python, like `add_action`. builder.py describes their formulas and trees."""
        self.terms.push(_term(self, formula))
        self.close_goal()

    def add_action(self, int origin, precondition, tree):
        cdef Mark mark = self.mark()
        cdef double cost = _push_tree(self, tree)
        self.terms.push(_term(self, precondition))
        self.close_action(origin, self.close_effect(mark, 0), cost)

    # For Python code that shares parts. It passes terms, and the numbers of effects.

    def junction(self, bint is_or, terms):
        cdef int term
        for term in terms:
            self.terms.push(term)
        return self.close_junction(0, is_or)

    def effect(self, adds=(), deletes=(), uses=(), draws=(), shared=(), double cost=0):
        """A draw is a term and `(probability, effect)` pairs. `shared` effects happen, and are not copied."""
        cdef Mark mark = self.mark()
        cdef int item
        for item in adds:
            self.adds.push(item)
        for item in deletes:
            self.deletes.push(item)
        for item in uses:
            self.uses.push(item)
        for condition, branches in draws:
            for probability, item in branches:
                self.branches.push(Branch(probability, item))
            self.close_draw(0, condition)
        for item in shared:
            self._draws.items.push(self._formula(ALWAYS))
            push_double(self._draws, 1.0)
            self._draws.items.push(item)
            self.draws.push(self._draws.intern())
        return self.close_effect(mark, cost)

    def action(self, int origin, int precondition, int effect, double cost):
        self.terms.push(precondition)
        self.close_action(origin, effect, cost)

    def goal(self, int term):
        self.terms.push(term)
        self.close_goal()

    def __len__(self):
        return self.size()

    def arrays(self):
        """Ends the building. Returns each action's origin, and the fields of a `GroundTask` that were built.

        `minimum_costs` may be negative.
        """
        effects, least_costs = _effect_arrays(self._effects, self._draws)
        self._effects = self._draws = None
        action_effects = take_ints(&self._action_effects)
        action_costs = take_doubles(&self._action_costs)
        return take_ints(&self._origins), {
            "goal_facts": self._goal_facts,
            "goal_formula": self._goal_formula,
            "preconditions": Ragged(take_ints(&self._required_starts), take_ints(&self._required)),
            "precondition_formulas": take_ints(&self._action_formulas),
            "action_effects": action_effects,
            "action_costs": action_costs,
            "minimum_costs": action_costs + least_costs[action_effects],
            "formulas": _formula_arrays(self._formulas),
            "effects": effects,
        }


cdef int _term(Assembler assembler, formula) except? -3:
    cdef Py_ssize_t height = assembler.terms.size
    if isinstance(formula, int):
        return 4 * formula + HOLDS if formula >= 0 else 4 * ~formula + FAILS
    is_or, operands = formula
    for operand in operands:
        assembler.terms.push(_term(assembler, operand))
    return assembler.close_junction(height, is_or)


cdef double _push_tree(Assembler assembler, tree) except? -1:
    """Pushes an effect's parts, and returns the expected cost of those that have no condition."""
    cdef Py_ssize_t height = assembler.branches.size
    cdef double cost, expected = sum(tree.costs)
    cdef int fact, condition
    cdef Mark mark
    for fact in tree.adds:
        assembler.adds.push(fact)
    for fact in tree.deletes:
        assembler.deletes.push(fact)
    for use in tree.uses:
        assembler.uses.push(use)
    for formula, branches in tree.draws:
        condition, mark = _term(assembler, formula), assembler.mark()
        if condition != NEVER:
            for probability, branch in branches:
                cost = _push_tree(assembler, branch)
                if condition == ALWAYS:
                    expected, cost = expected + probability * cost, 0
                assembler.branches.push(Branch(probability, assembler.close_effect(mark, cost)))
            assembler.close_draw(height, condition)
    return expected


cdef object _take_ragged(IntLists lists):
    return Ragged(take_ints(&lists.starts), take_ints(&lists.items))


cdef int _add_list(IntLists lists, const int* items, Py_ssize_t count) except -1:
    _append(&lists.items, items, count)
    return lists.close()


cdef object _formula_arrays(DistinctLists table):
    cdef Array[int] is_or
    cdef IntLists literals = IntLists(), children = IntLists()
    cdef int formula, term
    for formula in range(table.count):
        is_or.push(first(table, formula)[0])
        for term in first(table, formula)[1:length(table, formula)]:
            if term & 3 == COMPOUND:
                children.items.push(term >> 2)
            else:
                literals.items.push(term >> 2 if term & 3 == HOLDS else ~(term >> 2))
        literals.close()
        children.close()
    return Formulas(is_or=take_ints(&is_or), literals=_take_ragged(literals), children=_take_ragged(children))


cdef tuple _effect_arrays(DistinctLists effects, DistinctLists draws):
    """The `Effects`, and a lower bound on the expected cost of each effect."""
    cdef Array[int] conditions, branch_starts, branch_effects
    cdef Array[double] probabilities, costs, least
    cdef int effect, draw, index, branch
    for draw in range(draws.count):
        conditions.push(draws.items[draws.starts[draw]])
        branch_starts.push(branch_effects.size)
        for index in range(draws.starts[draw] + 1, draws.starts[draw + 1], BRANCH_LENGTH):
            probabilities.push(read_double(draws.items.data + index))
            branch_effects.push(draws.items[index + 2])
    branch_starts.push(branch_effects.size)

    cdef IntLists adds = IntLists(), deletes = IntLists(), uses = IntLists(), made = IntLists()
    cdef int* parts
    cdef double expected
    for effect in range(effects.count):
        parts = first(effects, effect)
        costs.push(read_double(parts))
        least.push(costs.back())
        _add_list(adds, parts + EFFECT_HEADER, parts[2])
        _add_list(deletes, parts + EFFECT_HEADER + parts[2], parts[3])
        index = EFFECT_HEADER + parts[2] + parts[3]
        _add_list(uses, parts + index, parts[4])
        index += parts[4]
        _add_list(made, parts + index, length(effects, effect) - index)
        for draw in members(made, effect):
            expected = 0
            for branch in range(branch_starts[draw], branch_starts[draw + 1]):
                expected += probabilities[branch] * least[branch_effects[branch]]
            if expected < 0 or conditions[draw] == -1:
                least[effect] += expected
    arrays = Effects(
        adds=_take_ragged(adds),
        deletes=_take_ragged(deletes),
        costs=take_doubles(&costs),
        draws=_take_ragged(made),
        draw_conditions=take_ints(&conditions),
        branch_starts=take_ints(&branch_starts),
        branch_probabilities=take_doubles(&probabilities),
        branch_effects=take_ints(&branch_effects),
        uses=_take_ragged(uses) if uses.items.size else None,
    )
    return arrays, take_doubles(&least)


cdef inline Py_ssize_t _size(DistinctLists table) noexcept:
    return table.items.size + table.starts.size + 2 * table.slots.size


cdef inline int _append(Array[int]* target, const int* items, Py_ssize_t count) except -1:
    cdef int* room = target.extend(count)
    cdef Py_ssize_t index
    for index in range(count):
        room[index] = items[index]
    return 0


cdef inline void _sort_distinct(Array[int]* stack, Py_ssize_t height) noexcept:
    if stack.size > height + 1:
        sort(stack.data + height, stack.data + stack.size)
        stack.size = unique(stack.data + height, stack.data + stack.size) - stack.data
