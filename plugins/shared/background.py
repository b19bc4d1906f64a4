"""Keeps the limits in force during a long call into a library."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from ssplan.monitor import Monitor

_T = TypeVar("_T")


def in_background(monitor: Monitor, call: Callable[[], _T]) -> _T:
    """Returns `call()`, which must release the GIL. At a limit the call is left to end on its own."""
    outcome: Future[_T] = Future()

    def work() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    while not wait([outcome], timeout=0.02).done:
        monitor.poll()
    return outcome.result()
