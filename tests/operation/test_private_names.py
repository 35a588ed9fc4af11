"""Each name of Prefect's or MLflow's that no upgrade promises to keep. Run these before raising a cap."""

import ast
import asyncio
import inspect
import queue
import sqlite3
import tomllib
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from regimecast.runtime.home import Home
from regimecast.runtime.servers import prefect_private
from regimecast.runtime.tracking import mlflow_private
from regimecast.runtime.tracking.version import OUR_PACKAGES, package_files

ROOT = Path(__file__).parents[2]
INTERNAL = (
    *("prefect.server", "prefect.events.worker", "prefect.logging.handlers"),
    *("mlflow.server", "mlflow.store", "mlflow.utils"),
)


@pytest.mark.parametrize("library", ["prefect", "mlflow", "fredapi"])
def test_pip_installs_only_the_minor_version_that_is_tested(library):
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    (allowed,) = (one.specifier for one in map(Requirement, dependencies) if one.name == library)
    tested = Version(version(library))
    assert tested in allowed
    assert f"{tested.major}.{tested.minor + 1}.0" not in allowed


def test_only_one_module_imports_each_librarys_internals():
    importers = set()
    for name, path in package_files(OUR_PACKAGES).items():
        for node in ast.walk(ast.parse(path.read_bytes())) if path.suffix == ".py" else ():
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    full = f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".")
                    if full.startswith(INTERNAL) or (full.startswith(("prefect", "mlflow")) and "._" in full):
                        importers.add((name, full.partition(".")[0]))
    assert importers == {
        ("regimecast/runtime/servers/prefect_private.py", "prefect"),
        ("regimecast/runtime/tracking/mlflow_private.py", "mlflow"),
    }


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("prefect.events.worker:EventsWorker", (object, ())),
        ("prefect.logging.handlers:APILogWorker", ()),
    ],
)
def test_prefects_workers_have_a_registry_a_queue_and_a_drain(name, arguments):
    service = resolve_name(name)
    assert isinstance(service._instances, dict)
    assert isinstance(service(*arguments)._queue, queue.Queue)
    assert next(iter(inspect.signature(service.drain_all).parameters)) == "timeout"


def test_prefects_server_can_be_made_without_services_and_migrated():
    assert "ephemeral" in inspect.signature(resolve_name("prefect.server.api.server:create_app")).parameters
    database = resolve_name("prefect.server.database:provide_database_interface")()
    assert asyncio.iscoroutinefunction(database.create_db)
    assert asyncio.iscoroutinefunction(database.engine)


def test_prefects_cron_parser_gives_the_next_day():
    assert prefect_private.first_firing("0 7 20 * *").timetuple()[2:5] == (20, 7, 0)


def test_prefects_runner_says_why_it_cancels_a_run_when_it_stops():
    folder = Path(inspect.getfile(resolve_name("prefect.runner:Runner"))).parent
    assert any("Runner is shutting down" in path.read_text(encoding="utf-8") for path in folder.glob("*.py"))


def test_prefect_names_a_sigterm_as_we_expect():
    assert issubclass(resolve_name("prefect.exceptions:TerminationSignal"), BaseException)


def test_mlflows_database_has_the_columns_that_hold_paths(tmp_path):
    mlflow_private.create_database(Home(tmp_path).database_url("sqlite", "mlflow.db"), "file:///old/default")
    mlflow_private.move_artifacts(tmp_path / "mlflow.db", "file:///old", "file:///new")
    with closing(sqlite3.connect(tmp_path / "mlflow.db")) as database:
        (location,) = database.execute("select artifact_location from experiments").fetchone()
    assert location.startswith("file:///new/default")


@pytest.mark.pipeline
def test_mlflows_server_app_shows_the_store_that_it_is_given(tmp_path):
    import requests

    from regimecast.runtime.servers.server import Server
    from regimecast.runtime.tracking.mlflow_store import experiment_for, open_store

    home = Home(tmp_path)
    experiment_for(open_store(home), home, "ours")
    with Server("mlflow", home) as server:
        server.wait()
        url = f"{server.address}/api/2.0/mlflow/experiments/get-by-name?experiment_name=ours"
        assert requests.get(url, timeout=60).json()["experiment"]["name"] == "ours"
