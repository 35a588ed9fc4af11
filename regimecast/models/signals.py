"""What a panel's past steps say about the next ones: seasons, drift, momentum, jumps and peers."""

from dataclasses import dataclass

import numpy as np

from regimecast.panel import Panel
from regimecast.stats.averages import (
    cubed,
    damped,
    decayed,
    mean_of,
    median_of,
    running_mean,
    running_size,
    without_nan,
)
from regimecast.stats.seasonal import seasonal_steps

MOMENTUM_DECAYS = np.array([0, 0.5, 0.8, 0.93, 0.985])
"""Like every decay here, these are per month."""
DRIFT_DECAY = 0.9966
JUMP_SIZE, CLIP_SIZE = 3.5, 5.8
"""In usual surprises: where a jump begins, and the most that one step adds to momentum."""


@dataclass(frozen=True)
class Signals:
    """Arrays by (series, period) in each series' `unit`, on the panel's calendar.

    `drift`, `terms` and `cycle` have one more period, and their entry t predicts step t.
    """

    unit: np.ndarray
    """A typical step of the working values, (n_series, 1)."""
    seasonal: np.ndarray
    """The seasonal part of each step and of the next year's."""
    steps: np.ndarray
    """Without their seasonal part; NaN where unknown."""
    clipped: np.ndarray
    """The same without extremes."""
    drift: np.ndarray
    """The long-run step."""
    drift_error: np.ndarray
    """Its standard error today, (n_series,)."""
    persistence: np.ndarray
    """The variance of a year's change over that of its steps added up, (n_series, 1). A random walk has 1."""
    terms: np.ndarray
    """Each series' regressors, (n_series, n_terms, n_periods + 1), as `priors` lists them."""
    cycle: np.ndarray
    """Every series' standardised momentum at two speeds, (2 * n_series, n_periods + 1)."""
    noise: np.ndarray
    """The size to expect of each step's surprise."""
    weights: np.ndarray
    """What each step counts for in a regression: less if old, volatile or extreme, and 0 if unknown."""


def read_signals(panel: Panel) -> Signals:
    """Split all of a panel's series, predictors too, into the parts that `Signals` names."""
    months = 12 // panel.per_year
    raw = np.ascontiguousarray(panel.steps.to_numpy().T)
    seasonal = seasonal_steps(raw / (first_unit := _unit(raw)), panel.per_year) * first_unit
    steps = raw - seasonal[:, : -panel.per_year]
    unit = _unit(steps)
    steps /= unit
    known = ~np.isnan(steps)
    started = np.pad(np.logical_or.accumulate(known, axis=1), ((0, 0), (1, 0)))

    middle = median_of(steps)
    trend = running_mean(steps.clip(middle - 5, middle + 5), 0.85**months, middle)[:, :-1]
    surprise = steps - trend
    # Twice, so that a jump does not raise the limit by which the next one is judged.
    usual = running_size(surprise.clip(-6, 6), 0.95**months)[:, :-1] + 0.05
    usual = running_size(_clip(surprise, 5 * usual), 0.95**months) + 0.05
    clipped = trend + _clip(surprise, CLIP_SIZE * usual[:, :-1])
    jumps = without_nan(surprise - _clip(surprise, JUMP_SIZE * usual[:, :-1]))
    persistence = _persistence(clipped, panel.per_year)
    drift, drift_error = _drift(clipped, persistence, DRIFT_DECAY**months)

    # Where a step is unknown its trend stands in, so a late series keeps its momentum.
    excess = (np.where(known, clipped, trend) - drift[:, :-1]) * started[:, :-1]
    momentum = np.stack([decayed(excess, decay**months) for decay in MOMENTUM_DECAYS])
    relative = momentum[1:] / (usual + 0.3)
    spread = _deviation(np.where(started, relative, np.nan)) + 1e-6
    cycle = (relative / spread).clip(-3, 3)
    lead_fast, lead_slow = _lead_of_peers(cycle[0]) @ cycle[[0, 3]] * spread[[0, 3]] * (usual + 0.3)

    recent, lasting = (
        running_size(_clip(surprise, 5 * usual[:, :-1]), d**months) + 0.02 for d in (0.88, 0.99)
    )
    unrest = np.log(recent / lasting)
    panel_unrest = unrest.mean(axis=0)
    shared_unrest = np.tanh((unrest + panel_unrest) / 2)
    growth = np.tanh(3 * drift / usual / months**0.5)
    level = np.c_[np.zeros(len(steps)), without_nan(steps).cumsum(axis=1)]
    gap = level - running_mean(np.where(started, level, np.nan), 0.99**months)[:, 1:]
    # Far outside its usual range a series has had a break, not a deviation that will unwind.
    gap = damped(gap * months / 50, 0.2)
    momentum[2] = damped(momentum[2], 3.2)
    medium, slow = momentum[2], momentum[3]
    terms = [
        *momentum,
        decayed(jumps, 0.76**months),
        damped(lead_fast, 0.7),
        lead_slow,
        gap * (1 - np.abs(growth)),
        medium * shared_unrest,
        drift,
        medium * ~panel.logged[:, None],
        slow * np.abs(growth),
        np.abs(slow) * growth,
        medium * np.abs(growth),
        drift * shared_unrest,
        usual * growth * np.tanh(panel_unrest),
    ]
    noise = (running_size(surprise, 0.8**months) + usual)[:, :-1] / 2 + 0.18
    weights = _weights(surprise, noise, panel.per_year)
    return Signals(
        unit,
        seasonal / unit,
        steps,
        clipped,
        drift,
        drift_error,
        persistence,
        np.stack(terms, axis=1),
        np.vstack(cycle[1:3]),
        noise,
        weights,
    )


