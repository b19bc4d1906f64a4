"""Applies ground actions to packed states.

Most actions make at most one draw and have no conditions. On first use such an action is compiled to
a few word edits for each outcome. Any other has its effect tree walked in each state, over a list of
partial outcomes: the state so far, and which deletable variables were added to (an add beats a
delete, whichever comes first). Equal partial outcomes are merged after every draw, so forty independent
effects cost only as much as the distinct states that they lead to.

A change of a number is a draw for each value. Among such a *run* of draws, whose conditions are ascending
facts of one variable, bisection finds the one that is made.
"""

from libc.float cimport DBL_MIN
from libc.string cimport memcmp, memcpy, memmove

from ssplan.containers cimport doubles_of, ints_of, uniform
from ssplan.monitor cimport tick
from ssplan.native.packing cimport Slot, tag_of
from ssplan.native.task_view cimport length, listed, row, view_of
from ssplan.native.uses cimport has_uses, used, uses_of
from ssplan.ssp cimport FurtherCost

from ssplan._defaults import DEFAULTS
from ssplan.errors import InputError

cdef int TREE = -1
# The limit on outcomes is there to bound memory, so it shrinks for states that are wider than this.
cdef int NARROW_WORDS = 8


cdef class Outcomes:
    def __init__(self, task, StateRegistry registry, Conditions conditions, Monitor monitor):
        self.task, self.registry, self.conditions, self.monitor = task, registry, conditions, monitor
        self.width = registry.width
        self.max_outcomes = min(task.max_outcomes * NARROW_WORDS // max(self.width, NARROW_WORDS), 1 << 28)
        self.max_outcomes = max(self.max_outcomes, 1)
        self.view = view_of(task)
        self.compiled.assign(task.action_count, CompiledAction(0, 0))
        _index_draws(self)
        self.uses = uses_of(task)
        self.use_resources, self.use_amounts = ints_of(task.use_resources), doubles_of(task.use_amounts)
        if self.uses.starts != NULL:
            _find_metered(self)

    cdef int meter(self, const int* facts, Transitions transitions) except -1:
        cdef int position, root
        if self.uses.starts != NULL:
            self.facts = facts
            for position in range(transitions.actions.size):
                root = self.view.action_effects[transitions.actions[position]]
                _meter(self, root, 1, position, transitions)
        return 0

    cdef double apply(self, int action, const uint64_t* state, const int* facts) except -1:
        """Appends the action's outcomes to `words` and `probabilities`, and returns its cost."""
        if self.compiled[action].count == 0:
            _compile(self, action)
        cdef CompiledAction compiled = self.compiled[action]
        if compiled.count == TREE:
            return _apply_tree(self, action, state, facts)
        cdef uint64_t* successor = self.words.extend(self.width * compiled.count)
        cdef const Edit* edit
        cdef Py_ssize_t branch, index
        for branch in range(compiled.first, compiled.first + compiled.count):
            self.probabilities.push(self.branches[branch].probability)
            for index in range(self.width):
                successor[index] = state[index]
            for index in range(self.branches[branch].first_edit, self.branches[branch].last_edit):
                edit = &self.edits[index]
                if state[edit.word] & edit.test_mask == edit.test_bits:
                    successor[edit.word] = successor[edit.word] & ~edit.mask | edit.bits
            successor += self.width
        return self.view.action_costs[action]


cdef int _index_draws(Outcomes self) except -1:
    cdef const int* draws = self.view.draws.items
    cdef const int* variables = self.view.fact_variables
    cdef int draw, formula, effect, place, stop, key, following
    self.keys.assign(self.view.draw_count, -1)
    for draw in range(self.view.draw_count):
        formula = self.view.conditions[draw]
        if formula >= 0 and length(self.view.literals, formula) == 1:
            if length(self.view.children, formula) == 0:
                self.keys[draw] = max(row(self.view.literals, formula)[0], -1)
    self.run_ends.resize(self.view.draws.starts[self.view.effect_count], 0)
    for effect in range(self.view.effect_count):
        stop, following = self.view.draws.starts[effect + 1], -1
        for place in reversed(range(self.view.draws.starts[effect], stop)):
            key = self.keys[draws[place]]
            self.run_ends[place] = place + 1
            if 0 <= key < following and variables[key] == variables[following]:
                self.run_ends[place] = self.run_ends[place + 1]
            following = key
    return 0


cdef inline int _draw_made(Outcomes self, int place) noexcept:
    """The draw of the run from `place` on whose condition holds, or -1."""
    cdef const int* draws = self.view.draws.items
    cdef int middle, end = self.run_ends[place], key = self.keys[draws[place]]
    if key < 0:
        return draws[place] if self.conditions.holds(self.view.conditions[draws[place]], self.facts) else -1
    cdef int held = self.facts[self.view.fact_variables[key]]
    # Most runs leave no value out.
    middle = place + held - key
    if place <= middle < end and self.keys[draws[middle]] == held:
        return draws[middle]
    while end - place > 1:
        middle = (place + end) // 2
        if self.keys[draws[middle]] <= held:
            place = middle
        else:
            end = middle
    return draws[place] if self.keys[draws[place]] == held else -1


cdef int _find_metered(Outcomes self) except -1:
    cdef int effect, draw, branch
    cdef bint found
    for effect in range(self.view.effect_count):
        found = has_uses(self.uses, effect)
        for draw in listed(self.view.draws, effect):
            for branch in listed(self.view.branches, draw):
                found |= self.is_metered[branch]
        self.is_metered.push(found)
    return 0


cdef int _meter(Outcomes self, int effect, double chance, int position, Transitions transitions) except -1:
    if not self.is_metered[effect]:
        return 0
    cdef Array[FurtherCost]* found = &transitions.further_costs
    cdef Py_ssize_t index
    cdef int use, draw, branch, place = self.view.draws.starts[effect]
    for use in used(self.uses, effect):
        index = found.size - 1
        while index >= 0 and found.data[index].position == position:
            if found.data[index].which == self.use_resources[use]:
                found.data[index].amount += chance * self.use_amounts[use]
                break
            index -= 1
        else:
            found.push(FurtherCost(position, self.use_resources[use], chance * self.use_amounts[use]))
    while place < self.view.draws.starts[effect + 1]:
        draw, place = _draw_made(self, place), self.run_ends[place]
        if draw >= 0:
            for branch in range(self.view.branches.starts[draw], self.view.branches.starts[draw + 1]):
                _meter(
                    self, self.view.branches.items[branch], chance * self.view.probabilities[branch],
                    position, transitions,
                )
    return 0


cdef bint _is_flat(Outcomes self, int root) noexcept:
    if length(self.view.draws, root) != 1:
        return length(self.view.draws, root) == 0
    cdef int branch, draw = row(self.view.draws, root)[0]
    for branch in listed(self.view.branches, draw):
        if length(self.view.draws, branch):
            return False
    return self.view.conditions[draw] < 0


cdef int _compile(Outcomes self, int action) except -1:
    cdef int draw, branch, root = self.view.action_effects[action], first = self.branches.size
    if not _is_flat(self, root):
        first = self.deletable.size
        self.deletable.resize(first + self.width, 0)
        _mark_deletable(self, root, &self.deletable[first])
        self.compiled[action] = CompiledAction(first, TREE)
        return 0
    if length(self.view.draws, root) == 0:
        _compile_branch(self, 1.0, root, root)
    else:
        draw = row(self.view.draws, root)[0]
        for branch in range(self.view.branches.starts[draw], self.view.branches.starts[draw + 1]):
            _compile_branch(self, self.view.probabilities[branch], root, self.view.branches.items[branch])
    self.compiled[action] = CompiledAction(first, self.branches.size - first)
    return 0


cdef int _compile_branch(Outcomes self, double probability, int root, int leaf) except -1:
    cdef int effect, fact, first = self.edits.size
    cdef Slot slot
    for effect in (root, leaf):
        for fact in listed(self.view.deletes, effect):
            slot = self.registry.slots[fact]
            if slot.bits == slot.mask == <uint64_t>1 << slot.shift:
                # A variable of one bit ends at its default either way.
                _add_edit(self, first, Edit(slot.word, 0, 0, slot.mask, 0))
            else:
                _add_edit(self, first, Edit(slot.word, slot.mask, slot.bits, slot.mask, 0))
        if leaf == root:
            break
    for effect in (root, leaf):
        for fact in listed(self.view.adds, effect):
            slot = self.registry.slots[fact]
            _add_edit(self, first, Edit(slot.word, 0, 0, slot.mask, slot.bits))
    self.branches.push(Branch(probability, first, self.edits.size))
    return 0


cdef int _add_edit(Outcomes self, int first, Edit edit) except -1:
    cdef Edit* last = &self.edits.back() if self.edits.size > first else NULL
    if last != NULL and last.word == edit.word and last.test_mask == 0 and edit.test_mask == 0:
        last.bits = last.bits & ~edit.mask | edit.bits
        last.mask |= edit.mask
    else:
        self.edits.push(edit)
    return 0


cdef void _mark_deletable(Outcomes self, int effect, uint64_t* mask) noexcept:
    cdef int fact, draw, branch
    for fact in listed(self.view.deletes, effect):
        mask[self.registry.slots[fact].word] |= self.registry.slots[fact].mask
    for draw in listed(self.view.draws, effect):
        for branch in listed(self.view.branches, draw):
            _mark_deletable(self, branch, mask)


cdef double _apply_tree(Outcomes self, int action, const uint64_t* state, const int* facts) except -1:
    cdef Py_ssize_t index, size = self.width * sizeof(uint64_t)
    self.action, self.facts, self.cost = action, facts, self.view.action_costs[action]
    self.partial_words.assign(2 * self.width, 0)
    memcpy(self.partial_words.data, state, size)
    self.partial_probabilities.assign(1, 1.0)
    _walk(self, self.view.action_effects[action], 0, 1.0)
    for index in range(self.partial_probabilities.size):
        memcpy(self.words.extend(self.width), &self.partial_words[2 * self.width * index], size)
        self.probabilities.push(self.partial_probabilities[index])
    return max(self.cost, self.view.minimum_costs[action])


cdef int _walk(Outcomes self, int effect, Py_ssize_t begin, double chance) except -1:
    """Applies an effect, which happens with `chance`, to the partial outcomes from `begin` on."""
    cdef int draw, place = self.view.draws.starts[effect]
    self.cost += chance * self.view.costs[effect]
    _change(self, effect, begin)
    while place < self.view.draws.starts[effect + 1]:
        draw, place = _draw_made(self, place), self.run_ends[place]
        if draw >= 0:
            if length(self.view.branches, draw) == 1:
                _walk(self, row(self.view.branches, draw)[0], begin, chance)
            elif self.generator != NULL:
                _walk(self, _sample(self, draw), begin, chance)
            else:
                _split(self, draw, begin, chance)
    return 0


cdef int _sample(Outcomes self, int draw) noexcept:
    cdef int branch = self.view.branches.starts[draw]
    cdef double rest = uniform(self.generator) - self.view.probabilities[branch]
    while rest >= 0 and branch + 1 < self.view.branches.starts[draw + 1]:
        branch += 1
        rest -= self.view.probabilities[branch]
    return self.view.branches.items[branch]


cdef void _change(Outcomes self, int effect, Py_ssize_t begin) noexcept:
    cdef const uint64_t* deletable = &self.deletable[self.compiled[self.action].first]
    cdef Py_ssize_t outcome, end = self.partial_probabilities.size
    cdef uint64_t* word
    cdef int fact
    cdef Slot slot
    for fact in listed(self.view.deletes, effect):
        if self.facts[self.view.fact_variables[fact]] == fact:
            slot = self.registry.slots[fact]
            for outcome in range(begin, end):
                word = &self.partial_words[2 * self.width * outcome + slot.word]
                word[0] &= ~slot.mask | word[self.width]
    for fact in listed(self.view.adds, effect):
        slot = self.registry.slots[fact]
        for outcome in range(begin, end):
            word = &self.partial_words[2 * self.width * outcome + slot.word]
            word[0] = word[0] & ~slot.mask | slot.bits
            word[self.width] |= slot.mask & deletable[slot.word]


cdef int _split(Outcomes self, int draw, Py_ssize_t begin, double chance) except -1:
    """Replaces the partial outcomes from `begin` on by one copy for each branch of the draw."""
    cdef Py_ssize_t index, start, stride = 2 * self.width, end = self.partial_probabilities.size
    cdef double probability
    cdef uint64_t* copy
    cdef int branch
    for branch in range(self.view.branches.starts[draw], self.view.branches.starts[draw + 1]):
        tick(self.monitor, 2 * (end - begin))
        probability, start = self.view.probabilities[branch], self.partial_probabilities.size
        copy = self.partial_words.extend((end - begin) * stride)
        memcpy(copy, &self.partial_words[begin * stride], (end - begin) * stride * sizeof(uint64_t))
        for index in range(begin, end):
            # An outcome must not vanish by underflow: it may be a dead end.
            self.partial_probabilities.push(max(self.partial_probabilities[index] * probability, DBL_MIN))
        _walk(self, self.view.branches.items[branch], start, chance * probability)
        if self.partial_probabilities.size - end > self.max_outcomes:
            _merge(self, end, end)
    return _merge(self, end, begin)


cdef int _merge(Outcomes self, Py_ssize_t source, Py_ssize_t target) except -1:
    """Moves the partial outcomes from `source` on down to `target`, adding up equal ones."""
    cdef Py_ssize_t index, position, stride = 2 * self.width, kept = target, capacity = 4
    cdef Py_ssize_t size = stride * sizeof(uint64_t)
    cdef const uint64_t* words
    while capacity < 2 * (self.partial_probabilities.size - source):
        capacity *= 2
    self.buckets.assign(capacity, -1)
    for index in range(source, self.partial_probabilities.size):
        words = &self.partial_words[index * stride]
        position = tag_of(words, stride) & (capacity - 1)
        while self.buckets[position] >= 0 and memcmp(
            words, &self.partial_words[self.buckets[position] * stride], size
        ):
            position = (position + 1) & (capacity - 1)
        if self.buckets[position] >= 0:
            self.partial_probabilities[self.buckets[position]] += self.partial_probabilities[index]
        else:
            memmove(&self.partial_words[kept * stride], words, size)
            self.partial_probabilities[kept] = self.partial_probabilities[index]
            self.buckets[position] = kept
            kept += 1
    self.partial_words.size, self.partial_probabilities.size = kept * stride, kept
    if kept - target > self.max_outcomes:
        raise InputError(
            f"the action {self.task.action_names[self.action]} has more than {self.max_outcomes:,} "
            "outcomes in one state, which is past the limit max_outcomes. "
            f"Raise it with --format {DEFAULTS['format']}:max_outcomes=N."
        )
    return 0
