"""Values for the cells that a complete table needs and the data lack."""

from typing import Literal

import numpy as np
import pandas as pd

MAX_FACTORS = 8
_FIRST_REFINEMENTS = 10
_MAX_ROUNDS = 50
_TOLERANCE = 1e-3
"""Root mean square move of the filled values, in standard deviations, at which EM stops."""


def impute(frame: pd.DataFrame, method: Literal["median", "em"] = "median") -> pd.DataFrame:
    """Fill every NaN, from the rows of `frame` alone. A column with no value becomes 0.

    median takes each column's median. em takes the fit of a few principal components and refits them
    until it settles (Stock and Watson, 2002).
    """
    values = frame.to_numpy(float, copy=True)
    missing = np.isnan(values)
    values[:, missing.all(axis=0)] = 0
    if (missing := np.isnan(values)).any():
        if method == "em" and min(values.shape) > 1:
            values[missing] = _factor_fit(values, missing)[missing]
        else:
            for column in np.flatnonzero(missing.any(axis=0)):
                values[missing[:, column], column] = np.median(values[~missing[:, column], column])
    return pd.DataFrame(values, frame.index, frame.columns, copy=False)


def _factor_fit(values: np.ndarray, missing: np.ndarray) -> np.ndarray:
    mean, scale = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
    scale[scale == 0] = 1
    scores = np.where(missing, 0, (values - mean) / scale)
    n_factors = min(MAX_FACTORS, max(1, min(values.shape) // 3))
    ragged = np.flatnonzero(missing.any(axis=1))
    holes = missing[ragged]
    # The axes are refined along with the fills: a full decomposition in each round costs series cubed.
    axes = np.random.default_rng(0).normal(size=(values.shape[1], n_factors))
    for _ in range(_FIRST_REFINEMENTS):
        axes = _refine(scores, axes)
    for _ in range(_MAX_ROUNDS):
        centre = scores.mean(axis=0)
        centred = scores - centre
        axes = _refine(centred, axes)
        factors = centred @ axes
        variances = (factors**2).sum(axis=0)
        noise = (np.vdot(centred, centred) - variances.sum()) / (values.shape[1] - n_factors)
        # Shrinking each factor by the noise keeps rows with few values from being fitted wildly.
        weights = np.maximum(0, 1 - noise / np.maximum(variances, 1e-12))
        fit = centre + (factors[ragged] * weights) @ axes.T
        move = np.sqrt(np.mean((fit - scores[ragged])[holes] ** 2))
        scores[ragged] = np.where(holes, fit, scores[ragged])
        if move < _TOLERANCE:
            break
    return mean + scale * scores


def _refine(centred: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """One step of subspace iteration towards the leading principal axes."""
    return np.linalg.svd(centred.T @ (centred @ axes), full_matrices=False)[0]
