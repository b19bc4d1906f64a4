"""Finds a pattern's flaws, the variables that it lacks, by trying its policy on the real task.

Nothing here bears on admissibility: any pattern gives a lower bound.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport uint64_t
from libc.string cimport memcmp

from ssplan.containers cimport Array, doubles_of, ints_of, uniform
from ssplan.native.task_view cimport TaskView, listed
from ssplan.plugins.shared.task.analysis cimport YES, TaskAnalysis
from ssplan.plugins.heuristics.pdbs._abstract_operators cimport AbstractOperators
from ssplan.plugins.shared.task.mutexes cimport Mutexes, compatible
from ssplan.plugins.heuristics.pdbs._pattern_database cimport PatternDatabase
from ssplan.plugins.heuristics.pdbs._projection cimport Projection, outcome_count
from ssplan.plugins.shared.containers.lists cimport IntLists, first, last, length, members

cdef int RUNS = 12
cdef int MAX_STEPS = 300


@cython.final
cdef class FlawFinder:
    cdef TaskAnalysis analysis
    cdef TaskView task
    cdef Mutexes mutexes
    cdef uint64_t generator
    cdef Array[int] facts, flaws, goals, pending, added, deleted
    cdef Array[char] ignored

    def __init__(self, TaskAnalysis analysis, Mutexes mutexes, seed):
        self.analysis, self.task, self.mutexes, self.generator = analysis, analysis.view, mutexes, seed

    def find(self, PatternDatabase database, costs, start, ignored, goals, bint only_goals):
        """Runs the policy from the facts `start`. Returns how often each variable was the first to stop it.

        The variables in `ignored` stop nothing. In the pattern's goal, unmet `goals` stop a run, and
        with `only_goals` nothing else does.
        """
        cdef AbstractOperators operators = database.projection.operators
        cdef IntLists actions_of = operators.cases.transposed(operators.count)
        cdef int variable, _run
        self.ignored.assign(self.task.variable_count, False)
        for variable in (*ignored, *database.projection.pattern):
            self.ignored[variable] = True
        self.goals.clear()
        for variable in goals:
            if not self.ignored[variable]:
                self.goals.push(variable)
        if only_goals and self.goals.size:
            self.ignored.assign(self.task.variable_count, True)
        counts = {}
        for _run in range(RUNS):
            self.load(ints_of(start))
            self.run(database, actions_of, doubles_of(costs))
            for variable in self.flaws.data[:self.flaws.size]:
                counts[variable] = counts.get(variable, 0) + 1
        self.analysis.spend(200 + operators.actions.size // 2 + RUNS * self.task.variable_count // 4)
        return counts

    cdef int load(self, const int* facts) except -1:
        cdef int fact
        self.facts.clear()
        for fact in facts[:self.task.variable_count]:
            self.facts.push(fact)
        return 0

    cdef int run(self, PatternDatabase database, IntLists actions_of, double* costs) except -1:
        """Leaves the flaws that ended the run in `flaws`."""
        cdef Projection projection = database.projection
        cdef const int* transition
        cdef int state = projection.state_of(self.facts.data), action, index, _step
        self.flaws.clear()
        for _step in range(MAX_STEPS):
            if state >= 0 and projection.is_goal[state]:
                return self.list_unmet_goals()
            if state < 0 or database.choices[state] < 0:
                return 0
            transition = &projection.transitions.items[database.choices[state]]
            action = self.choose(database, actions_of, state, costs)
            self.list_violations(action)
            if self.flaws.size:
                return self.blame_obstacles(action)
            self.apply(action)
            state = projection.state_of(self.facts.data)
            for index in range(outcome_count(projection.operators, transition[0])):
                if transition[1 + index] == state:
                    break
            else:
                # A condition went the other way.
                for index in members(self.analysis.reads, action):
                    if not self.ignored[index]:
                        self.flaws.push(index)
                return 0
        return 0

    cdef int list_unmet_goals(self) except -1:
        cdef bint formula_holds = self.holds(self.task.goal_formula)
        cdef int variable
        for variable in self.goals.data[:self.goals.size]:
            value = self.facts[variable] - self.task.variable_starts[variable]
            if self.analysis.goal_values.get(variable, value if formula_holds else -1) != value:
                self.flaws.push(variable)
        return 0

    cdef int choose(self, PatternDatabase database, IntLists actions_of, int state, double* costs) except -1:
        """Among the cheapest actions with the policy's successors, one that is nearly applicable."""
        cdef Projection projection = database.projection
        cdef const int* chosen = &projection.transitions.items[database.choices[state]]
        cdef const int* transition = first(projection.transitions, state)
        cdef int member, action, count, best = -1
        cdef int chosen_count = outcome_count(projection.operators, chosen[0])
        cdef double score, best_score = INFINITY
        cdef double cost_limit = database.operator_costs[chosen[0]] * (1 + 1e-6) + 1e-6
        while transition < last(projection.transitions, state):
            count = outcome_count(projection.operators, transition[0])
            if count == chosen_count and not memcmp(transition + 1, chosen + 1, count * sizeof(int)):
                for member in members(actions_of, transition[0]):
                    action = projection.operators.actions[member]
                    if costs[action] > cost_limit:
                        continue
                    self.list_violations(action)
                    if self.flaws.size == 0:
                        return action
                    score = self.flaws.size + uniform(&self.generator)
                    if score < best_score:
                        best, best_score = action, score
            transition += 1 + count
        self.analysis.spend(length(projection.transitions, state) // 8)
        return best

    cdef int blame_obstacles(self, int action) except -1:
        """Adds the variables whose facts exclude an unmet precondition, and so must change first."""
        if self.mutexes is None:
            return 0
        cdef int fact, own, other
        for fact in listed(self.task.preconditions, action):
            own = self.task.fact_variables[fact]
            if self.facts[own] == fact or self.ignored[own]:
                continue
            self.analysis.spend(self.task.variable_count // 4)
            for other in range(self.task.variable_count):
                if other != own and not self.ignored[other]:
                    if not compatible(self.mutexes, fact, self.facts[other]):
                        self.flaws.push(other)
        return 0

    cdef int list_violations(self, int action) except -1:
        cdef int fact, variable, count = 0
        self.flaws.clear()
        if not self.holds(self.task.precondition_formulas[action]):
            self.analysis.list_selected_variables(self.flaws)
        for fact in listed(self.task.preconditions, action):
            if self.facts[self.task.fact_variables[fact]] != fact:
                self.flaws.push(self.task.fact_variables[fact])
        for variable in self.flaws.data[:self.flaws.size]:
            self.flaws[count] = variable
            count += not self.ignored[variable]
        self.flaws.size = count
        return self.analysis.spend(3)

    cdef bint holds(self, int formula) except -1:
        if formula < 0:
            return True
        self.analysis.clear_selection()
        self.analysis.select(formula)
        self.analysis.evaluate(self.facts.data)
        return self.analysis.truths[formula] == YES

    cdef int apply(self, int action) except -1:
        """Draws an outcome, and changes the facts by it."""
        cdef int effect, variable, draw, fact, branch = 0
        cdef double chance
        self.added.clear()
        self.deleted.clear()
        self.pending.push(self.task.action_effects[action])
        while self.pending.size:
            effect = self.pending.pop()
            for fact in listed(self.task.adds, effect):
                self.added.push(fact)
            for fact in listed(self.task.deletes, effect):
                self.deleted.push(fact)
            for draw in listed(self.task.draws, effect):
                if not self.holds(self.task.conditions[draw]):
                    continue
                chance = uniform(&self.generator)
                for branch in range(self.task.branches.starts[draw], self.task.branches.starts[draw + 1]):
                    chance -= self.task.probabilities[branch]
                    if chance < 0:
                        break
                self.pending.push(self.task.branches.items[branch])
        for fact in self.deleted.data[:self.deleted.size]:
            variable = self.task.fact_variables[fact]
            if self.facts[variable] == fact:
                self.facts[variable] = self.task.variable_starts[variable]
        for fact in self.added.data[:self.added.size]:
            self.facts[self.task.fact_variables[fact]] = fact
        return self.analysis.spend(8 + (self.added.size + self.deleted.size) // 4)
