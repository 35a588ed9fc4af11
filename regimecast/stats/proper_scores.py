"""Proper scores of samples and quantiles; lower is better.

scoringrules has them too, and the tests compare with it. It is not imported here because, wherever numba is
installed, that costs every run over two seconds of compiling.
"""

import numpy as np
from numpy.typing import ArrayLike


def pinball(quantiles: np.ndarray, actual: np.ndarray, levels: ArrayLike) -> np.ndarray:
    """The loss of each quantile, with `levels` along the last axis and one `actual` for each row."""
    errors = actual[..., None] - quantiles
    return errors * (np.asarray(levels) - (errors < 0))


def crps_of_ordered(ordered: np.ndarray, actual: np.ndarray) -> np.ndarray:
    """The exact CRPS of samples that are sorted along the last axis."""
    n = ordered.shape[-1]
    errors = ordered - actual[..., None]
    half_spread = errors @ ((2 * np.arange(n) + 1 - n) / n**2)
    return np.abs(errors, out=errors).mean(axis=-1) - half_spread


def energy_score(errors: np.ndarray, pairing: np.ndarray) -> float:
    """The energy score from each path's errors, of shape (n_series, n_paths).

    Distances between paths are taken over one `pairing`, a random permutation of the paths, so the cost
    grows with the paths and not with their square.
    """
    squares = np.einsum("sp,sp->p", errors, errors)
    apart = errors.take(pairing, axis=1)
    apart -= errors
    return (np.sqrt(squares) - np.sqrt(np.einsum("sp,sp->p", apart, apart)) / 2).mean()
