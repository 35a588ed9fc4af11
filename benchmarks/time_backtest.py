"""Backtests, tuning, scenarios and a run's files, in process and on one core."""

import os
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
from case import Case, Unavailable, reference_file
from threadpoolctl import threadpool_limits

from regimecast import Analysis, load_settings
from regimecast.evaluate.backtest import backtest, backtest_origins
from regimecast.evaluate.tuning import tune
from regimecast.markov.state_map import map_states
from regimecast.prepare.history import History
from regimecast.publish.outputs import write_backtest, write_forecast_workbook, write_refresh
from regimecast.scenarios.scenario import run_scenario
from regimecast.sources.fetch import fetch

ARTICLE, FRED_MD = "data/hvt/macro_eco_data_2024.csv", "data/fred-md/2026-02.csv"
ORIGINS = pd.period_range("2009-12", "2023-12", freq="M")


def opened(file, *overrides):
    threadpool_limits(1)
    settings = load_settings(reference_file(file) if file else "demo", overrides)
    return History(fetch(settings), settings), settings


def autoets():
    if not shutil.which("uv"):
        raise Unavailable("uv is not on the PATH")
    command = ["uv", "run", "-q", "--isolated", "--no-project", "--with", "statsforecast>=2.0.2", "python"]
    process = subprocess.Popen(
        [*command, Path(__file__).with_name("autoets.py"), reference_file(ARTICLE)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    )

    def run(origins):
        print(*(origins.asi8 - pd.Period("1996-12").ordinal), file=process.stdin, flush=True)
        if not process.stdout.readline():
            raise Unavailable("statsforecast could not be installed")

    run(ORIGINS[:1])
    return partial(run, ORIGINS)


def ensemble():
    return partial(backtest_origins, *opened(ARTICLE), list(ORIGINS), ["ensemble"])


def whole_backtest(file, *overrides):
    history, settings = opened(file, *overrides)

    def work():
        with tempfile.TemporaryDirectory() as folder:
            write_backtest(backtest(history, settings), Path(folder))

    return work


def scenario(n_paths):
    history, settings = opened(None, f"n_paths={n_paths}", "scenario.assume=[{series: BILL, hold: true}]")
    return partial(run_scenario, map_states(history.latest, settings), settings)


def files(n_paths):
    analysis = Analysis.run(opened(None, f"n_paths={n_paths}", "backtest.step=60")[1])

    def work():
        with tempfile.TemporaryDirectory() as folder:
            write_refresh(analysis, Path(folder))
            write_forecast_workbook(analysis, Path(folder) / "forecast.xlsx")

    return work


USUAL = "backtest of the demo, 15 origins"
CASES = [
    Case("AutoETS, 169 origins", autoets, repeats=1),
    Case("ensemble, 169 origins", ensemble, repeats=1, against="AutoETS, 169 origins", ratio=0.5),
    Case(USUAL, partial(whole_backtest, None, "backtest.step=12")),
    Case(
        "backtest of the demo, 150 origins",
        partial(whole_backtest, None, "backtest.step=1", "backtest.start=2005-07"),
        repeats=1,
        against=USUAL,
        ratio=12,
    ),
    Case(
        "backtest of the demo, 10,000 paths",
        partial(whole_backtest, None, "backtest.step=12", "n_paths=10000"),
        repeats=1,
        against=USUAL,
        ratio=12,
    ),
    Case("backtest of 126 series, 60 origins", partial(whole_backtest, FRED_MD), repeats=1, megabytes=2000),
    Case("tune the demo", lambda: partial(tune, *opened(None)), repeats=1),
    Case("scenario", partial(scenario, 1000)),
    Case("scenario, 10,000 paths", partial(scenario, 10_000), against="scenario", ratio=12),
    Case("a refresh's files", partial(files, 1000)),
    Case("a refresh's files, 10,000 paths", partial(files, 10_000), against="a refresh's files", ratio=12),
]
