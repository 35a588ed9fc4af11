"""Fitting and simulating the published forecast at one origin, once the map is there."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from case import Case

from regimecast.markov.state_map import map_states
from regimecast.models.run import forecast_with
from regimecast.panel import Panel
from regimecast.settings import Settings

REPEATS = 3


def _panel(n_series: int, n_months: int, seed: int) -> Panel:
    """Walks with a shared cycle; every third series is released a month late."""
    rng = np.random.default_rng(seed)
    cycle = pd.Series(rng.normal(size=n_months)).ewm(alpha=0.1).mean().to_numpy()
    steps = np.outer(cycle, rng.normal(0, 3, n_series)) + rng.standard_t(5, (n_months, n_series))
    values = np.exp(steps.cumsum(axis=0) / 100)
    values[-1, 2::3] = np.nan
    index = pd.period_range(end="2019-12", periods=n_months, freq="M")
    return Panel.from_levels(pd.DataFrame(values, index).add_prefix("s"))


def one_origin(n_series: int, n_months: int, **options: int) -> Callable[[], object]:
    settings = Settings.model_validate(options)
    forecast_with("ensemble", _panel(3, 99, REPEATS), settings)
    # Fits are remembered, so each repeat has a panel of its own.
    panels = [_panel(n_series, n_months, seed) for seed in range(REPEATS)]
    for panel in panels:
        map_states(panel, settings)
    return lambda: forecast_with("ensemble", panels.pop(), settings)


USUAL = "ensemble, 10 series of 330 months"
CASES = [
    Case(USUAL, partial(one_origin, 10, 330), REPEATS, seconds=0.05),
    Case("ensemble, 100 series", partial(one_origin, 100, 330), REPEATS, against=USUAL, ratio=12),
    Case(
        "ensemble, 10,000 paths",
        partial(one_origin, 10, 330, n_paths=10_000),
        REPEATS,
        against=USUAL,
        ratio=10,
    ),
    Case(
        "ensemble, 120 months ahead",
        partial(one_origin, 10, 330, horizon=120),
        REPEATS,
        against=USUAL,
        ratio=10,
    ),
    Case(
        "ensemble, 126 series of 800 months",
        partial(one_origin, 126, 800),
        REPEATS,
        seconds=0.6,
        megabytes=600,
    ),
]
