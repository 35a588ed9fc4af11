"""Forecasts from one regression on the whole panel for each of a few horizons."""

from abc import abstractmethod
from typing import Self

import numpy as np
import pandas as pd

from regimecast.errors import RegimecastError
from regimecast.models.one_series import OneSeriesForecaster, Simulator
from regimecast.models.predictors import predictor_table
from regimecast.models.shocks import clipped_steps, linear_simulator, local_scales
from regimecast.panel import Panel

HORIZONS = {12: (1, 3, 6, 12), 4: (1, 2, 4)}
MIN_SPANS = 8
"""A horizon past the first gets a regression if the history is this many times as long."""
PRIOR_SPANS = 5
"""The weight of a random walk's growth in spread, as a number of separate cross-validation outcomes."""
VARIANCE_POWER = 1.3
"""Past the last regression the variance grows as this power of the horizon. A random walk's is 1."""


class DirectForecaster(OneSeriesForecaster):
    """Predicts each target's mean step over several horizons, up to a year, and joins them up.

    Further out, the step fades to its long-run mean. The spread comes from cross-validation errors.
    """

    fits_quarters = False

    @abstractmethod
    def regress(self, name: str, steps: pd.Series, horizon: int) -> tuple[float, pd.Series]:
        """Return the predicted mean of the next `horizon` steps, and the cross-validation errors.

        Like `predictors_`, `steps` holds in each row the newest value that was out by then.
        """

    def fit(self, panel: Panel) -> Self:
        self.predictors_ = predictor_table(panel, self.settings.prepare.imputation)
        return super().fit(panel)

    def fit_series(self, panel: Panel, name: str) -> Simulator:
        clipped, excess = clipped_steps(panel, name)
        per_year, rows = panel.per_year, panel.levels.index
        steps = pd.Series(clipped, rows[-len(clipped) :]).reindex(rows)
        fits = {}
        for horizon in HORIZONS[per_year]:
            if horizon == 1 or MIN_SPANS * horizon <= steps.count():
                try:
                    fits[horizon] = self.regress(name, steps, horizon)
                except RegimecastError as error:
                    if horizon == 1:
                        raise RegimecastError(f"{name} up to {panel.origin}: {error}") from None
        horizons = np.array(list(fits))
        mean_steps = np.array([mean for mean, _ in fits.values()])
        errors = fits[1][1]
        scales = pd.Series(local_scales(errors.to_numpy(), per_year)[:-1], errors.index)
        growth = [
            _variance_growth(horizon, fit[1] / scales, errors / scales) for horizon, fit in fits.items()
        ]
        last, usual = horizons[-1], steps.mean()

        def moments(n_steps: int) -> tuple[np.ndarray, np.ndarray]:
            ahead = np.arange(1, n_steps + 1)
            beyond = np.maximum(ahead - last, 0)
            fading = (beyond > 0) * (mean_steps[-1] - usual) * 0.5 ** (beyond / last)
            mean = np.interp(ahead, horizons, horizons * mean_steps) + usual * beyond + fading.cumsum()
            variance = np.exp(np.interp(np.log(ahead), np.log(horizons), growth))
            return mean, variance * (1 + beyond / last) ** VARIANCE_POWER

        next_excess = pd.Series(excess[1:], rows[-len(excess) : -1])
        return linear_simulator(moments, (errors + next_excess[errors.index]).to_numpy(), per_year)


def _variance_growth(horizon: int, errors: pd.Series, one_step: pd.Series) -> float:
    """Log of the variance of the whole change over `horizon`, relative to that of one step."""
    size, unit = errors.abs().mean(), one_step.abs().mean()
    if not size > 0 < unit:
        return np.log(horizon)
    trust = errors.count() / (errors.count() + PRIOR_SPANS * horizon)
    return trust * 2 * np.log(horizon * size / unit) + (1 - trust) * np.log(horizon)
