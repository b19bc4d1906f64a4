"""Builds the arrays of a ground task.

Formulas, effects and draws are lists of integers in tables that store equal lists once. A double takes two
integers. The layouts are:

    formula: is_or, term ...
    effect:  cost (2), number of adds, number of deletes, add ..., delete ..., draw ...
    draw:    formula, then (probability (2), effect) for each branch
"""

from libc.stdint cimport uint32_t
from libc.string cimport memcmp, memcpy
from libcpp.algorithm cimport sort, unique

from ssplan.containers cimport ints_of, mix
from ssplan.plugins.shared.containers.arrays cimport take_doubles, take_ints

from ssplan.task import Effects, Formulas, Ragged

cdef enum:
    EFFECT_HEADER = 4
    BRANCH_LENGTH = 3
    MOST_NUMBERS = 1 << 29


cdef class ListTable:
    """Open addressing. A slot holds a list's hash in its upper half, and its number plus 1 in the lower."""

    def __cinit__(self):
        self.starts.push(0)
        self.slots.assign(16, 0)

    cdef int find(self, const int* key, int length) noexcept:
        return <int><uint32_t>self.slots[self._slot(key, length, _hash(key, length))] - 1

    cdef int intern(self, const int* key, int length) except -1:
        cdef uint64_t code = _hash(key, length)
        cdef Py_ssize_t slot = self._slot(key, length, code)
        if self.slots[slot]:
            return <int><uint32_t>self.slots[slot] - 1
        if self.starts.size >= MOST_NUMBERS or self.items.size + length >= 4LL * MOST_NUMBERS:
            raise MemoryError
        self.slots[slot] = code << 32 | <uint64_t>self.starts.size
        _append(&self.items, key, length)
        self.starts.push(self.items.size)
        if 3 * self.starts.size > 2 * self.slots.size:
            self._grow()
        return self.starts.size - 2

    cdef Py_ssize_t _slot(self, const int* key, int length, uint64_t code) noexcept:
        cdef Py_ssize_t slot = code & (self.slots.size - 1)
        cdef int* bounds
        while self.slots[slot]:
            if self.slots[slot] >> 32 == code:
                bounds = self.starts.data + <uint32_t>self.slots[slot] - 1
                if bounds[1] - bounds[0] == length:
                    if memcmp(self.items.data + bounds[0], key, length * sizeof(int)) == 0:
                        break
            slot = (slot + 1) & (self.slots.size - 1)
        return slot

    cdef int _grow(self) except -1:
        cdef Array[uint64_t] grown
        cdef Py_ssize_t old, slot
        grown.assign(2 * self.slots.size, 0)
        for old in range(self.slots.size):
            if self.slots[old]:
                slot = (self.slots[old] >> 32) & (grown.size - 1)
                while grown[slot]:
                    slot = (slot + 1) & (grown.size - 1)
                grown[slot] = self.slots[old]
        self.slots.swap(grown)
        return 0


