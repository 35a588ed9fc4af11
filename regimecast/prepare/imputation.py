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
    scores = np.ascontiguousarray(np.where(missing, 0, (values - mean) / scale))
    n_factors = min(MAX_FACTORS, max(1, min(values.shape) // 3))
    holes = np.flatnonzero(missing)
    hole_columns, fills = holes % values.shape[1], np.zeros(len(holes))
    # The axes are refined along with the fills: a full decomposition in each round costs series cubed.
    axes = np.random.default_rng(0).normal(size=(values.shape[1], n_factors))
    for _ in range(_FIRST_REFINEMENTS):
        axes = _orthonormal(scores.T @ (scores @ axes))
    # Only the fills change from round to round, so the table is never copied, not even to centre it.
    known_squares, fit = np.vdot(scores, scores), np.empty_like(scores)
    for _ in range(_MAX_ROUNDS):
        centre = scores.mean(axis=0)
        axes = _orthonormal(((scores @ axes - centre @ axes).T @ scores).T)
        factors = scores @ axes - centre @ axes
        variances = (factors**2).sum(axis=0)
        squares = known_squares + fills @ fills - len(scores) * centre @ centre
        noise = (squares - variances.sum()) / (values.shape[1] - n_factors)
        # Shrinking each factor by the noise keeps rows with few values from being fitted wildly.
        weights = np.maximum(0, 1 - noise / np.maximum(variances, 1e-12))
        np.matmul(factors * weights, axes.T, out=fit)
        before, fills = fills, fit.take(holes) + centre[hole_columns]
        scores.put(holes, fills)
        if np.sqrt(np.mean((fills - before) ** 2)) < _TOLERANCE:
            break
    return mean + scale * scores


def _orthonormal(axes: np.ndarray) -> np.ndarray:
    """Ends one step of subspace iteration towards the leading principal axes."""
    return np.linalg.svd(axes, full_matrices=False)[0]
