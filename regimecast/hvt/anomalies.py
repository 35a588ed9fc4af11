"""How large an error is unusual."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from regimecast.hvt.space import METRICS, row_errors

ANOMALY_SHARE = 0.01
ROUNDING = 1e-9


def held_out_errors(
    rows: np.ndarray, sites: np.ndarray, cells: pd.DataFrame, labels: np.ndarray, distance: str
) -> np.ndarray:
    """About the error that each training row would have, had it not helped to place its site.

    With a few rows to a cell, training errors are far smaller than those of new rows.
    """
    sizes, parents = cells["n"].to_numpy()[labels], cells["parent"].to_numpy()
    # Without one of its n rows, a mean lies n / (n - 1) times as far from that row.
    errors = row_errors(rows, sites, labels, distance) * sizes / np.maximum(sizes - 1, 1)
    for row in np.flatnonzero((sizes == 1) & (len(sites) > 1)):
        family = sites[parents == parents[labels[row]]]
        errors[row] = np.sort(cdist(rows[[row]], family, METRICS[distance])[0])[1] / rows.shape[1]
    return errors


def usual_limit(errors: np.ndarray) -> float:
    """The error that 1% of these exceed."""
    return float(np.quantile(errors, 1 - ANOMALY_SHARE)) + ROUNDING
