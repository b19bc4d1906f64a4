"""The first stages of a run: file -> format -> task -> reductions -> SSP."""

from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from ssplan._defaults import DEFAULTS
from ssplan._ground.folding import unfolded
from ssplan.context import build_plugin
from ssplan.errors import PluginError
from ssplan.ground import GroundSSP
from ssplan.models import Matrices
from ssplan.result import Result
from ssplan.source import Source
from ssplan.ssp import SSP
from ssplan.task import GroundTask

if TYPE_CHECKING:
    from ssplan.run import Run


class Reading:
    """A model as the search sees it, below any wrapper, and the way back to the user's own."""

    def __init__(self, run: "Run", model: Source | GroundTask | SSP, *, prune: bool, fold: bool) -> None:
        self._monitor = run.monitor  # not the run, which must be freed without the garbage collector
        if isinstance(model, Source):
            model = self._read_source(run, model, prune)
        run.monitor.enter("setup")
        if isinstance(model, GroundTask):
            model = GroundSSP(model, run.settings.seed, run.monitor, fold=fold)
        self.ssp: SSP = model

    def lift(self, result: Result) -> Result:
        """The result with its policy in the user's own task."""
        return unfolded(result, self._monitor)

    def _read_source(self, run: "Run", source: Source, prune: bool) -> GroundTask | SSP:
        if run.settings.format is None:
            run.choose(format=self._format_of(run, source))
        assert run.settings.format is not None
        source = attrs.evolve(
            source,
            costs=run.settings.costs,
            discount=run.settings.discount,
            plain=run.settings.plain,
            prune=prune,
            monitor=run.monitor,
            files_read=run.files_read,
            notes=run.notes,
        )
        model = build_plugin(run.registry, "format", run.settings.format, source, None)
        if not isinstance(model, GroundTask | SSP):
            raise PluginError(f"the format '{run.settings.format.name}' returned no ground task and no SSP")
        return model

    def _format_of(self, run: "Run", source: Source) -> str:
        if source.model is not None:
            return DEFAULTS[
                "format for Matrices" if isinstance(source.model, Matrices) else "format for Model"
            ]
        problem = source.problem
        if isinstance(problem, Path) and problem.suffix.lower() != ".pddl":
            for item in run.registry.all("format"):
                if problem.name.lower().endswith(item.plugin.suffixes):
                    return item.plugin.name
        return DEFAULTS["format"]
