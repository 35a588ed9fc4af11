"""The whole-economy model as a forecaster."""

from copy import copy
from functools import lru_cache
from typing import Self

import numpy as np

from regimecast.errors import RegimecastError
from regimecast.forecast import Forecast
from regimecast.models.economy.calibration import calibration_for
from regimecast.models.economy.economy import Draw, Economy
from regimecast.models.economy.quarters import Bridge
from regimecast.models.forecaster import Forecaster
from regimecast.panel import Panel

FEWEST_PATHS = 200
"""Fewer would measure their own centre and spread too roughly."""


class Projection(Forecaster):
    """Projects each series from its last release, with errors that all the series share.

    Attributes
    ----------
    economy_ : Economy
        Of the series that have the panel's own frequency.
    bridge_, rest_ : Bridge and Economy, or None
        From those to the quarterly series of a monthly panel, and of what they leave unexplained.
    """

    def fit(self, panel: Panel) -> Self:
        self.panel_ = panel
        self.economy_, self.bridge_, self.rest_ = _fit(panel)
        return self

    def updated(self, panel: Panel) -> Self:
        model = copy(self)
        model.panel_, model.economy_ = panel, self.economy_.updated(_own_frequency(panel))
        if self.bridge_ and self.rest_:
            model.rest_ = self.rest_.updated(self.bridge_.rest(panel, model.economy_.signals))
        return model

    def forecast(self, horizon: int, n_paths: int, rng: np.random.Generator) -> Forecast:
        return self.as_forecast(self.simulate(horizon, n_paths, rng), horizon)

    def simulate(
        self, horizon: int, n_paths: int, rng: np.random.Generator, draw: Draw | None = None
    ) -> np.ndarray:
        """Working values of every series, (period, series, path), from a year before the ragged edge."""
        panel, n_drawn = self.panel_, max(n_paths, FEWEST_PATHS)
        start = max(len(panel.levels) - panel.lags.max() - panel.per_year - 1, 0)
        if not (self.bridge_ and self.rest_):
            return self.economy_.simulate(horizon, n_drawn, rng, start, draw)[..., :n_paths]

        # On to the end of the last quarter.
        months = np.arange(panel.levels.index[start].ordinal, (panel.origin + horizon).ordinal + 1)
        monthly = self.economy_.simulate(horizon + 2 - months[-1] % 3, n_drawn, rng, start, draw)
        quarters = self.rest_.signals.panel.levels.index.asi8
        rest = self.rest_.simulate(months[-1] // 3 - quarters[-1], n_drawn, rng, months[0] // 3 - quarters[0])
        quarterly = rest + self.bridge_.explained(self.economy_.signals, monthly, start)
        working = np.empty((len(months), len(panel.series), n_drawn))
        working[:, ~panel.quarterly] = monthly[: len(months)]
        working[:, panel.quarterly] = quarterly[months // 3 - months[0] // 3]
        released = panel.working.to_numpy()[start:, :, None]
        np.copyto(working[: len(released)], released, where=~np.isnan(released))
        return working[..., :n_paths]

    def as_forecast(self, working: np.ndarray, horizon: int, states: np.ndarray | None = None) -> Forecast:
        targets = working[-(self.panel_.n_nowcast + horizon) :].take(self.panel_.target_columns, axis=1)
        return Forecast(self.panel_, targets.transpose(2, 0, 1), states)


@lru_cache(maxsize=2)
def _fit(panel: Panel) -> tuple[Economy, Bridge | None, Economy | None]:
    """The last fits are remembered, because several forecasters share them."""
    _check_length(panel)
    economy = Economy.fit(_own_frequency(panel), calibration_for(panel.origin))
    if not panel.quarterly.any():
        return economy, None, None
    bridge = Bridge.fit(panel, economy)
    return economy, bridge, Economy.fit(bridge.rest(panel, economy.signals), economy.calibration)


def _own_frequency(panel: Panel) -> Panel:
    return panel.only(list(panel.levels.columns[~panel.quarterly])) if panel.quarterly.any() else panel


def _check_length(panel: Panel) -> None:
    counts = (~np.isnan(panel.steps.to_numpy())).sum(axis=0)
    for name, count in zip(panel.targets, counts[panel.target_columns], strict=True):
        if count < (needed := panel.per_year + 2):
            raise RegimecastError(
                f"{name} has {count} changes up to {panel.origin}, but the model needs {needed}. "
                "Choose a later origin, or leave it out of the targets."
            )
