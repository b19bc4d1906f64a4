"""Systematic pattern databases, added by cost partitioning."""

import math

import attrs

from ssplan import log
from ssplan.context import Context
from ssplan.heuristic import Heuristic
from ssplan.hooks import hookimpl
from ssplan.plugin import EVERY_OBJECTIVE, Plugin, option
from ssplan.plugins.heuristics._base import TaskHeuristic
from ssplan.plugins.heuristics._partition import Partition
from ssplan.plugins.heuristics._patterns import project, systematic
from ssplan.plugins.heuristics._projection import Projection
from ssplan.plugins.heuristics._structure import Structure
from ssplan.plugins.heuristics._tables import Tables

_WORK_OF_ONE_EFFORT = 20_000_000
# A pattern with dead ends would use up all of the penalty that it is offered, so it is offered little.
_FEWEST_SHARES = 8


@attrs.frozen
class Options:
    size: int = option(2, "The most variables in a pattern.", attrs.validators.ge(1))
    effort: int = option(
        1,
        "Scales the limit on the work of projecting; patterns past it are left out.",
        attrs.validators.ge(1),
    )


def _projections(context: Context, options: Options) -> list[Projection]:
    structure = Structure(context.task, context.monitor)
    allowance = min(options.effort * _WORK_OF_ONE_EFFORT, 1 << 50)
    limit = structure.work + allowance
    projections: list[Projection] = []
    for pattern in systematic(structure, options.size):
        if structure.work > limit and len(pattern) > 1:
            log.info(f"pdb: stopped after {len(projections)} patterns; raise 'effort' for more")
            break
        if (projection := project(context, structure, pattern, allowance)) is not None:
            projections.append(projection)
    return projections


def _partition(context: Context, projections: list[Projection]) -> Partition:
    """Adds up the projections in their order, and gives those with dead ends what is left as well."""
    partition = Partition(context)
    risky = [item for item in projections if item.has_dead_ends] if partition.penalty < math.inf else []
    shares = max(len(risky), _FEWEST_SHARES)
    for projection in projections:
        database = partition.solve(projection, 1 / shares if projection.has_dead_ends else 1)
        if database.largest_value() > 0:
            partition.add_summand(database)
    for projection in risky:
        partition.add_rival(partition.solve(projection))
    return partition


def _tables(context: Context, options: Options) -> Tables:
    projections = _projections(context, options)
    start = context.task.initial_states[0]
    alone, values = Partition(context), {}
    for projection in projections:
        database = alone.solve(projection)
        values[projection] = database.value(start)
        if projection.has_dead_ends or database.largest_value() > 0:
            alone.add_rival(database)
    best_first = sorted(projections, key=lambda projection: -round(values[projection], 6))
    return Tables(context, [alone, _partition(context, projections), _partition(context, best_first)])


def _build(context: Context, options: Options) -> Heuristic:
    return TaskHeuristic(context, options, lambda: _tables(context, options))


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    summary = "The exact costs of the task on a few variables at a time, added where that is admissible."
    return [
        Plugin(
            "heuristic",
            "pdb",
            _build,
            summary,
            options=Options,
            admissible_for=EVERY_OBJECTIVE,
            needs_task=True,
        )
    ]
