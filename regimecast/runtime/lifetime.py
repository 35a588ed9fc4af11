"""How our own processes start and end."""

import atexit
import gc
import os
import threading
import time

import psutil

PARENT_VARIABLE = "REGIMECAST_PARENT"
"""Holds the id of the `regimecast serve` process in the runs that it launches."""


def collect_seldom() -> None:
    """Imports make a million lasting objects, which the collector would search again and again."""
    gc.set_threshold(100_000, 20)
    atexit.register(gc.freeze)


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