cdef class TaskBuilder:
    """With `merge_actions`, an action is left out if it equals an earlier one in all but its origin."""

    def __init__(self, fact_variables, bint merge_actions):
        self._fact_variables_array = fact_variables
        self._fact_variables = ints_of(fact_variables)
        self._formulas, self._effects, self._draws = ListTable(), ListTable(), ListTable()
        self._distinct_actions = ListTable() if merge_actions else None
        self._required_starts.push(0)
        self._key.assign(EFFECT_HEADER, 0)
        self._effects.intern(self._key.data, EFFECT_HEADER)

    cdef bint _simplify(self, Py_ssize_t height, bint is_or) except -1:
        """Flattens and sorts the operands of a junction. False if they decide it."""
        cdef Py_ssize_t index = height
        cdef int term, start, previous = -1
        while index < self.terms.size:
            term = self.terms[index]
            if term == (ALWAYS if is_or else NEVER):
                return False
            if term >= 0 and term & 3 == COMPOUND:
                start = self._formulas.starts[term >> 2]
                if self._formulas.items[start] == is_or:
                    _append(
                        &self.terms,
                        self._formulas.items.data + start + 1,
                        self._formulas.starts[(term >> 2) + 1] - start - 1,
                    )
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
                    if self._fact_variables[self.terms[index] >> 2] == previous:
                        return False
                    previous = self._fact_variables[self.terms[index] >> 2]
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
            self._key.assign(1, is_or)
            _append(&self._key, self.terms.data + height, self.terms.size - height)
            term = 4 * self._formulas.intern(self._key.data, self._key.size) + COMPOUND
        self.terms.size = height
        return term

    cdef int _formula(self, int term) except -2:
        """The number that stands for a term in the task."""
        cdef int[2] key = [term == NEVER, term]
        if term == ALWAYS:
            return -1
        if term != NEVER and term & 3 == COMPOUND:
            return term >> 2
        return self._formulas.intern(key, 1 if term == NEVER else 2)

    cdef Mark mark(self) noexcept:
        return Mark(self.adds.size, self.deletes.size, self.draws.size)

    cdef int close_effect(self, Mark mark, double cost) except -1:
        _sort_distinct(&self.adds, mark.adds)
        _sort_distinct(&self.deletes, mark.deletes)
        # Equal draws stay: they are independent.
        sort(self.draws.data + mark.draws, self.draws.data + self.draws.size)
        self._key.clear()
        _append_double(&self._key, cost)
        self._key.push(self.adds.size - mark.adds)
        self._key.push(self.deletes.size - mark.deletes)
        _append(&self._key, self.adds.data + mark.adds, self.adds.size - mark.adds)
        _append(&self._key, self.deletes.data + mark.deletes, self.deletes.size - mark.deletes)
        _append(&self._key, self.draws.data + mark.draws, self.draws.size - mark.draws)
        self.adds.size, self.deletes.size, self.draws.size = mark.adds, mark.deletes, mark.draws
        return self._effects.intern(self._key.data, self._key.size)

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
        cdef int* parts = self._effects.items.data + self._effects.starts[effect]
        cdef int length = self._effects.starts[effect + 1] - self._effects.starts[effect] - EFFECT_HEADER
        cdef bint is_certain = end == height + 1
        # To delete a fact when it holds is just to delete it.
        if is_certain and length == parts[3] == 1 and _double_at(parts) == 0:
            if condition == 4 * parts[EFFECT_HEADER] + HOLDS:
                condition = ALWAYS
        if is_certain and (condition == ALWAYS or effect == NO_EFFECT):
            _append(&self.adds, parts + EFFECT_HEADER, parts[2])
            _append(&self.deletes, parts + EFFECT_HEADER + parts[2], parts[3])
            _append(&self.draws, parts + EFFECT_HEADER + parts[2] + parts[3], length - parts[2] - parts[3])
        else:
            self._key.assign(1, self._formula(condition))
            for index in range(height, end):
                _append_double(&self._key, 1.0 if is_certain else self.branches[index].probability)
                self._key.push(self.branches[index].effect)
            self.draws.push(self._draws.intern(self._key.data, self._key.size))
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
        cdef int start = self._required.size
        cdef int formula = self._split_conjunction()
        if self._distinct_actions is not None:
            self._key.assign(1, formula)
            self._key.push(effect)
            _append_double(&self._key, cost)
            _append(&self._key, self._required.data + start, self._required.size - start)
            if self._distinct_actions.intern(self._key.data, self._key.size) < self._origins.size:
                self._required.size = start
                return 0
        self._required_starts.push(self._required.size)
        self._action_formulas.push(formula)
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
        """About how many integers the builder holds."""
        return (
            self.terms.size + self.adds.size + self.deletes.size + self.draws.size + self._required.size
            + _size(self._formulas) + _size(self._effects) + _size(self._draws)
        )

    def arrays(self):
        """Ends the building. Returns each action's origin, and the fields of a `GroundTask` that were built.

        `minimum_costs` may be negative.
        """
        self._distinct_actions = None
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


cdef class _RaggedBuilder:
    cdef Array[int] starts
    cdef Array[int] items

    cdef int begin_row(self) except -1:
        self.starts.push(self.items.size)
        return 0

    cdef int add_row(self, const int* items, Py_ssize_t count) except -1:
        self.begin_row()
        return _append(&self.items, items, count)

    cdef object take(self):
        self.begin_row()
        return Ragged(take_ints(&self.starts), take_ints(&self.items))


