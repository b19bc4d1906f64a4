"""What the commands that take a policy file share."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import click

from ssplan.errors import InputError, UsageError
from ssplan.monitor import Monitor
from ssplan.plugins.commands._running import start_run
from ssplan.plugins.commands._settings import FILE, MODEL_SETTINGS, given_settings, parameters
from ssplan.plugins.commands.invocation import Invocation
from ssplan.settings import Selection, Settings

if TYPE_CHECKING:
    from ssplan.policy import Policy
    from ssplan.run import Run


def policy_command(
    callback: Callable[..., int], own: Iterable[click.Option] = (), settings: Iterable[str] = ()
) -> click.Command:
    """A command over a model and a policy file. Its help is the callback's docstring."""
    policy = click.Option(["--policy"], type=FILE, metavar="FILE", help="The policy file.  [required]")
    return click.Command(
        None,
        callback=click.pass_obj(callback),
        params=[policy, *own, *parameters([*MODEL_SETTINGS, *settings])],
        help=callback.__doc__,
        epilog="--dead-ends, --penalty, --costs and the like default to what the policy file says.",
    )


def load(invocation: Invocation, values: dict[str, Any], monitor: Monitor) -> "tuple[Run, Policy]":
    from ssplan import policy_file

    given = given_settings(invocation, values)
    path = Settings.of(given, invocation.registry).policy
    if path is None:
        raise UsageError(f"--policy is missing. See 'ssplan {invocation.command} --help'.")
    invocation.inputs = [*(invocation.inputs or ()), path]
    file = policy_file.read_policy(path, invocation.registry)
    named = file.settings.get("dead_ends")
    if named is not None and "dead_ends" not in given and not given["plugin"]:
        try:
            invocation.registry.find("transform", Selection.of(named).name)
        except UsageError as error:
            raise InputError(f"{path}: {error}") from None
    run = start_run(invocation, Settings.of(file.settings | given, invocation.registry), monitor)
    return run, policy_file.load(file, run)


def plain_state(state: Any) -> Any:
    """A state as JSON has it."""
    return dict(state) if isinstance(state, Mapping) else state


def state_text(state: Any) -> str:
    if isinstance(state, frozenset):
        return " ".join(sorted(map(str, state))) or "the empty state"
    return str(state) if isinstance(state, Mapping) else f"state {state}"
