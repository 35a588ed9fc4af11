"""Averages along the last axis that pass over NaN. Entry t of a running one predicts value t."""

import numpy as np
from scipy.signal import lfilter

from regimecast.stats.discrete import distinct_rows


def decayed(values: np.ndarray, decay: float) -> np.ndarray:
    """The average that starts from zero. It is one longer than `values`, which hold no NaN."""
    padded = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    padded[..., :-1] = values
    return lfilter([0, 1 - decay], [1, -decay], padded)


def running_mean(
    values: np.ndarray, decay: float, first: np.ndarray | float = 0, weight: float = 0
) -> np.ndarray:
    """Each row's average of what is not NaN. It starts at `first`, which counts as `weight` values."""
    known, pattern = distinct_rows(~np.isnan(values))
    # The first guess fades with each known value, so a late starter begins as any other series does.
    seen = np.zeros((len(known), known.shape[1] + 1))
    np.cumsum(known, axis=-1, out=seen[:, 1:])
    prior = (weight * (1 - decay)) * np.exp(np.log(decay) * seen) + 1e-100
    totals = decayed(without_nan(values), decay) + prior[pattern] * first
    return totals / (decayed(known, decay) + prior)[pattern]


def running_size(values: np.ndarray, decay: float) -> np.ndarray:
    """The average absolute value. That of the whole row counts as one value before the first."""
    sizes = np.abs(values)
    return running_mean(sizes, decay, mean_of(sizes), weight=1)


def mean_of(values: np.ndarray) -> np.ndarray:
    """The mean of all values that are not NaN, or 0 without any. The axis is kept."""
    known = ~np.isnan(values)
    counts = known.sum(axis=-1, keepdims=True, dtype=np.int32)
    return values.sum(axis=-1, keepdims=True, where=known) / np.maximum(counts, 1)


def median_of(values: np.ndarray) -> np.ndarray:
    """The lower median of all values that are not NaN, or 0 without any. The axis is kept."""
    middle = (np.maximum((~np.isnan(values)).sum(axis=-1, keepdims=True), 1) - 1) // 2
    return np.nan_to_num(np.take_along_axis(np.sort(values), middle, axis=-1))


def damped(values: np.ndarray, bend: float) -> np.ndarray:
    """Values as they are while well under `bend`; beyond it they grow with their logarithm."""
    return bend * np.arcsinh(values / bend)


def clipped(values: np.ndarray, limit: np.ndarray | float) -> np.ndarray:
    return np.minimum(np.maximum(values, -limit), limit)


def without_nan(values: np.ndarray) -> np.ndarray:
    """Zero in place of NaN, several times faster than `np.nan_to_num`."""
    return np.where(np.isnan(values), 0, values)


def cubed(values: np.ndarray) -> np.ndarray:
    """NumPy's power is some fifty times slower for negative values."""
    return values * values * values
