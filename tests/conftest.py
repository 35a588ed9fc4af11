import os
import tempfile
from pathlib import Path

import pytest
from operating import Desk

_PREFECT_HOME = tempfile.TemporaryDirectory()
os.environ.update(
    DO_NOT_TRACK="1",
    MLFLOW_DISABLE_TELEMETRY="true",
    MLFLOW_MODEL_CATALOG_URI="",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
    # Prefect would otherwise read the developer's own profile, which may name a real server.
    PREFECT_HOME=_PREFECT_HOME.name,
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
)
# A developer's own servers and key are never a test's to use.
for variable in (
    "FRED_API_KEY",
    "MLFLOW_REGISTRY_URI",
    "MLFLOW_TRACKING_URI",
    "PREFECT_API_URL",
    "REGIMECAST_HOME",
    "REGIMECAST_WEBHOOK_URL",
):
    os.environ.pop(variable, None)


@pytest.fixture(scope="session")
def reference_dir():
    """The folder that holds `data/` and `reference/`: real files and R's values, which we may not ship."""
    if not (folder := os.environ.get("REGIMECAST_REFERENCE_DIR")):
        pytest.skip("REGIMECAST_REFERENCE_DIR is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    """The one Prefect server of this test process."""
    from regimecast.runtime.home import Home
    from regimecast.runtime.servers.server import Server

    with Server("prefect", Home(tmp_path_factory.mktemp("server"))) as server:
        server.wait()
        yield server


@pytest.fixture(scope="module")
def python_desk(shared_server, tmp_path_factory):
    """A module's state folder on the shared server, for flows, `main([...])` and `python_desk.run(...)`."""
    from regimecast.runtime.environment import variables
    from regimecast.runtime.home import Home
    from regimecast.runtime.session import using_own_server

    desk = Desk(tmp_path_factory.mktemp("python"), shared_server)
    with variables(REGIMECAST_HOME=str(desk.home)), using_own_server(Home(desk.home), shared_server.address):
        yield desk
    desk.clear()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("REGIMECAST_NO_SKIPS"):
        report.outcome = "failed"
    return report
