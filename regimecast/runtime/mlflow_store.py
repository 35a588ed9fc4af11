"""Opening MLflow's store: the one in the state folder, or the one that MLFLOW_TRACKING_URI names."""

import os
from contextlib import suppress

import requests
import sqlalchemy
from mlflow import MlflowClient

from regimecast.errors import RegimecastError
from regimecast.runtime.environment import without_secrets
from regimecast.runtime.files import read_state, write_state
from regimecast.runtime.home import Home
from regimecast.runtime.mlflow_private import create_database, move_artifacts


def outside_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI", "")


def tracking_uri(home: Home) -> str:
    return outside_uri() or home.database_url("sqlite", "mlflow.db")


def is_remote() -> bool:
    """Whether a server keeps the artifacts and shows the UI. With a bare database, we do both."""
    return outside_uri().startswith(("http", "databricks"))


def open_store(home: Home) -> MlflowClient:
    """Return a client for a store that answers. The embedded one is made or mended first."""
    # MLflow's own default retries a dead server for four minutes.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "3")
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    uri = tracking_uri(home)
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
    """The id of the experiment of that name, made or restored if need be."""
    with home.lock("mlflow-store"):
        if experiment := mlflow.get_experiment_by_name(name):
            if experiment.lifecycle_stage != "active":
                mlflow.restore_experiment(experiment.experiment_id)
            return experiment.experiment_id
        location = None if is_remote() else (home.folder("artifacts") / name).as_uri()
        # Without this tag the UI has to guess whether the experiment is about language models.
        return mlflow.create_experiment(name, location, {"mlflow.experimentKind": "custom_model_development"})


def _probe(uri: str) -> None:
    if uri.startswith("http"):
        # MLflow has TLS settings of its own, and a refused certificate shows that something answers.
        with suppress(requests.exceptions.SSLError):
            requests.head(uri, timeout=10)
    elif uri.startswith(("postgresql", "mysql", "mssql", "sqlite")):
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
