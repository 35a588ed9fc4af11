"""Prefect records tasks in the background, and loses those still on their way when its server stops."""

import time
from collections import Counter
from uuid import UUID

from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterId
from prefect.runtime import flow_run

_PAUSES_S = (0, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 2)
"""Before each look. They are few, since Prefect Cloud limits the rate of requests."""
_PAGE = 200
_expected: Counter[str] = Counter()


def only_run(flow_run_id: str | UUID) -> FlowRunFilter:
    return FlowRunFilter(id=FlowRunFilterId(any_=[UUID(str(flow_run_id))]))


def expect_record() -> None:
    """Count one more task of the current flow run."""
    _expected[flow_run.id] += 1


def wait_for_records() -> bool:
    """Wait until the server has the final state of every counted task, and say whether it came to that."""
    ours = only_run(flow_run.id)
    with get_client(sync_client=True) as client:
        for pause in _PAUSES_S:
            time.sleep(pause)
            pages = range(0, _expected[flow_run.id], _PAGE)
            tasks = [
                run for start in pages for run in client.read_task_runs(flow_run_filter=ours, offset=start)
            ]
            if sum(bool(run.state and run.state.is_final()) for run in tasks) >= _expected[flow_run.id]:
                return True
    return False
