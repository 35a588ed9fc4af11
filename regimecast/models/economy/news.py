"""What is already known about the steps that a series has not released.

Two kinds of news count: the surprises of the series that have released the period, and the daily and weekly
values of a running month. Each series finds by regression which of them, if any, tell about its own.
"""

from dataclasses import dataclass

import numpy as np

from regimecast.models.economy.calibration import Dials
from regimecast.models.economy.dynamics import Errors
from regimecast.models.economy.signals import Signals
from regimecast.stats.averages import clipped, damped, mean_of, without_nan
from regimecast.stats.shrinkage import sparse_slopes

MOST_WITNESSES = 4
"""Each regression picks from this many pieces of news, its own series' first and then the most correlated."""


@dataclass(frozen=True)
class News:
    """About the errors of one period, in each series' unit. Released series have zeros."""

    expected: np.ndarray
    """(n_series,), like the next."""
    share_left: np.ndarray
    """Of the error's variance."""
    foreseen: np.ndarray
    """What the same regressions would have foreseen of past errors, (n_series, n_periods)."""


def read_news(signals: Signals, errors: Errors, next_step: np.ndarray, dials: Dials) -> list[News]:
    """News for each period from the first that some series lacks.

    `next_step` is the step that the model expects after each series' last release, without news.
    """
    n_series, n_periods = signals.steps.shape
    owners, surprises = _surprises(signals, errors, next_step)
    is_reading, running = np.arange(len(owners)) >= n_series, signals.now[owners]
    limits = dials.jump_size * signals.noise[owners]
    # A peg's past cannot show what its first move means for others.
    has_moved = (np.abs(signals.panel.steps.to_numpy()) > 0).sum(axis=0) >= signals.panel.per_year
    tamed = clipped(surprises, limits)[:, :-1]
    weights = signals.recency / signals.usual[:, :-1] ** 2 * (signals.weights > 0)
    found = []
    for period in range(signals.now.min(), max(n_periods, *running[is_reading] + 2, 0)):
        # A month's latest value also tells of its own series' mean in the month after.
        rows = np.flatnonzero(np.where(is_reading, np.isin(period - running, (0, 1)), period < running))
        dates = np.minimum(period, running[rows])
        rows, dates = np.compress(~np.isnan(surprises[rows, dates]), [rows, dates], axis=1)
        today, past, is_current = surprises[rows, dates], tamed[rows], dates == period
        past[~is_current] = np.pad(past[~is_current, :-1], ((0, 0), (1, 0)), constant_values=np.nan)
        wanted = np.flatnonzero(signals.now <= period)
        is_own = wanted[:, None] == owners[rows]
        allowed = is_own | (is_current & has_moved[owners[rows]])
        # An extreme surprise says less about other series than about its own.
        values = np.where(is_own, today, damped(today, 2 * limits[rows, dates]))
        news = News(np.zeros(n_series), np.zeros(n_series), np.zeros((n_series, n_periods)))
        news.expected[wanted], news.share_left[wanted], news.foreseen[wanted] = _regress(
            errors.tamed[wanted], weights[wanted], past, values, allowed, is_own
        )
        found.append(news)
    return found


def _surprises(signals: Signals, errors: Errors, next_step: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The series that each row of news belongs to, and the rows, with one more period than the panel."""
    panel = signals.panel
    owners = list(range(len(panel.series)))
    rows = list(np.pad(signals.steps, ((0, 0), (0, 1)), constant_values=np.nan) - errors.expected)
    for column, name in enumerate(panel.series):
        if readings := panel.readings.get(name):
            expected = errors.expected[column] + signals.seasons[column, : errors.expected.shape[1]]
            expected[signals.now[column]] = next_step[column]
            before = np.r_[np.nan, panel.working.to_numpy()[:, column]]
            for levels in (readings.latest, readings.so_far):
                values = np.log(np.where(levels > 0, levels, np.nan)) if panel.logged[column] else levels
                rows.append((values - before) / signals.unit[column] - expected)
                owners.append(column)
    return np.array(owners), np.array(rows)


def _regress(
    outcomes: np.ndarray,
    weights: np.ndarray,
    past: np.ndarray,
    values: np.ndarray,
    allowed: np.ndarray,
    favoured: np.ndarray,
) -> tuple[np.ndarray | float, np.ndarray | float, np.ndarray | float]:
    """The fields of `News` for each row of outcomes, from (news, period) `past` and today's `values`."""
    if not len(past):
        return 0, 1, 0
    known, past = ~np.isnan(past), without_nan(past)
    outcomes = without_nan(outcomes - mean_of(outcomes))
    strength = np.abs(weights * outcomes @ past.T) / np.sqrt(weights @ past.T**2 + 1e-12)
    chosen = np.argsort(np.where(favoured, -np.inf, -strength * allowed), axis=1)[:, :MOST_WITNESSES]
    rows = np.arange(len(outcomes))[:, None]
    terms = past[chosen] * allowed[rows, chosen, None]
    # The best witness may have started late, and the periods before it would hide what it explains.
    weights = weights * known[chosen[:, 0]]
    weighted = terms * weights[:, None]
    gram, moments = weighted @ terms.mT, (weighted @ outcomes[..., None])[..., 0]
    total, count = np.vecdot(weights * outcomes, outcomes) + 1e-12, _effective_count(weights)
    variance = total / count
    for _ in range(2):
        slopes = sparse_slopes(gram / variance[:, None, None], moments / variance[:, None])
        foreseen = (slopes[:, None] @ terms)[:, 0]
        left = np.vecdot(weights, (outcomes - foreseen) ** 2) + total * MOST_WITNESSES / count**2
        variance = left / count
    return np.vecdot(slopes, values[rows, chosen]), np.minimum(left / total, 1), foreseen


def _effective_count(weights: np.ndarray) -> np.ndarray:
    return np.maximum(weights.sum(axis=1) ** 2 / ((weights**2).sum(axis=1) + 1e-30), 1)
