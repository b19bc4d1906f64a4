"""Logging through loguru, silent until `enable` is called.

Importing loguru takes longer than solving a small task, so that waits for the first message.
Messages are plain text: braces and angle brackets in them mean nothing.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_SEVERITY = {"DEBUG": 10, "INFO": 20, "WARNING": 30, "ERROR": 40}
_threshold: float = math.inf
_pending_setup: Callable[[], None] | None = None
_on_failure: Callable[[OSError], None] | None = None
_is_silenced = ContextVar("is_silenced", default=False)


def enable(
    level: str = "INFO",
    setup: Callable[[], None] | None = None,
    on_failure: Callable[[OSError], None] | None = None,
) -> None:
    """Passes messages of `level` and above to loguru.

    `setup` runs once, before the first of them. `on_failure` gets the error of a sink that cannot write.
    """
    global _threshold, _pending_setup, _on_failure
    _threshold, _pending_setup, _on_failure = _SEVERITY[level], setup, on_failure


def disable() -> None:
    """Makes ssplan silent again."""
    global _threshold
    _threshold = math.inf


@contextmanager
def silenced() -> Iterator[None]:
    """A context in which this thread's messages are dropped."""
    token = _is_silenced.set(True)
    try:
        yield
    finally:
        _is_silenced.reset(token)


def debug(message: str) -> None:
    _emit("DEBUG", message)


def info(message: str) -> None:
    _emit("INFO", message)


def warning(message: str) -> None:
    _emit("WARNING", message)


def error(message: str) -> None:
    _emit("ERROR", message)


def _emit(level: str, message: str) -> None:
    global _pending_setup
    if _SEVERITY[level] < _threshold or _is_silenced.get():
        return
    from loguru import logger

    setup, _pending_setup = _pending_setup, None
    try:
        if setup is not None:
            setup()
        logger.opt(depth=2).log(level, message)
    except OSError as failure:
        if _on_failure is None:
            raise
        _on_failure(failure)
