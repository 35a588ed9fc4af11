"""Running jobs on this machine's cores."""

import os
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor
from typing import Any

from joblib import Parallel, cpu_count, delayed, parallel_config

from regimecast.errors import RegimecastError
from regimecast.runtime.servers.lifetime import serve_parent

WORTH_WORKERS_S = 8
"""Less work than this is done sooner in the caller, as a new worker spends seconds on its imports."""
_MOST_CORES = 8
_WORKERS_BYTES = 2**30
"""What the workers' jobs together may need. Use Dask for more."""


def n_cores() -> int:
    """Cores that this process may use, within a container's limits."""
    return min(cpu_count(), _MOST_CORES)


def on_local_cores(work: Callable[..., Any], jobs: Sequence[tuple], job_bytes: int = 1) -> Generator:
    """Yield `work(*job)` for each job, in any order. The first runs here, and shows what the rest cost."""
    first, *rest = jobs
    start = time.monotonic()
    yield work(*first)
    worthwhile = (time.monotonic() - start) * len(rest) > WORTH_WORKERS_S
    n_workers = max(1, min(n_cores(), len(rest), _WORKERS_BYTES // job_bytes)) if worthwhile else 1
    workers = {"initializer": serve_parent, "initargs": (os.getpid(),), "idle_worker_timeout": 10}
    with parallel_config("loky", n_jobs=n_workers, inner_max_num_threads=1, max_nbytes=None, **workers):
        parallel = Parallel(return_as="generator_unordered")
    try:
        yield from parallel(delayed(work)(*job) for job in rest)
    except BrokenExecutor:
        raise RegimecastError(
            "A worker process was killed, most likely for lack of memory. "
            "Run again, with fewer targets or a lower n_paths if it recurs."
        ) from None
