import os

import pytest
from command_line import Outcome

from ssplan import log
from ssplan.monitor import Monitor
from ssplan.plugins.commands._dispatch import dispatch
from ssplan.plugins.commands.invocation import Invocation

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(autouse=True, scope="session")
def _private_history(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SSPLAN_HOME", str(tmp_path_factory.mktemp("home")))
        patch.delenv("SSPLAN_HISTORY", raising=False)
        yield


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs a command line in this process, in an empty folder and with an empty history."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SSPLAN_HOME", str(tmp_path / "home"))
    # The process's own clock would charge a run's time limit with all the tests before it.
    monkeypatch.setattr("ssplan.plugins.commands._running.Monitor", lambda whole_process: Monitor())

    def run(*arguments):
        capsys.readouterr()
        code = dispatch(Invocation([str(argument) for argument in arguments]))
        log.disable()
        return Outcome(code, *capsys.readouterr())

    return run
