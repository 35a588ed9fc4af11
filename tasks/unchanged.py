"""Knowing when a refresh would only repeat the last one."""

import hashlib
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Run as TrackedRun
from mlflow.exceptions import MlflowException

from regimecast.publish.withdrawals import read_withdrawals
from regimecast.refresh.trials import NOT_FOR_REFRESH
from regimecast.runtime.tracking.outcome import Outcome, Summary
from regimecast.runtime.tracking.version import code_version
from regimecast.tasks.data import Data
from regimecast.tasks.registry import Registry, has_won
from regimecast.tasks.run import Run
from regimecast.tasks.step import step
from regimecast.tasks.tracking import outcome_of

FINGERPRINT_TAG = "regimecast.fingerprint"


@step("Look for changes")
def find_unchanged(run: Run, data: Data) -> Outcome | None:
    """The last refresh, if it had the same data, settings and code, and all of it is still there."""
    last = run.target.latest(_slot(run))
    if last.get("fingerprint") != fingerprint(run, data) or last.get("withdrawn") != _withdrawn(run):
        return None
    run_id = last["run_id"]
    if last["files_digest"] != _digest_of_files(run.target.run_folder(run_id)):
        return None
    if not (tracked := tracked_run(run.mlflow, run_id)) or tracked.info.lifecycle_stage != "active":
        return None
    news = f"Nothing has changed since run {run_id}: same data, settings and code. Its results stand."
    summary = [news, *last["summary"]]
    if run.publishes:
        registry = Registry.read(run.mlflow, run.target.key)
        if not (version := registry.version_of(run_id)):
            return None
        summary.append(registry.standing_of(version))
        if not has_won(version):
            summary.append(f"It was refused the alias when it was registered. {version.description}")
    return outcome_of(run, run_id, summary, unchanged=True)


def remember(run: Run, data: Data, summary: Summary) -> None:
    """A refresh's last act. If it is killed before this, the next one simply runs in full."""
    run.target.set_latest(
        _slot(run),
        run_id=run.id,
        fingerprint=fingerprint(run, data),
        withdrawn=_withdrawn(run),
        files_digest=_digest_of_files(run.target.run_folder(run.id)),
        summary=summary,
    )


def tracked_run(mlflow: MlflowClient, run_id: str) -> TrackedRun | None:
    try:
        return mlflow.get_run(run_id)
    except MlflowException as error:
        if error.error_code == "RESOURCE_DOES_NOT_EXIST":
            return None
        raise


def fingerprint(run: Run, data: Data) -> str:
    parts = (
        data.snapshot.digest,
        run.settings.model_dump_json(exclude=NOT_FOR_REFRESH),
        run.as_of,
        code_version(),
    )
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _slot(run: Run) -> str:
    return "latest" if run.publishes else "latest-as-of" if run.as_of else "latest-trial"


def _withdrawn(run: Run) -> list[str]:
    """A withdrawal changes what the report says, and which forecasts may enter the record."""
    return list(read_withdrawals(run.target.folder("record")))


def _digest_of_files(folder: Path) -> str:
    """Leaves out hidden files, which file browsers add."""
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("[!.]*")):
        if path.is_file():
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
