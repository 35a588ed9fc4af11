"""Addresses of runs in the two UIs. Those of the embedded servers answer while `regimecast serve` runs."""

from urllib.parse import urlsplit

from prefect.settings import get_current_settings

from regimecast.runtime.home import Home
from regimecast.runtime.session import outside_api
from regimecast.runtime.tracking.mlflow_store import is_remote, outside_uri


def prefect_ui(home: Home) -> str:
    if not (api := outside_api()):
        return home.address("prefect")
    return _without_login(get_current_settings().ui_url or api.rstrip("/").removesuffix("/api"))


def mlflow_ui(home: Home) -> str:
    return _without_login(outside_uri()) if is_remote() else home.address("mlflow")


def prefect_url(home: Home, flow_run_id: str) -> str:
    return f"{prefect_ui(home)}/runs/flow-run/{flow_run_id}"


def mlflow_url(home: Home, experiment_id: str, run_id: str | None = None) -> str:
    """A run, or the table of all. Without the query, the UI shows its pages for language models."""
    page = f"runs/{run_id}" if run_id else "runs"
    return f"{mlflow_ui(home)}/#/experiments/{experiment_id}/{page}?workflowType=machine_learning"


def _without_login(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl().rstrip("/")
