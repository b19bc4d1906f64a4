"""Maps the states that differ only in the names of interchangeable objects to one of them.

The objects of a class are its *members*. A member's *signature* is a hash of the roles in which it holds,
and an orbit's representative is the state whose members have descending signatures.
"""

from libc.stdint cimport uint64_t

from ssplan.containers cimport Array, mix
from ssplan.native.packing cimport Canonicaliser, Slot, StateRegistry, fact_in


cdef struct Cell:
    int member  # -1 for a fact of no member
    int role
    uint64_t code  # of the role

cdef struct Member:
    uint64_t signature
    int number

cdef struct Class:
    int first_member
    int last_member


cdef class Orbits(Canonicaliser):
    cdef Array[Cell] cells  # by fact
    cdef Array[int] variables  # those with a member's fact
    cdef Array[Class] classes
    cdef Array[int] rows  # where each member's facts start in `table`
    cdef Array[int] table
    cdef Array[Member] members
    cdef Array[int] places  # by member: the row that it moves to
    cdef Array[int] holding  # the members' facts in the current state

    def __init__(self, task, StateRegistry registry):
        super().__init__(task, registry)
        self.needs_lifting = len(task.interchangeable) > 0
        self.cells.assign(task.fact_count, Cell(-1, 0, 0))
        variables = set()
        for facts in task.interchangeable:
            self.classes.push(Class(self.rows.size, self.rows.size + len(facts)))
            variables.update(task.fact_variables[facts].ravel().tolist())
            for row in facts.tolist():
                self.rows.push(self.table.size)
                for role, fact in enumerate(row):
                    self.cells[fact] = Cell(self.rows.size - 1, role, mix(role + 1))
                    self.table.push(fact)
        for variable in sorted(variables):
            self.variables.push(variable)
        self.members.assign(self.rows.size, Member(0, 0))
        self.places.assign(self.rows.size, 0)
        self.holding.assign(self.variables.size, 0)

    def lifter(self, ssp, states, actions):
        from ssplan.plugins.reductions.symmetry._lifting import OrbitLifter

        return OrbitLifter(ssp, states, actions)

    cdef void canonicalise(self, uint64_t* packed, Py_ssize_t count) noexcept:
        cdef Py_ssize_t index
        for index in range(count):
            self._sort_members(packed + index * self.registry.width)

    cdef inline void _sort_members(self, uint64_t* packed) noexcept:
        cdef Member* members = self.members.data
        cdef const Slot* slot
        cdef int index, variable, fact, count = 0
        for index in range(self.members.size):
            members[index] = Member(0, index)
        for variable in self.variables.data[:self.variables.size]:
            fact = fact_in(self.registry, packed, variable)
            if self.cells[fact].member >= 0:
                members[self.cells[fact].member].signature += self.cells[fact].code
                self.holding[count] = fact
                count += 1

        cdef bint changed = False
        for index in range(self.classes.size):
            changed |= _sort(members, self.classes[index])
        if not changed:
            return
        for index in range(self.members.size):
            self.places[members[index].number] = self.rows[index]
        for fact in self.holding.data[:count]:
            slot = &self.registry.slots[fact]
            packed[slot.word] &= ~slot.mask
        for fact in self.holding.data[:count]:
            fact = self.table[self.places[self.cells[fact].member] + self.cells[fact].role]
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
