"""Simulates monthly steps from today's actual values."""

from typing import Self

import numpy as np
from scipy.signal import lfilter

from regimecast.conditioning import condition
from regimecast.forecast import Forecast
from regimecast.models.forecaster import Forecaster
from regimecast.panel import Panel

DECAYS = np.array([0.0, 0.6, 0.9, 0.98])


def _average(values: np.ndarray, decay: float) -> np.ndarray:
    return lfilter([1 - decay], [1, -decay], values, axis=0)


class Regime(Forecaster):
    """Ridge regression on averages of past steps, with resampled rows of residuals."""

    def fit(self, panel: Panel) -> Self:
        self.panel_ = panel
        steps = panel.steps.to_numpy()[1 : len(panel.levels) - panel.n_nowcast, panel.target_columns]
        self.mean_, self.unit_ = np.nanmean(steps, axis=0), np.nanstd(steps, axis=0) + 1e-12
        steps = np.nan_to_num((steps - self.mean_) / self.unit_)
        terms = np.stack([_average(steps.clip(-3, 3), decay) for decay in DECAYS], axis=-1)
        gram = np.einsum("tsi,tsj->sij", terms[:-1], terms[:-1]) + 5 * np.eye(len(DECAYS))
        moments = np.einsum("tsi,ts->si", terms[:-1], steps[1:].clip(-3, 3))
        self.slopes_ = np.linalg.solve(gram, moments[..., None])[..., 0]
        self.terms_ = terms[-1]
        self.residuals_ = steps[1:] - (terms[:-1] * self.slopes_).sum(-1)
        return self

    def forecast(self, horizon: int, n_paths: int, rng: np.random.Generator) -> Forecast:
        panel = self.panel_
        history = panel.working.to_numpy()[:, panel.target_columns]
        terms, steps = self.terms_, []
        for _ in range(panel.n_nowcast + horizon):
            steps.append((terms * self.slopes_).sum(-1) + rng.choice(self.residuals_, n_paths))
            terms = DECAYS * terms + (1 - DECAYS) * steps[-1].clip(-3, 3)[..., None]
        paths = history[-1 - panel.n_nowcast] + (np.stack(steps, axis=1) * self.unit_ + self.mean_).cumsum(1)
        known = np.full(paths.shape[1:], np.nan)
        known[: panel.n_nowcast] = history[len(history) - panel.n_nowcast :]
        return Forecast(panel, condition(paths, known))
