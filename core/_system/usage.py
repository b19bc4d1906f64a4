"""The CPU time and memory of a run.

A run that has the process to itself is charged with all of it. In a library call the process is shared, and
nothing says who started a thread. So the run is charged with the process's time less that of its *strangers*:
the Python threads that were there before it, and the threads and children that other runs have claimed.
Whatever a plugin or a native library starts thus counts, without having to say so.
"""

import itertools
import os
import resource
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

from ssplan._system import processes


class _ThreadClock:
    """What a thread has added to the process's time. It keeps its last reading when the thread has ended."""

    def __init__(self, thread_id: int) -> None:
        self._id = thread_id
        self._seconds = 0.0
        self.ended = False

    def read(self) -> float:
        if self._id == threading.get_native_id():
            self._seconds = time.thread_time()
        elif sys.platform == "linux" and not self.ended:
            try:
                # What `pthread_getcpuclockid` returns; that call may crash on a thread that has ended.
                self._seconds = time.clock_gettime(~self._id << 3 | 6)
            except OSError:
                self.ended = True
        return self._seconds


class _ChildClock:
    """What a child has added to the process's time, which is nothing until it has been reaped."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._seconds = 0.0
        self.ended = False

    def running(self) -> float:
        seconds = None if self.ended else processes.cpu_seconds(self._pid)
        self.ended, self._seconds = seconds is None, seconds or self._seconds
        return seconds or 0.0

    def read(self) -> float:
        self.running()
        return self._seconds if self.ended else 0.0


_Clock = _ThreadClock | _ChildClock
_thread_clocks: WeakKeyDictionary[threading.Thread, _ThreadClock] = WeakKeyDictionary()
# The latest claims of all runs: a serial number, the clock, and its reading at the time.
_claims: deque[tuple[int, _Clock, float]] = deque(maxlen=256)
_serials = itertools.count()


class Usage:
    def __init__(self, whole_process: bool) -> None:
        self.children: dict[int, _ChildClock] = {}
        self._shares_process = not whole_process
        self._own: set[_Clock] = set()
        self._strangers: dict[_Clock, float] = {}
        """Each one's last reading."""
        self._next_claim = next(_serials)
        self._measuring = threading.RLock()
        self._seconds = 0.0
        self._peak_bytes = 0
        # What a wrapper script waited for before it became this process is no part of the run.
        self._uncharged = _reaped_seconds()
        if self._shares_process:
            self.claim_thread()
            clocks: set[_Clock] = {_clock_of(thread) for thread in threading.enumerate() if thread.native_id}
            clocks = clocks.union(clock for _, clock, _ in _claims.copy() if not clock.ended)
            self._strangers = {clock: clock.read() for clock in clocks - self._own}
            self._uncharged += time.process_time()

    def claim_thread(self) -> None:
        """Charges the calling thread to this run from now on, and to no other."""
        if (clock := _clock_of(threading.current_thread())) not in self._own:
            self._claim(clock)

    @contextmanager
    def claiming_child(self, pid: int) -> Iterator[None]:
        self._claim(clock := _ChildClock(pid))
        self.children[pid] = clock
        try:
            yield
        finally:
            del self.children[pid]

    def cpu_seconds(self) -> float:
        with self._measuring:
            # In this order, a child that is reaped meanwhile is missed for once, and never counted twice.
            seconds = time.process_time() + _reaped_seconds()
            seconds += sum(child.running() for child in tuple(self.children.values()))
            if self._shares_process:
                self._deduct_strangers()
            self._seconds = max(self._seconds, seconds - self._uncharged)
            return self._seconds

    def resident_bytes(self) -> int:
        resident = sum(map(processes.resident_bytes, (None, *self.children)))
        self._peak_bytes = max(self._peak_bytes, resident)
        return resident

    def peak_bytes(self) -> int:
        return max(self._peak_bytes, processes.peak_bytes())

    def _claim(self, clock: _Clock) -> None:
        if not self._shares_process:
            return
        with self._measuring:
            self._own.add(clock)
            now = clock.read()
            self._uncharged += now - self._strangers.pop(clock, now)
            _claims.append((next(_serials), clock, now))

    def _deduct_strangers(self) -> None:
        for serial, clock, reading in _claims.copy():
            if serial >= self._next_claim:
                self._next_claim = serial + 1
                if clock not in self._own:
                    self._strangers.setdefault(clock, reading)
        for clock in tuple(self._own):
            clock.read()  # Other runs go by this reading once the thread has ended.
            if clock.ended:
                self._own.discard(clock)
        for clock, before in tuple(self._strangers.items()):
            self._strangers[clock] = now = clock.read()
            self._uncharged += now - before
            if clock.ended:
                del self._strangers[clock]


def _forget_threads() -> None:
    _thread_clocks.clear()
    _claims.clear()


os.register_at_fork(after_in_child=_forget_threads)


def _clock_of(thread: threading.Thread) -> _ThreadClock:
    return _thread_clocks.setdefault(thread, _ThreadClock(thread.native_id or 0))


def _reaped_seconds() -> float:
    reaped = resource.getrusage(resource.RUSAGE_CHILDREN)
    return reaped.ru_utime + reaped.ru_stime
