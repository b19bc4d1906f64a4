"""Keeps the limits in force during a long call into a library that cannot be interrupted."""

import pickle
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar, cast

from ssplan.monitor import Monitor
from ssplan.plugins.shared.process.child import run_child

_T = TypeVar("_T")
# What the call prints goes to standard error, and so stays out of the answer.
_CHILD = """
import os, pickle, sys
sys.path[:] = sys.argv[1:]
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
answer, given = os.fdopen(os.dup(1), "wb"), sys.stdin.buffer.read()
os.dup2(2, 1)
try:
    outcome = pickle.loads(given)(), None
except Exception as error:
    outcome = None, error
with answer:
    pickle.dump(outcome, answer)
os._exit(0)
"""


def in_background(monitor: Monitor, call: Callable[[], _T]) -> _T:
    """Returns `call()`, which runs in a thread and must release the GIL.

    At a limit the thread is left to end on its own, so a call that may take long belongs `in_child`.
    """
    outcome: Future[_T] = Future()

    def work() -> None:
        try:
            monitor.claim_thread()
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    while not wait([outcome], timeout=0.02).done:
        monitor.poll()
    return outcome.result()


def in_child(monitor: Monitor, call: Callable[[], _T]) -> _T:
    """Returns `call()`, which runs in a new Python process that a limit kills. Both are pickled."""
    answer = bytearray()
    command = [sys.executable, "-P", "-c", _CHILD, *map(str, sys.path)]
    if code := run_child(command, answer.extend, monitor, given=pickle.dumps(call)):
        raise ChildProcessError(f"its child process ended with code {code}")
    value, error = pickle.loads(answer)
    if error is not None:
        raise error
    return cast(_T, value)
