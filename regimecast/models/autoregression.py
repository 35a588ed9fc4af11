"""Benchmark: an autoregression of each series' steps."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from regimecast.models.one_series import OneSeriesForecaster, Simulator, own_steps
from regimecast.panel import Panel


class Autoregression(OneSeriesForecaster):
    """Up to a year of lags, chosen by BIC, with resampled residuals."""

    def fit_series(self, panel: Panel, name: str) -> Simulator:
        steps = own_steps(panel, name)
        mean = steps.mean()
        centred = steps - mean
        slopes = yule_walker_by_bic(centred, min(panel.per_year, len(steps) // 4))
        order = len(slopes)
        residuals = sliding_window_view(centred, order + 1) @ np.append(-slopes, 1)
        residuals -= residuals.mean()

        def simulate(n_steps: int, n_paths: int, rng: np.random.Generator) -> np.ndarray:
            paths = np.empty((order + n_steps, n_paths))
            paths[:order] = centred[len(centred) - order :, None]
            paths[order:] = rng.choice(residuals, (n_steps, n_paths))
            for step in range(n_steps):
                paths[order + step] += slopes @ paths[step : order + step]
            return (mean + paths[order:]).cumsum(axis=0)

        return simulate


def yule_walker_by_bic(centred: np.ndarray, max_order: int) -> np.ndarray:
    """Return the slopes, oldest lag first, of the order with the lowest BIC.

    Unlike least squares, Yule-Walker is always stationary, even straight after a month like April 2020.
    The Levinson-Durbin recursion visits every order on its way.
    """
    n = len(centred)
    covariances = np.correlate(np.append(centred, np.zeros(max_order)), centred) / n
    slopes = best = np.empty(0)
    variance, bic, best_bic = covariances[0], 0.0, 0.0
    for order in range(1, max_order + 1 if variance > 0 else 0):
        partial = (covariances[order] - slopes @ covariances[1:order]) / variance
        slopes = np.append(partial, slopes - partial * slopes[::-1])
        variance *= 1 - partial**2
        bic += n * np.log1p(-(partial**2)) + np.log(n)
        if bic < best_bic:
            best, best_bic = slopes, bic
    return best
