"""Closing the runs of processes that died.

A live run holds a lock and has a folder under `running`. A folder whose lock is free is an orphan's.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from filelock import Timeout
from mlflow import MlflowClient
from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowFilter, FlowRunFilter, TaskRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.states import Crashed

from regimecast.runtime.faults import tidying
from regimecast.runtime.home import Home
from regimecast.runtime.servers.records import only_run
from regimecast.runtime.session import outside_api
from regimecast.runtime.state.files import read_state, write_state
from regimecast.runtime.state.target import short_digest
from regimecast.runtime.tracking.links import prefect_url
from regimecast.runtime.tracking.mlflow_store import outside_uri
from regimecast.runtime.tracking.webhook import notify

FLOW_RUN_TAG = "prefect.flow_run_id"
FLOWS = ("refresh", "backtest", "tune", "scenario", "reproduce")
REASON = "Its process was killed, or the machine stopped."
_UNFINISHED = ("PENDING", "RUNNING", "CANCELLING")
_START_UP = timedelta(minutes=2)
"""Ample time for a run to get from Pending to its lock."""


@contextmanager
def running(home: Home, flow_run_id: str, flow: str, target: str, experiment_id: str) -> Iterator[Path]:
    """Mark a run as alive, and give it a folder for unfinished files. Call `forget` once it is closed."""
    try:
        with home.lock(flow_run_id):
            marker = {"flow": flow, "target": target, "experiment_id": experiment_id, "servers": _servers()}
            write_state(home.folder("running", flow_run_id) / "run.json", marker)
            yield home.folder("running", flow_run_id, "files")
    finally:
        shutil.rmtree(home.path / "running" / flow_run_id / "files", ignore_errors=True)
        _delete_lock(home, flow_run_id)


def forget(home: Home, flow_run_id: str) -> None:
    shutil.rmtree(home.path / "running" / flow_run_id, ignore_errors=True)


def end_mlflow_runs(mlflow: MlflowClient, experiment_id: str, flow_run_id: str, status: str) -> None:
    """End whatever a flow run left open, child runs included."""
    query = f"tags.`{FLOW_RUN_TAG}` = '{flow_run_id}' and attributes.status = 'RUNNING'"
    for run in mlflow.search_runs([experiment_id], query):
        mlflow.set_terminated(run.info.run_id, status)


def end_task_runs(flow_run_id: str) -> None:
    """Mark a flow run's unfinished tasks Crashed, such as those it left on Dask."""
    unfinished = TaskRunFilter.model_validate({"state": {"type": {"any_": _UNFINISHED}}})
    with get_client(sync_client=True) as prefect:
        while tasks := prefect.read_task_runs(
            flow_run_filter=only_run(flow_run_id), task_run_filter=unfinished
        ):
            for task in tasks:
                prefect.set_task_run_state(task.id, Crashed(message="Its flow run ended first."), force=True)


def close_orphans(home: Home, mlflow: MlflowClient) -> None:
    """Mark dead runs Crashed in Prefect and KILLED in MLflow, and delete their unfinished files."""
    with get_client(sync_client=True) as prefect:
        for folder in home.folder("running").iterdir():
            if folder.is_dir():
                with tidying(f"close the dead run in {folder}"), suppress(Timeout):
                    with home.lock(folder.name).acquire(blocking=False):
                        _close_marked(home, folder, prefect, mlflow)
                    _delete_lock(home, folder.name)
        # On the user's own server, a run that we have no marker for may be another machine's.
        if not outside_api():
            for run in prefect.read_flow_runs(
                flow_filter=FlowFilter.model_validate({"name": {"any_": FLOWS}}),
                flow_run_filter=FlowRunFilter.model_validate({"state": {"type": {"any_": _UNFINISHED}}}),
            ):
                stale = run.state and datetime.now(UTC) - run.state.timestamp > _START_UP
                if stale and not home.is_locked(str(run.id)):
                    _crash(prefect, run)


def _close_marked(home: Home, folder: Path, prefect: SyncPrefectClient, mlflow: MlflowClient) -> None:
    if marker := read_state(folder / "run.json"):
        if marker["servers"] != _servers():
            return
        end_mlflow_runs(mlflow, marker["experiment_id"], folder.name, "KILLED")
        for run in prefect.read_flow_runs(flow_run_filter=only_run(folder.name)):
            _crash(prefect, run)
            # A run that failed has already sent its own message.
            if not (run.state and (run.state.is_failed() or run.state.is_completed())):
                notify(marker["flow"], marker["target"], REASON, prefect_url(home, folder.name))
    forget(home, folder.name)


def _crash(prefect: SyncPrefectClient, run: FlowRun) -> None:
    end_task_runs(str(run.id))
    if not (run.state and run.state.is_final()):
        prefect.set_flow_run_state(run.id, Crashed(message=REASON), force=True)


def _servers() -> str:
    """Tells apart the servers that a run may have used, without storing a password."""
    return short_digest(f"{outside_api()} {outside_uri()}")


def _delete_lock(home: Home, flow_run_id: str) -> None:
    """Only once it is released, and unless another process is looking at it: Windows deletes no open file."""
    with suppress(OSError):
        Path(home.lock(flow_run_id).lock_file).unlink()
