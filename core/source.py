"""What a format is asked to read."""

from pathlib import Path

import attrs

from ssplan.monitor import Monitor


@attrs.frozen(kw_only=True)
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
    """Whether to drop facts and actions that cannot matter. Off to evaluate a policy, which may name them."""
    plain: bool = False
    """Whether to leave out what the paper's planner does not do, such as forgetting facts."""
    monitor: Monitor = attrs.field(factory=Monitor)
    files_read: list[Path] = attrs.field(factory=list)
    """The format appends every file that it opens, so that a run can record its inputs."""
    notes: list[str] = attrs.field(factory=list)
    """The format appends what the result should tell the user."""
