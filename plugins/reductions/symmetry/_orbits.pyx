"""Maps the states that differ only in the names of interchangeable objects to one of them.

The objects of a class are its *members*. A member's *signature* is a hash of the roles in which it holds, and
an orbit's representative is the state whose members have descending signatures. States that come one after
another differ little, so the roles are kept for the *loaded* state and only brought up to date.

A member is a *copy* if it holds in the same roles as the one before it. Exchanging the two then leaves the
state as it is, and turns an action into one with the same cost and the same distribution over orbits. So an
action is *redundant* if it mentions facts of a copy more often than those of the member before. Each such
exchange moves mentions towards the first member, so a chain of them ends in an action that is not redundant.
"""

cimport cython
from libc.stdint cimport uint64_t

from ssplan.containers cimport Array, Lists, mix
from ssplan.native.packing cimport Canonicaliser, Slot, StateRegistry, fact_in
from ssplan.native.task_view cimport Span, TaskView, listed, view_of

cdef extern from *:
    int __builtin_ctzll(uint64_t)


cdef struct Cell:
    int member  # -1 for a fact of no member
    int role
    uint64_t code  # of the role

cdef struct Member:
    uint64_t signature
    int number

cdef struct Row:
    int facts  # where the member's facts start in `table`
    int roles  # where its words start in `roles`
    int width  # their number

cdef struct Class:
    int first_member
    int last_member


