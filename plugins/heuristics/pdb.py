"""Systematic pattern databases, added where no action changes two of them."""

import math
from collections.abc import Iterator

import attrs
import numpy as np

from ssplan import log
from ssplan.context import Context
from ssplan.heuristic import Heuristic
from ssplan.hooks import hookimpl
from ssplan.plugin import EVERY_OBJECTIVE, Plugin, option
from ssplan.plugins.heuristics._additive import additive_sets
from ssplan.plugins.heuristics._base import TaskHeuristic, initial_facts
from ssplan.plugins.heuristics._combination import Combination, Pattern, Table
from ssplan.plugins.heuristics._partition import Partition
from ssplan.plugins.heuristics._patterns import project, systematic
from ssplan.plugins.heuristics._projection import Projection
from ssplan.plugins.heuristics._structure import Structure
from ssplan.plugins.heuristics._tables import Tables

_WORK_OF_ONE_EFFORT = 20_000_000


@attrs.frozen
class Options:
    size: int = option(2, "The most variables in a pattern.", attrs.validators.ge(1))
    effort: int = option(
        1,
        "Scales the limit on the work of projecting; patterns past it are left out.",
        attrs.validators.ge(1),
    )


def _projections(context: Context, structure: Structure, options: Options) -> Iterator[Projection]:
    allowance = min(options.effort * _WORK_OF_ONE_EFFORT, 1 << 50)
    limit = structure.work + 2 * allowance
    for count, pattern in enumerate(systematic(structure, options.size)):
        if structure.work > limit and len(pattern) > 1:
            log.info(f"pdb: stopped after {count} patterns; raise 'effort' for more")
            return
        if (projection := project(context, structure, pattern, allowance)) is not None:
            yield projection


def _adds_nothing(table: Table, singles: dict[Pattern, Table], sizes: list[int]) -> bool:
    """Whether the table of one of the pattern's variables is as good everywhere."""
    for place, variable in enumerate(table.pattern):
        if len(table.pattern) > 1 and (variable,) in singles:
            stride = math.prod(sizes[other] for other in table.pattern[:place])
            single = singles[variable,].values[:, None]
            if (table.values.reshape(-1, len(single), stride) <= single * (1 + 1e-7)).all():
                return True
    return False


def _combine(members: list[tuple[Table, float]], penalty: float) -> Combination:
    """Adds the tables whose needs fit into the penalty together. The others are factors."""
    combination, left = Combination(), penalty
    for table, needed in sorted(members, key=lambda member: member[1]):
        left -= needed
        (combination.summands if left >= 0 and needed < penalty else combination.factors).append(table)
    return combination


def _tables(context: Context, options: Options) -> Tables:
    structure, whole = Structure(context.task, context.monitor), Partition(context)
    sizes = np.diff(context.task.variable_starts).tolist()
    start = initial_facts(context)
    tables: dict[Pattern, Table] = {}
    initial, needed = {}, {}
    for projection in _projections(context, structure, options):
        database = whole.solve(projection)
        table = database.table()
        if table.values.max() > 0 and not _adds_nothing(table, tables, sizes):
            tables[table.pattern] = table
            initial[table.pattern] = database.value(start)
            needed[table.pattern] = database.needed_penalty()
    patterns = sorted(tables, key=lambda pattern: -round(initial[pattern] / len(pattern), 6))
    members = [(tables[pattern], needed[pattern]) for pattern in patterns]
    sets = additive_sets(structure, patterns, context.monitor)
    return Tables(context, [_combine([members[index] for index in each], whole.penalty) for each in sets])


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