def _unit(steps: np.ndarray) -> np.ndarray:
    # A straight line has no spread but rounding error, and a constant has none at all.
    return mean_of(np.abs(steps - median_of(steps))) + 1e-6 * mean_of(np.abs(steps)) + 1e-30


def _clip(values: np.ndarray, limit: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(values, -limit), limit)


def _deviation(values: np.ndarray) -> np.ndarray:
    return np.sqrt(mean_of((values - mean_of(values)) ** 2))


def _persistence(steps: np.ndarray, per_year: int) -> np.ndarray:
    totals = np.where(np.isnan(steps), np.nan, without_nan(steps).cumsum(axis=1))
    yearly = _deviation(totals[:, per_year:] - totals[:, :-per_year]) ** 2 / per_year
    return (yearly + 1e-4) / (_deviation(steps) ** 2 + 1e-4)


def _drift(steps: np.ndarray, persistence: np.ndarray, decay: float) -> tuple[np.ndarray, np.ndarray]:
    """The mean step so far, shrunk to zero by its standard error, and today's standard error."""
    mean = running_mean(steps, decay)
    count = np.maximum(decayed(~np.isnan(steps), decay) / (1 - decay), 1)
    variance = np.maximum(running_mean((steps - mean[:, 1:]) ** 2, decay), 1e-4) * persistence / count
    return cubed(mean) / (mean**2 + 2.4 * variance), np.sqrt(variance[:, -1])


def _lead_of_peers(momentum: np.ndarray) -> np.ndarray:
    """The matrix that takes each series' value from the average of the series that move with it."""
    centred = momentum - momentum.mean(axis=1, keepdims=True)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-12
    correlation = centred @ centred.T
    np.fill_diagonal(correlation, 0)
    kinship = correlation * np.abs(correlation)
    total = np.abs(kinship).sum(axis=1)
    return (kinship - np.diag(total)) / (total[:, None] + 0.3)


def _weights(surprise: np.ndarray, noise: np.ndarray, per_year: int) -> np.ndarray:
    weights = noise**-1.6 / np.maximum(np.abs(surprise) / noise / 2.6, 1) ** 2
    weights *= np.cumsum(~np.isnan(surprise), axis=1) > per_year // 2
    weights /= mean_of(weights * surprise**2) + 1e-6
    return without_nan(weights) * 0.855 ** (np.arange(surprise.shape[1], 0, -1) / per_year)
