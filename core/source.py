"""What a format is asked to read."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import attrs

from ssplan._defaults import DEFAULTS
from ssplan._run.reducer import Reducer as Reducer
from ssplan.monitor import Monitor
from ssplan.settings import Settings


@attrs.frozen(kw_only=True, slots=False)
class Source:
    """A model's files. A `Path` names a file; a `str` is the text itself."""

    problem: Path | str = ""
    domain: Path | str | None = None
    costs: str = "auto"
    """The cost convention that the user asked for."""
    model: object = None
    """A `Model` or `Matrices` in memory, in place of any file."""
    discount: float | None = None
    """With a discount, a format may shift rewards or negative costs; see `SSP.cost_shift`."""
    prune: bool = True
    """Whether a format may drop facts and actions that cannot help towards the goal."""
    plain: bool = False
    """Whether to leave out what the paper's planner does not do, such as forgetting facts."""
    initial_state: Collection[str] | None = None
    """Atoms to start from, in place of what the file says of all that can change."""
    settings: Settings = attrs.field(factory=Settings)
    """The run's settings, for a format that declares some of its own."""
    monitor: Monitor = attrs.field(factory=Monitor)
    files_read: list[Path] = attrs.field(factory=list)
    """The format appends every file that it opens, so that a run can record its inputs."""
    notes: list[str] = attrs.field(factory=list)
    """The format appends what the result should tell the user."""

    def in_run(self, reducer: Reducer, **changes: Any) -> "Source":
        """The copy that a run hands to its format."""
        source = attrs.evolve(self, monitor=reducer.monitor, plain=reducer.plain, **changes)
        # It is no field, so that a changed copy of this source follows its own fields.
        vars(source)["_reducer"] = reducer
        return source

    def reducer(self) -> Reducer:
        """For a format that applies the reductions itself: those of the run, or else the default ones."""
        objectives = (DEFAULTS["dead_ends"], *([] if self.discount is None else [DEFAULTS["discounting"]]))
        return vars(self).get("_reducer") or Reducer(
            objectives=objectives, chosen=None if self.prune else (), plain=self.plain, monitor=self.monitor
        )
