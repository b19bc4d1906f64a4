"""The settings as command-line options."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import attrs
import click

from ssplan.config import read_config
from ssplan.errors import UsageError
from ssplan.plugins.commands.invocation import Invocation
from ssplan.settings import COST_CONVENTIONS, Selection, Settings

FILE = click.Path(path_type=Path, readable=False)
KIND_OF_SETTING = {
    "solver": "solver",
    "expansion": "expansion",
    "heuristic": "heuristic",
    "dead_ends": "transform",
    "format": "format",
}
# Each setting's placeholder and help.
HELP = {
    "solver": ("NAME", "The search algorithm."),
    "expansion": ("NAME", "Which actions a newly expanded state brings into the search."),
    "heuristic": ("NAME", "The estimate that guides the search. The default depends on the model."),
    "dead_ends": ("NAME", "What to do about states from which the goal may be out of reach."),
    "penalty": ("COST", "The cost of giving up."),
    "discount": ("FACTOR", "Solve a discounted MDP, which never gives up; from 0 to below 1."),
    "costs": ("NAME", f"What a PPDDL action costs: {', '.join(COST_CONVENTIONS)}."),
    "format": ("NAME", "The model's format. The default goes by the file's ending."),
    "reductions": ("LIST", "Reductions joined by '+', or none. The default is all that keep the objective."),
    "wrappers": ("LIST", "Wrappers joined by '+', the innermost first."),
    "check": ("NAME", "What judges the solver's policy and values."),
    "driver": ("NAME", "What resumes and helps the solver until the answer stands."),
    "epsilon": ("NUMBER", "The residual at which the search stops."),
    "gap": ("NUMBER", "Go on until value - lower bound <= gap * max(1, value); 'off' does not."),
    "plain": ("", "Run the algorithm as published: no accelerations, no trap escape, no gap."),
    "seed": ("INTEGER", "Decides ties and samples. The same seed gives the same result."),
    "time_limit": ("TIME", "CPU time, children included: 90, 30m, 2h."),
    "memory_limit": ("SIZE", "Resident memory: 3584M, 8G."),
}
MODEL_SETTINGS = ("dead_ends", "penalty", "discount", "costs", "format", "time_limit", "memory_limit")


def parameters(names: Iterable[str]) -> list[click.Parameter]:
    """The model's files, an option for each of these settings, `--config` and `--json`."""
    return [
        click.Argument(["files"], nargs=-1, type=FILE, metavar="[DOMAIN] PROBLEM"),
        *map(_option, names),
        click.Option(["--config"], type=FILE, metavar="FILE", help="A TOML file of settings; options win."),
        click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON object and nothing else."),
    ]


def given_settings(invocation: Invocation, values: dict[str, Any]) -> dict[str, Any]:
    """What the command line and its config file say, or what the run that is being repeated had."""
    files, config = values["files"], values["config"]
    invocation.inputs = [*files, *([config] if config else [])]
    if invocation.repeats and invocation.repeats["settings"]:
        return dict(invocation.repeats["settings"])
    if len(files) > 2:
        raise UsageError(f"expected a problem, or a domain and a problem, not {len(files)} files")
    given = read_config(config) if config else {}
    given |= dict(zip(("problem", "domain"), reversed(files), strict=False))
    given |= {key: values[key] for key in attrs.fields_dict(Settings) if values.get(key) is not None}
    given["plugin"] = list(dict.fromkeys([*map(Path, given.get("plugin", ())), *invocation.plugin_files]))
    return given


def _option(name: str) -> click.Option:
    flag, (placeholder, help) = "--" + name.replace("_", "-"), HELP[name]
    if name == "plain":
        return click.Option([f"{flag}/--no-{name}"], default=None, help=help)
    if (default := attrs.fields_dict(Settings)[name].default) is not None:
        help += f"  [default: {f'{default:g}' if isinstance(default, float) else default}]"
    return click.Option([flag], metavar=placeholder, help=help, shell_complete=_completer(name))


def _completer(name: str) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    def complete(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
        known = list(COST_CONVENTIONS) if name == "costs" else []
        if name in KIND_OF_SETTING:
            registry = context.obj.registry
            known = registry.names(KIND_OF_SETTING[name])
            if ":" in typed and (chosen := Selection.of(typed.partition(":")[0]).name) in known:
                options = registry.find(KIND_OF_SETTING[name], chosen).plugin.options
                known = [f"{chosen}:{option}=" for option in (attrs.fields_dict(options) if options else ())]
        return [word for word in known if word.startswith(typed)]

    return complete
