"""Reading, storing and preparing data."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from case import Case, Work, reference_file

from regimecast.prepare.history import History
from regimecast.prepare.imputation import impute
from regimecast.prepare.inspection import inspect_series
from regimecast.settings import Settings
from regimecast.settings.load import load_settings
from regimecast.sources.compare import compare
from regimecast.sources.fetch import fetch
from regimecast.sources.snapshots import load_snapshot, save_snapshot

VINTAGE = "data/fred-md/2025-12.csv"
_SCRATCH: list[tempfile.TemporaryDirectory] = []


def _folder() -> Path:
    _SCRATCH.append(tempfile.TemporaryDirectory())
    return Path(_SCRATCH[-1].name)


def _levels(n_rows: int, n_series: int, freq: str = "MS") -> pd.DataFrame:
    """Random walks that start at different dates."""
    rng = np.random.default_rng(0)
    values = 100 * np.exp(rng.normal(0, 0.01, (n_rows, n_series)).cumsum(axis=0))
    values[np.arange(n_rows)[:, None] < rng.integers(-n_rows, n_rows // 3, n_series)] = np.nan
    dates = pd.date_range(end="2019-12-31", periods=n_rows, freq=freq, name="ds")
    return pd.DataFrame(values.round(4), dates).add_prefix("s")


def _saved(form: str, n_series: int) -> Settings:
    levels = _levels(15_000, n_series, "B") if form == "daily" else _levels(800, n_series)
    path = _folder() / f"panel.{form if form in ('xlsx', 'parquet') else 'csv'}"
    if form == "xlsx":
        levels.to_excel(path, engine="xlsxwriter")
    elif form == "parquet":
        levels.to_parquet(path)
    elif form == "long":
        levels.reset_index().melt("ds", var_name="unique_id", value_name="y").to_csv(path, index=False)
    elif form == "European":
        levels.to_csv(path, sep=";", decimal=",")
    else:
        levels.to_csv(path)
    return load_settings(path)


def _history(settings: Settings) -> History:
    return History(fetch(settings), settings)


def read(form: str, n_series: int) -> Work:
    return partial(_history, _saved(form, n_series))


def read_real(name: str) -> Work:
    settings = load_settings(reference_file(name))
    return lambda: _history(settings).latest.transformed


def past_panels(n_series: int) -> Work:
    history = _history(_saved("parquet", n_series))
    # As in a backtest, each panel is let go before the next is built.
    return lambda: [history.at(history.latest.origin - back).origin for back in range(100)]


def store(n_series: int) -> Work:
    observations = fetch(_saved("parquet", n_series))
    return lambda: compare(observations, load_snapshot(save_snapshot(observations, _folder()).path))


def fill(n_series: int) -> Work:
    return partial(impute, _levels(800, n_series).diff(12)[12:], "em")


def inspect(n_series: int) -> Work:
    return partial(inspect_series, _history(_saved("parquet", n_series)))


def _at_two_sizes(name: str, prepare: Callable[[int], Work], n_series: int) -> list[Case]:
    usual, large = (f"{name}, {count} series" for count in (n_series, 10 * n_series))
    return [
        Case(usual, partial(prepare, n_series)),
        Case(large, partial(prepare, 10 * n_series), against=usual, ratio=12),
    ]


CASES = [
    Case("read and prepare a FRED-MD vintage", partial(read_real, VINTAGE), seconds=1),
    Case("read and prepare ten FRED-MD vintages", partial(read_real, "data/fred-md"), seconds=10),
    *_at_two_sizes("read a wide CSV", partial(read, "wide"), 126),
    *_at_two_sizes("read a European CSV", partial(read, "European"), 126),
    *_at_two_sizes("read a long CSV", partial(read, "long"), 100),
    *_at_two_sizes("read a daily CSV", partial(read, "daily"), 10),
    *_at_two_sizes("read a workbook", partial(read, "xlsx"), 30),
    *_at_two_sizes("read Parquet", partial(read, "parquet"), 126),
    *_at_two_sizes("100 past panels", past_panels, 126),
    *_at_two_sizes("store, load and compare a snapshot", store, 126),
    *_at_two_sizes("EM imputation", fill, 126),
    *_at_two_sizes("inspect", inspect, 12),
]
