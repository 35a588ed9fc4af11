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
from regimecast.runtime.lifetime import exit_with, reuse_memory

Results = Callable[[], Iterator[Any]]
"""Yields each job's result, in any order."""

_MOST_CORES = 8
_WORKERS_BYTES = 2**30
"""What the workers together may need beyond the caller's memory. Use Dask for more."""

_work: Callable[..., Any]
_taken: Any


def n_cores() -> int:
    """Cores that this process may use, within a container's limits."""
    return min(cpu_count(), _MOST_CORES)


@contextmanager
def on_local_cores(work: Callable[..., Any], jobs: Sequence[tuple], job_bytes: int = 1) -> Iterator[Results]:
    """Start `work(*job)` for each job. Workers go from the first; the caller joins in from the last."""
    # A forked worker has the imports and the data already, which saves it seconds. Only Linux forks safely.
    method = "fork" if sys.platform == "linux" else "spawn"
    n_workers = min(n_cores() - 1, len(jobs) - (method == "spawn"), _WORKERS_BYTES // job_bytes)
    if not n_workers:
        yield lambda: (work(*job) for job in jobs)
        return
    context, others = multiprocessing.get_context(method), set(multiprocessing.active_children())
    taken = context.Array("b", len(jobs))

    def results() -> Iterator[Any]:
        left = len(jobs)
        while left and _take(taken, left - 1):
            left -= 1
            yield work(*jobs[left])
        for future in futures[:left]:
            yield future.result()

    with ProcessPoolExecutor(n_workers, context, _start_worker, (work, taken, os.getpid())) as pool:
        try:
            futures = [pool.submit(_run, index, job) for index, job in enumerate(jobs)]
            yield results
        except BrokenExecutor:
            raise RegimecastError(
                "A worker process was killed, most likely for lack of memory. "
                "Run again, with fewer targets or a lower n_paths if it recurs."
            ) from None
        finally:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()


def _take(taken: Any, index: int) -> bool:
    """Claim a job, unless another process has."""
    with taken.get_lock():
        free, taken[index] = not taken[index], True
    return free


def _start_worker(work: Callable[..., Any], taken: Any, parent_id: int) -> None:
    global _work, _taken
    _work, _taken = work, taken
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    exit_with(parent_id)
    threadpool_limits(1)
    reuse_memory()


def _run(index: int, job: tuple) -> Any:
    return _work(*job) if _take(_taken, index) else None
