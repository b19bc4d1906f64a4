"""Runs the comparisons over many tasks, and reports the first fault on a small one."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import product
from typing import Any

from ssplan._run.choices import by_name
from ssplan.errors import PluginError, blaming
from ssplan.plugin import EVERY_OBJECTIVE, Plugin
from ssplan.registry import Registry
from ssplan.run import Run
from ssplan.settings import Selection, Settings
from ssplan.testing import _faults, _own_work
from ssplan.testing._exact import CRITERIA
from ssplan.testing._generator import generate_task
from ssplan.testing._shrinking import shrink
from ssplan.testing._task import Task

Subject = str | Plugin | type
Finder = Callable[[Task, dict[str, Any]], str | None]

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
    """Checks that a solver finds optimal policies, also without a driver's help. See `check_heuristic`."""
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
    and the gap must be closed. On tasks without traps or rare events the solver must also reach the optimum
    by its own work, with and without `plain`. `tasks` is how many to take, or their seeds, or the tasks.

    Any plugin may be given as a class or a `Plugin`: `reductions=Mine`, `check=Mine`, or `wrappers=Mine` for
    a wrapper that leaves the optimum as it is. A `discount` takes the place of the criteria.
    """
    __tracebackhide__ = True
    checker = _Checker(_DEFAULTS | settings, plugins)
    criteria = [dead_ends] if isinstance(dead_ends, str) else list(dead_ends)
    for item in range(tasks) if isinstance(tasks, int) else tasks:
        if isinstance(item, Task):
            checker.check(item, criteria, "")
        else:
            task = _cached_task(item, conditional_effects=checker.conditional)
            checker.check(task, criteria, f"\nIt was shrunk from generate_task({item}).")


def _check(find_fault: Finder, task: Task, settings: dict[str, Any], origin: str) -> None:
    __tracebackhide__ = True

    def fault_on(task: Task) -> str | None:
        try:
            return find_fault(task, settings)
        except PluginError as error:
            return str(error)

    if (fault := fault_on(task)) is not None:
        task, fault = shrink(task, fault, fault_on)
        options = " ".join(f"--{key.replace('_', '-')} {_spelt(value)}" for key, value in settings.items())
        raise AssertionError(f"{fault}\n\nwith {options}, on this task:\n\n{task.text}{origin}")


def _spelt(value: Any) -> str:
    if isinstance(value, list):
        return "+".join(map(_spelt, value))
    return value.name if isinstance(value, Selection) and not value.options else str(value)


class _Checker:
    def __init__(self, settings: dict[str, Any], plugins: Iterable[Plugin]) -> None:
        self._settings, self._registry = settings, Registry()
        for plugin in plugins:
            self._registry.add(plugin)
        for name, setting in Settings.declared(self._registry).items():
            if setting.chooses and name in settings:
                subject = settings[name]
                if setting.chooses == "reduction" and isinstance(subject, type):
                    subject = Plugin("reduction", subject.__name__, subject, keeps=EVERY_OBJECTIVE)
                settings[name] = by_name(subject, setting.chooses, self._registry, admissible=True)
        self._run(settings)  # A bad setting is an error, not a counterexample.
        self.conditional = all(item.plugin.handles_conditional_effects for item in self._registry.used)
        self._heuristic = self._registry.find("heuristic", Selection.of(settings["heuristic"]).name).plugin

    def check(self, task: Task, criteria: list[str], origin: str) -> None:
        __tracebackhide__ = True
        if self._settings.get("discount") is not None:
            _check(self._in_answer, task, {"dead_ends": "avoid"} | self._settings, origin)
            return
        for criterion in criteria:
            settings = {"dead_ends": criterion, "penalty": task.penalty} | self._settings
            _check(self._in_answer, task, settings, origin)
        tame = _own_work.tamed(task)
        ours = [{"dead_ends": name} for name in criteria if name in ("penalty", "avoid")]
        if not ours and "solver" in self._settings:
            ours = [{"dead_ends": "penalty", "heuristic": "zero"}]
        modes = [self._settings["plain"]] if "plain" in self._settings else [False, True]
        for changes, plain in product(ours, modes):
            settings = self._settings | changes | {"plain": plain, "penalty": tame.penalty}
            _check(self._in_own_work, tame, settings, origin)

    def _run(self, settings: dict[str, Any]) -> Run:
        return Run(Settings.of(settings, self._registry), self._registry)

    def _in_answer(self, task: Task, settings: dict[str, Any]) -> str | None:
        criterion = settings["dead_ends"]
        objectives = ("max-prob", "mcmp") if criterion == "mcmp" else (criterion,)
        admissible = all(map(self._heuristic.is_admissible_for, objectives))
        if criterion == "mcmp" and not admissible:
            return None  # Which states are dead ends is then anybody's guess.
        if admissible and criterion != "mcmp" and settings["heuristic"] != "zero":
            with blaming("heuristic", self._heuristic.name):
                if (fault := _faults.in_estimates(task, self._run(settings))) is not None:
                    return fault
        return _faults.in_solution(task, self._run(settings), admissible)

    def _in_own_work(self, task: Task, settings: dict[str, Any]) -> str | None:
        return _own_work.fault(task, self._run(settings))
