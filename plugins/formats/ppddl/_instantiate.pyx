"""Instantiates schemas over binary variables: atom `a` is false in fact `2a` and true in fact `2a + 1`.

A formula is compiled to a flat tree once, and then walked for each binding. The recursion is as deep as the
file's parentheses, which are limited. Static atoms and unreachable ones are evaluated on the way.
"""

from libc.math cimport INFINITY, NAN, isfinite, isnan

from ssplan.containers cimport Array, ints_of
from ssplan.monitor cimport Monitor, tick
from ssplan.plugins.shared.containers.lists cimport DistinctLists, IntLists, first, length
from ssplan.plugins.shared.task.builder cimport ALWAYS, HOLDS, NEVER, Branch, Mark, TaskBuilder, add_costs

import math

from ssplan.errors import InputError
from ssplan.plugins.formats.ppddl import _model as lifted
from ssplan.plugins.formats.ppddl._guards import find_guard
from ssplan.plugins.formats.ppddl._text import error

cdef enum Kind:
    LITERAL  # flag: positive; symbol: predicate; items: terms
    JUNCTION  # flag: is_or; items: nodes
    QUANTIFIED  # flag: is_or; symbol: body; number: bindings; items: (slot, first object, objects) ...
    GUARDED  # flag: is_or; symbol: body; number: outer slots; items: those, then the slots that it binds
    COMPARISON  # flag: a bit for each sign; items: two nodes
    WHEN  # items: condition, effect
    PROBABILISTIC  # items: (NUMBER node, effect) ...
    PAYMENT  # items: amount
    NUMBER
    FUNCTION  # symbol: ~function; items: terms
    ARITHMETIC  # flag: operator; items: nodes


cdef struct Node:
    Kind kind
    int flag
    int symbol
    int first
    int count
    double number


cdef struct Instances:
    long long first
    long long stop


