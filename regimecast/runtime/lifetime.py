"""How our own processes start and end."""

import atexit
import ctypes
import gc
import os
import platform
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

PARENT_VARIABLE = "REGIMECAST_PARENT"
"""Holds the id of the `regimecast serve` process in the runs that it launches."""
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_RARELY = (100_000, 20)
"""The garbage collector's thresholds. By default it searches the imports' million lasting objects often."""


def tune_process() -> None:
    """Settings that suit a process of our own, and that a library must not force on its caller."""
    gc.set_threshold(*_RARELY)
    atexit.register(gc.freeze)
    # arch has compiled code for all that it would give to numba, which is slow to import.
    os.environ.setdefault("ARCH_DISABLE_NUMBA", "1")
    # Every run holds these libraries to one thread, so it need not start more.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, "1")


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """For a block in the caller's own process, where a full collection can take a tenth of a refresh."""
    before = gc.get_threshold()
    gc.set_threshold(*_RARELY)
    try:
        yield
    finally:
        gc.set_threshold(*before)


def reuse_memory() -> None:
    """glibc would hand each array of paths back to the system, and fault the next one in page by page."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 2**25)
        mallopt(_M_TRIM_THRESHOLD, 2**27)


def exit_with(parent_id: int) -> None:
    """End this process soon after that one ends, even if that one is killed outright."""

    def watch() -> None:
        try:
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        except psutil.NoSuchProcess:
            pass
        os._exit(1)

    threading.Thread(target=watch, name="exit-with-parent", daemon=True).start()
