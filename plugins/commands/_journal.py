"""Describes a finished invocation for the history."""

import math
import os
import time
from pathlib import Path
from typing import Any

from ssplan import log
from ssplan.plugins.commands._digests import QUICK_BYTES, digest
from ssplan.plugins.commands.invocation import Invocation
from ssplan.result import EXIT_CODES, strict_json

_IDLE_COMMANDS = (None, "history", "plugins")
_STATUS_OF_CODE = {code: status for status, code in EXIT_CODES.items()} | {0: "done"}


def record(invocation: Invocation, exit_code: int, error: str | None = None) -> None:
    """Adds the invocation to the history, once. Whatever goes wrong there costs only a warning."""
    switched_off = os.environ.get("SSPLAN_HISTORY", "").lower() in ("off", "0", "false", "no")
    # A usage error can end the parsing before it gets to the option.
    declined = not invocation.keep_history or "--no-history" in invocation.arguments
    if switched_off or declined or invocation.command in _IDLE_COMMANDS:
        return
    invocation.keep_history = False
    try:
        from ssplan.plugins.commands import _database

        _database.add(_entry(invocation, exit_code, error), _database.location())
    except Exception as failure:
        log.warning(str(failure))


def input_digest(path: Path, exit_code: int) -> str | None:
    """None for anything but a regular file. A run that failed does not wait for a large file's hash."""
    try:
        return digest(path, QUICK_BYTES if exit_code else math.inf) if path.is_file() else None
    except (OSError, ValueError):
        return None


def _entry(invocation: Invocation, exit_code: int, error: str | None) -> dict[str, Any]:
    import ssplan
    from ssplan.config import anchored

    result, repeats, run = invocation.result or {}, invocation.repeats, invocation.run
    folder, inputs = invocation.directory.absolute(), invocation.inputs
    if inputs is None:
        arguments = repeats["arguments"] if repeats else invocation.arguments
        inputs = [Path(argument) for argument in arguments if Path(argument) != invocation.log_file]
    inputs = [*inputs, *(run.files_read if run else ()), *invocation.plugin_files]
    paths = dict.fromkeys(folder / path for path in inputs)
    digests = {str(path): input_digest(path, exit_code) for path in paths}
    status = result.get("status") if error is None else None
    return {
        "started": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(invocation.started)),
        "seconds": round(time.time() - invocation.started, 3),
        "command": invocation.command,
        "arguments": invocation.arguments,
        "directory": str(folder),
        "repeats": repeats and {key: repeats[key] for key in ("id", "arguments")},
        "status": str(status or _STATUS_OF_CODE.get(exit_code, "error")),
        "exit_code": exit_code,
        "error": error,
        "settings": run and anchored(run.settings, folder).to_plain(),
        "versions": {"ssplan": ssplan.__version__}
        | {item.package: item.version for item in invocation.registry.used if item.version},
        "plugins": [
            {"kind": item.plugin.kind, "name": item.plugin.name, "package": item.package}
            for item in invocation.registry.used
        ],
        "inputs": {path: value for path, value in digests.items() if value is not None},
        "result": strict_json(invocation.result),
    }
