"""Joint forecasts from models that simulate one series at a time."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Self

import numpy as np

from regimecast.forecast import Forecast
from regimecast.models.forecaster import Forecaster
from regimecast.panel import Panel

Simulator = Callable[[int, int, np.random.Generator], np.ndarray]
"""(n_steps, n_paths, rng) -> changes in the working value since the last release, (n_steps, n_paths)."""


class OneSeriesForecaster(Forecaster):
    """Simulates each target from its own last release, then pairs whole paths across the targets.

    The pairing follows the ranks of a joint random walk, so each series keeps its own law exactly.
    """

    simulates_changes = True
    """False where the simulators give working values, as adding up would round a tiny one to zero."""
    fits_quarters = True
    """Whether a quarterly target in a monthly panel is learned from `Panel.in_quarters`."""

    @abstractmethod
    def fit_series(self, panel: Panel, name: str) -> Simulator:
        """Learn one target. The other series are there for models that use predictors."""

    def fit(self, panel: Panel) -> Self:
        self.panel_ = panel
        self.simulators_ = [
            _in_months(self.fit_series(panel.in_quarters, name))
            if self.fits_quarters and name in panel.release_lags
            else self.fit_series(panel, name)
            for name in panel.targets
        ]
        return self

    def forecast(self, horizon: int, n_paths: int, rng: np.random.Generator) -> Forecast:
        panel = self.panel_
        history = panel.working.to_numpy()
        working = np.empty((panel.n_nowcast + horizon, len(panel.targets), n_paths))
        working[: panel.n_nowcast] = history[len(history) - panel.n_nowcast :, panel.target_columns, None]
        joint_order = _joint_walk(panel, n_paths, rng).argsort(axis=1)
        for target, (column, simulate) in enumerate(zip(panel.target_columns, self.simulators_, strict=True)):
            lag = panel.lags[column]
            start = history[-1 - lag, column] if self.simulates_changes else 0
            changes = simulate(lag + horizon, n_paths, rng)
            own_path = np.empty(n_paths, dtype=int)
            own_path[joint_order[target]] = changes.sum(axis=0).argsort()
            working[-(lag + horizon) :, target] = start + changes.take(own_path, axis=1)
        return Forecast(panel, working.transpose(2, 0, 1))


def own_steps(panel: Panel, name: str) -> np.ndarray:
    """A series' usable steps, oldest first."""
    steps = panel.steps.to_numpy()[:, panel.series.index(name)]
    return steps[~np.isnan(steps)]


def _in_months(quarters: Simulator) -> Simulator:
    def simulate(n_steps: int, n_paths: int, rng: np.random.Generator) -> np.ndarray:
        return quarters(-(-n_steps // 3), n_paths, rng).repeat(3, axis=0)[:n_steps]

    return simulate


def _joint_walk(panel: Panel, n_paths: int, rng: np.random.Generator) -> np.ndarray:
    """Gaussian draws, (n_targets, n_paths), correlated as the targets' steps have been."""
    steps = panel.steps.to_numpy()[:, panel.target_columns]
    steps = np.nan_to_num(steps - np.nanmean(steps, axis=0))
    # Clipped, so that one extreme month does not set every correlation.
    limit = 3 * steps.std(axis=0)
    root = np.asarray(np.linalg.qr(steps.clip(-limit, limit), mode="r"))
    return root.T @ rng.standard_normal((len(root), n_paths))
