"""Each series' past steps, split into seasons, drift, momentum and jumps."""

from dataclasses import dataclass

import numpy as np

from regimecast.models.economy.calibration import Dials
from regimecast.panel import Panel
from regimecast.stats.averages import (
    clipped,
    cubed,
    decayed,
    mean_of,
    median_of,
    running_mean,
    running_size,
    without_nan,
)
from regimecast.stats.seasonal import seasonal_steps

SPEEDS = {"last step": 0, "month": 1, "quarter": 3, "year": 12, "four years": 48}
"""The averages of past steps that make up momentum, with their half-lives in months."""
LAST, MONTH, QUARTER, YEAR, FOUR_YEARS = range(len(SPEEDS))
TRAITS = ("constant", "smooth over a quarter", "smooth over a year", "trending")
LEAST_SIZE = 0.05
"""In typical steps. It keeps ratios finite where a series has stood still."""


@dataclass(frozen=True)
class Signals:
    """Arrays by (series, period), in each series' `unit` and without seasons.

    Those marked * have one more period, and their entry t is known before step t.
    """

    panel: Panel
    unit: np.ndarray
    """A typical step of the working values, (n_series, 1)."""
    seasons: np.ndarray
    """The seasonal part of each step and of the next year's."""
    steps: np.ndarray
    """NaN where unknown."""
    drift: np.ndarray
    """* The long-run step, shrunk to zero by its standard error."""
    drift_error: np.ndarray
    """That standard error today, (n_series,)."""
    excess: np.ndarray
    """Steps beyond the drift, without jumps. The recent trend stands in for an unknown one."""
    momentum: np.ndarray
    """* Averages of the excess, (speed, series, period)."""
    jumps: np.ndarray
    """* The sum of recent jumps that may yet be undone."""
    noise: np.ndarray
    """* The size to expect of a step's surprise."""
    usual: np.ndarray
    """* The same over the last year or so, without jumps."""
    growth: np.ndarray
    """* The drift against the noise, from -1 to 1."""
    traits: np.ndarray
    """What kind of series each is, (n_series, len(TRAITS))."""
    recency: np.ndarray
    """The weight of each period for its age, (n_periods,)."""
    weights: np.ndarray
    """Each step's precision in a regression: less if old, volatile or extreme, and 0 if unknown."""

    @property
    def now(self) -> np.ndarray:
        """Each series' first unreleased period."""
        return len(self.panel.levels) - self.panel.lags

    @property
    def counts(self) -> np.ndarray:
        """Each series' number of known steps, (n_series, 1)."""
        return (~np.isnan(self.steps)).sum(axis=1, keepdims=True)

    def latest(self, values: np.ndarray) -> np.ndarray:
        """Each series' entry of a starred array at its own last release."""
        return values[..., np.arange(len(self.unit)), self.now]


def decay(half_life: float, panel: Panel) -> float:
    """The share of its weight that a value keeps from period to period. The half-life is in months."""
    return 0.5 ** (12 / panel.per_year / half_life) if half_life else 0.0


def read_signals(panel: Panel, dials: Dials) -> Signals:
    raw = np.ascontiguousarray(panel.steps.to_numpy().T)
    seasons = seasonal_steps(raw / (first_unit := _unit(raw)), panel.per_year) * first_unit
    steps = raw - seasons[:, : -panel.per_year]
    unit = _unit(steps) + 1e-6 * first_unit
    steps /= unit
    known, quarter, year = ~np.isnan(steps), decay(3, panel), decay(12, panel)

    middle, limit = median_of(steps), dials.jump_size
    trend = running_mean(middle + clipped(steps - middle, limit), quarter, middle)[:, :-1]
    surprise = steps - trend
    # Twice, so that a jump does not raise the limit by which the next one is judged.
    usual = running_size(clipped(surprise, limit), year) + LEAST_SIZE
    usual = running_size(clipped(surprise, limit * usual[:, :-1]), year) + LEAST_SIZE
    tame = clipped(surprise, limit * usual[:, :-1])
    noise = (running_size(surprise, quarter) + usual) / 2 + dials.least_noise

    ages = np.arange(steps.shape[1], 0, -1)
    smoothness = _smoothness(
        (trend + tame - middle) / np.sqrt(noise[:, :-1]),
        decay(12 * dials.trait_years, panel) ** ages,
        panel.per_year,
    )
    drift, drift_error = _drift(
        trend + tame, np.exp(smoothness.sum(axis=1, keepdims=True)), decay(12 * dials.drift_years, panel)
    )
    growth = np.tanh(drift / usual * panel.per_year**0.5)
    excess = (trend + without_nan(tame) - drift[:, :-1]) * np.logical_or.accumulate(known, axis=1)

    recency = decay(12 * dials.memory_years, panel) ** ages
    weights = 1 / np.maximum(noise[:, :-1], np.abs(surprise) / limit) ** 2
    weights *= known.cumsum(axis=1) > panel.per_year // 2
    weights = without_nan(weights / (mean_of(weights * surprise**2) + 1e-6)) * recency
    return Signals(
        panel,
        unit,
        seasons / unit,
        steps,
        drift,
        drift_error,
        excess,
        np.stack([decayed(excess, decay(half_life, panel)) for half_life in SPEEDS.values()]),
        _outstanding(
            _reversible(surprise, usual[:, :-1], limit), without_nan(steps - drift[:, :-1]), quarter
        ),
        noise,
        usual + dials.least_noise,
        growth,
        np.c_[np.ones(len(steps)), smoothness, np.abs(growth[:, -1])],
        recency,
        weights,
    )