cdef class Instantiator:
    """Feeds a `TaskBuilder`.

    An action's cost is NaN if it reads a function without a value, and infinite if its arithmetic fails.
    """

    cdef TaskBuilder builder
    cdef Monitor monitor
    cdef object model
    cdef object limits
    cdef object account
    cdef double step_cost
    # The fluent atoms, then the static ones that hold, then the function terms with a value.
    cdef DistinctLists known
    cdef int fluent_count
    cdef int atom_count
    cdef Array[double] values
    cdef Array[Node] nodes
    cdef Array[int] items
    cdef dict range_starts
    cdef DistinctLists match_keys  # a guarded body, then the objects of its outer slots
    cdef Array[int] match_starts  # by key: its first row in `matches`
    cdef IntLists matches
    cdef Array[int] binding
    cdef Array[int] key
    cdef bint lacks_value
    cdef long long steps
    cdef long long max_size
    cdef object current_schema

    def __init__(self, model, atoms, TaskBuilder builder, limits, Monitor monitor):
        self.model, self.builder, self.limits, self.monitor = model, builder, limits, monitor
        self.max_size = limits.max_size
        convention = model.cost_convention
        self.account = {"total-cost": "total-cost", "unit": None}.get(convention, "reward")
        self.step_cost = convention in ("step-reward", "unit")
        self.range_starts = {}
        self.known, self.match_keys, self.matches = DistinctLists(), DistinctLists(), IntLists()
        self.match_starts.push(0)
        for atom in atoms:
            self._learn(atom)
        self.fluent_count = len(atoms)
        for atom in model.certain_atoms:
            self._learn(atom)
        self.atom_count = self.known.count
        for term, value in model.function_values.items():
            self._learn((~term[0], *term[1:]))
            self.values.push(value)

    def add_actions(self, schema, blocks, int origin):
        """Adds an action for each row of each block. The rows are numbered from `origin`."""
        self.current_schema = schema
        cdef int arity = len(schema.parameters)
        self.binding.assign(arity, 0)
        cdef int precondition = self._compile(schema.precondition), effect = self._compile(schema.effect)
        cdef const int* rows
        cdef Py_ssize_t row, slot
        for block in blocks:
            rows = ints_of(block)
            for row in range(len(block)):
                for slot in range(arity):
                    self.binding[slot] = rows[row * arity + slot]
                self._add_action(origin, precondition, effect)
                origin += 1

    def set_goal(self, goal):
        self.current_schema = None
        self.builder.terms.push(self._condition(self._compile(goal)))
        self.builder.close_goal()

    cdef int _add_action(self, int origin, int precondition, int effect) except -1:
        if not self._push_operands(precondition, False):
            self.builder.terms.clear()
            return 0
        self.lacks_value = False
        cdef Mark mark = self.builder.mark()
        cdef double cost = add_costs(self.step_cost, self._effect(effect))
        if self.lacks_value:
            cost = NAN
        elif not isfinite(cost):
            cost = INFINITY
        return self.builder.close_action(origin, self.builder.close_effect(mark, 0), cost)

    cdef int _condition(self, int index) except? -3:
        """A term of the builder."""
        cdef Node* node = &self.nodes[index]
        cdef Py_ssize_t height = self.builder.terms.size
        cdef int atom
        cdef double left, difference
        cdef bint lacked_value
        self._step()
        if node.kind == LITERAL:
            atom = self._look_up(node)
            if 0 <= atom < self.fluent_count:
                return 4 * (2 * atom + node.flag) + HOLDS
            return ALWAYS if (atom >= 0) == node.flag else NEVER
        if node.kind == COMPARISON:
            lacked_value = self.lacks_value
            left = self._value(self.items[node.first])
            difference = add_costs(left, -self._value(self.items[node.first + 1]))
            self.lacks_value = lacked_value
            if isnan(difference):
                return NEVER
            return ALWAYS if node.flag >> (1 + (difference > 0) - (difference < 0)) & 1 else NEVER
        self._push_operands(index, node.flag)
        return self.builder.close_junction(height, node.flag)

    cdef bint _push_operands(self, int index, bint is_or) except -1:
        """Pushes a condition as operands of a junction. Stops, with False, at one that decides it."""
        cdef Node* node = &self.nodes[index]
        cdef long long position
        cdef Instances instances
        cdef int term
        if node.kind == JUNCTION and node.flag == is_or:
            self._step()
            for position in range(node.first, node.first + node.count):
                if not self._push_operands(self.items[position], is_or):
                    return False
        elif node.kind in (QUANTIFIED, GUARDED) and node.flag == is_or:
            self._step()
            instances = self._instances(node)
            for position in range(instances.first, instances.stop):
                self._bind(node, position)
                if not self._push_operands(node.symbol, is_or):
                    return False
        else:
            term = self._condition(index)
            if term != (NEVER if is_or else ALWAYS):
                self.builder.terms.push(term)
                return term >= 0
        return True

    cdef double _effect(self, int index) except? -1:
        """Pushes an effect's parts, and returns the expected cost of those that have no condition."""
        cdef Node* node = &self.nodes[index]
        cdef Py_ssize_t height = self.builder.branches.size
        cdef long long position
        cdef Instances instances
        cdef double cost = 0, probability
        cdef int atom, condition
        cdef Mark mark = self.builder.mark()
        self._step()
        if node.kind == LITERAL:
            atom = self._look_up(node)
            if atom >= 0 and node.flag:
                self.builder.adds.push(2 * atom + 1)
            elif atom >= 0:
                self.builder.deletes.push(2 * atom + 1)
        elif node.kind == JUNCTION:
            for position in range(node.first, node.first + node.count):
                cost = add_costs(cost, self._effect(self.items[position]))
        elif node.kind in (QUANTIFIED, GUARDED):
            instances = self._instances(node)
            for position in range(instances.first, instances.stop):
                self._bind(node, position)
                cost = add_costs(cost, self._effect(node.symbol))
        elif node.kind == PAYMENT:
            cost = self._value(self.items[node.first])
        elif node.kind == PROBABILISTIC:
            for position in range(node.first, node.first + node.count, 2):
                probability = self.nodes[self.items[position]].number
                cost = add_costs(cost, probability * self._effect(self.items[position + 1]))
                self.builder.branches.push(Branch(probability, self.builder.close_effect(mark, 0)))
            self.builder.close_draw(height, ALWAYS)
        else:
            condition = self._condition(self.items[node.first])
            if condition != NEVER:
                cost = self._effect(self.items[node.first + 1])
            if condition >= 0:
                self.builder.branches.push(Branch(1, self.builder.close_effect(mark, cost)))
                self.builder.close_draw(height, condition)
                cost = 0 if isfinite(cost) else INFINITY
        return cost

    cdef double _value(self, int index) except? -1:
        cdef Node* node = &self.nodes[index]
        cdef int position
        self._step()
        if node.kind == NUMBER:
            return node.number
        if node.kind == FUNCTION:
            position = self._look_up(node)
            self.lacks_value |= position < 0
            return self.values[position - self.atom_count] if position >= 0 else NAN
        cdef double operand, result = self._value(self.items[node.first])
        for position in range(node.first + 1, node.first + node.count):
            operand = self._value(self.items[position])
            if node.flag == c"*":
                result *= operand
            elif node.flag == c"/":
                result = result / operand if operand != 0 else NAN
            else:
                result = add_costs(result, operand if node.flag == c"+" else -operand)
        return result

    cdef inline int _look_up(self, Node* node) noexcept:
        cdef int position, term
        self.key[0] = node.symbol
        for position in range(node.count):
            term = self.items[node.first + position]
            self.key[position + 1] = term if term >= 0 else self.binding[~term]
        return self.known.find(self.key.data, node.count + 1)

    cdef inline Instances _instances(self, Node* node) noexcept:
        """The numbers of a quantifier's instances, for `_bind`."""
        if node.kind == QUANTIFIED:
            return Instances(0, <long long>node.number)
        cdef int position, outer = <int>node.number
        self.key[0] = node.symbol
        for position in range(outer):
            self.key[position + 1] = self.binding[self.items[node.first + position]]
        position = self.match_keys.find(self.key.data, outer + 1)
        if position < 0:
            return Instances(0, 0)
        return Instances(self.match_starts[position], self.match_starts[position + 1])

    cdef inline void _bind(self, Node* node, long long number) noexcept:
        cdef int position
        cdef int* variable
        if node.kind == GUARDED:
            variable = &self.items[node.first + <int>node.number]
            for position in range(length(self.matches, number)):
                self.binding[variable[position]] = first(self.matches, number)[position]
            return
        for position in range(node.first, node.first + node.count, 3):
            variable = &self.items[position]
            self.binding[variable[0]] = self.items[variable[1] + number % variable[2]]
            number //= variable[2]

    cdef inline int _step(self) except -1:
        self.steps += 1
        if self.steps & 63 == 0:
            tick(self.monitor, 200)
            if max(self.steps, self.builder.size()) > self.max_size:
                self._refuse()
        return 0

    cdef int _refuse(self) except -1:
        schema = self.current_schema
        if schema is None:
            raise InputError(self.limits.refusal("max_size", "with its goal the ground task has", "parts"))
        subject = f"with '{schema.name}' the ground task has"
        raise error(schema.node, self.limits.refusal("max_size", subject, "parts"))

    cdef int _learn(self, tuple atom) except -1:
        tick(self.monitor, 20)
        cdef int position
        if self.key.size < len(atom):
            self.key.resize(len(atom), 0)
        for position in range(len(atom)):
            self.key[position] = atom[position]
        return self.known.intern_copy(self.key.data, len(atom))

    cdef int _compile(self, formula) except -1:
        if isinstance(formula, float):
            return self._node(NUMBER, 0, 0, (), formula)
        if isinstance(formula, lifted.Literal):
            return self._node(LITERAL, formula.positive, formula.predicate, formula.terms)
        if isinstance(formula, lifted.Function):
            return self._node(FUNCTION, 0, ~formula.symbol, formula.terms)
        if isinstance(formula, lifted.Junction):
            return self._parent(JUNCTION, formula.is_or, formula.parts)
        if isinstance(formula, lifted.Quantified):
            return self._compile_quantified(formula)
        if isinstance(formula, lifted.When):
            return self._parent(WHEN, 0, (formula.condition, formula.effect))
        if isinstance(formula, lifted.Probabilistic):
            return self._parent(PROBABILISTIC, 0, [part for branch in formula.branches for part in branch])
        if isinstance(formula, lifted.Arithmetic):
            return self._parent(ARITHMETIC, ord(formula.operator), formula.operands)
        if isinstance(formula, lifted.Comparison):
            signs = sum([1 << (sign + 1) for sign in formula.signs])
            return self._parent(COMPARISON, signs, (formula.left, formula.right))
        return self._parent(PAYMENT, 0, (formula.amount if formula.account == self.account else 0.0,))

    cdef int _compile_quantified(self, formula) except -1:
        count = math.prod(map(len, formula.variables.values()))
        self.binding.resize(max(self.binding.size, 1 + max(formula.variables, default=0)), 0)
        if (guard := find_guard(formula, self.model, self.monitor)) is not None:
            return self._compile_guarded(formula.is_or, guard)
        if count > self.max_size:
            raise error(formula.node, self.limits.refusal("max_size", "this quantifier has", "instances"))
        variables = []
        for slot, objects in formula.variables.items():
            if objects not in self.range_starts:
                self.range_starts[objects] = self.items.size
                for number in objects:
                    self.items.push(number)
            variables += [slot, self.range_starts[objects], len(objects)]
        return self._node(QUANTIFIED, formula.is_or, self._compile(formula.body), variables, count)

    cdef int _compile_guarded(self, bint is_or, guard) except -1:
        cdef int body = self._compile(guard.body)
        for outer, rows in guard.matches.items():
            for number in (body, *outer):
                self.match_keys.items.push(number)
            self.match_keys.intern()
            for row in rows:
                for number in row:
                    self.matches.items.push(number)
                self.matches.close()
            self.match_starts.push(self.matches.count)
        return self._node(GUARDED, is_or, body, guard.outer_slots + guard.slots, len(guard.outer_slots))

    cdef int _parent(self, Kind kind, int flag, children) except -1:
        return self._node(kind, flag, 0, [self._compile(child) for child in children])

    cdef int _node(self, Kind kind, int flag, int symbol, items, double number=0) except -1:
        tick(self.monitor, 50)
        self.nodes.push(Node(kind, flag, symbol, self.items.size, len(items), number))
        for item in items:
            self.items.push(item)
        if self.key.size <= len(items):
            self.key.resize(len(items) + 1, 0)
        return self.nodes.size - 1
