"""`ssplan solve`."""

from typing import Any

import click

from ssplan import log
from ssplan.config import to_toml
from ssplan.errors import Stopped
from ssplan.hooks import hookimpl
from ssplan.plugin import Plugin
from ssplan.plugins.commands._running import ModelCommand, check_destination, publish, start_run, supervised
from ssplan.plugins.commands._settings import FILE, HELP, given_settings, parameters
from ssplan.plugins.commands._summary import summarise
from ssplan.plugins.commands.invocation import Invocation
from ssplan.result import Result
from ssplan.settings import Settings

_HELP = """Finds an optimal policy, its real cost, and a lower bound that no policy beats.

With one file, it holds both parts or the domain lies beside it. A plugin takes its options after its name.

\b
Examples:
  ssplan solve domain.pddl p01.pddl --policy p01.json
  ssplan solve p01.pddl --heuristic pdb:size=3 --time-limit 5m --json
  ssplan solve p01.pddl --dead-ends max-prob
"""


@click.pass_obj
def _solve(invocation: Invocation, /, as_json: bool, print_config: bool, **values: Any) -> int:
    if print_config:
        return _print_config(invocation, Settings.of(given_settings(invocation, values)))

    def cut_off(status: str) -> Result:
        return Result(status=status) if invocation.run is None else invocation.run.result(status)

    def report(result: Result) -> None:
        publish(invocation, result.to_json(), as_json, lambda: summarise(result))

    try:
        with supervised(invocation, lambda status: report(cut_off(status))) as monitor:
            settings = Settings.of(given_settings(invocation, values))
            if settings.policy is not None:
                check_destination(
                    "--policy", settings.policy, [settings.problem, settings.domain, values["config"]]
                )
            run = start_run(invocation, settings, monitor)
            log.debug(f"settings: {run.settings.to_plain()}")
            result = run.execute()
    except Stopped as stop:
        result = cut_off(stop.status)
    if invocation.log_file is not None or invocation.verbosity > 0:
        log.info(f"{result.status}: value {result.value}, lower bound {result.lower_bound}")
    # The file comes first, for whoever waits for the output; but failing to write it loses no answer.
    try:
        _save_policy(invocation, result)
    finally:
        report(result)
    return result.exit_code


def _save_policy(invocation: Invocation, result: Result) -> None:
    path = invocation.run.settings.policy if invocation.run else None
    if path is not None and result.policy is not None:
        result.policy.save(path)
    elif path is not None:
        log.warning(f"there is no policy, so {path} was not written")


def _print_config(invocation: Invocation, settings: Settings) -> int:
    from ssplan.run import Run

    invocation.keep_history = False
    with supervised(invocation) as monitor:
        run = Run(settings, invocation.registry, monitor)
        if settings.problem is not None:
            run.read()  # The model decides the format and the default heuristic.
    click.echo(to_toml(run.settings), nl=False)
    return 0


def _command(*_: object) -> click.Command:
    own = [
        click.Option(["--policy"], type=FILE, metavar="FILE", help="Write the policy here, as JSON."),
        click.Option(["--print-config"], is_flag=True, help="Print the resolved settings as TOML, and stop."),
    ]
    return ModelCommand("solve", callback=_solve, params=[*parameters(HELP), *own], help=_HELP)


@hookimpl
def ssplan_plugins() -> list[Plugin]:
    return [Plugin("command", "solve", _command, "Find an optimal policy, with checked bounds.")]
