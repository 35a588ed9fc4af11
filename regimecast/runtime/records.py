"""Prefect records tasks in the background, and loses those still on their way when its server stops."""

import time
from collections import Counter
from typing import Any
from uuid import UUID

from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterId
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.runtime import flow_run

_PATIENCE_S = 5
_PAGE = 200
_expected: Counter[str] = Counter()


def only_run(flow_run_id: str | UUID) -> FlowRunFilter:
    return FlowRunFilter(id=FlowRunFilterId(any_=[UUID(str(flow_run_id))]))


def expect_record() -> None:
    """Count one more task of the current flow run."""
    _expected[flow_run.id] += 1


def wait_for_records() -> bool:
    """Wait until the server has the final state of every counted task, and say whether it came to that."""
    deadline, ours = time.monotonic() + _PATIENCE_S, only_run(flow_run.id)
    with get_client(sync_client=True) as client:
        while time.monotonic() < deadline:
            pages = range(0, _expected[flow_run.id], _PAGE)
            tasks = [
                run for start in pages for run in client.read_task_runs(flow_run_filter=ours, offset=start)
            ]
            if sum(bool(run.state and run.state.is_final()) for run in tasks) >= _expected[flow_run.id]:
                return True
            time.sleep(0.02)
    return False


def drain_queues() -> None:
    """Send the logs and events that are still waiting, or drop them if the server takes none."""
    services: list[Any] = [APILogWorker, EventsWorker]
    for service in services:
        workers = list(service._instances.values())
        service.drain_all(timeout=_PATIENCE_S)
        # Prefect would retry each for seconds before it let Python exit, and has no public way to give up.
        for worker in workers:
            worker._queue.queue.clear()
            worker._queue.put(None)
