"""Running jobs on this machine's other cores while the caller goes on."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from regimecast.errors import RegimecastError
from regimecast.runtime.lifetime import exit_with

_MOST_WORKERS = 8
"""Each holds a panel's paths in memory. Use Dask for more."""

_work: Callable[..., Any]


def n_cores() -> int:
    """Cores that this process may use, within a container's limits."""
    return min(cpu_count(), _MOST_WORKERS)


@contextmanager
def on_local_cores(work: Callable[..., Any], jobs: Sequence[tuple]) -> Iterator[Callable[[], Iterator[Any]]]:
    """Start `work(*job)` for each job, and give a function that yields the results in order."""
    # A forked worker has the imports and the data already, which saves it seconds. Only Linux forks safely.
    method = "fork" if sys.platform == "linux" else "spawn"
    if n_cores() == 1 or (len(jobs) == 1 and method == "spawn"):
        yield lambda: (work(*job) for job in jobs)
        return
    n_workers, context = min(n_cores(), len(jobs)), multiprocessing.get_context(method)
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(n_workers, context, _start_worker, (work, os.getpid())) as pool:
        try:
            futures = [pool.submit(_run, job) for job in jobs]
            yield lambda: (future.result() for future in futures)
        except BrokenExecutor:
            raise RegimecastError(
                "A worker process was killed, most likely for lack of memory. "
                "Run again, with fewer targets or a lower n_paths if it recurs."
            ) from None
        finally:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()


def _start_worker(work: Callable[..., Any], parent_id: int) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    exit_with(parent_id)
    threadpool_limits(1)


def _run(job: tuple) -> Any:
    return _work(*job)
