"""Whole runs against the floor: an empty Prefect flow with one empty MLflow run, started the same way."""

import atexit
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from case import Case, reference_file

HERE = Path(__file__).parent
ARTICLE, VINTAGE = "data/hvt/macro_eco_data_2024.csv", "data/fred-md/2026-02.csv"
COMMAND = [sys.executable, "-c", "from regimecast.cli import main; main()"]
Call = Callable[[str | None, list[str]], object]
"""Refreshes a target with some overrides, or without a target runs the empty flow."""


def fresh_home() -> None:
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    for variable in ("PREFECT_API_URL", "MLFLOW_TRACKING_URI", "REGIMECAST_WEBHOOK_URL"):
        os.environ.pop(variable, None)
    os.environ.update(REGIMECAST_HOME=folder, PYTHONPATH=os.pathsep.join([str(HERE), *sys.path[1:]]))
    os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"


def command(*arguments: str, check: bool = True) -> None:
    subprocess.run([*COMMAND, *arguments], check=check, capture_output=True)


def from_command_line() -> Call:
    def call(target: str | None, overrides: list[str]) -> None:
        if target:
            command("refresh", target, *(f"--set={override}" for override in overrides))
        else:
            subprocess.run([sys.executable, str(HERE / "empty_flow.py")], check=True, capture_output=True)

    return call


def from_python() -> Call:
    """The imports are made once. Each call starts and stops its server."""
    from empty_flow import empty

    from regimecast.flows.refresh import refresh

    return lambda target, overrides: refresh(target, overrides=overrides) if target else empty()


def from_deployment() -> Call:
    """From asking a running `regimecast serve` for a run until Prefect shows it finished."""
    arguments = [sys.executable, str(HERE / "empty_flow.py"), "serve"]
    serving = subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    atexit.register(lambda: (serving.terminate(), serving.wait()))
    assert serving.stdout
    address = serving.stdout.readline().split()[-1]

    from regimecast.runtime.environment import switch_off_telemetry

    switch_off_telemetry()
    os.environ["PREFECT_API_URL"] = f"{address}/api"
    from prefect.deployments import run_deployment

    def call(target: str | None, overrides: list[str]) -> None:
        parameters = {"target": target, "overrides": overrides} if target else {}
        run = run_deployment(
            "refresh/demo" if target else "empty/demo", parameters=parameters, poll_interval=0.2
        )
        assert run.state.is_completed(), run.state.message

    return call


def timed(way: Callable[[], Call], data: str | None, unchanged: bool = False, *overrides: str) -> Callable:
    """The stores exist already. A full refresh gets a new name each time, so that it repeats nothing."""

    def prepare() -> Callable[[], object]:
        target = str(reference_file(data)) if data else None
        fresh_home()
        call = way()
        names = itertools.repeat(0) if unchanged else itertools.count()

        def work() -> None:
            call(target, [f"name=run{next(names)}", *overrides])

        work()
        return work

    return prepare


def first_run(data: str | None) -> Callable:
    def prepare() -> Callable[[], object]:
        target = str(reference_file(data)) if data else None
        return lambda: (fresh_home(), from_command_line()(target, []))

    return prepare


def of_command(*arguments: str, data: str | None = None, check: bool = True) -> Callable:
    def prepare() -> Callable[[], object]:
        target = [str(reference_file(data))] if data else []
        fresh_home()
        if data:
            from_command_line()(None, [])
        return lambda: command(arguments[0], *target, *arguments[1:], check=check)

    return prepare


def idle_serve() -> Callable[[], object]:
    fresh_home()
    serving = psutil.Popen([*COMMAND, "serve", "--prefect-port=0", "--mlflow-port=0"], stdout=subprocess.PIPE)
    atexit.register(lambda: (serving.terminate(), serving.wait()))
    serving.stdout.readline()
    return lambda: time.sleep(10)


def against_floor(name: str, way: Callable[[], Call]) -> list[Case]:
    floor = f"{name}: the floor"
    return [
        Case(floor, timed(way, None)),
        Case(f"{name}: refresh the article's panel", timed(way, ARTICLE), against=floor, ratio=2),
        Case(f"{name}: unchanged refresh", timed(way, ARTICLE, True), against=floor, ratio=1.2),
        Case(
            f"{name}: refresh a FRED-MD vintage",
            timed(way, VINTAGE),
            1,
            against=floor,
            ratio=6,
            megabytes=2048,
        ),
    ]


def refresh_of_size(n_rows: int, n_series: int) -> Callable:
    def prepare() -> Callable[[], object]:
        fresh_home()
        from_command_line()(None, [])
        steps = np.random.default_rng(0).normal(0.002, 0.01, (n_rows, n_series))
        months = pd.period_range(end="2019-12", periods=n_rows, freq="M", name="date")
        path = Path(os.environ["REGIMECAST_HOME"]) / "walks.csv"
        pd.DataFrame(np.exp(steps.cumsum(axis=0)), months).add_prefix("s").to_csv(path)
        return lambda: command("refresh", str(path))

    return prepare


def backtest_with_step(step: int) -> Callable:
    span = ("--set=backtest.start=2009-12", "--set=backtest.end=2023-12")
    return of_command("backtest", *span, f"--set=backtest.step={step}", data=ARTICLE)


SIZED = "command line: refresh 200 x 10"
CASES = [
    Case("--help", of_command("--help"), 5, seconds=0.5),
    Case(
        "an error in the settings", of_command("refresh", "--set=hvt.n_cell=9", check=False), 5, seconds=0.5
    ),
    *against_floor("command line", from_command_line),
    Case(
        "command line: refresh with 10,000 paths",
        timed(from_command_line, ARTICLE, False, "n_paths=10000"),
        1,
        against="command line: refresh the article's panel",
        ratio=12,
    ),
    Case(SIZED, refresh_of_size(200, 10), 1),
    Case("command line: refresh 2,000 x 10", refresh_of_size(2000, 10), 1, against=SIZED, ratio=12),
    Case("command line: refresh 200 x 100", refresh_of_size(200, 100), 1, against=SIZED, ratio=12),
    Case("first run: the floor", first_run(None)),
    Case(
        "first run: refresh the article's panel", first_run(ARTICLE), against="first run: the floor", ratio=2
    ),
    Case("command line: backtest 17 origins", backtest_with_step(10), 1),
    Case(
        "command line: backtest 169 origins",
        backtest_with_step(1),
        1,
        against="command line: backtest 17 origins",
        ratio=12,
    ),
    Case("command line: tune", of_command("tune", data=ARTICLE), 1),
    Case("command line: scenario", of_command("scenario", "--start-regime=1", data=ARTICLE), 1),
    *against_floor("Python", from_python),
    *against_floor("deployment", from_deployment),
    Case("serve, idle for 10 s", idle_serve, 1, megabytes=1024),
]
