"""Applies ground actions to packed states.

Most actions make at most one draw and have no conditions. On first use such an action is compiled to
a few word edits for each outcome. Any other has its effect tree walked in each state, over a list of
partial outcomes: the state so far, and which deletable variables were added to (an add beats a
delete, whichever comes first). Equal partial outcomes are merged after every draw, so forty independent
effects cost only as much as the distinct states that they lead to.
"""

from libc.string cimport memcmp, memcpy, memmove

from ssplan._ground.state_pool cimport Slot, tag_of
from ssplan.containers cimport doubles_of, ints_of, lists_of
from ssplan.monitor cimport tick

from ssplan.errors import InputError

cdef int TREE = -1
# The limit on outcomes is there to bound memory, so it shrinks for states that are wider than this.
cdef int NARROW_WORDS = 8


cdef class Outcomes:
    def __init__(self, task, StatePool pool, Conditions conditions, Monitor monitor):
        self.task, self.pool, self.conditions, self.monitor = task, pool, conditions, monitor
        self.width = pool.width
        self.max_outcomes = min(task.max_outcomes * NARROW_WORDS // max(self.width, NARROW_WORDS), 1 << 28)
        self.max_outcomes = max(self.max_outcomes, 1)
        effects = task.effects
        self.adds = lists_of(effects.adds)
        self.deletes = lists_of(effects.deletes)
        self.draws = lists_of(effects.draws)
        self.draw_conditions = ints_of(effects.draw_conditions)
        self.branch_starts = ints_of(effects.branch_starts)
        self.branch_effects = ints_of(effects.branch_effects)
        self.branch_probabilities = doubles_of(effects.branch_probabilities)
        self.effect_costs = doubles_of(effects.costs)
        self.action_effects = ints_of(task.action_effects)
        self.action_costs = doubles_of(task.action_costs)
        self.minimum_costs = doubles_of(task.minimum_costs)
        self.programs.assign(task.action_count, Program(0, 0))

    cdef double apply(self, int action, const uint64_t* state, const int* facts) except -1:
        """Appends the action's outcomes to `words` and `probabilities`, and returns its cost."""
        if self.programs[action].count == 0:
            _compile(self, action)
        cdef Program program = self.programs[action]
        if program.count == TREE:
            return _apply_tree(self, action, state, facts)
        cdef uint64_t* successor = self.words.extend(self.width * program.count)
        cdef const Edit* edit
        cdef Py_ssize_t branch, index
        for branch in range(program.first, program.first + program.count):
            self.probabilities.push(self.branches[branch].probability)
            for index in range(self.width):
                successor[index] = state[index]
            for index in range(self.branches[branch].first_edit, self.branches[branch].last_edit):
                edit = &self.edits[index]
                if state[edit.word] & edit.test_mask == edit.test_bits:
                    successor[edit.word] = successor[edit.word] & ~edit.mask | edit.bits
            successor += self.width
        return self.action_costs[action]


cdef inline int _length(Lists lists, int index) noexcept:
    return lists.starts[index + 1] - lists.starts[index]


cdef bint _is_flat(Outcomes self, int root) noexcept:
    if _length(self.draws, root) != 1:
        return _length(self.draws, root) == 0
    cdef int branch, draw = self.draws.items[self.draws.starts[root]]
    for branch in range(self.branch_starts[draw], self.branch_starts[draw + 1]):
        if _length(self.draws, self.branch_effects[branch]):
            return False
    return self.draw_conditions[draw] < 0


cdef int _compile(Outcomes self, int action) except -1:
    cdef int draw, branch, root = self.action_effects[action], first = self.branches.size
    if not _is_flat(self, root):
        first = self.deletable.size
        self.deletable.resize(first + self.width, 0)
        _mark_deletable(self, root, &self.deletable[first])
        self.programs[action] = Program(first, TREE)
        return 0
    if _length(self.draws, root) == 0:
        _compile_branch(self, 1.0, root, root)
    else:
        draw = self.draws.items[self.draws.starts[root]]
        for branch in range(self.branch_starts[draw], self.branch_starts[draw + 1]):
            _compile_branch(self, self.branch_probabilities[branch], root, self.branch_effects[branch])
    self.programs[action] = Program(first, self.branches.size - first)
    return 0


cdef int _compile_branch(Outcomes self, double probability, int root, int leaf) except -1:
    cdef int effect, index, fact, first = self.edits.size
    cdef Slot slot
    for effect in (root, leaf):
        for index in range(self.deletes.starts[effect], self.deletes.starts[effect + 1]):
            fact = self.deletes.items[index]
            slot = self.pool.slots[fact]
            if slot.bits == slot.mask == <uint64_t>1 << slot.shift:
                # A variable of one bit ends at its default either way.
                _add_edit(self, first, Edit(slot.word, 0, 0, slot.mask, 0))
            else:
                _add_edit(self, first, Edit(slot.word, slot.mask, slot.bits, slot.mask, 0))
        if leaf == root:
            break
    for effect in (root, leaf):
        for index in range(self.adds.starts[effect], self.adds.starts[effect + 1]):
            slot = self.pool.slots[self.adds.items[index]]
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
    cdef int index, draw, branch
    cdef Slot slot
    for index in range(self.deletes.starts[effect], self.deletes.starts[effect + 1]):
        slot = self.pool.slots[self.deletes.items[index]]
        mask[slot.word] |= slot.mask
    for index in range(self.draws.starts[effect], self.draws.starts[effect + 1]):
        draw = self.draws.items[index]
        for branch in range(self.branch_starts[draw], self.branch_starts[draw + 1]):
            _mark_deletable(self, self.branch_effects[branch], mask)


cdef double _apply_tree(Outcomes self, int action, const uint64_t* state, const int* facts) except -1:
    cdef Py_ssize_t index, size = self.width * sizeof(uint64_t)
    self.action, self.facts, self.cost = action, facts, self.action_costs[action]
    self.partial_words.assign(2 * self.width, 0)
    memcpy(self.partial_words.data, state, size)
    self.partial_probabilities.assign(1, 1.0)
    _walk(self, self.action_effects[action], 0, 1.0)
    for index in range(self.partial_probabilities.size):
        memcpy(self.words.extend(self.width), &self.partial_words[2 * self.width * index], size)
        self.probabilities.push(self.partial_probabilities[index])
    return max(self.cost, self.minimum_costs[action])


cdef int _walk(Outcomes self, int effect, Py_ssize_t begin, double chance) except -1:
    """Applies an effect, which happens with `chance`, to the partial outcomes from `begin` on."""
    cdef int index, draw, branch
    self.cost += chance * self.effect_costs[effect]
    _change(self, effect, begin)
    for index in range(self.draws.starts[effect], self.draws.starts[effect + 1]):
        draw = self.draws.items[index]
        if self.conditions.holds(self.draw_conditions[draw], self.facts):
            branch = self.branch_starts[draw]
            if self.branch_starts[draw + 1] == branch + 1:
                _walk(self, self.branch_effects[branch], begin, chance)
            else:
                _split(self, draw, begin, chance)
    return 0


cdef void _change(Outcomes self, int effect, Py_ssize_t begin) noexcept:
    cdef const uint64_t* deletable = &self.deletable[self.programs[self.action].first]
    cdef Py_ssize_t outcome, end = self.partial_probabilities.size
    cdef uint64_t* word
    cdef int index, fact
    cdef Slot slot
    for index in range(self.deletes.starts[effect], self.deletes.starts[effect + 1]):
        fact = self.deletes.items[index]
        if self.facts[self.conditions.fact_variables[fact]] == fact:
            slot = self.pool.slots[fact]
            for outcome in range(begin, end):
                word = &self.partial_words[2 * self.width * outcome + slot.word]
                word[0] &= ~slot.mask | word[self.width]
    for index in range(self.adds.starts[effect], self.adds.starts[effect + 1]):
        slot = self.pool.slots[self.adds.items[index]]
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
    for branch in range(self.branch_starts[draw], self.branch_starts[draw + 1]):
        tick(self.monitor, 2 * (end - begin))
        probability, start = self.branch_probabilities[branch], self.partial_probabilities.size
        copy = self.partial_words.extend((end - begin) * stride)
        memcpy(copy, &self.partial_words[begin * stride], (end - begin) * stride * sizeof(uint64_t))
        for index in range(begin, end):
            self.partial_probabilities.push(self.partial_probabilities[index] * probability)
        _walk(self, self.branch_effects[branch], start, chance * probability)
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
            "Raise it with --format ppddl:max_outcomes=N."
        )
    return 0
