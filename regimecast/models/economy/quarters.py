"""Quarterly series in a monthly panel, each as the quarterly mean of a monthly path.

That path's steps are a weighted sum of the monthly series' steps, plus a rest. The weights come from a
regression on past quarters, and the rest is forecast as a series of its own.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from regimecast.models.economy.economy import Economy
from regimecast.models.economy.signals import Signals, read_signals
from regimecast.panel import Panel
from regimecast.stats.averages import without_nan
from regimecast.stats.shrinkage import ridge_by_evidence


@dataclass(frozen=True)
class Bridge:
    weights: np.ndarray
    """Of each monthly series' step in each quarterly one's, in working units, (n_quarterly, n_monthly)."""
    means: np.ndarray
    """The monthly steps that leave the quarterly series on their trend, (n_monthly,)."""

    @classmethod
    def fit(cls, panel: Panel, monthly: Economy) -> Self:
        signals = monthly.signals
        steps = signals.steps * signals.unit
        means = without_nan(steps) @ signals.recency / (~np.isnan(steps) @ signals.recency + 1e-12)
        quarters = read_signals(_in_quarters(panel), monthly.calibration.dials)
        regressors = _quarterly_means(without_nan(steps.T - means).cumsum(axis=0), panel.levels.index[0])
        regressors = np.diff(regressors, axis=0, prepend=0)
        # A quarter in which much of the economy leaps would otherwise set the weights alone.
        sizes = np.abs(regressors) / (np.abs(regressors).mean(axis=0) + 1e-30)
        calm = 1 / np.maximum(sizes.mean(axis=1) / 2, 1) ** 2
        weights = [
            ridge_by_evidence(
                regressors, without_nan(outcomes), calm * quarters.recency * ~np.isnan(outcomes)
            )
            for outcomes in quarters.steps * quarters.unit
        ]
        return cls(np.array(weights), means)

    def rest(self, panel: Panel, signals: Signals) -> Panel:
        """The quarterly series, less what the monthly ones explain."""
        quarters = _in_quarters(panel)
        working = quarters.working - _quarterly_means(self._past(signals), panel.levels.index[0])
        levels = np.exp(working.to_numpy(), out=working.to_numpy(copy=True), where=quarters.logged)
        return replace(
            quarters,
            levels=pd.DataFrame(levels, working.index, working.columns),
            bounds=dict.fromkeys(quarters.series, (-np.inf, np.inf)),
        )

    def explained(self, signals: Signals, working: np.ndarray, start: int) -> np.ndarray:
        """The part that the monthly series explain, (quarter, quarterly series, path).

        `working` holds their (period, series, path) values from row `start`, at which all are released.
        """
        panel, rows = signals.panel, start + np.arange(1, len(working))
        rows -= np.maximum(rows - len(panel.levels), 0) // 12 * 12
        usual = (signals.seasons[:, rows] * signals.unit).T + self.means
        steps = self.weights @ without_nan(np.diff(working, axis=0) - usual[..., None])
        path = self._past(signals)[start, :, None] + np.pad(steps, ((1, 0), (0, 0), (0, 0))).cumsum(axis=0)
        return _quarterly_means(path, panel.levels.index[start])

    def _past(self, signals: Signals) -> np.ndarray:
        """The monthly path that the weights give, (period, quarterly series)."""
        return without_nan((signals.steps * signals.unit).T - self.means).cumsum(axis=0) @ self.weights.T


def _in_quarters(panel: Panel) -> Panel:
    return panel.only(list(panel.levels.columns[panel.quarterly])).in_quarters


def _quarterly_means(path: np.ndarray, first: pd.Period) -> np.ndarray:
    """For each quarter that ends. The first month's value stands in for the months before it."""
    path = np.concatenate([path[[0] * (first.ordinal % 3)], path])
    return path[: len(path) // 3 * 3].reshape(-1, 3, *path.shape[1:]).mean(axis=1)
