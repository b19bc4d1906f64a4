"""The stages from PPDDL text to a ground task.

Up to `encode` the task has a binary variable for each atom and stays as it is; the stages only narrow down
flags for its facts and actions. The first reductions are taken over here, where they save most: dead-end
pruning before grounding, and `sure-goal` and relevance before the variables are chosen. They are left for
later in a task whose costs may be negative, or whose numbers and derived predicates are still to be restated.
"""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple, cast

import attrs
import numpy as np

from ssplan import log
from ssplan.monitor import Monitor
from ssplan.plugin import Selection
from ssplan.plugins.formats.ppddl._limits import Limits
from ssplan.plugins.formats.ppddl.grounding.costs import check_costs, drop_undefined, has_own_costs, may_gain
from ssplan.plugins.formats.ppddl.grounding.dead_end_schemas import without_dead_end_schemas
from ssplan.plugins.formats.ppddl.grounding.grounder import Grounded, ground
from ssplan.plugins.formats.ppddl.grounding.placeholders import Charge, DerivedAtom
from ssplan.plugins.formats.ppddl.grounding.resources import with_resources
from ssplan.plugins.formats.ppddl.grounding.unreachable_goal import unreachable_goal_notes
from ssplan.plugins.formats.ppddl.invariants.synthesis import Synthesis
from ssplan.plugins.formats.ppddl.invariants.variables import choose_variables, encode
from ssplan.plugins.formats.ppddl.parsing.lifted_task import LiftedTask, Scoring
from ssplan.plugins.formats.ppddl.parsing.sections import read_lifted_task
from ssplan.plugins.shared.task.reachability import reachable
from ssplan.policy import number_atom
from ssplan.reduction import Original
from ssplan.source import Reducer, Source
from ssplan.task import GroundTask, Ints

if TYPE_CHECKING:
    from ssplan.plugins.formats.ppddl._outcome_costs import OutcomeCosts

_MOST_ROUNDS = 3


def translate(source: Source, limits: Limits) -> GroundTask:
    reducer = source.reducer()
    ends_anyway = source.discount is not None or getattr(source.settings, "horizon", None) is not None
    lifted, objective = read_lifted_task(source, limits, ends_anyway=ends_anyway)
    task, original, notes = _ground_task(lifted, source, limits, reducer)
    if source.costs == "auto" and task.cost_shift > 0 and lifted.scoring.convention != "metric":
        before, lifted = lifted.scoring, attrs.evolve(lifted, scoring=objective.scoring("metric"))
        if (before.account, before.step_cost) != (lifted.scoring.account, lifted.scoring.step_cost):
            with log.silenced():
                task, original, notes = _ground_task(lifted, source, limits, reducer)
    if source.costs == "auto" and lifted.scoring.convention != "metric":
        notes += objective.set_aside(lifted.scoring.convention)
    source.notes.extend(notes)
    task = _scored(task, lifted, source.discount)
    if task.cost_shift > 0 or task.goal_reward < 0:
        _allow_rewards(reducer)
    if has_own_costs(lifted):
        task = attrs.evolve(task, outcome_costs=partial(_outcome_costs, _recipe(lifted, source, limits)))
    # The paper's planner drops these too, and `apply` runs nothing for it.
    idle = reducer.plain and reducer.chosen is None and reducer.take_over("idle-actions")
    if idle and (busy := idle.reduce(task)) is not task:
        task = attrs.evolve(busy, reductions=(*task.reductions, "idle-actions"))
    return reducer.apply(task, original)


def _allow_rewards(reducer: Reducer) -> None:
    """Turns off the reductions that take the goal to be all that is worth having."""
    if "rewards" not in reducer.objectives:
        reducer.objectives += ("rewards",)


def _scored(task: GroundTask, lifted: LiftedTask, discount: float | None) -> GroundTask:
    scoring = lifted.scoring
    return attrs.evolve(
        task,
        cost_convention=scoring.convention,
        maximises=scoring.maximises,
        goal_reward=scoring.goal_reward,
        stops_freely=scoring.maximises and discount in (None, 1),
        has_goals=lifted.has_goal,
    )


