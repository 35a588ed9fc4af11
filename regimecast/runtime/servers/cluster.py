"""Running jobs as Prefect tasks on Dask."""

import logging
import warnings
from collections.abc import Callable, Generator, Sequence
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from threadpoolctl import threadpool_limits

from regimecast.errors import RegimecastError
from regimecast.runtime.faults import tidying
from regimecast.runtime.servers.pool import n_cores
from regimecast.runtime.servers.records import expect_record, wait_for_records
from regimecast.runtime.tracking.version import code_version

_WORKER_PATIENCE_S = 60


@task(cache_policy=NO_CACHE, persist_result=False)
def _on_worker(work: Callable[..., Any], job: tuple, version: str) -> Any:
    if code_version() != version:
        raise RegimecastError(
            f"A Dask worker has regimecast {code_version()} and this machine {version}, so their numbers "
            "could differ. Install the same regimecast and numeric libraries on both."
        )
    with threadpool_limits(1):
        return work(*job)


def on_dask(address: str, name: str, work: Callable[..., Any], jobs: Sequence[tuple]) -> Generator:
    """Like `on_local_cores`, with a task called `name` for each job. Dask reruns a dead worker's job."""
    with _task_runner(address) as runner, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            client = runner.client
        except (OSError, ValueError):
            raise RegimecastError(
                f"No Dask scheduler answers at {address}. Start it, or set dask to local or null."
            ) from None
        futures = [
            runner.submit(
                _on_worker.with_options(name=name), {"work": work, "job": job, "version": code_version()}
            )
            for job in jobs
        ]
        for future in futures:
            future.wait(1)
            while not future.wrapped_future.done():
                _require_worker(client, address)
                future.wait(1)
            expect_record()
            yield future.result()
        # A local cluster takes its unsent records with it when it closes.
        with tidying("wait for Prefect's records"):
            wait_for_records()


def _task_runner(address: str) -> Any:
    try:
        from prefect_dask import DaskTaskRunner
    except ImportError:
        raise RegimecastError("The setting dask needs an extra. Install regimecast[dask].") from None
    if address != "local":
        return DaskTaskRunner(address=address, client_kwargs={"timeout": 10})
    cluster = {"n_workers": n_cores(), "threads_per_worker": 1, "silence_logs": logging.CRITICAL}
    # Without its own dashboard address, the scheduler's HTTP routes would listen on every interface.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return DaskTaskRunner(cluster_kwargs={**cluster, "host": "127.0.0.1", "scheduler_kwargs": scheduler})


def _require_worker(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_WORKER_PATIENCE_S)
    except OSError:
        raise RegimecastError(
            f"Dask at {address} is gone, or has had no worker for {_WORKER_PATIENCE_S} s. "
            "Start it with some workers, or set dask to local or null."
        ) from None
