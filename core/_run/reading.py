"""The first stages of a run: file -> format -> task -> reductions -> SSP."""

from pathlib import Path
from typing import TYPE_CHECKING

from ssplan._defaults import DEFAULTS
from ssplan._run.reducer import Reducer
from ssplan.context import build_plugin
from ssplan.errors import PluginError
from ssplan.ground import GroundSSP
from ssplan.source import Source
from ssplan.ssp import SSP
from ssplan.task import GroundTask

if TYPE_CHECKING:
    from ssplan.run import Run


class Reading:
    """A model as the search sees it, below any wrapper."""

    def __init__(self, run: "Run", model: Source | GroundTask | SSP, *, prune: bool, fold: bool) -> None:
        settings = run.settings
        reducer = Reducer(
            objectives=run.objective_names(),
            chosen=settings.reductions if prune else (),
            plain=settings.plain,
            monitor=run.monitor,
            registry=run.registry,
        )
        if isinstance(model, Source):
            model = self._read_source(run, model, reducer)
        if isinstance(model, GroundTask) and model is not reducer.reduced:
            model = reducer.apply(model)
        run.monitor.enter("setup")
        if isinstance(model, GroundTask):
            model = GroundSSP(model, settings.seed, run.monitor, fold=fold, original=reducer.original)
            if prune:
                _record_choice(run, reducer, model.task)
        self.ssp: SSP = model

    def _read_source(self, run: "Run", source: Source, reducer: Reducer) -> GroundTask | SSP:
        if run.settings.format is None:
            run.choose(format=self._format_of(run, source))
        assert run.settings.format is not None
        source = source.in_run(
            reducer,
            costs=run.settings.costs,
            discount=run.settings.discount,
            prune=reducer.wants(DEFAULTS["reduction for prune"]),
            settings=run.settings,
            files_read=run.files_read,
            notes=run.notes,
        )
        model = build_plugin(run.registry, "format", run.settings.format, source, None)
        if not isinstance(model, GroundTask | SSP):
            raise PluginError(f"the format '{run.settings.format.name}' returned no ground task and no SSP")
        return model

    def _format_of(self, run: "Run", source: Source) -> str:
        if source.model is not None:
            from ssplan.models import Matrices

            return str(
                DEFAULTS[f"format for {'Matrices' if isinstance(source.model, Matrices) else 'Model'}"]
            )
        problem = source.problem
        # Trying the default first spares importing the other formats.
        default = run.registry.find("format", DEFAULTS["format"]).plugin
        if isinstance(problem, Path) and not problem.name.lower().endswith(default.suffixes):
            for item in run.registry.all("format"):
                if problem.name.lower().endswith(item.plugin.suffixes):
                    return item.plugin.name
        return default.name


def _record_choice(run: "Run", reducer: Reducer, task: GroundTask) -> None:
    """Leaves in the settings the reductions that ran, and in the notes what the user would not expect."""
    ran, named = dict.fromkeys(reducer.ran), {each.name: each for each in run.settings.reductions or ()}
    doubt = "is not known to keep " + " with ".join(f"'{each}'" for each in reducer.objectives)
    for name in named:
        if name not in ran:
            reason = "does not apply to this task" if reducer.keeps(name) else doubt
            run.notes.append(f"The reduction '{name}' is off, since it {reason}.")
    for name in task.reductions:
        if name in run.registry.names("reduction") and not reducer.keeps(name):
            run.notes.append(
                f"The task was given as reduced by '{name}', which {doubt}. Read it with prune=False."
            )
    run.choose(reductions=[named.get(name, name) for name in ran] or "none")
