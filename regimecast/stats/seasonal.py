"""Seasonal patterns that change slowly, shrunk to nothing where the evidence is weak."""

import numpy as np
from scipy.ndimage import convolve1d

from regimecast.stats.averages import mean_of, median_of, running_size, without_nan

YEARLY_DECAY = 0.72
"""How much of its weight a year keeps for each year of distance."""
DOUBT = 4.3
"""A pattern whose squared t-statistic is this large counts half."""


def seasonal_steps(steps: np.ndarray, per_year: int) -> np.ndarray:
    """The seasonal part of each step and of the next year's, of shape (n_series, n_periods + per_year).

    A period's part comes from the same season of the other years, never from itself, so what is left over
    is as large as a forecast's error. Seasonal adjustment tends to overshoot; that gives a negative pattern.
    """
    n_series, n_periods = steps.shape
    centred = steps - median_of(steps)
    limit = 5 * mean_of(np.abs(centred))
    swings = _around_trend(centred.clip(-limit, limit), per_year)
    known, filled = ~np.isnan(swings), without_nan(swings)

    n_years = -(-n_periods // per_year)
    by_year = np.zeros((2, n_series, n_years * per_year))
    by_year[..., -n_periods:] = filled, known
    distance = np.abs(np.arange(n_years + 1)[:, None] - np.arange(n_years))
    kernel = YEARLY_DECAY**distance * (distance > 0)
    totals, counts = kernel @ by_year.reshape(2, n_series, n_years, per_year)
    pattern = totals / (counts + 1e-100)
    pattern -= pattern.mean(axis=-1, keepdims=True)
    pattern = pattern.reshape(n_series, -1)[:, -(n_periods + per_year) :]

    past = pattern[:, :n_periods]
    weights = known * 0.94 ** (np.arange(n_periods, 0, -1) / per_year)
    squares, products = np.vecdot(weights * past, past) + 1e-12, np.vecdot(weights * past, filled)
    slopes = products / squares
    unexplained = np.maximum(np.vecdot(weights * filled, filled) - slopes * products, 0) + 1e-9
    slope_variances = unexplained / (weights.sum(axis=1) + 1e-12) / squares
    slopes = (slopes**3 / (slopes**2 + DOUBT * slope_variances)).clip(-1, 1.1)
    pattern *= np.where(slopes < 0, 0.8 * slopes, slopes)[:, None]

    # A series that has stopped moving, such as a pegged rate, has no seasons for now.
    activity = 2 * running_size(swings, 0.9 ** (12 / per_year)) / (mean_of(np.abs(pattern)) + 1e-9)
    return pattern * np.minimum(activity, 1)[:, np.minimum(np.arange(n_periods + per_year), n_periods)]


def _around_trend(steps: np.ndarray, per_year: int) -> np.ndarray:
    """Steps minus their centred yearly mean. The same season of a neighbouring year stands in for a gap."""
    padded = np.full((len(steps), steps.shape[1] + 2 * per_year), np.nan)
    padded[:, per_year:-per_year] = steps
    for gaps, neighbours in (
        (padded[:, per_year:], padded[:, :-per_year]),
        (padded[:, :-per_year], padded[:, per_year:]),
    ):
        np.copyto(gaps, neighbours, where=np.isnan(gaps))
    window = np.r_[0.5, np.ones(per_year - 1), 0.5] / per_year
    return steps - convolve1d(without_nan(padded), window)[:, per_year:-per_year]