@cython.final
cdef class Orbits(Canonicaliser):
    cdef Array[Cell] cells  # by fact
    cdef Array[Class] classes
    cdef Array[Row] rows  # by member
    cdef Array[int] table
    cdef Array[uint64_t] watched  # by word of a state: the variables with a member's fact
    cdef Array[int] bit_variables  # by bit of a state, for those variables
    cdef Array[int] favoured  # for each action, the members that it mentions more often than the one before
    cdef Array[int] favoured_starts

    cdef Array[uint64_t] loaded
    cdef Array[uint64_t] roles  # of each member: a bit for each role in which it holds
    cdef Array[uint64_t] signatures  # by member
    cdef Array[Member] members  # in the representative's order
    cdef Array[int] gained  # the facts that the representative has, and the loaded state has not
    cdef Array[char] is_copy  # by member

    def __init__(self, task, StateRegistry registry):
        super().__init__(task, registry)
        self.needs_lifting = len(task.interchangeable) > 0
        self.cells.assign(task.fact_count, Cell(-1, 0, 0))
        variables = set()
        for facts in task.interchangeable:
            self.classes.push(Class(self.rows.size, self.rows.size + len(facts)))
            variables.update(task.fact_variables[facts].ravel().tolist())
            for row in facts.tolist():
                self.rows.push(Row(self.table.size, self.roles.size, (len(row) + 63) // 64))
                self.roles.resize(self.roles.size + self.rows.back().width, 0)
                for role, fact in enumerate(row):
                    self.cells[fact] = Cell(self.rows.size - 1, role, mix(role + 1))
                    self.table.push(fact)
        self.signatures.assign(self.rows.size, 0)
        self.members.assign(self.rows.size, Member(0, 0))
        self.is_copy.assign(self.rows.size, False)
        self.gained.assign(len(variables), 0)
        self.loaded.assign(registry.width, 0)
        self.watched.assign(registry.width, 0)
        self.bit_variables.assign(64 * registry.width, -1)
        for variable in variables:
            self._watch(variable)
        self._list_favoured(view_of(task))

    def lifter(self, ssp, states, actions):
        from ssplan.plugins.reductions.symmetry._lifting import OrbitLifter

        return OrbitLifter(ssp, states, actions)

    cdef void canonicalise(self, uint64_t* packed, Py_ssize_t count) noexcept:
        cdef Py_ssize_t index
        for index in range(count):
            self._sort_members(packed + index * self.registry.width)

    cdef Py_ssize_t thin_out(self, const uint64_t* packed, uint64_t* actions, Py_ssize_t count) noexcept:
        cdef Lists favoured = Lists(self.favoured_starts.data, self.favoured.data)
        cdef Py_ssize_t index, kept = 0
        cdef Class span
        cdef int member
        cdef bint has_copies = False
        self._load(packed)
        for span in self.classes.data[:self.classes.size]:
            for member in range(span.first_member + 1, span.last_member):
                self.is_copy[member] = self._have_equal_roles(member - 1, member)
                has_copies |= self.is_copy[member]
        if not has_copies:
            return count
        for index in range(count):
            for member in listed(favoured, <int>actions[index]):
                if self.is_copy[member]:
                    break
            else:
                actions[kept] = actions[index]
                kept += 1
        return kept

    cdef void _watch(self, int variable) noexcept:
        cdef Slot slot = self.registry.variable_slots[variable]
        cdef int bit
        self.watched[slot.word] |= slot.mask
        for bit in range(64):
            if slot.mask >> bit & 1:
                self.bit_variables[64 * slot.word + bit] = variable
        self._toggle(self.registry.defaults[variable], 1)

    cdef int _list_favoured(self, TaskView task) except -1:
        cdef Array[int] mentions, counts
        cdef int action, member
        counts.assign(self.rows.size, 0)
        self.favoured_starts.push(0)
        for action in range(task.action_count):
            mentions.clear()
            self._mention(listed(task.preconditions, action), &mentions)
            self._mention_effect(&task, task.action_effects[action], &mentions)
            for member in mentions.data[:mentions.size]:
                counts.data[member] += 1
            for member in mentions.data[:mentions.size]:
                if member > 0 and counts[member] > counts[member - 1]:
                    if self.favoured.size == self.favoured_starts.back() or self.favoured.back() != member:
                        self.favoured.push(member)
            for member in mentions.data[:mentions.size]:
                counts[member] = 0
            self.favoured_starts.push(self.favoured.size)
        return 0

    cdef int _mention_effect(self, const TaskView* task, int effect, Array[int]* mentions) except -1:
        cdef int draw, branch
        self._mention(listed(task.adds, effect), mentions)
        self._mention(listed(task.deletes, effect), mentions)
        for draw in listed(task.draws, effect):
            for branch in listed(task.branches, draw):
                self._mention_effect(task, branch, mentions)
        return 0

    cdef int _mention(self, Span facts, Array[int]* mentions) except -1:
        cdef int fact
        for fact in facts:
            if self.cells[fact].member >= 0:
                mentions.push(self.cells[fact].member)
        return 0

    cdef inline void _load(self, const uint64_t* packed) noexcept:
        cdef uint64_t changed
        cdef int word, variable
        for word in range(self.registry.width):
            changed = (packed[word] ^ self.loaded[word]) & self.watched[word]
            while changed:
                variable = self.bit_variables[64 * word + __builtin_ctzll(changed)]
                self._toggle(fact_in(self.registry, self.loaded.data, variable), -1)
                self._toggle(fact_in(self.registry, packed, variable), 1)
                changed &= ~self.registry.variable_slots[variable].mask
            self.loaded[word] = packed[word]

    cdef inline void _toggle(self, int fact, int sign) noexcept:
        cdef Cell cell = self.cells[fact]
        if cell.member >= 0:
            self.signatures.data[cell.member] += <uint64_t>sign * cell.code
            self.roles.data[self.rows[cell.member].roles + (cell.role >> 6)] ^= 1ULL << (cell.role & 63)

    cdef inline bint _have_equal_roles(self, int member, int other) noexcept:
        cdef int word
        for word in range(self.rows[member].width):
            if self.roles[self.rows[member].roles + word] != self.roles[self.rows[other].roles + word]:
                return False
        return True

    cdef inline void _sort_members(self, uint64_t* packed) noexcept:
        cdef Member* members = self.members.data
        cdef const Slot* slot
        cdef const Row* row
        cdef uint64_t new, changed
        cdef int index, word, bit, fact, count = 0
        cdef bint moved = False
        self._load(packed)
        for index in range(self.members.size):
            members[index] = Member(self.signatures[index], index)
        for index in range(self.classes.size):
            moved |= _sort(members, self.classes[index])
        if not moved:
            return
        # Members may share a variable, so all facts that are lost go before any is gained.
        for index in range(self.members.size):
            row = &self.rows[index]
            for word in range(row.width):
                new = self.roles[self.rows[members[index].number].roles + word]
                changed = new ^ self.roles[row.roles + word]
                while changed:
                    bit = __builtin_ctzll(changed)
                    changed &= changed - 1
                    fact = self.table[row.facts + 64 * word + bit]
                    if new >> bit & 1:
                        self.gained[count] = fact
                        count += 1
                    else:
                        slot = &self.registry.slots[fact]
                        packed[slot.word] &= ~slot.mask
        for fact in self.gained.data[:count]:
            slot = &self.registry.slots[fact]
            packed[slot.word] |= slot.bits


cdef inline bint _sort(Member* members, Class span) noexcept:
    """By insertion, since an action seldom changes more than a few members. True if any moved."""
    cdef int index, place
    cdef bint changed = False
    cdef Member member
    for index in range(span.first_member + 1, span.last_member):
        member, place = members[index], index
        while place > span.first_member and members[place - 1].signature < member.signature:
            members[place] = members[place - 1]
            place -= 1
            changed = True
        members[place] = member
    return changed
