"""Opening MLflow's store: the one in the state folder, or the one that MLFLOW_TRACKING_URI names."""

import os
from contextlib import suppress
from pathlib import Path

import requests
import sqlalchemy
from mlflow import MlflowClient
from mlflow.entities import ViewType

from regimecast.errors import RegimecastError, reason_for
from regimecast.runtime.environment import without_secrets
from regimecast.runtime.faults import NO_ROOM
from regimecast.runtime.home import Home
from regimecast.runtime.state.files import read_state, write_state
from regimecast.runtime.tracking.mlflow_private import create_database, move_artifacts

_SCHEMES = ("http", "postgresql", "mysql", "mssql", "sqlite")
TARGET_TAG = "regimecast.target"


def outside_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI", "")


def tracking_uri(home: Home) -> str:
    return outside_uri() or home.database_url("sqlite", "mlflow.db")


def is_remote() -> bool:
    """Whether a server keeps the artifacts and shows the UI. With a bare database, we do both."""
    return outside_uri().startswith("http")


def open_store(home: Home) -> MlflowClient:
    """Return a client for a store that answers. The embedded one is made or mended first."""
    # MLflow's own default retries a dead server for four minutes.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "3")
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    uri = tracking_uri(home)
    _check_addresses(uri)
    try:
        with home.lock("mlflow-store"):
            if outside_uri():
                _probe(uri)
            else:
                _create(home)
                _follow_move(home)
            return MlflowClient(uri, uri)
    except RegimecastError:
        raise
    except Exception as error:
        home.check_space()
        if outside_uri():
            remedy = "Start it, or unset MLFLOW_TRACKING_URI to use the state folder's own store."
        else:
            remedy = "If mlflow.db is damaged, restore it from a backup or move it away."
        reason = "no answer" if isinstance(error, requests.ConnectionError) else str(error).splitlines()[0]
        raise RegimecastError(without_secrets(f"Cannot use MLflow at {uri}: {reason}. {remedy}")) from None


def experiment_for(mlflow: MlflowClient, home: Home, name: str) -> str:
    """The id of a target's experiment, made or restored if need be. A tag finds it after a renaming."""
    with home.lock("mlflow-store"):
        tagged = mlflow.search_experiments(ViewType.ALL, filter_string=f"tags.`{TARGET_TAG}` = '{name}'")
        experiment = tagged[0] if tagged else mlflow.get_experiment_by_name(name)
        if experiment and experiment.tags.get(TARGET_TAG, name) == name:
            if experiment.lifecycle_stage != "active":
                mlflow.restore_experiment(experiment.experiment_id)
            if not tagged:
                mlflow.set_experiment_tag(experiment.experiment_id, TARGET_TAG, name)
            return experiment.experiment_id
        location = None if is_remote() else (home.folder("artifacts") / name).as_uri()
        # Without the kind, the UI has to guess whether the experiment is about language models.
        tags = {TARGET_TAG: name, "mlflow.experimentKind": "custom_model_development"}
        return mlflow.create_experiment(f"{name} (target)" if experiment else name, location, tags)


def check_artifact_store(mlflow: MlflowClient, run_id: str, file: Path) -> None:
    """Store one of the run's files now, so that a store which takes none fails it before the computing."""
    try:
        mlflow.log_artifact(run_id, str(file), file.parent.name)
    except Exception as error:
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            raise
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        remedy = (
            f"Install {missing} beside regimecast" if missing else "Check that it is up and takes our files"
        )
        place = mlflow.get_run(run_id).info.artifact_uri
        reason = reason_for(error).splitlines()[0][:200].rstrip(".")
        raise RegimecastError(
            without_secrets(f"MLflow cannot store files at {place}: {reason}. {remedy}, and run again.")
        ) from None


def _check_addresses(uri: str) -> None:
    if not uri.startswith(_SCHEMES):
        raise RegimecastError(
            f"MLFLOW_TRACKING_URI is {without_secrets(uri)}, which regimecast cannot use. Set it to the "
            "http or https address of an MLflow server or to a database's, or unset it to use the state "
            "folder's own store."
        )
    if (registry := os.environ.get("MLFLOW_REGISTRY_URI")) and registry.rstrip("/") != uri.rstrip("/"):
        raise RegimecastError(
            f"MLFLOW_REGISTRY_URI is {without_secrets(registry)}, but regimecast registers its models "
            "where it tracks their runs. Unset it, or set MLFLOW_TRACKING_URI to the same address."
        )


def _probe(uri: str) -> None:
    if uri.startswith("http"):
        # MLflow has TLS settings of its own, and a refused certificate shows that something answers.
        with suppress(requests.exceptions.SSLError):
            requests.head(uri, timeout=10)
    else:
        sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool).connect().close()


def _create(home: Home) -> None:
    """Build the database under another name: a migration that is killed cannot resume."""
    database, partial = home.path / "mlflow.db", home.path / "mlflow.partial.db"
    if database.exists():
        return
    for leftover in home.path.glob(f"{partial.name}*"):
        leftover.unlink()
    create_database(home.database_url("sqlite", partial.name), home.folder("artifacts").as_uri())
    partial.rename(database)


def _follow_move(home: Home) -> None:
    """MLflow stores absolute paths. Rewrite them if the state folder was moved or copied."""
    stamp, here = home.path / "home.json", home.folder("artifacts").as_uri()
    if (before := read_state(stamp).get("artifacts", here)) != here:
        move_artifacts(home.path / "mlflow.db", before, here)
    if before != here or not stamp.exists():
        write_state(stamp, {"artifacts": here})
