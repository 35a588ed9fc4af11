"""No process outlives the one that started it, even if that one is killed outright."""

import os
import threading
import time

import psutil

PARENT_VARIABLE = "REGIMECAST_PARENT"
"""Holds the id of the `regimecast serve` process in the runs that it launches."""


def exit_with(parent_id: int) -> None:
    """End this process soon after that one ends."""

    def watch() -> None:
        try:
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        except psutil.NoSuchProcess:
            pass
        os._exit(1)

    threading.Thread(target=watch, name="exit-with-parent", daemon=True).start()
