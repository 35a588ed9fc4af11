"""Gaps inside a series."""

import numpy as np


def span(values: np.ndarray) -> slice:
    """The rows from a series' first value to its last."""
    known = np.flatnonzero(~np.isnan(values))
    return slice(known[0], known[-1] + 1)


def bridge(values: np.ndarray, log: bool = False) -> np.ndarray:
    """Fill the gaps between a series' values, along a line or a line in logs.

    A series with no gap is returned as it is, not copied.
    """
    missing = np.isnan(values)
    known = (~missing).nonzero()[0]
    if known[-1] - known[0] < len(known):
        return values
    gaps = known[0] + np.flatnonzero(missing[known[0] : known[-1]])
    filled = values.copy()
    if log:
        filled[gaps] = np.exp(np.interp(gaps, known, np.log(values[known])))
    else:
        filled[gaps] = np.interp(gaps, known, values[known])
    return filled
