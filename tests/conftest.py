import os
from pathlib import Path

import pytest

os.environ.update(
    DO_NOT_TRACK="1",
    MLFLOW_DISABLE_TELEMETRY="true",
    MLFLOW_MODEL_CATALOG_URI="",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
)
# A developer's own servers and key are never a test's to use.
for variable in ("FRED_API_KEY", "MLFLOW_TRACKING_URI", "PREFECT_API_URL", "REGIMECAST_HOME"):
    os.environ.pop(variable, None)


@pytest.fixture(scope="session")
def reference_dir():
    """The folder that holds `data/` and `reference/`: real files and R's values, which we may not ship."""
    if not (folder := os.environ.get("REGIMECAST_REFERENCE_DIR")):
        pytest.skip("REGIMECAST_REFERENCE_DIR is not set")
    return Path(folder).resolve()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("REGIMECAST_NO_SKIPS"):
        report.outcome = "failed"
    return report
