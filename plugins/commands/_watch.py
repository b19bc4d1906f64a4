"""Ends a run within a second of a signal or a limit, whatever it is doing.

Code that polls the monitor stops by itself. Python code that does not, such as a plugin's own loop, gets
`Stopped` from a signal handler. If native code does not return either, a second thread reports what is
known and ends the process.
"""

import os
import select
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from ssplan.errors import Stopped
from ssplan.monitor import Monitor

_STATUS_OF_SIGNAL: dict[int, str] = {
    signal.SIGINT: "interrupted",
    signal.SIGTERM: "interrupted",
    signal.SIGHUP: "interrupted",
    signal.SIGXCPU: "time-limit",
}
_FORCE = signal.SIGUSR2
_SECONDS_BETWEEN_LOOKS = 0.1
_SECONDS_TO_POLL = 0.25
_SECONDS_TO_RETURN = 0.35
_SECONDS_TO_UNWIND = 5.0


@contextmanager
def watched(monitor: Monitor, abandon: Callable[[str], int]) -> Iterator[None]:
    """Turns signals and limits into `Stopped`. The last resort, `abandon(status)`, gives an exit code."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    watch = _Watch(monitor, abandon)
    # Under nohup a hang-up stays ignored.
    numbers = [n for n in _STATUS_OF_SIGNAL if n != signal.SIGHUP or signal.getsignal(n) != signal.SIG_IGN]
    handlers = {number: signal.signal(number, watch.ask) for number in numbers}
    handlers[_FORCE] = signal.signal(_FORCE, watch.force)
    previous_pipe = signal.set_wakeup_fd(watch.writer, warn_on_full_buffer=False)
    thread = threading.Thread(target=watch.keep, daemon=True)
    try:
        with suppress(RuntimeError):  # With too little memory for a thread, polling has to do.
            thread.start()
        yield
    finally:
        watch.over.set()
        signal.set_wakeup_fd(previous_pipe)
        os.close(watch.writer)
        if thread.is_alive():
            thread.join()
        os.close(watch.reader)
        for number, handler in handlers.items():
            signal.signal(number, handler)
        _kill_children(monitor)


class _Watch:
    def __init__(self, monitor: Monitor, abandon: Callable[[str], int]) -> None:
        self._monitor, self._abandon = monitor, abandon
        self._status: str | None = None
        self._forced = False
        self.over = threading.Event()
        # Signals show up in the pipe even while the main thread is in native code.
        self.reader, self.writer = os.pipe()
        os.set_blocking(self.writer, False)

    def ask(self, number: int, _frame: object = None) -> None:
        self._monitor.stop(self._status or _STATUS_OF_SIGNAL[number])

    def force(self, _number: int, _frame: object) -> None:
        if self._status is not None and not (self.over.is_set() or self._monitor.stopping):
            self._forced = True
            raise Stopped(self._status)

    def keep(self) -> None:
        while (status := self._monitor.reason_to_stop()) is None:
            if select.select([self.reader], [], [], _SECONDS_BETWEEN_LOOKS)[0]:
                for number in _STATUS_OF_SIGNAL.keys() & os.read(self.reader, 64):
                    self.ask(number)
            if self.over.is_set():
                return
        self._status = status
        self._monitor.stop(status)
        if self.over.wait(_SECONDS_TO_POLL):
            return
        signal.pthread_kill(threading.main_thread().ident or 0, _FORCE)
        if self.over.wait(_SECONDS_TO_RETURN):
            return
        if (self._forced or self._monitor.stopping) and self.over.wait(_SECONDS_TO_UNWIND):
            return
        # A file that was asked for may take longer, unless another signal comes.
        while self._monitor.stopping and self._monitor.phase == "write":
            if self.over.wait(_SECONDS_BETWEEN_LOOKS):
                return
            ready = select.select([self.reader], [], [], 0)[0]
            if ready and _STATUS_OF_SIGNAL.keys() & os.read(self.reader, 64):
                break
        _kill_children(self._monitor)
        os._exit(self._abandon(status))


def _kill_children(monitor: Monitor) -> None:
    for child in monitor.children():
        with suppress(ProcessLookupError):
            os.kill(child, signal.SIGKILL)
