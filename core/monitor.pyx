"""The clock, the limits and the progress of one run."""

from cpython.exc cimport PyErr_CheckSignals

from time import monotonic

from ssplan._system.usage import Usage
from ssplan.errors import Stopped
from ssplan.result import Progress

cdef double SECONDS_BETWEEN_MEASUREMENTS = 0.02
cdef double SECONDS_BETWEEN_REPORTS = 0.25


cdef class Monitor:
    """Polls the limits, times the phases and reports progress.

    `time_limit` is in CPU seconds and `memory_limit` in bytes. With `whole_process` the clock is the
    process's own, from its start. Otherwise it counts from now on, and leaves out the Python threads that
    are already there, apart from the calling one, and whatever works for another monitor.
    """

    def __init__(self, time_limit=None, memory_limit=None, *, whole_process=False):
        self.time_limit = time_limit
        self.memory_limit = memory_limit
        self.phase = "read"
        self._usage = Usage(whole_process)
        self._seconds = {}
        self._phase_started = self._usage.cpu_seconds()
        self._next_report = monotonic() + SECONDS_BETWEEN_REPORTS

    cpdef int poll(self) except -1:
        """Raises `Stopped` if the run must end. Cheap enough to call every few microseconds."""
        self.work += WORK_BETWEEN_POLLS - self.countdown
        self.countdown = WORK_BETWEEN_POLLS
        PyErr_CheckSignals()
        cdef double now = monotonic()
        if self._stop_status is None and now < self._next_measurement:
            return 0
        self._next_measurement = now + SECONDS_BETWEEN_MEASUREMENTS
        # The Python code below is also where other threads get their turn.
        self._usage.claim_thread()
        if (status := self.reason_to_stop()) is not None:
            self.stopping = True
            raise Stopped(status)
        if self._listener is not None and now >= self._next_report:
            self._next_report = now + SECONDS_BETWEEN_REPORTS
            self._listener(self.progress())
        return 0

    def reason_to_stop(self):
        """The status with which the run must end now, or None."""
        if self._stop_status is not None:
            return self._stop_status
        # Measured without a limit too, since a thread or a child that has ended cannot be asked.
        seconds = self.cpu_seconds()
        resident = self._usage.resident_bytes() if self.memory_limit or self._usage.children else 0
        if self.time_limit is not None and seconds >= self.time_limit:
            return "time-limit"
        if self.memory_limit is not None and resident >= self.memory_limit:
            return "memory-limit"
        return None

    def stop(self, status="interrupted"):
        """Makes the next poll end the run. Safe from a signal handler or another thread."""
        self._stop_status = status

    def listen(self, listener):
        """Has `listener` called with a `Progress` a few times a second."""
        self._listener = listener

    def progress(self):
        figures = self.probe() if self.probe is not None else {}
        return Progress(
            phase=self.phase,
            seconds=self.cpu_seconds(),
            memory_mb=self._usage.resident_bytes() / 2.0**20,
            **figures,
        )

    def enter(self, str phase):
        """Books the time from now on under `phase`: `read`, `setup`, `search` or `check`."""
        now = self.cpu_seconds()
        self._seconds[self.phase] = self._seconds.get(self.phase, 0.0) + now - self._phase_started
        self.phase, self._phase_started = phase, now

    def seconds(self):
        """The CPU seconds of each phase so far."""
        self.enter(self.phase)
        return dict(self._seconds)

    def cpu_seconds(self):
        return self._usage.cpu_seconds()

    def peak_memory_mb(self):
        return self._usage.peak_bytes() / 2.0**20

    def children(self):
        """The ids of the child processes that are being watched."""
        return tuple(self._usage.children)

    def watching(self, pid):
        """A context in which a running child process counts towards the limits. Reap it inside."""
        return self._usage.claiming_child(pid)

    def claim_thread(self):
        """Charges the calling thread to this run, and to no other. A poll does that too."""
        self._usage.claim_thread()