cdef object _formula_arrays(ListTable table):
    cdef Array[int] is_or
    cdef _RaggedBuilder literals = _RaggedBuilder(), children = _RaggedBuilder()
    cdef int formula, index, term
    for formula in range(table.starts.size - 1):
        is_or.push(table.items[table.starts[formula]])
        literals.begin_row()
        children.begin_row()
        for index in range(table.starts[formula] + 1, table.starts[formula + 1]):
            term = table.items[index]
            if term & 3 == COMPOUND:
                children.items.push(term >> 2)
            else:
                literals.items.push(term >> 2 if term & 3 == HOLDS else ~(term >> 2))
    return Formulas(is_or=take_ints(&is_or), literals=literals.take(), children=children.take())


cdef tuple _effect_arrays(ListTable effects, ListTable draws):
    """The `Effects`, and a lower bound on the expected cost of each effect."""
    cdef Array[int] conditions, branch_starts, branch_effects
    cdef Array[double] probabilities, costs, least
    cdef int effect, draw, index, branch
    for draw in range(draws.starts.size - 1):
        conditions.push(draws.items[draws.starts[draw]])
        branch_starts.push(branch_effects.size)
        for index in range(draws.starts[draw] + 1, draws.starts[draw + 1], BRANCH_LENGTH):
            probabilities.push(_double_at(draws.items.data + index))
            branch_effects.push(draws.items[index + 2])
    branch_starts.push(branch_effects.size)

    cdef _RaggedBuilder adds = _RaggedBuilder(), deletes = _RaggedBuilder(), made = _RaggedBuilder()
    cdef int* parts
    cdef double expected
    for effect in range(effects.starts.size - 1):
        parts = effects.items.data + effects.starts[effect]
        costs.push(_double_at(parts))
        least.push(costs.back())
        adds.add_row(parts + EFFECT_HEADER, parts[2])
        deletes.add_row(parts + EFFECT_HEADER + parts[2], parts[3])
        made.begin_row()
        for index in range(
            effects.starts[effect] + EFFECT_HEADER + parts[2] + parts[3], effects.starts[effect + 1]
        ):
            draw = effects.items[index]
            made.items.push(draw)
            expected = 0
            for branch in range(branch_starts[draw], branch_starts[draw + 1]):
                expected += probabilities[branch] * least[branch_effects[branch]]
            if expected < 0 or conditions[draw] == -1:
                least[effect] += expected
    arrays = Effects(
        adds=adds.take(),
        deletes=deletes.take(),
        costs=take_doubles(&costs),
        draws=made.take(),
        draw_conditions=take_ints(&conditions),
        branch_starts=take_ints(&branch_starts),
        branch_probabilities=take_doubles(&probabilities),
        branch_effects=take_ints(&branch_effects),
    )
    return arrays, take_doubles(&least)


cdef inline Py_ssize_t _size(ListTable table) noexcept:
    return table.items.size + table.starts.size + 2 * table.slots.size


cdef inline uint64_t _hash(const int* key, int length) noexcept:
    cdef uint64_t code = length
    cdef int index
    for index in range(length):
        code = (code + <uint32_t>key[index]) * 0x9e3779b97f4a7c15ULL
        code ^= code >> 29
    return mix(code) >> 32


cdef inline int _append(Array[int]* target, const int* items, Py_ssize_t count) except -1:
    cdef int* room = target.extend(count)
    cdef Py_ssize_t index
    for index in range(count):
        room[index] = items[index]
    return 0


cdef inline int _append_double(Array[int]* target, double value) except -1:
    if value == 0:
        value = 0  # -0.0 has other bits
    memcpy(target.extend(2), &value, sizeof(double))
    return 0


cdef inline double _double_at(const int* items) noexcept:
    cdef double value
    memcpy(&value, items, sizeof(double))
    return value


cdef inline void _sort_distinct(Array[int]* stack, Py_ssize_t height) noexcept:
    if stack.size > height + 1:
        sort(stack.data + height, stack.data + stack.size)
        stack.size = unique(stack.data + height, stack.data + stack.size) - stack.data
