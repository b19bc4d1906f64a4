"""Composes a run: file -> format -> ground task -> SSP -> transform -> solver -> check -> result."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import attrs

from ssplan import _sizes, terms
from ssplan._folding import unfolded
from ssplan.check import Check, Solution
from ssplan.context import Context, build_plugin
from ssplan.errors import PluginError, Stopped, UsageError, blaming
from ssplan.ground import GroundSSP
from ssplan.models import Matrices
from ssplan.monitor import Monitor
from ssplan.objective import Objective
from ssplan.options import parse_options
from ssplan.registry import Registry
from ssplan.result import Result
from ssplan.settings import Selection, Settings
from ssplan.solver import Solver
from ssplan.source import Source
from ssplan.space import SearchSpace
from ssplan.ssp import SSP
from ssplan.task import GroundTask
from ssplan.transform import Transform

_DEFAULT_FORMAT = "ppddl"
_DEFAULT_HEURISTIC = "auto"
_HEURISTIC_WITHOUT_TASK = "zero"
_CHECK = "bounds"
_KIND_OF_SETTING = {
    "format": "format",
    "solver": "solver",
    "expansion": "expansion",
    "heuristic": "heuristic",
    "dead_ends": "transform",
}
_SUMMED = ("q_values", "heuristic_calls", "generated_states")

Model = Source | GroundTask | SSP


class Run:
    """One model under one set of settings. A transform asks it for solves."""

    ssp: SSP
    """There once `read` has returned."""

    def __init__(
        self, settings: Settings, registry: Registry | None = None, monitor: Monitor | None = None
    ) -> None:
        self.registry = registry or Registry()
        self.monitor = monitor or Monitor()
        self.monitor.time_limit = settings.time_limit
        self.monitor.memory_limit = int(settings.memory_limit * 2**20) if settings.memory_limit else None
        for path in settings.plugin:
            self.registry.load_file(path)
        self.settings = resolve(settings, self.registry)
        self.files_read: list[Path] = []
        self._solution: Solution | None = None
        self._heuristic_seconds = 0.0
        self._statistics: dict[str, Any] = dict.fromkeys((*_SUMMED, "states", "actions"), 0) | {
            "density": None
        }

    def execute(self, model: Model | None = None) -> Result:
        """Solves the model, by default the one that the settings name. A limit is a status, not an error."""
        self.registry.hook.ssplan_run_started(settings=self.settings)
        self.monitor.listen(lambda progress: self.registry.hook.ssplan_progress(progress=progress))
        try:
            self.read(model, fold=True)
            transform = self.transform()
            with blaming("transform", self.settings.dead_ends.name):
                self._solution = transform.solve()
            status = self._solution.status or "interrupted"
        except Stopped as stop:
            status = stop.status
        except MemoryError:
            status = "memory-limit"
        finally:
            self.monitor.listen(None)
        result = self.result(status)
        self.registry.hook.ssplan_run_finished(result=result)
        return result

    def read(self, model: Model | None = None, *, prune: bool = True, fold: bool = False) -> SSP:
        """Turns the model into an SSP. See `Source` for `prune`, and `GroundSSP` for `fold`."""
        if model is None:
            if self.settings.problem is None:
                raise UsageError("no problem was given")
            model = Source(problem=self.settings.problem, domain=self.settings.domain)
        if isinstance(model, Source):
            model = self._read_source(model, prune)
        self.monitor.enter("setup")
        if isinstance(model, GroundTask):
            model = GroundSSP(model, self.settings.seed, self.monitor, fold=fold)
        self.ssp = terms.discounted(model, self.settings)
        if self.settings.heuristic is None:
            self._choose(heuristic=_HEURISTIC_WITHOUT_TASK if self.ssp.task is None else _DEFAULT_HEURISTIC)
        return self.ssp

    def transform(self) -> Transform:
        transform: Transform = build_plugin(
            self.registry, "transform", self.settings.dead_ends, self, self.ssp
        )
        return transform

    def context(self, objective: Objective) -> Context:
        return Context(self.ssp, objective, self.settings, self.monitor, self.registry)

    def solve(
        self,
        objective: Objective,
        *,
        final: bool = True,
        prepare: Callable[[SearchSpace], None] | None = None,
    ) -> Solution:
        """Solves and checks one objective. Only a `final` solve's bounds are reported if a limit ends it.

        `prepare` may give the search space a policy to start from.
        """
        self.monitor.enter("setup")
        context = self.context(objective)
        heuristic = context.heuristic(self.settings.heuristic or _HEURISTIC_WITHOUT_TASK)
        space = SearchSpace(context, heuristic)
        check: Check = context.build("check", _CHECK, space)
        if final:
            self._solution = check.solution
        if prepare is not None:
            prepare(space)
        solver = context.build("solver", self.settings.solver, space)
        if not isinstance(solver, Solver):
            raise PluginError(f"the solver '{self.settings.solver.name}' is no subclass of ssplan.Solver")
        self.monitor.probe = lambda: {
            "states": space.generated_states,
            "estimate": terms.outward(self.ssp, space.initial_value()),
            "residual": solver.residual,
        }
        wall_start, cpu_start = time.monotonic(), self.monitor.cpu_seconds()
        try:
            with blaming("solver", self.settings.solver.name):
                check.drive(solver)
        finally:
            self.monitor.probe = None
            with blaming("solver", self.settings.solver.name):
                solver.close()
                counters = solver.counters()
            with blaming("heuristic", heuristic.name):
                counters = heuristic.counters() | counters
            cpu_share = (self.monitor.cpu_seconds() - cpu_start) / max(time.monotonic() - wall_start, 1e-9)
            self._heuristic_seconds += space.heuristic_seconds * min(cpu_share, 1.0)
            self._count(space, counters | check.counters())
        return check.solution

    def _read_source(self, source: Source, prune: bool) -> GroundTask | SSP:
        if self.settings.format is None:
            self._choose(format=self._format_of(source))
        assert self.settings.format is not None
        source = attrs.evolve(
            source,
            costs=self.settings.costs,
            discount=self.settings.discount,
            plain=self.settings.plain,
            prune=prune,
            monitor=self.monitor,
            files_read=self.files_read,
        )
        model = build_plugin(self.registry, "format", self.settings.format, source, None)
        if not isinstance(model, GroundTask | SSP):
            raise PluginError(f"the format '{self.settings.format.name}' returned no ground task and no SSP")
        return model

    def _format_of(self, source: Source) -> str:
        if source.model is not None:
            return "matrix" if isinstance(source.model, Matrices) else "python"
        problem = source.problem
        if isinstance(problem, Path) and problem.suffix.lower() != ".pddl":
            for item in self.registry.all("format"):
                if problem.name.lower().endswith(item.plugin.suffixes):
                    return item.plugin.name
        return _DEFAULT_FORMAT

    def _choose(self, **plugins: Any) -> None:
        self.settings = resolve(attrs.evolve(self.settings, **plugins), self.registry)

    def _count(self, space: SearchSpace, counters: dict[str, Any]) -> None:
        totals = {name: self._statistics[name] + getattr(space, name) for name in _SUMMED}
        self._statistics |= counters | totals | _sizes.measure(space)

    def result(self, status: str) -> Result:
        """What is known so far. It may be called from another thread, to give up on a run that is stuck."""
        phases = self.monitor.seconds()
        seconds = {name: phases.get(name, 0.0) for name in ("read", "setup", "search", "heuristic", "check")}
        seconds["heuristic"] = min(self._heuristic_seconds, seconds["search"])
        seconds["search"] -= seconds["heuristic"]
        seconds["total"] = self.monitor.cpu_seconds()
        task = self.ssp.task if hasattr(self, "ssp") else None
        result = Result(
            status=status,
            costs=task.cost_convention if task else None,
            statistics=self._statistics
            | {"peak_memory_mb": self.monitor.peak_memory_mb(), "seconds": seconds},
            config=self.settings.to_plain(),
            files_read=tuple(self.files_read),
        )
        solution = self._solution
        if solution is None:
            return result
        return unfolded(terms.with_answer(result, solution, self.settings), self.monitor)


def resolve(settings: Settings, registry: Registry) -> Settings:
    """Checks every chosen plugin and its options, and writes out the options' defaults."""
    settings = attrs.evolve(settings, dead_ends=terms.dead_ends_for(settings))
    changes: dict[str, Any] = {"gap": None} if settings.plain else {}
    for setting, kind in _KIND_OF_SETTING.items():
        if (chosen := getattr(settings, setting)) is not None:
            plugin = registry.find(kind, chosen.name).plugin
            options = parse_options(plugin, chosen.options)
            values = {} if options is None else attrs.asdict(options)
            changes[setting] = Selection(plugin.name, {k: v for k, v in values.items() if v is not None})
    return attrs.evolve(settings, **changes)
