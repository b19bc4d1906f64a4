"""Runs the comparisons over many tasks, and reports the first fault on a small one."""

from collections.abc import Iterable
from functools import lru_cache, partial
from typing import Any

from ssplan.errors import PluginError, blaming
from ssplan.plugin import EVERY_OBJECTIVE, Plugin
from ssplan.registry import Registry
from ssplan.run import Run
from ssplan.settings import Selection, Settings
from ssplan.testing import _faults
from ssplan.testing._exact import CRITERIA
from ssplan.testing._generator import generate_task
from ssplan.testing._shrinking import shrink
from ssplan.testing._task import Task

Subject = str | Plugin | type

_DEFAULTS = {"costs": "total-cost", "heuristic": "zero", "time_limit": 10}
_cached_task = lru_cache(maxsize=1024)(generate_task)


def check_heuristic(heuristic: Subject, **settings: Any) -> None:
    """Checks that a heuristic never overestimates where it says so, and that solves with it are right.

    The heuristic is a registered name with any options, a `Plugin`, or a subclass of `Heuristic`, which is
    then taken to be admissible. The other arguments are those of `check_settings`.
    """
    __tracebackhide__ = True
    check_settings(heuristic=heuristic, **settings)


def check_expansion(expansion: Subject, **settings: Any) -> None:
    """Checks that CG-iLAO* finds optimal policies with this expansion. See `check_heuristic`."""
    __tracebackhide__ = True
    check_settings(expansion=expansion, **settings)


def check_solver(solver: Subject, **settings: Any) -> None:
    """Checks that a solver finds optimal policies. See `check_heuristic`."""
    __tracebackhide__ = True
    check_settings(solver=solver, **settings)


def check_settings(
    *,
    tasks: int | Iterable[int | Task] = 50,
    dead_ends: str | Iterable[str] = CRITERIA,
    plugins: Iterable[Plugin] = (),
    **settings: Any,
) -> None:
    """Solves generated tasks with these settings of `ssplan.solve`, under each criterion for dead ends.

    The status must be right, the policy must cost what is reported, the optimum must lie between the bounds,
    and the gap must be closed. `tasks` is how many to take, or their seeds, or the tasks themselves.
    """
    __tracebackhide__ = True
    checker = _Checker(_DEFAULTS | settings, list(plugins))
    criteria = [dead_ends] if isinstance(dead_ends, str) else list(dead_ends)
    for item in range(tasks) if isinstance(tasks, int) else tasks:
        task = item if isinstance(item, Task) else _cached_task(item, conditional_effects=checker.conditional)
        for criterion in criteria:
            if (fault := checker.fault(criterion, task)) is not None:
                task, fault = shrink(task, fault, partial(checker.fault, criterion))
                given = checker.settings_for(criterion, task).items()
                options = " ".join(f"--{key.replace('_', '-')} {value}" for key, value in given)
                origin = "" if isinstance(item, Task) else f"\nIt was shrunk from generate_task({item})."
                raise AssertionError(f"{fault}\n\nwith {options}, on this task:\n\n{task.text}{origin}")


class _Checker:
    def __init__(self, settings: dict[str, Any], plugins: list[Plugin]) -> None:
        self._settings, self._plugins, self._registry = settings, plugins, Registry()
        for kind in ("heuristic", "expansion", "solver"):
            subject = settings.get(kind)
            if isinstance(subject, type):
                subject = Plugin(kind, subject.__name__, subject, admissible_for=EVERY_OBJECTIVE)
            if isinstance(subject, Plugin):
                plugins.append(subject)
                settings[kind] = subject.name
        for plugin in plugins:
            self._registry.add(plugin)
        Run(Settings.of(settings), self._registry)  # A bad setting is an error, not a counterexample.
        self.conditional = all(item.plugin.handles_conditional_effects for item in self._registry.used)
        self._heuristic = self._registry.find("heuristic", Selection.of(settings["heuristic"]).name).plugin

    def settings_for(self, criterion: str, task: Task) -> dict[str, Any]:
        return {"dead_ends": criterion, "penalty": task.penalty} | self._settings

    def fault(self, criterion: str, task: Task) -> str | None:
        settings = self.settings_for(criterion, task)
        objectives = ("max-prob", "mcmp") if criterion == "mcmp" else (criterion,)
        admissible = all(map(self._heuristic.is_admissible_for, objectives))
        if criterion == "mcmp" and not admissible:
            return None  # Which states are dead ends is then anybody's guess.
        try:
            if admissible and criterion != "mcmp" and settings["heuristic"] != "zero":
                with blaming("heuristic", self._heuristic.name):
                    if (fault := _faults.in_estimates(task, settings, self._registry)) is not None:
                        return fault
            return _faults.in_solution(task, settings, self._plugins, admissible)
        except PluginError as error:
            return str(error)
