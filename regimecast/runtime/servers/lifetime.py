"""Ending our own processes with the one that started them."""

import os
import signal
import threading
import time

import psutil

PARENT_VARIABLE = "REGIMECAST_PARENT"
"""Holds the id of the `regimecast serve` process in the runs that it launches."""


def serve_parent(parent_id: int) -> None:
    """For a server or a worker. Ctrl-C reaches it too, but its parent needs it while it closes the run."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    exit_with(parent_id)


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
