"""The exceptions that ssplan raises. Each carries the exit code of the command line."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any


class SsplanError(Exception):
    """The base of every error. Its text is a message for the user."""

    exit_code = 32


class InputError(SsplanError):
    """A model or policy that cannot be read, is wrong, or is past a limit."""

    exit_code = 31


class Revised(InputError):
    """An SSP raises it when it finds that the search has relied on something untrue. A run starts again."""

    def __init__(self, message: str, read: Callable[[], Any]) -> None:
        super().__init__(message)
        self.read = read
        """Makes the SSP to use in its place."""

    def __reduce__(self) -> Any:
        return InputError, self.args


class PluginError(SsplanError):
    """A plugin that failed or broke its promise."""

    exit_code = 32


class UnsupportedError(SsplanError):
    """Valid input that uses a feature which ssplan does not have."""

    exit_code = 34


class UsageError(SsplanError):
    """A bad setting, option or combination of them."""

    exit_code = 36


class PenaltyWarning(UserWarning):
    """A cost of giving up that the user did not choose caps the value."""


class Stopped(BaseException):
    """Unwinds a run that hit a limit or was interrupted; `status` says which.

    It is no `Exception`, so that a plugin's own error handling lets it through.
    """

    def __init__(self, status: str) -> None:
        super().__init__(status)
        self.status = status


def suggestion(name: str, known: Iterable[str]) -> str:
    """Returns ` Did you mean 'x'?` for the nearest known name, or nothing if none is near."""
    import difflib

    nearest = difflib.get_close_matches(name, list(known), n=1)
    return f" Did you mean '{nearest[0]}'?" if nearest else ""


@contextmanager
def blaming(kind: str, name: str) -> Iterator[None]:
    """Reports an unexpected exception as a fault of the named plugin."""
    try:
        yield
    except (SsplanError, MemoryError):
        raise
    except Exception as error:
        raise PluginError(f"the {kind} '{name}' failed: {type(error).__name__}: {error}") from error
