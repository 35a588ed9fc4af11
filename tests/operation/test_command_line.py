"""`regimecast refresh` from a shell, with nothing running."""

import json

import pytest
from fred_server import KEY, FredServer
from operating import free_port, run_id_in, webhook

pytestmark = pytest.mark.pipeline

SMALL = ("--set", "n_paths=50", "--set", "backtest.step=60", "--set", "hvt.n_cells=10")
FILES = {"forecast.parquet", "forecast.csv", "backtest.parquet", "paths.parquet", "states.csv"}
FILES |= {"cells.csv", "transitions.csv", "metrics.json", "report.html"}
HEAVY = {"numpy", "pandas", "sklearn", "prefect", "mlflow"}


def imported(errors):
    return {line.rpartition("|")[2].strip() for line in errors.splitlines()}


def test_the_demo_runs_from_nothing_and_then_repeats_nothing(new_desk):
    desk = new_desk
    # A user's own files must not shadow the servers' imports.
    (desk.folder / "uvicorn.py").write_text("raise SystemExit('shadowed')")
    output = desk.run("refresh", "--out", "first")
    run_id, steps = run_id_in(output), desk.progress.splitlines()
    for words in (
        "December 2018",
        "Regime ",
        "Core consumer prices",
        "random walk",
        "historical",
        "first/report.html",
    ):
        assert words in output
    assert len(output.splitlines()) < 30
    assert not desk.processes()

    # Standard error holds the tasks' names and nothing else, and Prefect has kept each task.
    tasks = desk.rows("prefect", "select name, state_type from task_run order by start_time")
    assert tasks == [(name, "COMPLETED") for name in steps]
    ((flow_run_id, state),) = desk.rows("prefect", "select id, state_type from flow_run")
    assert state == "COMPLETED"
    (summary,) = desk.rows("prefect", "select data from artifact where data like '%Regime%'")
    assert f"/runs/{run_id}" in summary

    assert desk.rows("mlflow", "select run_uuid, status from runs") == [(run_id, "FINISHED")]
    assert dict(desk.rows("mlflow", "select key, value from tags"))["prefect.url"].endswith(flow_run_id)
    params = dict(desk.rows("mlflow", "select key, value from params"))
    assert (params["seed"], params["hvt.quant_error"], len(params["data_digest"])) == ("0", "0.25", 64)
    assert "+" in params["code_version"]
    logged = {
        (key, step): value for key, step, value in desk.rows("mlflow", "select key, step, value from metrics")
    }
    expost = json.loads((desk.folder / "first/metrics.json").read_text())["expost"]
    chain = expost["models"]["msm"]
    assert logged["expost/msm/mae", 0] == chain["overall"]["mae"]
    assert logged["expost/msm/crps_by_series/OIL", 0] == chain["by_series"]["OIL"]["crps"]
    assert logged["expost/msm/mae_by_horizon", 12] == chain["by_horizon"]["12"]["mae"]
    assert logged["expost/state_mae", 0] == expost["state_mae"]
    assert {path.name for path in desk.home.glob(f"artifacts/demo/{run_id}/artifacts/*")} >= FILES
    assert desk.champions() == {"demo": run_id}
    assert not list(desk.home.glob("targets/demo/record/*"))

    output = desk.run("refresh", "--out", "second", PYTHONPROFILEIMPORTTIME="1")
    assert f"Nothing has changed since run {run_id}" in output
    assert "sklearn" not in imported(desk.progress)
    assert len(desk.rows("mlflow", "select name from runs")) == 1
    first, second = (
        {path.name: path.read_bytes() for path in (desk.folder / out).iterdir()}
        for out in ("first", "second")
    )
    assert first == second
    assert first.keys() >= FILES
    assert not desk.open_runs()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["refresh", "--set", "hvt.n_cell=9"], "Did you mean n_cells?"),
        (["refresh", "--as-of", "2019-13"], "YYYY-MM"),
        (["backtest", "missing.csv"], "neither a preset nor a file"),
        (["refresh", "--out", "/dev/null/out"], "another --out"),
        (["scenario", "--assume", "oil rises"], "Write it like"),
        (["scenario", "--start-regime", "0"], "start_regime"),
        (["serve", "demo", "--set", "schedule.cron=often"], "no cron expression"),
    ],
)
def test_bad_arguments_are_refused_before_anything_heavy_loads(new_desk, arguments, message):
    process = new_desk.start(*arguments, PYTHONPROFILEIMPORTTIME="1")
    _, errors = process.communicate()
    assert process.returncode == 1
    assert message in errors
    assert "Traceback" not in errors
    assert not imported(errors) & HEAVY
    assert not (new_desk.home / "logs").exists()


def test_help_describes_the_commands_and_loads_nothing_heavy(new_desk):
    output = new_desk.run("--help", PYTHONPROFILEIMPORTTIME="1")
    assert all(words in output for words in ("refresh", "Fetch the data", "reproduce", "inspect"))
    assert not imported(new_desk.progress) & HEAVY


@pytest.mark.slow
def test_fred_faults_fail_the_run_and_no_secret_is_stored(python_desk):
    desk = python_desk
    with FredServer.us() as fred, webhook() as (url, messages):
        desk.extra = fred.environment | {"REGIMECAST_WEBHOOK_URL": url}
        fred.faults = ["500"]
        shown = desk.run("refresh", "us", *SMALL) + desk.progress
        assert not messages
        published, champions = desk.published(), desk.champions()
        snapshots = list(desk.home.glob("targets/us/snapshots/*"))

        closed = f"http://127.0.0.1:{free_port()}/fred"
        message = desk.fail("refresh", "us", *SMALL, "--set", "source.retries=0", FRED_API_URL=closed)
    assert "FRED" in message
    assert [(one["flow"], one["target"], f"Error: {one['reason']}") for one in messages] == [
        ("refresh", "us", message)
    ]
    assert desk.rows("prefect", "select state_type from flow_run order by start_time")[-1] == "FAILED"
    assert (desk.published(), desk.champions()) == (published, champions)
    assert list(desk.home.glob("targets/us/snapshots/*")) == snapshots
    assert not desk.open_runs()

    paths = [*desk.home.rglob("*"), *desk.server.home.path.rglob("*")]
    stored = b"".join(path.read_bytes() for path in paths if path.is_file())
    for secret in (KEY, "secret-token"):
        assert secret not in shown + message + str(messages)
        assert secret.encode() not in stored
