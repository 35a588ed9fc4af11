"""Gaussian conditioning of sample paths. It serves scenarios and the ragged edge alike."""

import numpy as np

PATHS_PER_CONDITION = 2
"""With this many paths for each condition, half of the measured cross-series covariance is trusted."""


def condition(paths: np.ndarray, assumed: np.ndarray) -> np.ndarray:
    """Move every path so that it meets the assumed values, and the rest follows by regression.

    Unlike reweighting, this keeps all paths however tight the assumptions are.

    Parameters
    ----------
    paths : ndarray of shape (n_paths, n_steps, n_series)
    assumed : ndarray of shape (n_steps, n_series), or that of `paths`
        NaN where nothing is assumed. Values may differ between paths; their places may not.
    """
    n_paths, n_steps, n_series = paths.shape
    flat = paths.reshape(n_paths, -1)
    assumed = np.broadcast_to(assumed, paths.shape).reshape(n_paths, -1)
    given = np.flatnonzero(~np.isnan(assumed[0]))
    if not len(given):
        return paths

    spread = flat.std(axis=0)
    certain = spread <= 1e-12 * np.abs(flat[0])
    spread[certain] = np.inf
    scores = (flat - flat.mean(axis=0)) / spread
    correlation = scores[:, given].T @ scores / n_paths
    # Hundreds of conditions would otherwise add up the sampling noise of hundreds of covariances.
    series = np.tile(np.arange(n_series), n_steps)
    trust = n_paths / (n_paths + PATHS_PER_CONDITION * (len(given) - 1))
    correlation *= np.where(series[given, None] == series, 1, trust)

    gain = np.linalg.pinv(correlation[:, given], rcond=1e-8, hermitian=True) @ correlation
    surprise = (assumed[:, given] - flat[:, given]) / spread[given]
    moved = flat + surprise @ gain * np.where(certain, 0, spread)
    moved[:, given] = assumed[:, given]
    return moved.reshape(paths.shape)
