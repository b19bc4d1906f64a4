"""Policy iteration and modified policy iteration, for models in which every state is wanted."""

from ssplan.check import Solution
from ssplan.hooks import hookimpl
from ssplan.native.table import Table
from ssplan.plugin import Plugin
from ssplan.plugins.solvers._accelerations import Simplifications
from ssplan.plugins.solvers.whole._howard import Howard


def _solve_table(solution: Solution, table: Table) -> bool:
    from ssplan.plugins.solvers.whole._modified import solve_table

    return solve_table(solution, table)


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    exact = "Policy iteration over all reachable states, one strongly connected component at a time."
    modified = "Modified policy iteration on a whole matrix model's flat arrays; on any other model, pi."
    return [
        Plugin("solver", "pi", Howard, exact, options=Simplifications, ignores="epsilon"),
        Plugin(
            "solver",
            "mpi",
            Howard,
            modified,
            options=Simplifications,
            ignores="epsilon",
            on_table=_solve_table,
        ),
    ]