def _ground_task(
    lifted: LiftedTask, source: Source, limits: Limits, reducer: Reducer, *, itemised: bool = False
) -> tuple[GroundTask, Original, list[str]]:
    """The task, its original, and notes. `itemised` makes the cost a resource too, the only one."""
    monitor, changed, whole = source.monitor, [], lifted
    if not lifted.has_goal or lifted.scoring.goal_reward < 0:
        _allow_rewards(reducer)
    if not may_gain(lifted) and reducer.take_over("dead-end-pruning"):
        lifted = without_dead_end_schemas(lifted)
        changed += ["dead-end-pruning"] * (len(lifted.schemas) < len(whole.schemas))
    resources = {cast("int", lifted.scoring.account)} if itemised else _resources(lifted, reducer.plain)
    grounded = ground(lifted, resources, limits, monitor)
    task, atoms, names, placeholders, _ = grounded
    resources -= placeholders.spoilt
    notes: list[str] = []
    if not placeholders.need_restating:
        task = with_resources(task, cast("list[Charge]", placeholders.uses), resources, whole, notes)
    reduces_early = not placeholders.need_restating and not (task.minimum_costs < 0).any()
    if reduces_early and (sure_goal := reducer.take_over("sure-goal")):
        kept = sure_goal.undominated(task)
        if not kept.all():
            task, names = task.with_actions(kept), names.select(np.flatnonzero(kept).astype(np.int32))
            changed.append("sure-goal")

    synthesis = Synthesis(task, atoms, monitor)
    groups, facts, actions = _narrow_to_possible(task, synthesis, len(placeholders.atoms), monitor)
    notes += unreachable_goal_notes(lifted, task, atoms, facts, monitor) if lifted.has_goal else []
    actions = drop_undefined(task, actions, lifted, names)
    kept_atoms, dropped, original = facts[::2] & facts[1::2], [], None
    # The first does the work of the second too.
    wanted = ("relevance", "unread-atoms") if reduces_early else ()
    taken = [(name, each) for name in wanted if (each := reducer.take_over(name))]
    for name, relevance in taken[:1]:
        atom_count, action_count = kept_atoms.sum(), actions.sum()
        kept_atoms, facts, actions, ignored = relevance.narrow(task, facts, actions)
        dropped = [str(task.atoms[2 * atom + 1]) for atom in np.flatnonzero(ignored).tolist()]
        if kept_atoms.sum() < atom_count:
            original = partial(_recipe(whole, source, limits).task, tuple(changed))
        changed += [name] * bool(original or actions.sum() < action_count)

    variables = choose_variables(groups, kept_atoms, monitor)
    has_none = synthesis.can_be_empty(variables, actions)
    task, origins = encode(task, variables, has_none, 1 - facts[::2], actions, monitor)
    if placeholders.need_restating:
        task, origins, charges = _restate(task, origins, grounded, lifted, limits, monitor)
        task = with_resources(task, charges, resources, whole, notes)
        dropped = [
            lifted.atom_name(each.atom) for each in placeholders.atoms if isinstance(each, DerivedAtom)
        ]
    else:
        task = attrs.evolve(task, static_atoms=[*task.static_atoms, *_idle_numbers(lifted)])
    names = names.select(origins)
    task = check_costs(task, lifted, names, monitor)
    task = attrs.evolve(task, action_names=names, dropped_atoms=dropped, reductions=tuple(changed))
    return task, original, notes


def _idle_numbers(lifted: LiftedTask) -> list[str]:
    """The atoms of the numeric state variables, where no action that can be reached touches any."""
    values = lifted.function_values if lifted.state_functions else {}
    terms = sorted(term for term in values if term[0] in lifted.state_functions)
    return [number_atom(lifted.term_name(term), values[term]) for term in terms]


def _resources(lifted: LiftedTask, plain: bool) -> set[int]:
    """The paper's planner has none under the two standard names."""
    others = {lifted.functions.index(name) for name in ("reward", "total-cost")[: 1 + plain]}
    return lifted.counters - others - {lifted.scoring.account}


def _restate(
    encoded: GroundTask,
    origins: Ints,
    grounded: Grounded,
    lifted: LiftedTask,
    limits: Limits,
    monitor: Monitor,
) -> tuple[GroundTask, Ints, list[Charge]]:
    from ssplan.plugins.formats.ppddl.restating.model import NumericTask
    from ssplan.plugins.formats.ppddl.restating.values import find_domains
    from ssplan.plugins.formats.ppddl.restating.work import Work
    from ssplan.plugins.formats.ppddl.restating.writing import write

    first_rule = grounded.task.action_count - len(grounded.heads)
    heads = [grounded.heads[origin - first_rule] for origin in origins[origins >= first_rule].tolist()]
    numeric = NumericTask(encoded, heads, grounded.placeholders, lifted, Work(limits, monitor))
    task, actions, charges = write(numeric, find_domains(numeric))
    return task, origins[actions], charges


class _Recipe(NamedTuple):
    """Grounds a task again. Few runs need that, so none keeps more than the text in memory."""

    texts: tuple[str, str]
    initial_state: tuple[str, ...] | None
    scoring: Scoring
    discount: float | None
    limits: Limits

    def task(self, pruning: tuple[str, ...], monitor: Monitor, *, itemised: bool = False) -> GroundTask:
        """It has every atom, so that a policy can be followed in it."""
        domain, problem = self.texts
        source = Source(
            domain=domain, problem=problem, costs="unit", initial_state=self.initial_state, monitor=monitor
        )
        reducer = Reducer(chosen=list(map(Selection, pruning)))
        with log.silenced():
            lifted = attrs.evolve(
                read_lifted_task(source, self.limits, ends_anyway=True)[0], scoring=self.scoring
            )
            task = _ground_task(lifted, source, self.limits, reducer, itemised=itemised)[0]
        return _scored(task, lifted, self.discount)


def _recipe(lifted: LiftedTask, source: Source, limits: Limits) -> _Recipe:
    state = None if source.initial_state is None else tuple(source.initial_state)
    return _Recipe(lifted.texts, state, lifted.scoring, source.discount, limits)


def _outcome_costs(recipe: _Recipe, searched: GroundTask) -> "OutcomeCosts":
    from ssplan.plugins.formats.ppddl._outcome_costs import OutcomeCosts

    return OutcomeCosts(recipe.task((), Monitor(), itemised=True), searched, recipe.scoring.step_cost)


def _narrow_to_possible(
    task: GroundTask, synthesis: Synthesis, placeholder_count: int, monitor: Monitor
) -> tuple[list[list[int]], Ints, Ints]:
    """The mutex groups, the facts and the actions. Ruling out an action can prove further mutexes."""
    facts, actions = reachable(task, np.ones(task.action_count, np.int32), monitor)
    groups: dict[tuple[int, ...], list[int]] = {}
    for _ in range(_MOST_ROUNDS):
        count = actions.sum()
        possible = facts[1::2].copy()
        possible[len(possible) - placeholder_count :] = 0  # No effect shows how a placeholder changes.
        groups.update((tuple(group), group) for group in synthesis.mutex_groups(possible, actions))
        if actions.sum() == count:
            break
        facts, actions = reachable(task, actions, monitor)
    return list(groups.values()), facts, actions
