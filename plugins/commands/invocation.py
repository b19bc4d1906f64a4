"""One use of the command line. A command gets it with `click.pass_obj`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ssplan.registry import Registry

if TYPE_CHECKING:
    from ssplan.run import Run


class Invocation:
    """What the options that all commands share have said, and what the history will keep."""

    def __init__(self, arguments: list[str]) -> None:
        self.arguments = arguments
        self.registry = Registry()
        self.started = time.time()
        self.directory = Path()
        """Where relative paths start, which under `rerun` is not where the program did."""
        self.command: str | None = None
        self.debug = False
        self.verbosity = 0
        """Above 0 after `-v`, below after `-q`."""
        self.log_file: Path | None = None
        self.plugin_files: list[Path] = []

        self.keep_history = True
        """A command that does no work clears this."""
        self.inputs: list[Path] | None = None
        """The files that were read. By default the history takes every argument that names a file."""
        self.result: dict[str, Any] | None = None
        """Plain data for the history; a `status` in it is listed."""
        self.run: Run | None = None
        """The history keeps its settings."""
        self.repeats: dict[str, Any] | None = None
        """Under `rerun`, the history's entry that is being repeated."""
