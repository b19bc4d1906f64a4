"""Pauses a solver after each of its rounds."""

from collections.abc import Iterator

from ssplan.errors import Stopped, UnsupportedError, blaming
from ssplan.plugins.analyses.rounds._round import Round, snapshot
from ssplan.run import Model, Run
from ssplan.space import SearchSpace

# After so many rounds without a new state, the driver takes over, since it can help a stalled solver.
_MOST_IDLE_ROUNDS = 200


def start(run: Run, model: Model | None) -> Iterator[Round]:
    """Bad input is refused at once, and not at the first round."""
    seconds, run.monitor.time_limit = run.settings.time_limit, None
    run.read(model)
    transform = run.transform()
    if transform.fallback_objective() != transform.objective():
        raise UnsupportedError("only a criterion that takes a single solve can be stepped through")
    context = run.context(transform.objective())
    assert run.settings.heuristic is not None
    return _rounds(SearchSpace(context, context.heuristic(run.settings.heuristic)), seconds)


def _rounds(space: SearchSpace, seconds: float | None) -> Iterator[Round]:
    context, settings, monitor = space.context, space.context.settings, space.monitor
    check = context.build("check", settings.check, space)
    solver = context.build("solver", settings.solver, space)
    number = idle = 0
    try:
        has_converged = False
        while not has_converged and idle < _MOST_IDLE_ROUNDS:
            yield snapshot(space, number, solver.residual)
            monitor.allow(seconds)
            number, states = number + 1, space.generated_states
            space.pause_after(1)
            with blaming("solver", settings.solver.name):
                has_converged = solver.solve(settings.epsilon)
            idle = idle + 1 if space.generated_states == states else 0
        with blaming("driver", settings.driver.name):
            context.build("driver", settings.driver, space).drive(solver, check)
    except Stopped as stop:
        check.solution.status = stop.status
    finally:
        solver.close()
    yield snapshot(space, number, solver.residual, check.solution)
