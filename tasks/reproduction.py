"""Getting a past run's inputs back, and comparing its tables with rebuilt ones."""

from pathlib import Path

import pandas as pd
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from regimecast.errors import RegimecastError
from regimecast.runtime.tracking.mlflow_store import TARGET_TAG
from regimecast.runtime.tracking.outcome import Summary
from regimecast.runtime.tracking.version import code_version
from regimecast.sources.snapshots import Snapshot, load_snapshot
from regimecast.tasks.data import SNAPSHOT, Data
from regimecast.tasks.run import Run
from regimecast.tasks.step import step

TOLERANCE = 1e-9
"""Another processor may round the last digits differently."""


def find_run(mlflow: MlflowClient, run_id: str) -> tuple[str, str]:
    """The id of the run, or of its parent if it is a child, and the name of its target."""
    try:
        run = mlflow.get_run(run_id)
    except MlflowException as error:
        if error.error_code not in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
            raise
        raise RegimecastError(
            f"MLflow has no run {run_id}. Copy the id from its summary or from the MLflow UI."
        ) from None
    if parent := run.data.tags.get("mlflow.parentRunId"):
        return find_run(mlflow, parent)
    if run.info.status != "FINISHED" or "data_digest" not in run.data.params:
        raise RegimecastError(f"Run {run_id} is no finished run of regimecast. Choose another.")
    experiment = mlflow.get_experiment(run.info.experiment_id)
    return run_id, experiment.tags.get(TARGET_TAG, experiment.name)


@step("Load the stored snapshot")
def stored_data(run: Run, original: Path, name: str) -> Data:
    """The first sound one of the three copies."""
    digest = run.mlflow.get_run(run.id).data.params["data_digest"]
    for path in (
        original / SNAPSHOT,
        run.target.run_folder(run.id) / SNAPSHOT,
        run.target.folder("snapshots") / name,
    ):
        try:
            return Data(load_snapshot(path), Snapshot(path, digest))
        except RegimecastError:
            continue
    raise RegimecastError(
        f"Every copy of the snapshot of run {run.id} is damaged. Restore {path} from a backup."
    )


@step("Compare the numbers")
def compare_tables(run: Run, original: Path, original_version: str) -> Summary:
    names = sorted(path.name for path in run.folder.iterdir() if path.suffix in (".csv", ".parquet"))
    if different := [name for name in names if not _same(run.folder / name, original / name)]:
        remedy = (
            "The code is the same, so the stored files were changed or the hardware differs."
            if original_version == code_version()
            else f"It ran on regimecast {original_version}, and this is {code_version()}. "
            "Install the versions in its model/requirements.txt."
        )
        raise RegimecastError(
            f"Run {run.id} was not reproduced: {', '.join(different)} came out otherwise. {remedy}"
        )
    return [f"Reproduced run {run.id} from its snapshot. All {len(names)} tables agree: {', '.join(names)}."]


def _same(rebuilt: Path, original: Path) -> bool:
    read = pd.read_csv if rebuilt.suffix == ".csv" else pd.read_parquet
    try:
        pd.testing.assert_frame_equal(read(rebuilt), read(original), rtol=TOLERANCE, atol=TOLERANCE)
    except (AssertionError, OSError, ValueError):
        return False
    return True
