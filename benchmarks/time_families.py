"""The econometric families: one backtest origin, at the usual size and at ten times it."""

from functools import partial

import numpy as np
import pandas as pd
from case import Case, Work, reference_file, with_tenfold
from scipy.signal import lfilter

from regimecast.models.registry import make_forecaster
from regimecast.panel import Panel
from regimecast.prepare.history import History
from regimecast.settings.load import load_settings
from regimecast.sources.fetch import fetch
from regimecast.stats.arma import ARMAProcess
from regimecast.stats.garch import GARCHProcess
from regimecast.stats.intervals import bootstrap_intervals, monte_carlo_intervals


def one_origin(model: str, panel: Panel) -> Work:
    forecaster = make_forecaster(model)
    return lambda: forecaster.fit(panel).forecast(12, 1000, np.random.default_rng(0))


def on_simulated(model: str, n_periods: int, n_series: int, n_targets: int) -> Work:
    rng = np.random.default_rng(0)
    cycles = lfilter([1], [1, -0.8], rng.normal(size=(n_periods, 4)), axis=0)
    steps = cycles @ rng.normal(0, 0.3, (4, n_series)) + rng.standard_t(5, (n_periods, n_series))
    periods = pd.period_range(end="2019-12", periods=n_periods, freq="M")
    levels = pd.DataFrame(steps.cumsum(axis=0), periods).add_prefix("s")
    return one_origin(model, Panel.from_levels(levels, "yoy_diff", tuple(levels.columns[:n_targets])))


def on_inflation(model: str) -> Work:
    settings = load_settings("inflation", [f"source.path={reference_file('data/fred-md/2026-02.csv')}"])
    return one_origin(model, History(fetch(settings), settings).latest)


def intervals(process: ARMAProcess | GARCHProcess, n_periods: int) -> Work:
    values = process.simulate(n_periods)[0]
    return lambda: (monte_carlo_intervals(process, n_periods, 100), bootstrap_intervals(process, values, 100))


CASES = [
    Case(f"{model}: CPI from all of FRED-MD", partial(on_inflation, model), seconds=1)
    for model in ("penalized", "factor")
]
for model in ("dlm", "arma", "garch"):
    CASES += with_tenfold(
        Case(f"{model}: 10 series of 400 months", partial(on_simulated, model, 400, 10, 10)),
        rows=partial(on_simulated, model, 4000, 10, 10),
    )
for model in ("penalized", "factor"):
    CASES += with_tenfold(
        Case(f"{model}: 2 targets, 100 predictors, 400 months", partial(on_simulated, model, 400, 100, 2)),
        rows=partial(on_simulated, model, 4000, 100, 2),
        predictors=partial(on_simulated, model, 400, 1000, 2),
        targets=partial(on_simulated, model, 400, 100, 20),
    )
for label, process in (("AR(1)", ARMAProcess(0, (0.3,))), ("GARCH", GARCHProcess(0, 0.05, 0.15, 0.8))):
    CASES += with_tenfold(
        Case(
            f"{label}: 100 Monte Carlo and 100 bootstrap refits of 2,500 values",
            partial(intervals, process, 2500),
        ),
        values=partial(intervals, process, 25_000),
    )
