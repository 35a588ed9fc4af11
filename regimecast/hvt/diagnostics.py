"""How well a fitted HVT compresses its table and draws its cells."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from sklearn.base import clone

from regimecast.errors import RegimecastError
from regimecast.hvt.anomalies import usual_limit
from regimecast.hvt.estimator import HVT
from regimecast.hvt.projection import stress

CURVE_POINTS = 101
GAP_SAMPLE = 2000


@dataclass(frozen=True, eq=False)
class Diagnostics:
    """Distributions for a map's deepest cells. Errors and gaps are distances divided by the feature count.

    Attributes
    ----------
    row_gaps, centroid_gaps : ndarray
        From a row (of a long table, an evenly spaced sample) or a centroid to the nearest other.
    anomaly_curve : DataFrame
        threshold, and the share of rows over it: training, and holdout (on a map refitted without them).
    holdout_threshold : float
        The error that 1% of the held-out rows exceed.
    """

    row_errors: np.ndarray
    cell_errors: pd.Series
    cell_sizes: pd.Series
    row_gaps: np.ndarray
    centroid_gaps: np.ndarray
    anomaly_curve: pd.DataFrame
    holdout_threshold: float

    @property
    def singleton_share(self) -> float:
        return float((self.cell_sizes == 1).mean())


def diagnose(hvt: HVT, X: ArrayLike, holdout: float = 0.2, seed: int = 0) -> Diagnostics:
    """Diagnose a map on the table that it was fitted to, holding out a random share of the rows."""
    errors, table = hvt.score_rows(X)["quant_error"].to_numpy(), np.asarray(X, dtype=float)
    n_held = round(holdout * len(table))
    if not 0 < n_held < len(table):
        raise RegimecastError(f"A holdout of {holdout} leaves no rows to fit or to score. Try 0.2.")
    held, kept = np.split(np.random.default_rng(seed).permutation(len(table)), [n_held])
    n_cells = min(hvt.compression()["n_cells"].iloc[0], len(kept))
    if len(kept) < 100 * n_cells:
        n_cells = min(n_cells, len(np.unique(table[kept], axis=0)))
    refitted = clone(hvt).set_params(n_cells=n_cells, n_regimes=1, projection="sammon").fit(table[kept])
    held_errors = refitted.score_rows(table[held])["quant_error"].to_numpy()

    thresholds = np.linspace(0, max(errors.max(), held_errors.max()), CURVE_POINTS)
    shares = {
        name: 1 - np.searchsorted(np.sort(values), thresholds, side="right") / len(values)
        for name, values in (("training", errors), ("holdout", held_errors))
    }
    deepest = hvt.cells_[~hvt.cells_.index.isin(hvt.cells_["parent"])]
    return Diagnostics(
        errors,
        deepest["quant_error"],
        deepest["n"],
        _gaps(hvt.space_.apply(table), hvt.distance),
        _gaps(hvt.sites_[deepest.index - 1], hvt.distance),
        pd.DataFrame({"threshold": thresholds, **shares}),
        usual_limit(held_errors),
    )


def projection_quality(hvt: HVT, n_neighbours: int = 5) -> dict[str, float]:
    """How true the first level's map is: stress (best 0), trustworthiness and continuity (best 1).

    Trustworthiness falls when cells drawn as neighbours are not; continuity, when neighbours are drawn apart.
    """
    from sklearn.manifold import trustworthiness

    layout = hvt.cells_.loc[hvt.cells_["level"] == 1, ["x", "y"]].to_numpy()
    sites, count = hvt.sites_[: len(layout)], min(n_neighbours, (len(layout) - 1) // 2)
    return {
        "stress": stress(sites, layout),
        "trustworthiness": float(trustworthiness(sites, layout, n_neighbors=count)) if count else 1.0,
        "continuity": float(trustworthiness(layout, sites, n_neighbors=count)) if count else 1.0,
    }


def _gaps(points: np.ndarray, distance: str) -> np.ndarray:
    sample = points[:: -(-len(points) // GAP_SAMPLE)]
    return KDTree(points).query(sample, k=2, p=1 if distance == "l1" else 2)[0][:, 1] / points.shape[1]
