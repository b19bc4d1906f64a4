"""An experiment's folder: one SQLite file with every result so far, and the latest plan.

A result is stored under a hash of all that it depends on. The plan lists the runs that the experiment file
asked for when it was last run, and only those are reported. Results that it no longer lists are kept, so
that undoing a change brings them back.
"""

import fcntl
import json
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Final, NamedTuple

from ssplan.errors import InputError, SsplanError

FILE_NAME: Final = "runs.sqlite"
FAILURES: Final = ("error", "crashed", "killed")
"""The statuses that an experiment adds to those of a result."""
_VERSION: Final = 1
_PAGE: Final = 256
_SCHEMA: Final = f"""
BEGIN;
CREATE TABLE results (key TEXT PRIMARY KEY, status TEXT NOT NULL, result TEXT NOT NULL);
CREATE TABLE plan (
    position INTEGER PRIMARY KEY, key TEXT,
    configuration TEXT, domain TEXT, problem TEXT, seed TEXT, task TEXT
);
CREATE INDEX plan_by_key ON plan (key);
CREATE TABLE outline (content TEXT NOT NULL);
PRAGMA user_version = {_VERSION};
COMMIT;
"""


class PlannedRun(NamedTuple):
    position: int
    key: str
    configuration: str
    domain: str
    problem: str
    seed: int
    task: str
    """The hash of the problem's files."""


class Store:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def set_plan(self, runs: Iterable[PlannedRun], outline: dict[str, Any]) -> int:
        """Replaces the plan. Returns how many finished runs of the old plan are not in the new one."""
        execute = self._database.execute
        with self._database:
            execute("BEGIN IMMEDIATE")
            execute("CREATE TEMP TABLE finished AS SELECT DISTINCT key FROM plan JOIN results USING (key)")
            execute("DELETE FROM plan")
            rows = ((*run[:5], str(run.seed), run.task) for run in runs)
            self._database.executemany("INSERT INTO plan VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
            execute("DELETE FROM outline")
            execute("INSERT INTO outline VALUES (?)", [json.dumps(outline)])
            (dropped,) = execute(
                "SELECT count(*) FROM finished WHERE key NOT IN (SELECT key FROM plan)"
            ).fetchone()
            execute("DROP TABLE finished")
        return int(dropped)

    def forget_failures(self) -> None:
        query = "DELETE FROM results WHERE status IN (?, ?, ?) AND key IN (SELECT key FROM plan)"
        self._database.execute(query, FAILURES)

    def add(self, key: str, result: dict[str, Any]) -> int:
        """Stores a result for good. Returns how many planned runs it settles: twins share one."""
        row = key, result["status"], json.dumps(result)
        self._database.execute("INSERT OR REPLACE INTO results VALUES (?, ?, ?)", row)
        return int(self._database.execute("SELECT count(*) FROM plan WHERE key = ?", [key]).fetchone()[0])

    def status_of(self, key: str) -> str | None:
        row = self._database.execute("SELECT status FROM results WHERE key = ?", [key]).fetchone()
        return None if row is None else str(row[0])

    def counts(self) -> Counter[str]:
        """The finished runs of the plan, by status."""
        query = "SELECT status, count(*) FROM plan JOIN results USING (key) GROUP BY status"
        return Counter(dict(self._database.execute(query)))

    def unfinished(self) -> Iterator[tuple[int, str]]:
        """The position and key of each run that is still to do."""
        query = """
            SELECT position, key FROM plan AS run
            WHERE position > ? AND NOT EXISTS (SELECT 1 FROM results WHERE key = run.key)
            AND NOT EXISTS (SELECT 1 FROM plan WHERE key = run.key AND position < run.position)
            ORDER BY position LIMIT ?
        """
        last = -1
        while page := self._database.execute(query, [last, _PAGE]).fetchall():
            yield from page
            last = page[-1][0]

    def snapshot(self) -> tuple[dict[str, Any] | None, Iterator[tuple[PlannedRun, dict[str, Any] | None]]]:
        """The outline, and each planned run with its result if it has one, as of one moment."""
        with self._database:
            self._database.execute("BEGIN")
            outline = self._database.execute("SELECT content FROM outline").fetchone()
            query = "SELECT plan.*, result FROM plan LEFT JOIN results USING (key) ORDER BY position"
            rows = self._database.execute(query).fetchall()
        runs = (
            (PlannedRun(*row[:7])._replace(seed=int(row[5])), row[7] and json.loads(row[7])) for row in rows
        )
        return outline and json.loads(outline[0]), runs


@contextmanager
def reading(folder: Path) -> Iterator[Store | None]:
    """The folder's store, if it has one. An experiment may be writing to it meanwhile."""
    path = folder / FILE_NAME
    try:
        if not path.is_file():
            yield None
            return
        with closing(_connect(path)) as database:
            yield Store(database) if _has_tables(database, path) else None
    except sqlite3.Error as error:
        raise InputError(f"cannot read {path}: {error}") from None


@contextmanager
def writing(folder: Path, before_waiting: Callable[[], None]) -> Iterator[Store]:
    """The folder's store, made if need be, once no other command is writing to it."""
    path = folder / FILE_NAME
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = (folder / ".lock").open("ab")
    except OSError as error:
        raise SsplanError(f"cannot write to {folder}: {error.strerror}") from None
    with lock:
        try:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                before_waiting()
                fcntl.flock(lock, fcntl.LOCK_EX)
        except OSError as error:
            raise SsplanError(
                f"cannot lock {folder}: {error.strerror}. Its file system has no flock, without which two "
                "commands could damage the results. Give --out a folder on a local disk, such as /var/tmp, "
                "and copy it back afterwards. With --slurm, also set shared_temp_directory in [slurm] to a "
                "folder that the nodes can see"
            ) from None
        try:
            with closing(_connect(path)) as database:
                if not _has_tables(database, path):
                    database.executescript(_SCHEMA)
                yield Store(database)
        except sqlite3.OperationalError as error:
            raise SsplanError(
                f"cannot write to {path}: {error}. The stored runs are safe, and the same command resumes"
            ) from None
        except sqlite3.DatabaseError as error:
            raise InputError(f"cannot read {path}: {error}") from None


def _connect(path: Path) -> sqlite3.Connection:
    # The default journal, unlike the write-ahead log, works on the network file systems of clusters.
    return sqlite3.connect(path, timeout=120, isolation_level=None)


def _has_tables(database: sqlite3.Connection, path: Path) -> bool:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > _VERSION:
        raise InputError(f"{path} was written by a newer ssplan, in version {version} of the format")
    return bool(version)
