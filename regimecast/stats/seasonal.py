"""Seasonal patterns that change slowly, shrunk to nothing where the evidence is weak."""

import numpy as np
from scipy.ndimage import convolve1d
from scipy.special import softmax

from regimecast.stats.averages import clipped, mean_of, median_of, running_size, without_nan

HALF_LIVES = (1, 2, 6)
"""Years of distance that halve a year's weight. Each series mixes them by how well they have fitted."""
EVIDENCE_YEARS = 10
"""The half-life of that evidence."""
EXTREME = 5
"""Mean absolute deviations from a season's median, beyond which a step teaches nothing more."""


def seasonal_steps(steps: np.ndarray, per_year: int) -> np.ndarray:
    """The seasonal part of each step and of the next year's, of shape (n_series, n_periods + per_year).

    A period's part comes from the same season of the other years, never from itself, so what is left over
    is as large as a forecast's error. Seasonal adjustment tends to overshoot; that gives a negative pattern.
    """
    n_series, n_periods = steps.shape
    n_years = -(-n_periods // per_year)

    def by_year(values: np.ndarray) -> np.ndarray:
        table = np.full((n_series, n_years * per_year), np.nan)
        table[:, -n_periods:] = values
        return table.reshape(n_series, n_years, per_year)

    # Extremes are judged within their season, so that a season of any size is kept whole.
    usual = np.tile(median_of(by_year(steps).mT)[..., 0], n_years)[:, -n_periods:]
    swings = _around_trend(usual + clipped(steps - usual, EXTREME * mean_of(np.abs(steps - usual))), per_year)

    distance = np.abs(np.arange(n_years + 1)[:, None] - np.arange(n_years))
    kernels = 0.5 ** (distance / np.reshape(HALF_LIVES, (-1, 1, 1, 1))) * (distance > 0)
    table = by_year(swings)
    patterns = kernels @ without_nan(table) / (kernels @ ~np.isnan(table) + 1e-100)
    patterns -= patterns.mean(axis=-1, keepdims=True)
    patterns = patterns.reshape(len(HALF_LIVES), n_series, -1)[..., -(n_periods + per_year) :]

    past, filled = patterns[..., :n_periods], without_nan(swings)
    weights = ~np.isnan(swings) * 0.5 ** (np.arange(n_periods, 0, -1) / per_year / EVIDENCE_YEARS)
    count = weights.sum(axis=1) + 1e-12
    squares, products = np.vecdot(weights * past, past) + 1e-12, np.vecdot(weights * past, filled)
    slopes = products / squares
    unexplained = np.maximum(np.vecdot(weights * filled, filled) - slopes * products, 0) + 1e-12
    # A pattern that is two standard errors from nothing counts half.
    slopes = clipped(slopes**3 / (slopes**2 + 4 * unexplained / count / squares), 1)
    # The seasons of one year err together, so the likelihood counts years.
    shares = softmax(-np.log(unexplained) * count / per_year, axis=0)
    pattern = np.einsum("ks,kst->st", shares * slopes, patterns)

    # A series that has stopped moving, such as a pegged rate, has no seasons for now.
    activity = 2 * running_size(swings, 0.5 ** (1 / per_year)) / (mean_of(np.abs(pattern)) + 1e-12)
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
