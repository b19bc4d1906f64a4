"""Sends the log to standard error and to `--log-file`."""

import json
import os
import sys
from typing import Any

from ssplan import log
from ssplan.errors import UsageError
from ssplan.plugins.commands.invocation import Invocation

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_COLOURS = {"WARNING": "\x1b[33m", "ERROR": "\x1b[31m"}


def configure(invocation: Invocation) -> None:
    """Takes up the invocation's verbosity and log file. loguru is imported at the first message."""
    shown = {-1: "ERROR", 0: "INFO", 1: "DEBUG"}[invocation.verbosity]
    kept = "DEBUG" if shown == "DEBUG" else "INFO"
    path = invocation.log_file and invocation.log_file.absolute()
    if path is not None:
        try:
            path.open("a").close()
        except OSError as error:
            invocation.log_file = None
            raise UsageError(f"cannot write the log file {path}: {error.strerror}") from None

    def append(message: Any) -> None:
        assert path is not None
        with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(_line(message.record, path.suffix.lower() in _JSON_SUFFIXES))

    def setup() -> None:
        from loguru import logger

        logger.remove()
        logger.add(
            lambda message: _show(message.record["level"].name, message.record["message"]), level=shown
        )
        if path is not None:
            logger.add(append, level=kept)

    log.enable(shown if path is None else kept, setup)


def report_error(invocation: Invocation, message: str) -> None:
    if invocation.log_file is None:
        _show("ERROR", message)
    else:
        log.error(message)


def _show(level: str, message: str) -> None:
    label = "" if level == "INFO" else f"{level.lower()}: "
    if level in _COLOURS and sys.stderr.isatty() and not os.environ.get("NO_COLOR"):
        label = f"{_COLOURS[level]}{label}\x1b[0m"
    print(label + message, file=sys.stderr, flush=True)


def _line(record: Any, as_json: bool) -> str:
    time, level = record["time"].isoformat(timespec="milliseconds"), record["level"].name
    if as_json:
        fields = {"time": time, "level": level, "module": record["name"], "message": record["message"]}
        return json.dumps(fields) + "\n"
    return f"{time} {level:<7} {record['message']}\n"
