"""The `ssplan` command."""

import atexit
import gc
import os
import signal
import sys
from contextlib import suppress

_M_MMAP_THRESHOLD = -3


def _map_large_blocks() -> None:
    """glibc would move growing arrays into its heap, where each outgrown copy stays resident."""
    if sys.platform == "linux":
        import ctypes

        with suppress(OSError, AttributeError):
            ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 128 << 10)


def main() -> int:
    # OpenBLAS's threads would spin as numpy loads, and that counts against the time limit.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing and reading make many objects and hardly any garbage.
    gc.set_threshold(200_000)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _map_large_blocks()
        from ssplan.plugins.commands._dispatch import dispatch
        from ssplan.plugins.commands.invocation import Invocation

        invocation = Invocation(sys.argv[1:])
        code = dispatch(invocation)
    except KeyboardInterrupt:
        return 130
    if invocation.run is not None and invocation.registry.packages_running() == {"ssplan"}:
        # Our own code leaves nothing open, so it can skip the interpreter's slow teardown.
        atexit._run_exitfuncs()
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, AttributeError):
                stream.flush()
        os._exit(code)
    return code


if __name__ == "__main__":
    sys.exit(main())
