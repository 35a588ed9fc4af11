"""Dask, and Prefect and MLflow servers that were started separately."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import pandas as pd
import pytest
from operating import PROGRAMS, Desk, eventually, free_port, run_id_in, write_panel

from regimecast.evaluate.backtest import backtest
from regimecast.evaluate.tuning import tune
from regimecast.prepare.history import History
from regimecast.settings.load import load_settings
from regimecast.sources.fetch import fetch

pytestmark = [pytest.mark.pipeline, pytest.mark.slow]


def in_this_process(calculate, config):
    settings = load_settings(config)
    return calculate(History(fetch(settings), settings), settings)


def background(desk, *arguments):
    """Start a server whose output nobody reads."""
    with (desk.folder / "servers.log").open("a") as log:
        command = list(map(str, arguments))
        return subprocess.Popen(command, cwd=desk.folder, env=desk.environment(), stdout=log, stderr=log)


def test_a_backtest_on_a_scheduler_survives_a_killed_worker(desk):
    pytest.importorskip("prefect_dask")
    from distributed import Client

    config = write_panel(desk.folder, 160, backtest={"start": "2014-01", "step": 1})
    port, dask = free_port(), (sys.executable, "-m", "dask")
    address, loopback = (
        f"tcp://127.0.0.1:{port}",
        ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"),
    )
    background(desk, *dask, "scheduler", "--port", port, *loopback)
    workers = {
        name: background(
            desk, *dask, "worker", address, "--name", name, "--nthreads=1", "--no-nanny", *loopback
        )
        for name in ("doomed", "spared")
    }
    with Client(address, timeout=60, set_as_default=False) as client:
        client.wait_for_workers(2, 60)
        process = desk.start("backtest", config, "--set", f"dask={address}", "--out", "out")
        running = "select 1 from task_run where name like 'Backtest some%' and state_type = 'RUNNING'"
        eventually(lambda: len(desk.rows("prefect", running)) == 2)
        workers["doomed"].kill()
        _, errors = process.communicate(timeout=300)
        assert process.returncode == 0, errors
        assert len(client.nthreads()) == 1
    expected = in_this_process(backtest, config)
    pd.testing.assert_frame_equal(
        pd.read_parquet(desk.folder / "out/backtest.parquet"), expected.table, check_exact=True
    )
    chunks = desk.rows("prefect", "select state_type from task_run where name like 'Backtest some%'")
    assert set(chunks) == {"COMPLETED"}
    assert 2 < len(chunks) < len(expected.origins) / 4
    assert not desk.open_runs()


def test_tuning_on_a_local_cluster_gives_the_same_trials(desk):
    pytest.importorskip("prefect_dask")
    config = write_panel(desk.folder, tune={"max_trials": 2})
    desk.run("tune", config, "--set", "dask=local", "--out", "out")
    assert all(len(line) < 40 for line in desk.progress.splitlines()), desk.progress
    trials = pd.read_csv(desk.folder / "out/trials.csv")
    assert list(trials["selection_crps_ratio"]) == pytest.approx(
        [one.selection for one in in_this_process(tune, config).results], rel=1e-14
    )
    assert (
        desk.rows("prefect", "select state_type from task_run where name like 'Try one%'")
        == ["COMPLETED"] * 3
    )
    desk.assert_no_process_is_left()


@pytest.fixture
def postgresql():
    """The URL of a database in a cluster of its own."""
    pytest.importorskip("psycopg2")
    if not (
        found := shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
    ):
        pytest.skip("PostgreSQL is not installed")
    port, user = free_port(), "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def pg_ctl(*arguments):
            subprocess.run([found, "-s", "-D", "data", *arguments], cwd=folder, user=user, check=True)

        pg_ctl("init", "-o", "--auth=trust --username=regimecast --encoding=UTF8 --no-sync")
        pg_ctl("start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F")
        yield f"postgresql+psycopg2://regimecast@127.0.0.1:{port}/postgres"
        pg_ctl("stop", "-m", "immediate")


def answers(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


def test_separate_servers_with_mlflow_on_postgresql(desk, postgresql):
    from mlflow import MlflowClient

    servers, ports = Desk(desk.folder / "servers"), (free_port(), free_port())
    # The other state folder's Prefect database saves the separate server its migrations.
    shutil.copytree(desk.home / "prefect", servers.folder)
    shutil.rmtree(desk.home)
    prefect, mlflow = (f"http://127.0.0.1:{port}" for port in ports)
    servers.extra = {"PREFECT_HOME": str(servers.folder), "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    desk.extra = {"PREFECT_API_URL": f"{prefect}/api", "MLFLOW_TRACKING_URI": mlflow}
    try:
        background(
            servers,
            PROGRAMS / "prefect",
            "server",
            "start",
            "--no-ui",
            "--host=127.0.0.1",
            f"--port={ports[0]}",
        )
        store = ("--backend-store-uri", postgresql, "--artifacts-destination", servers.folder / "artifacts")
        background(
            servers,
            PROGRAMS / "mlflow",
            "server",
            "--workers=1",
            "--host=127.0.0.1",
            f"--port={ports[1]}",
            *store,
        )
        eventually(lambda: answers(f"{prefect}/api/health") and answers(f"{mlflow}/health"))

        desk.run("refresh", "panel.yaml")
        write_panel(desk.folder, 141)
        output = desk.run("refresh", "panel.yaml")
        run_id = run_id_in(output)
        assert f"MLflow  {mlflow}/#/" in output
        assert "damaged" not in output
        client = MlflowClient(postgresql, postgresql)
        assert client.get_model_version_by_alias("panel", "champion").run_id == run_id
        flow_run_id = client.get_run(run_id).data.tags["prefect.flow_run_id"]
        assert (
            httpx.get(f"{prefect}/api/flow_runs/{flow_run_id}", trust_env=False).json()["state_type"]
            == "COMPLETED"
        )
        assert list(servers.folder.glob(f"artifacts/*/{run_id}/artifacts/report.html"))
        assert not {"mlflow.db", "prefect", "artifacts"} & {path.name for path in desk.home.iterdir()}

        # The servers alone hold all that a run needs.
        shutil.rmtree(desk.home)
        assert "tables agree" in desk.run("reproduce", run_id)
    finally:
        servers.clear()
