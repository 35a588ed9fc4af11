"""The past and the future of a series, laid out for regression."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from regimecast.stats.checks import check_count


def lagged(values: np.ndarray, n_lags: int) -> np.ndarray:
    """Column j holds the value j periods before each row's, or NaN before the start."""
    return sliding_window_view(np.append(np.full(n_lags, np.nan), values), n_lags)[1:, ::-1]


def future_mean(values: np.ndarray, horizon: int) -> np.ndarray:
    """The mean of the `horizon` values after each one; NaN unless it and they are all known."""
    check_count("horizon", horizon)
    means = sliding_window_view(np.append(values[1:], np.full(horizon, np.nan)), horizon).mean(axis=1)
    return np.where(np.isnan(values), np.nan, means)
