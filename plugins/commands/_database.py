"""The SQLite file that holds the history."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from ssplan.errors import InputError
from ssplan.files import write_whole

_SCHEMA_VERSION = 1
# An entry is a JSON object, so that later versions can add to it without a new schema.
_SCHEMA = """CREATE TABLE IF NOT EXISTS invocations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    token TEXT NOT NULL UNIQUE,
    started TEXT NOT NULL,
    command TEXT,
    status TEXT NOT NULL,
    entry TEXT NOT NULL
)"""
_SECONDS_TO_WAIT_FOR_LOCK = 3
_LARGEST_ID = 2**63 - 1
_LARGEST_PAGE = 1024


class HistoryError(InputError):
    """The history cannot be read or written."""


def location() -> Path:
    folder = os.environ.get("SSPLAN_HOME")
    if not folder:
        import platformdirs

        folder = platformdirs.user_data_dir("ssplan", appauthor=False)
    return Path(folder, "history.sqlite")


def add(entry: dict[str, Any], path: Path) -> None:
    """Stores an entry. If the history stays locked, the entry waits beside it for the next writer."""
    token = os.urandom(12).hex()
    try:
        with _transaction(path, write=True) as database:
            _insert(database, token, entry)
    except HistoryError as error:
        if getattr(error.__cause__, "sqlite_errorcode", None) != sqlite3.SQLITE_BUSY:
            raise
        write_whole(path.with_name(f"waiting-{token}.json"), [json.dumps(entry)])
        raise HistoryError(f"the history {path} is locked; this run will be added to it later") from None


def entries(command: str | None = None, status: str | None = None, id: int | None = None) -> Iterator[Any]:
    """The entries that match, newest first."""
    path = location()
    if not os.path.lexists(path):
        return
    wanted = {k: v for k, v in {"command": command, "status": status, "id": id}.items() if v is not None}
    condition = " AND ".join(["id <= ?", *(f"{column} = ?" for column in wanted)])
    query = f"SELECT id, entry FROM invocations WHERE {condition} ORDER BY id DESC LIMIT ?"
    # Pages that double in size load little more than is asked for, and hold no lock while it is used.
    newest, count = _LARGEST_ID, 1
    while True:
        with _transaction(path, write=bool(_waiting(path))) as database:
            values = [newest, *wanted.values(), count]
            rows = database.execute(query, values).fetchall() if _version(database) else []
        for number, text in rows:
            try:
                yield {"id": number} | json.loads(text)
            except (ValueError, TypeError):
                raise HistoryError(f"entry {number} of the history {path} is damaged") from None
        if len(rows) < count:
            return
        newest, count = rows[-1][0] - 1, min(2 * count, _LARGEST_PAGE)


def entry(id: int) -> dict[str, Any] | None:
    return next(entries(id=id), None) if 0 <= id <= _LARGEST_ID else None


def clear() -> None:
    """Forgets every entry; their numbers are not given out again. A damaged file is removed."""
    path = location()
    try:
        with _transaction(path, write=True) as database:
            database.execute("PRAGMA secure_delete = ON")
            database.execute("DELETE FROM invocations")
    except HistoryError as error:
        if not _is_damage(error.__cause__):
            raise
        path.unlink()


@contextmanager
def _transaction(path: Path, write: bool) -> Iterator[sqlite3.Connection]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(path, timeout=_SECONDS_TO_WAIT_FOR_LOCK, isolation_level=None)
        with closing(database):
            database.execute("PRAGMA synchronous = NORMAL")
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            version = _version(database)
            if version > _SCHEMA_VERSION:
                raise HistoryError(f"the history {path} was written by a newer ssplan")
            if write and version == 0:
                database.execute(_SCHEMA)
                database.execute(f"PRAGMA user_version = {_SCHEMA_VERSION}")
            waiting = _waiting(path) if write else []
            for file in waiting:
                with suppress(FileNotFoundError, ValueError):
                    _insert(database, file.stem.removeprefix("waiting-"), json.loads(file.read_bytes()))
            yield database
            database.execute("COMMIT")
        for file in waiting:
            file.unlink(missing_ok=True)
    except (OSError, sqlite3.Error) as error:
        hint = "; 'ssplan history --clear' starts a new one" if _is_damage(error) else ""
        cause = getattr(error, "strerror", error)
        raise HistoryError(f"cannot use the history {path}: {cause}{hint}") from error


def _is_damage(error: BaseException | None) -> bool:
    return getattr(error, "sqlite_errorcode", None) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _waiting(path: Path) -> list[Path]:
    return [file for file in path.parent.iterdir() if file.name.startswith("waiting-")]


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _insert(database: sqlite3.Connection, token: str, entry: dict[str, Any]) -> None:
    database.execute(
        "INSERT OR IGNORE INTO invocations (token, started, command, status, entry) VALUES (?, ?, ?, ?, ?)",
        (token, entry["started"], entry["command"], entry["status"], json.dumps(entry)),
    )
