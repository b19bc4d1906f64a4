"""The successor generator: which formulas hold in a state, and which actions apply there.

Preconditions form a decision tree. Each action's facts are put in one order, variables with many
facts first, and actions that start alike share a path. A node holds the actions whose facts are used
up, and one switch for each variable on which others go on.

A comparison of a number lists many facts of one variable. Such a *run* of literals is searched by bisection.
Derived predicates give formulas that share their parts, so a large formula remembers what it has found.
"""

from libc.string cimport memcmp, memcpy
from libcpp.algorithm cimport binary_search, sort

from ssplan.containers cimport ints_of, mix
from ssplan.monitor cimport Monitor, tick
from ssplan.native.task_view cimport listed, view_of

import numpy as np

# A switch's table may have holes up to this size; a wider one starts a new switch.
cdef int WIDEST_HOLE = 8
# A formula that has more parts than this, written out as a tree, is large.
cdef int MOST_SMALL_PARTS = 256


cdef struct Group:
    int start
    int end
    int depth


cdef class Conditions:
    def __init__(self, task, seed, Monitor monitor):
        self.task, self.view = task, view_of(task)
        self.salt = mix(seed % 2**64)
        _build_tree(self, monitor)
        _index_formulas(self, monitor)

    cdef bint holds(self, int formula, const int* facts) noexcept:
        if formula < 0:
            return True
        if self.is_large[formula]:
            return _large_holds(self, formula, facts)
        return _small_holds(self, formula, facts)

    cdef int applicable(self, const int* facts, Array[uint64_t]* found) except -1:
        """Lists the applicable actions, each in the low half of a word, in the seed's order."""
        cdef DecisionNode node
        cdef const Switch* switch
        cdef int index, action, formula, child
        cdef unsigned offset
        found.clear()
        self.pending.assign(1, 0)
        while self.pending.size:
            node = self.nodes[self.pending.pop()]
            for index in range(node.first_action, node.last_action):
                action = self.actions[index]
                formula = self.view.precondition_formulas[action]
                if formula < 0 or self.holds(formula, facts):
                    found.push(mix(self.salt + action) << 32 | action)
            for index in range(node.first_switch, node.last_switch):
                switch = &self.switches[index]
                offset = facts[switch.variable] - switch.lowest
                if offset < <unsigned>switch.span:
                    child = self.table[switch.table + offset]
                    if child >= 0:
                        self.pending.push(child)
        sort(found.data, found.data + found.size)
        return 0


cdef inline bint _literals_decide(Conditions self, int formula, const int* facts) noexcept:
    """Whether one of them is true in a disjunction, or false in a conjunction."""
    cdef const int* literals = self.view.literals.items
    cdef int place = self.view.literals.starts[formula], stop = self.view.literals.starts[formula + 1]
    cdef int literal, fact, held, end
    cdef bint decisive = self.view.is_or[formula] != 0
    while place < stop:
        literal, end = literals[place], self.run_ends[place]
        fact = literal if literal >= 0 else ~literal
        held = facts[self.view.fact_variables[fact]]
        if end == place + 1:
            if ((held == fact) == (literal >= 0)) == decisive:
                return True
        elif literals[end - 1] - literal == end - 1 - place:
            if literal <= held <= literals[end - 1]:
                return True
        elif binary_search(literals + place, literals + end, held):
            return True
        place = end
    return False


cdef bint _small_holds(Conditions self, int formula, const int* facts) noexcept:
    cdef bint decisive = self.view.is_or[formula] != 0
    cdef int child
    if _literals_decide(self, formula, facts):
        return decisive
    for child in listed(self.view.children, formula):
        if _small_holds(self, child, facts) == decisive:
            return decisive
    return not decisive


cdef bint _large_holds(Conditions self, int root, const int* facts) noexcept:
    cdef Py_ssize_t size = self.view.variable_count * sizeof(int), depth = 0
    if memcmp(self.memo_facts.data, facts, size):
        memcpy(self.memo_facts.data, facts, size)
        self.stamp += 2
    cdef const int* starts = self.view.children.starts
    cdef Visit* visit
    cdef int child
    cdef bint decisive
    self.path[0] = Visit(root, starts[root])
    while self.memo[root] < self.stamp:
        visit = &self.path[depth]
        decisive = self.view.is_or[visit.formula] != 0
        if visit.next_child == starts[visit.formula] and _literals_decide(self, visit.formula, facts):
            self.memo[visit.formula] = self.stamp + decisive
        elif visit.next_child == starts[visit.formula + 1]:
            self.memo[visit.formula] = self.stamp + (not decisive)
        else:
            child = self.view.children.items[visit.next_child]
            if self.memo[child] < self.stamp:
                depth += 1
                self.path[depth] = Visit(child, starts[child])
                continue
            if self.memo[child] != self.stamp + decisive:
                visit.next_child += 1
                continue
            self.memo[visit.formula] = self.stamp + decisive
        depth -= 1
    return self.memo[root] > self.stamp


