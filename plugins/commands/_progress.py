"""Shows a run's progress: one live line on a terminal, log lines elsewhere."""

import math
import os
import sys
import time
from typing import TYPE_CHECKING

from ssplan import log
from ssplan.hooks import hookimpl
from ssplan.result import Progress

if TYPE_CHECKING:
    from rich.live import Live

# A short run is over before it has paid for importing rich or loguru.
_SECONDS_BEFORE_LIVE_LINE = 0.4
_SECONDS_BEFORE_LOG_LINE = 2.0
_SECONDS_BETWEEN_LOG_LINES = 5.0


class ProgressDisplay:
    def __init__(self, quiet: bool) -> None:
        self._on_terminal = not quiet and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._started = time.monotonic()
        self._next_log_line = _SECONDS_BEFORE_LOG_LINE
        self._live: Live | None = None

    @hookimpl
    def ssplan_progress(self, progress: Progress) -> None:
        if self._on_terminal:
            if time.monotonic() - self._started >= _SECONDS_BEFORE_LIVE_LINE:
                self._draw(describe(progress))
        elif progress.seconds >= self._next_log_line:
            self._next_log_line = progress.seconds + _SECONDS_BETWEEN_LOG_LINES
            log.info(describe(progress))

    def close(self) -> None:
        self._on_terminal = False
        if self._live is not None:
            self._live.stop()

    def _draw(self, line: str) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner
        from rich.text import Text

        if self._live is None:
            self._spinner = Spinner("dots", style="cyan")
            console = Console(stderr=True)
            self._live = Live(
                self._spinner, console=console, auto_refresh=False, transient=True, redirect_stdout=False
            )
            self._live.start()
        self._spinner.update(text=Text(line))
        self._live.refresh()


def describe(progress: Progress) -> str:
    parts = [f"{progress.phase} {progress.seconds:.1f} s"]
    if progress.states is not None:
        parts.append(f"{progress.states:,} states")
    low, high = progress.lower_bound, progress.upper_bound
    if low is not None and high is not None:
        parts.append(f"optimum between {low:.6g} and {high:.6g}")
    elif low is not None:
        parts.append(f"optimum at least {low:.6g}")
    elif high is not None:
        parts.append(f"optimum at most {high:.6g}")
    if progress.estimate is not None and progress.estimate not in (low, high):
        parts.append(f"estimate {progress.estimate:.6g}")
    if progress.residual is not None and not math.isnan(progress.residual):
        parts.append(f"residual {progress.residual:.2g}")
    return ", ".join([*parts, f"{progress.memory_mb:.0f} MB"])
