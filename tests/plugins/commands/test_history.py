import hashlib
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from command_line import DELIVERY, case

from ssplan.plugins.commands import _database

ENTRY = {"started": "2026-01-01T00:00:00Z", "command": "solve", "status": "solved"}


@pytest.fixture
def database(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home/history.sqlite"


def test_work_is_logged_and_the_rest_is_not(cli):
    assert cli("history", "--json").json == []
    cli("solve", DELIVERY, "--seed", 3)
    cli("solve", case("missing-paren"))
    cli("solve", "--no-such-option")
    for arguments in (
        ["plugins"],
        ["history"],
        ["solve", "--help"],
        ["--help"],
        ["solve", DELIVERY, "--no-history"],
    ):
        cli(*arguments)
    usage, failed, solved = cli("history", "--json").json
    assert [entry["exit_code"] for entry in (usage, failed, solved)] == [36, 31, 0]
    assert "parenthes" in failed["error"]
    assert solved["arguments"] == ["solve", str(DELIVERY), "--seed", "3"]
    assert (solved["settings"]["seed"], solved["result"]["value"]) == (3, pytest.approx(15.98))
    assert solved["versions"]["ssplan"]
    files = DELIVERY, DELIVERY.with_name("domain.pddl")
    assert solved["inputs"] == {str(path): hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def test_filters_showing_and_clearing(cli, monkeypatch):
    cli("solve", DELIVERY)
    cli("solve", "it's absent.pddl")

    def found(*filters):
        return [entry["id"] for entry in cli("history", "--json", *filters).json]

    assert found("--status", "error") == found("--limit", 1) == found("--match", "IT'S") == [2]
    assert found("--command", "evaluate") == found("--status", "' OR 1 --") == []
    assert cli("history", 1, "--json").json["status"] == "solved"
    assert "15.98" in cli("history").out
    assert cli("history", 10**30).code == cli("rerun", 9).code == 36
    assert cli("history", "--clear", "--status", "error").code == 36
    cli("history", "--clear")
    cli("solve", DELIVERY)
    monkeypatch.setenv("SSPLAN_HISTORY", "off")
    cli("solve", DELIVERY)
    assert found() == [4]


def test_rerun_repeats_the_settings_from_anywhere_and_warns_of_changes(cli, tmp_path, monkeypatch):
    shutil.copytree(DELIVERY.parent, tmp_path / "task")
    first = cli("solve", "--config", "task/run.toml", "--json").json
    monkeypatch.chdir("/")
    again = cli("rerun", 1, "--json")
    assert (again.json["value"], again.err) == (first["value"], "")
    (tmp_path / "task/run.toml").write_text('dead_ends = "penalty"')
    domain = tmp_path / "task/domain.pddl"
    domain.write_text(domain.read_text().replace("(total-cost) 10", "(total-cost) 20"))
    changed = cli("rerun", 2, "--json")
    assert changed.json["value"] == pytest.approx(first["value"] + 20)
    assert "domain.pddl has changed" in changed.err
    assert "run.toml has changed" in changed.err


def test_rerun_warns_of_another_version(cli, database):
    cli("solve", DELIVERY)
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("UPDATE invocations SET entry = json_set(entry, '$.versions.ssplan', '0.0.1')")
    assert "from version 0.0.1" in cli("rerun", 1).err


def test_simultaneous_writers_lose_nothing(cli, database):
    def add(number):
        try:
            _database.add(ENTRY | {"number": number}, database)
        except _database.HistoryError as error:
            assert "later" in str(error)

    with ThreadPoolExecutor(50) as pool:
        list(pool.map(add, range(50)))
    assert sorted(entry["number"] for entry in _database.entries()) == list(range(50))


def test_a_locked_history_gets_the_entry_later(cli, database, monkeypatch):
    monkeypatch.setattr(_database, "_SECONDS_TO_WAIT_FOR_LOCK", 0.01)
    with closing(sqlite3.connect(database, isolation_level=None)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        outcome = cli("solve", DELIVERY, "--json")
    assert (outcome.code, outcome.json["status"]) == (0, "solved")
    assert "is locked" in outcome.err
    assert len(cli("history", "--json").json) == len(cli("history", "--json").json) == 1


@pytest.mark.parametrize("fault", ["damaged", "folder", "newer"])
def test_an_unusable_history_costs_a_warning(cli, database, fault):
    if fault == "damaged":
        database.write_bytes(b"not a database" * 100)
    elif fault == "folder":
        database.mkdir()
    else:
        with closing(sqlite3.connect(database)) as connection:
            connection.execute("PRAGMA user_version = 99")
    outcome = cli("solve", DELIVERY, "--json")
    assert (outcome.code, outcome.json["status"]) == (0, "solved")
    assert outcome.err.startswith("warning: ")
    assert cli("history").code == 31
    assert (cli("history", "--clear").code == 0) == (fault == "damaged")


def test_a_limit_loads_only_what_it_lists(cli, database, monkeypatch):
    for _ in range(9):
        _database.add(ENTRY | {"arguments": [], "inputs": {}}, database)
    assert [entry["id"] for entry in cli("history", "--json").json] == list(range(9, 0, -1))
    rows, connect = [], sqlite3.connect

    def counting(path, *, timeout, isolation_level):
        connection = connect(path, timeout=timeout, isolation_level=isolation_level)
        connection.row_factory = lambda _, row: rows.append(row) or row
        return connection

    monkeypatch.setattr(sqlite3, "connect", counting)
    assert len(cli("history", "--json", "--limit", 1).json) == 1
    assert [row[0] for row in rows if len(row) == 2] == [9]


def test_a_large_file_that_was_refused_is_not_hashed(cli, tmp_path, monkeypatch):
    with (tmp_path / "huge.pddl").open("wb") as file:
        file.truncate(3 << 30)
    monkeypatch.setattr(hashlib, "file_digest", None)
    assert cli("solve", "huge.pddl").code == 31
    assert str(3 << 30) in cli("history", 1, "--json").json["inputs"][str(tmp_path / "huge.pddl")]
    assert "has changed" not in cli("rerun", 1).err
    (tmp_path / "huge.pddl").unlink()
    assert "is gone" in cli("rerun", 1).err