cdef int _index_formulas(Conditions self, Monitor monitor) except -1:
    """Finds the large formulas, and the runs: ascending facts of one variable in a disjunction."""
    cdef const int* literals = self.view.literals.items
    cdef const int* variables = self.view.fact_variables
    cdef Array[int] parts
    cdef int formula, place, stop, child, count
    self.run_ends.resize(self.view.literals.starts[self.view.formula_count], 0)
    for formula in range(self.view.formula_count):
        tick(monitor, 1)
        stop = self.view.literals.starts[formula + 1]
        for place in reversed(range(self.view.literals.starts[formula], stop)):
            self.run_ends[place] = place + 1
            if self.view.is_or[formula] and place + 1 < stop and 0 <= literals[place] < literals[place + 1]:
                if variables[literals[place]] == variables[literals[place + 1]]:
                    self.run_ends[place] = self.run_ends[place + 1]
        count = 1
        for child in listed(self.view.children, formula):
            count = min(count + parts[child], MOST_SMALL_PARTS + 1)
        parts.push(count)
        self.is_large.push(count > MOST_SMALL_PARTS)
        if count > MOST_SMALL_PARTS and self.stamp == 0:
            self.stamp = 2
            self.memo.assign(self.view.formula_count, 0)
            self.memo_facts.assign(self.view.variable_count + 1, -1)
            self.path.resize(self.view.formula_count, Visit(0, 0))
    return 0


cdef int _build_tree(Conditions tree, Monitor monitor) except -1:
    task = tree.task
    sizes = np.diff(task.variable_starts)[task.fact_variables]
    by_rank = np.argsort(-sizes, kind="stable").astype(np.int32)
    ranked = np.argsort(by_rank).astype(np.int32)[task.preconditions.items]
    cdef const int* fact_of_rank = ints_of(by_rank)
    cdef const int* starts = tree.view.preconditions.starts
    cdef int* ranks = ints_of(ranked)

    # An entry is an action in the low half of a word, under its next fact's rank plus one, or 0.
    cdef Array[uint64_t] entries
    cdef int action
    for action in range(task.action_count):
        sort(ranks + starts[action], ranks + starts[action + 1])
        entries.push(action)

    cdef Array[Group] groups
    cdef Group group
    cdef DecisionNode node
    cdef int index, run, position
    cdef uint64_t key
    groups.push(Group(0, entries.size, 0))
    while tree.nodes.size < groups.size:
        group = groups[tree.nodes.size]
        tick(monitor, 5 * (group.end - group.start))
        for index in range(group.start, group.end):
            action = <int>entries[index]
            position = starts[action] + group.depth
            key = ranks[position] + 1 if position < starts[action + 1] else 0
            entries[index] = key << 32 | action
        sort(entries.data + group.start, entries.data + group.end)

        node = DecisionNode(tree.actions.size, 0, tree.switches.size, 0)
        index = group.start
        while index < group.end:
            key = entries[index] >> 32
            run = index
            while index < group.end and entries[index] >> 32 == key:
                if key == 0:
                    tree.actions.push(<int>entries[index])
                index += 1
            if key != 0:
                _add_edge(tree, node.first_switch, fact_of_rank[key - 1], groups.size)
                groups.push(Group(run, index, group.depth + 1))
        node.last_action, node.last_switch = tree.actions.size, tree.switches.size
        tree.nodes.push(node)
    return 0


cdef int _add_edge(Conditions tree, int first_switch, int fact, int child) except -1:
    cdef int variable = tree.view.fact_variables[fact]
    cdef Switch* last = &tree.switches.back() if tree.switches.size > first_switch else NULL
    if last == NULL or last.variable != variable or fact > last.lowest + last.span + WIDEST_HOLE:
        tree.switches.push(Switch(variable, fact, 0, tree.table.size))
        last = &tree.switches.back()
    last.span = fact - last.lowest + 1
    tree.table.resize(last.table + last.span, -1)
    tree.table[tree.table.size - 1] = child
    return 0
