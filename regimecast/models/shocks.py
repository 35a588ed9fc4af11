"""What the econometric forecasters share: steps that are safe to fit, and paths from past errors."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import toeplitz
from scipy.signal import lfilter

from regimecast.errors import RegimecastError
from regimecast.models.one_series import Simulator, own_steps
from regimecast.panel import Panel
from regimecast.support.phrases import count

MIN_STEPS = 6
FAST_YEARS, SLOW_YEARS, FAST_SHARE = 0.5, 5.0, 0.5
"""Half-lives of the two averages of error sizes that make up the local scale, and the first one's weight."""
MAX_EVIDENCE = 200
"""The most periods that count towards knowing the mean step."""

Moments = Callable[[int], tuple[np.ndarray, np.ndarray]]
"""n_steps -> the mean change since the last release, and its variance in any unit, at each step."""


def check_history(panel: Panel, name: str) -> None:
    if (n_steps := len(own_steps(panel, name))) < MIN_STEPS:
        raise RegimecastError(
            f"{name} has {count(n_steps, 'change')} up to {panel.origin}, but {MIN_STEPS} are needed. "
            "Choose a later origin, or leave it out of the targets."
        )


def clipped_steps(panel: Panel, name: str) -> tuple[np.ndarray, np.ndarray]:
    """A target's steps up to its last release, with extremes clipped, and what was clipped off.

    A month like April 2020 would otherwise set every coefficient. The excess belongs in the errors.
    Both are NaN before the first step and in long gaps.
    """
    check_history(panel, name)
    column = panel.series.index(name)
    steps = panel.steps.to_numpy()[: len(panel.levels) - panel.lags[column], column]
    clipped = clip_extremes(steps)
    return clipped, steps - clipped


def clip_extremes(values: np.ndarray) -> np.ndarray:
    """Clip at twice the 10% to 90% range from the median, which is five deviations of a normal law."""
    low, median, high = np.quantile(values[~np.isnan(values)], [0.1, 0.5, 0.9])
    reach = 2 * (high - low) or np.inf
    return values.clip(median - reach, median + reach)


def local_scales(errors: np.ndarray, per_year: int) -> np.ndarray:
    """The size to expect of each error, and lastly of the next one, from the sizes of those before it."""
    sizes = np.abs(clip_extremes(errors))
    usual = sizes.mean() or 1.0
    scales = np.zeros(len(errors) + 1)
    for years, share in ((FAST_YEARS, FAST_SHARE), (SLOW_YEARS, 1 - FAST_SHARE)):
        decay = 0.5 ** (1 / (years * per_year))
        scales += share * lfilter([1], [1, -decay], np.append(usual, (1 - decay) * sizes))
    # After years at a peg, the first move would otherwise count as a shock of any size.
    return np.maximum(scales, usual / 10)


def resample(
    pool: np.ndarray, shape: tuple[int, int], rng: np.random.Generator, doubt_mean: bool = True
) -> np.ndarray:
    """Centred draws, (n_steps, n_paths). With `doubt_mean`, each path has its own error in the mean."""
    pool = pool - pool.mean()
    # Economic drifts shift, so the mean is known less well than the sample's length suggests.
    mean_errors = rng.choice(pool, shape[1]) / np.sqrt(min(len(pool) / 2, MAX_EVIDENCE))
    return rng.choice(pool, shape) + doubt_mean * mean_errors


def linear_simulator(
    moments: Moments, errors: np.ndarray, per_year: int, doubt_mean: bool = True
) -> Simulator:
    """Paths around a mean, from past one-step `errors` brought to today's scale.

    Each shock lasts in just the way that makes the variance grow as `moments` says. Unless that
    variance allows for an error in the mean step already, `doubt_mean` adds one.
    """
    scales = local_scales(errors, per_year)
    pool = errors / scales[:-1] * scales[-1]

    def simulate(n_steps: int, n_paths: int, rng: np.random.Generator) -> np.ndarray:
        mean, variance = moments(n_steps)
        response = np.sqrt(np.diff(np.maximum.accumulate(variance), prepend=0) / (variance[0] or 1))
        return mean[:, None] + np.tril(toeplitz(response)) @ resample(
            pool, (n_steps, n_paths), rng, doubt_mean
        )

    return simulate
