"""The successor generator: which formulas hold in a state, and which actions apply there.

Preconditions form a decision tree. Each action's facts are put in one order, variables with many
facts first, and actions that start alike share a path. A node holds the actions whose facts are used
up, and one switch for each variable on which others go on.
"""

from libcpp.algorithm cimport sort

from ssplan.containers cimport ints_of, mix
from ssplan.monitor cimport Monitor, tick
from ssplan.native.task_view cimport listed, view_of

import numpy as np

# A switch's table may have holes up to this size; a wider one starts a new switch.
cdef int WIDEST_HOLE = 8


cdef struct Group:
    int start
    int end
    int depth


cdef class Conditions:
    def __init__(self, task, seed, Monitor monitor):
        self.task, self.view = task, view_of(task)
        self.salt = mix(seed % 2**64)
        _build_tree(self, monitor)

    cdef bint holds(self, int formula, const int* facts) noexcept:
        # The recursion is only as deep as the formula is nested in its file.
        if formula < 0:
            return True
        cdef bint decisive = self.view.is_or[formula] != 0
        cdef int child, literal, fact
        for literal in listed(self.view.literals, formula):
            fact = literal if literal >= 0 else ~literal
            if ((facts[self.view.fact_variables[fact]] == fact) == (literal >= 0)) == decisive:
                return decisive
        for child in listed(self.view.children, formula):
            if self.holds(child, facts) == decisive:
                return decisive
        return not decisive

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
