"""Services and readers outside the product."""

import asyncio
import os
import re
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import requests
from operating import PROGRAMS, eventually, free_port, write_panel

from regimecast.errors import RegimecastError
from regimecast.flows.refresh import refresh
from regimecast.runtime.home import Home
from regimecast.runtime.servers import busy, records
from regimecast.runtime.tracking.mlflow_store import open_store, tracking_uri


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("MLFLOW_TRACKING_URI", "databricks"),
        ("MLFLOW_TRACKING_URI", "databricks://profile"),
        ("MLFLOW_TRACKING_URI", "./mlruns"),
        ("MLFLOW_REGISTRY_URI", "databricks-uc"),
        ("MLFLOW_REGISTRY_URI", "postgresql://me:hunter2@127.0.0.1:1/models"),
    ],
)
def test_an_address_that_cannot_work_is_refused_at_the_start(tmp_path, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(RegimecastError, match=f"{variable} is .*[Uu]nset it") as refusal:
        open_store(Home(tmp_path))
    assert "hunter2" not in str(refusal.value)
    assert not list(tmp_path.iterdir())


@pytest.mark.pipeline
def test_a_registry_at_the_tracking_address_is_accepted(python_desk, monkeypatch):
    home = Home(python_desk.home)
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", tracking_uri(home))
    assert open_store(home).get_experiment("0").name == "Default"


@pytest.mark.pipeline
@pytest.mark.parametrize("place", ["bucket", "file"])
def test_an_artifact_store_that_takes_nothing_fails_before_the_computing(
    python_desk, tmp_path, monkeypatch, place
):
    monkeypatch.setitem(sys.modules, "boto3", None)
    monkeypatch.setattr("regimecast.tasks.analysis.Analysis.of", lambda *_: pytest.fail("it computed"))
    config = write_panel(tmp_path, name=place)
    root, words = (
        ("s3://bucket/runs", "Install boto3") if place == "bucket" else (config.as_uri(), "Check that")
    )
    open_store(Home(python_desk.home)).create_experiment(place, root)
    with pytest.raises(RegimecastError, match=f"cannot store files at {root}.*{words}"):
        refresh(config)
    assert not python_desk.open_runs()


@pytest.mark.pipeline
def test_waiting_for_a_record_that_never_comes_takes_few_requests(python_desk, monkeypatch):
    pauses = []
    monkeypatch.setenv("PREFECT__RUNTIME__FLOW_RUN__ID", "0" * 32)
    monkeypatch.setattr(records, "time", type("Clock", (), {"sleep": pauses.append}))
    records.expect_record()
    assert not records.wait_for_records()
    assert len(pauses) < 10
    assert sum(pauses) > 5


@pytest.mark.parametrize(("n_busy", "status"), [(0, 201), (2, 201), (9, 503)])
def test_a_request_that_finds_the_database_busy_is_tried_again(monkeypatch, n_busy, status):
    monkeypatch.setattr(busy, "_PAUSES_S", (0.001,) * 3)
    parts, heard, sent = [{"body": b"la"}, {"body": b"unch"}], [], []

    async def app(scope, receive, send):
        heard.append((await receive())["body"] + (await receive())["body"])
        await send({"status": 503 if len(heard) <= n_busy else 201})
        await send({"body": b"answer"})
        if len(heard) <= min(n_busy, 3):
            raise RuntimeError("database is locked")

    async def receive():
        return parts.pop(0)

    async def send(message):
        sent.append(message)

    asyncio.run(busy.retrying_when_busy(app)({"type": "http"}, receive, send))
    assert heard == [b"launch"] * (min(n_busy, 3) + 1)
    assert sent == [{"status": status}, {"body": b"answer"}]


@pytest.mark.pipeline
@pytest.mark.slow
def test_mlflow_serves_the_champion_from_the_code_that_it_carries(python_desk, tmp_path, monkeypatch):
    for name in ("pyproject.toml", "uv.lock"):
        (tmp_path / name).write_text("# the user's own project")
    monkeypatch.chdir(tmp_path)
    outcome = refresh(write_panel(tmp_path, name="carried"))
    model, site, port = outcome.folder / "model", tmp_path / "site", free_port()
    assert not (model / "uv.lock").exists()
    (wheel,) = (line for line in (model / "requirements.txt").read_text().split() if "regimecast" in line)
    install = [
        shutil.which("uv"),
        "pip",
        "install",
        "-q",
        "--offline",
        "--no-deps",
        "--python",
        sys.executable,
    ]
    subprocess.run([*install, "--target", site, wheel], cwd=model, check=True)
    assert "Requires-Dist: pandas" in next(site.glob("*.dist-info/METADATA")).read_text()

    extra = {
        "PYTHONPATH": str(site),
        "PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}",
        "MLFLOW_TRACKING_URI": tracking_uri(Home(python_desk.home)),
    }
    arguments = (
        "-m",
        "models:/carried@champion",
        "--env-manager=local",
        "--host=127.0.0.1",
        f"--port={port}",
    )
    serving = python_desk.start("models", "serve", *arguments, program=[PROGRAMS / "mlflow"], **extra)

    def ask():
        assert serving.poll() is None, serving.communicate()
        body = {"dataframe_records": [{"s0": 0.0}], "params": {"task": "forecast"}}
        try:
            return [requests.post(f"http://127.0.0.1:{port}/invocations", json=body, timeout=120)]
        except requests.ConnectionError:
            return None

    (answer,) = eventually(ask)
    python_desk.clear()
    assert answer.ok, answer.text
    published = pd.read_parquet(outcome.folder / "forecast.parquet").query("model == 'ensemble'")
    assert [row["q50"] for row in answer.json()["predictions"]] == pytest.approx(list(published["q50"]))
    assert list(site.glob("regimecast/runtime/__pycache__/pyfunc.*"))


@pytest.mark.pipeline
def test_the_documented_service_leaves_everything_readable_by_its_group(python_desk, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/operation.md").read_text(encoding="utf-8")
    unit = dict(re.findall(r"^(\w+)=(.*)$", manual.partition("```ini")[2].partition("```")[0], re.MULTILINE))
    assert "DynamicUser" not in unit
    assert int(unit["StateDirectoryMode"], 8) & 0o050 == 0o050
    before = os.umask(int(unit["UMask"], 8))
    try:
        refresh(write_panel(tmp_path, name="shared"), out=tmp_path / "out")
    finally:
        os.umask(before)
    paths = [*python_desk.home.glob("*s/shared/**/*"), *(tmp_path / "out").iterdir()]
    assert len(paths) > 40
    assert [path for path in paths if not path.stat().st_mode & stat.S_IRGRP] == []
