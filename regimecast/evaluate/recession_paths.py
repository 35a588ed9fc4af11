"""Recession odds as a reading of a forecast's paths.

A probit learns what a period in recession looks like, and is then applied to every period of every path.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import special

from regimecast.evaluate.chronology import chronology_for
from regimecast.forecast import Forecast
from regimecast.panel import Panel
from regimecast.prepare.yield_curve import term_spread
from regimecast.settings import Settings
from regimecast.stats.probit import fit_probit

SPANS = (1, 3, 6, 12)
"""Months over which each series' change is taken."""
PENALTY = 1.0
"""With `SPANS`, the best by cross-validation on US months before 1985: see benchmarks/recession.py."""
LIMIT = 3
"""Z-scores are clipped here, so that 2020 does not set the slopes."""


def recession_odds(forecast: Forecast, settings: Settings, use_curve: bool = True) -> pd.Series:
    """The chance of recession now, at 0, and at some time within each number of months, up to 12.

    It is empty where no dates apply, or the history has yet to show a recession and an expansion.
    """
    chances = recession_chances(forecast, settings, use_curve)
    if chances is None:
        return pd.Series(index=pd.Index([], int, name="months"), dtype=float)
    # Each path has one threshold for what counts as a recession, so its worst period decides.
    within = np.maximum.accumulate(chances[:, 1:], axis=1).mean(axis=0)
    months = np.arange(chances.shape[1]) * (12 // forecast.panel.per_year)
    return pd.Series([chances[:, 0].mean(), *within], pd.Index(months, name="months"))


def recession_chances(forecast: Forecast, settings: Settings, use_curve: bool = True) -> np.ndarray | None:
    """The chance that each (path, period) is in recession, from the origin to at most a year after it."""
    panel, per_year = forecast.panel, forecast.panel.per_year
    if (chronology := chronology_for(panel, settings)) is None:
        return None
    labels = chronology.during(panel.levels.index, today=panel.origin)
    if not can_learn(labels[per_year:]):
        return None
    probit = RecessionProbit.fit(panel, labels, term_spread(panel, settings) if use_curve else None)

    past = panel.working.to_numpy()[: len(labels) - panel.n_nowcast, panel.target_columns]
    paths = forecast.held[:, : panel.n_nowcast + per_year]
    lead_in = np.broadcast_to(past[-per_year - 1 :], (len(paths), *past[-per_year - 1 :].shape))
    n_periods = 1 + min(forecast.horizon, per_year)
    return probit.chances(np.concatenate([lead_in, paths], axis=1), len(labels) - 1, n_periods)


def can_learn(labels: np.ndarray) -> bool:
    return bool((labels == 0).any() and (labels == 1).any())


@dataclass(frozen=True)
class RecessionProbit:
    """A period's chance of recession, given the targets' changes up to it and the curve a year before.

    Attributes
    ----------
    lags : ndarray of shape (n_lags,)
    means, spreads, slopes : ndarray of shape (n_lags, n_targets)
    offsets : ndarray
        The intercept plus the curve's part, for the panel's periods and a year more.
    """

    lags: np.ndarray
    means: np.ndarray
    spreads: np.ndarray
    slopes: np.ndarray
    offsets: np.ndarray

    @classmethod
    def fit(
        cls,
        panel: Panel,
        labels: np.ndarray,
        curve: pd.Series | None,
        spans: tuple[int, ...] = SPANS,
        penalty: float = PENALTY,
    ) -> Self:
        """Learn from the periods whose label is not NaN, after the first year."""
        per_year, working = panel.per_year, panel.working.to_numpy()[:, panel.target_columns]
        lags = np.unique(np.ceil(np.array(spans) * per_year / 12).astype(int))
        changes = np.stack([working[per_year:] - working[per_year - lag : -lag] for lag in lags], axis=1)
        means, spreads = moments(changes)
        inputs = _scores(changes, means, spreads).reshape(len(changes), -1)

        warning = np.zeros(len(labels))
        if curve is not None:
            warning = z_scores(curve.ffill().to_numpy())
        # The prior variance of the index stays the same however many series share it.
        penalties = penalty * np.append(np.full(inputs.shape[1], inputs.shape[1]), 1)
        intercept, slopes = fit_probit(
            np.column_stack([inputs, warning[:-per_year]]), labels[per_year:], penalties
        )
        offsets = intercept + slopes[-1] * np.pad(warning, (per_year, 0))
        return cls(lags, means, spreads, slopes[:-1].reshape(means.shape), offsets)

    def chances(self, working: np.ndarray, first: int, n_periods: int) -> np.ndarray:
        """For the last `n_periods` of (path, period, target) values, which start at row `first`."""
        index = self.offsets[first : first + n_periods]
        for lag, mean, spread, slopes in zip(self.lags, self.means, self.spreads, self.slopes, strict=True):
            changes = working[:, -n_periods:] - working[:, -n_periods - lag : -lag]
            index = index + _scores(changes, mean, spread) @ slopes
        return special.ndtr(index)


def moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation along the first axis, without NaN. A constant gets a spread of 1."""
    known = ~np.isnan(values)
    counts = np.maximum(known.sum(axis=0), 1)
    means = values.sum(axis=0, where=known) / counts
    spreads = np.sqrt(((values - means) ** 2).sum(axis=0, where=known) / counts)
    return means, np.where(spreads > 1e-12, spreads, 1)


def z_scores(values: np.ndarray) -> np.ndarray:
    """Along the first axis, with the mean for what is missing."""
    means, spreads = moments(values)
    return np.nan_to_num((values - means) / spreads)


def _scores(changes: np.ndarray, means: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    scores = ((changes - means) / spreads).clip(-LIMIT, LIMIT)
    scores[np.isnan(scores)] = 0
    return scores
