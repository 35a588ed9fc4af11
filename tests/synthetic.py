"""Seeded panels for tests that need no real data."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from regimecast.panel import Panel
from regimecast.prepare.history import History
from regimecast.settings import Settings
from regimecast.settings.load import with_values
from regimecast.sources.fetch import fetch


def synthetic_levels(n_periods=240, n_series=4, seed=0, freq="M"):
    """Positive levels s0, s1, ... that share a persistent cycle, ending in 2019."""
    rng = np.random.default_rng(seed)
    cycle = np.zeros(n_periods)
    for period in range(1, n_periods):
        cycle[period] = 0.85 * cycle[period - 1] + rng.normal()
    steps = 0.002 + 0.003 * np.outer(cycle, rng.uniform(0.5, 1.5, n_series))
    steps += rng.normal(scale=0.006, size=steps.shape)
    index = pd.period_range(end="2019-12", periods=n_periods, freq=freq, name="date")
    return pd.DataFrame(100 * np.exp(steps.cumsum(axis=0)), index, [f"s{i}" for i in range(n_series)])


def synthetic_panel(transforms="yoy_log", targets=None, **shape):
    return Panel.from_levels(synthetic_levels(**shape), transforms, targets)


def ragged_panel(transforms="yoy_log", targets=None, **shape):
    """s0 is two periods late, s1 one, and s2 starts a third of the way in."""
    levels = synthetic_levels(**shape)
    levels.iloc[-2:, 0] = levels.iloc[-1:, 1] = levels.iloc[: len(levels) // 3, 2] = np.nan
    return Panel.from_levels(levels, transforms, targets)


def history_of(levels, settings=None):
    """The history that a file holding these levels gives."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "panel.csv"
        levels.set_axis(levels.index.to_timestamp()).to_csv(path, index_label="date")
        settings = with_values(settings or Settings(), {"source": {"kind": "file", "path": str(path)}})
        return History(fetch(settings), settings)
