"""Knowing when a refresh would only repeat the last one."""

import hashlib
from pathlib import Path

from mlflow.exceptions import MlflowException

from regimecast.runtime.outcome import Outcome
from regimecast.runtime.version import code_version
from regimecast.tasks.data import Data
from regimecast.tasks.run import Run
from regimecast.tasks.step import step
from regimecast.tasks.tracking import outcome_of

_NOT_FOR_REFRESH = {"schedule", "dask", "scenario", "tune"}


@step("Look for changes")
def find_unchanged(run: Run, data: Data) -> Outcome | None:
    """The last refresh, if it had the same data, settings and code, and all of it is still there."""
    last = run.target.latest(_slot(run))
    if last.get("fingerprint") != _fingerprint(run, data):
        return None
    if last["files_digest"] != _digest_of_files(run.target.run_folder(last["run_id"])):
        return None
    try:
        info = run.mlflow.get_run(last["run_id"]).info
    except MlflowException as error:
        if error.error_code == "RESOURCE_DOES_NOT_EXIST":
            return None
        raise
    if info.lifecycle_stage != "active":
        return None
    news = f"Nothing has changed since run {last['run_id']}: same data, settings and code. Its results stand."
    return outcome_of(run, last["run_id"], [news, *last["summary"]], unchanged=True)


def remember(run: Run, data: Data, outcome: Outcome, earlier_run_id: str | None) -> None:
    """A refresh's last act. If it is killed before this, the next one simply runs in full."""
    run.target.set_latest(
        _slot(run),
        run_id=run.id,
        earlier_run_id=earlier_run_id,
        data_digest=data.snapshot.digest,
        fingerprint=_fingerprint(run, data),
        files_digest=_digest_of_files(outcome.folder),
        summary=outcome.summary,
    )


def _slot(run: Run) -> str:
    return "latest-as-of" if run.as_of else "latest"


def _fingerprint(run: Run, data: Data) -> str:
    parts = (
        data.snapshot.digest,
        run.settings.model_dump_json(exclude=_NOT_FOR_REFRESH),
        run.as_of,
        code_version(),
    )
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _digest_of_files(folder: Path) -> str:
    """Leaves out hidden files, which file browsers add."""
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("[!.]*")):
        if path.is_file():
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