def _unit(steps: np.ndarray) -> np.ndarray:
    # A straight line has no spread but rounding error, and a constant has none at all.
    sizes = np.abs(steps - median_of(steps))
    return mean_of(np.minimum(sizes, 10 * mean_of(sizes))) + 1e-6 * mean_of(np.abs(steps)) + 1e-30


def _smoothness(steps: np.ndarray, recency: np.ndarray, per_year: int) -> np.ndarray:
    """Logs of variance ratios: a quarter's change over a step, and a year's over a quarter's.

    A random walk has 0, and noise around a line less. A short history is drawn towards 0.
    """
    totals = np.where(np.isnan(steps), np.nan, without_nan(steps).cumsum(axis=1))
    spans = np.array([1, max(per_year // 4, 2), per_year])
    variances = (
        np.hstack([_variance(totals[:, n:] - totals[:, :-n], recency[n:]) for n in spans]) / spans + 1e-6
    )
    count = (~np.isnan(steps)).sum(axis=1, keepdims=True)
    ratios = clipped(np.diff(np.log(variances)), np.diff(np.log(spans)))
    return ratios * count / (count + 4 * spans[1:])


def _variance(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    weights = weights / (mean_of(np.where(np.isnan(values), np.nan, weights)) + 1e-30)
    return mean_of(weights * (values - mean_of(weights * values)) ** 2)


def _drift(steps: np.ndarray, persistence: np.ndarray, kept: float) -> tuple[np.ndarray, np.ndarray]:
    mean = running_mean(steps, kept, median_of(steps), weight=1)
    count = np.maximum(decayed(~np.isnan(steps), kept) / (1 - kept), 1)
    variance = np.maximum(running_mean((steps - mean[:, 1:]) ** 2, kept), 1e-4) * persistence / count
    return cubed(mean) / (mean**2 + 2 * variance), np.sqrt(variance[:, -1])


def _reversible(surprise: np.ndarray, usual: np.ndarray, limit: float) -> np.ndarray:
    """The part of each jump that is of the kind which unwinds.

    A strike, a storm or a lockdown does. A large one shakes a good part of the panel, so a lone jump counts
    only up to a size. The rest, as in a devaluation or a rebasing, is there to stay.
    """
    # Nothing up to twice the limit, and the whole surprise from four times.
    jumps = without_nan(clipped(2 * (surprise - clipped(surprise, 2 * limit * usual)), np.abs(surprise)))
    shaken = (np.abs(surprise) > limit * usual).sum(axis=0)
    # Two series can leap together by chance. It is wholly shared once a quarter of the panel has joined them.
    shared = np.clip((shaken - 2) / (len(surprise) / 4), 0, 1)
    return shared * jumps + (1 - shared) * clipped(jumps, 2 * limit * usual)


def _outstanding(jumps: np.ndarray, steps: np.ndarray, kept: float) -> np.ndarray:
    """The fading sum of the jumps, as far as later steps have not undone them."""
    jumped, moved = (decayed(values, kept) / (1 - kept) for values in (jumps, steps))
    return jumped.clip(np.minimum(moved, 0), np.maximum(moved, 0))
