"""The Hierarchical Voronoi Tessellation as a scikit-learn estimator."""

from numbers import Real
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from regimecast.errors import RegimecastError
from regimecast.hvt.anomalies import held_out_errors, usual_limit
from regimecast.hvt.hierarchy import descend, fewest_cells, grow, top_cells
from regimecast.hvt.projection import line_up, project
from regimecast.hvt.quantize import Quantizer, ward_tree
from regimecast.hvt.regimes import find_regimes
from regimecast.hvt.space import METRICS, Space, one_thread, row_errors
from regimecast.stats.checks import check_choice, check_columns, check_count

ROWS_PER_CELL, MOST_DEFAULT_CELLS = 4, 200
MOST_CELLS = 2000
"""A layout's time and memory grow with the square of the cell count."""
CHOICES = {
    "method": ("kmeans", "kmedians", "kmedoids"),
    "distance": ("l1", "l2"),
    "error_metric": ("max", "mean"),
    "projection": ("sammon", "tsne", "umap"),
}
COUNTS = ("n_cells", "depth", "n_factors", "n_regimes")
AMOUNTS = ("quant_error", "min_compression", "anomaly_threshold")


def default_cell_count(n_rows: int, n_regimes: int | None) -> int:
    return min(max(n_rows // ROWS_PER_CELL, n_regimes or 3), MOST_DEFAULT_CELLS, n_rows)


class HVT(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Compresses a numeric table into cells, lays them out as a map, and scores rows onto it.

    Parameters
    ----------
    n_cells : int, optional
        Cells at the first level, at most 2,000, and the most children of a cell.
        Default: a quarter of the rows, at most 200.
    depth : int, default 1
        Levels. A cell with more than three rows and an error over `quant_error` splits into the fewest
        children that are all within it.
    quant_error : float, default 0.25
    min_compression : float, optional
        Without `n_cells`, use the fewest cells of which this share is under `quant_error`.
    method : {"kmeans", "kmedians", "kmedoids"}
        A row joins the nearest centroid by the Euclidean distance, the Manhattan distance or `distance`.
    distance : {"l1", "l2"}
        A row's error is this distance from its centroid, divided by the number of features.
    error_metric : {"max", "mean"}
        How its rows' errors become a cell's.
    projection : {"sammon", "tsne", "umap"}
    normalize : bool, default True
        Whether to turn the columns into z-scores.
    n_factors : int, optional
        Map this many principal components in place of the columns.
    n_regimes : int, optional
        Ward clusters of the map. Default: chosen from the data.
    anomaly_threshold : float, optional
        Default: the error that about 1% of new rows like the training rows would reach.
    random_state : int, RandomState or None, default 0
        Used for tables of over 2,000 rows, t-SNE and UMAP. Other fits draw nothing.

    Attributes
    ----------
    cells_ : DataFrame
        By cell id, from 1: level, parent (0 at the top), n, quant_error, radius, x, y, position (in the
        1-D layout, which orders the ids) and regime. Children share the last two with their parent.
    centroids_ : DataFrame
        By cell id, in the table's units.
    sites_ : ndarray
        The centroids in `space_`, where distances are measured.
    labels_ : ndarray
        Each training row's deepest cell.
    held_out_errors_ : ndarray of shape (depth, n_rows)
        About the error that each training row would have, had it not helped to place its centroid.
    anomaly_thresholds_ : ndarray of shape (depth,)
        The error over which a row is an anomaly, at each level.
    """

    def __init__(
        self,
        n_cells: int | None = None,
        depth: int = 1,
        quant_error: float = 0.25,
        *,
        min_compression: float | None = None,
        method: str = "kmeans",
        distance: str = "l1",
        error_metric: str = "max",
        projection: str = "sammon",
        normalize: bool = True,
        n_factors: int | None = None,
        n_regimes: int | None = None,
        anomaly_threshold: float | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.n_cells = n_cells
        self.depth = depth
        self.quant_error = quant_error
        self.min_compression = min_compression
        self.method = method
        self.distance = distance
        self.error_metric = error_metric
        self.projection = projection
        self.normalize = normalize
        self.n_factors = n_factors
        self.n_regimes = n_regimes
        self.anomaly_threshold = anomaly_threshold
        self.random_state = random_state

    @property
    def quantizer(self) -> Quantizer:
        return Quantizer(self.method, self.distance, self.error_metric)

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Learn the scaling, the cells and the map from a table of shape (n_rows, n_features)."""
        with one_thread():
            table, rows = self.fit_space(X)
            sites = self.quantizer.fitter(rows, self.random_state)(self._count_cells(rows))
            if len(sites) < (self.n_cells or 0):
                raise RegimecastError(
                    f"The table has only {len(sites)} distinct rows for {self.n_cells} cells. Lower n_cells."
                )
            positions = line_up(sites)
            order = np.argsort(positions)
            return self.fit_sites(table, rows, sites[order], positions=positions[order])

    def fit_centroids(self, X: ArrayLike, centroids: ArrayLike, layout: ArrayLike | None = None) -> Self:
        """Build the map around given centroids (in the table's units, in id order) and any given x and y."""
        with one_thread():
            table, rows = self.fit_space(X)
            sites = self.space_.apply(np.asarray(centroids, dtype=float))
            return self.fit_sites(table, rows, sites, None if layout is None else np.asarray(layout, float))

    def predict(self, X: ArrayLike, level: int | None = None) -> np.ndarray:
        """Each row's cell id at a level (default: the deepest). An unsplit cell stands for itself."""
        return self._descend(self._rows(X), level) + 1

    def fit_predict(self, X: ArrayLike, y: None = None) -> np.ndarray:
        return self.fit(X).labels_

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Each row's distance from every centroid, of shape (n_rows, n_cells), in id order."""
        return cdist(self._rows(X), self.sites_, METRICS[self.quantizer.norm])

    def score_rows(self, X: ArrayLike, level: int | None = None) -> pd.DataFrame:
        """Each row's cell, regime, quant_error, its cell's radius, and whether it is an anomaly."""
        rows = self._rows(X)
        labels = self._descend(rows, level)
        errors = row_errors(rows, self.sites_, labels, self.distance)
        columns = {
            "cell": labels + 1,
            "regime": self.cells_["regime"].to_numpy()[labels],
            "quant_error": errors,
            "radius": self.cells_["radius"].to_numpy()[labels],
            "anomaly": errors > self.anomaly_thresholds_[(level or self.depth) - 1],
        }
        return pd.DataFrame(columns, X.index if isinstance(X, pd.DataFrame) else None)

    def compression(self) -> pd.DataFrame:
        """By level: n_cells, n_under (those with an error under `quant_error`) and share_under."""
        under = (self.cells_["quant_error"] < self.quant_error).groupby(self.cells_["level"])
        return under.agg(n_cells="size", n_under="sum", share_under="mean")

    def z_scores(self) -> pd.DataFrame:
        """The centroids in standard deviations from each column's mean."""
        return (self.centroids_ - self.space_.mean) / self.space_.scale

    def polygons(self) -> dict[int, np.ndarray]:
        """By cell id, at every level: the corners of a closed ring, of shape (n_corners + 1, 2)."""
        from regimecast.hvt.tessellation import tessellate

        return {cell: np.array(shape.exterior.coords) for cell, shape in tessellate(self.cells_).items()}

    def linkage(self) -> np.ndarray:
        """Ward's tree of the first level's map, in SciPy's format. Leaf i is cell i + 1."""
        return ward_tree(self.cells_.loc[self.cells_["level"] == 1, ["x", "y"]].to_numpy())

    def save(self, path: str | Path) -> None:
        """Write the fitted map as versioned JSON, without the training rows' labels and errors."""
        from regimecast.hvt.storage import save

        save(self, path)

    @staticmethod
    def load(path: str | Path) -> "HVT":
        from regimecast.hvt.storage import load

        return load(path)

    def fit_space(self, X: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """First stage of a fit: learn the scaling. Returns the table, and its rows in the fitted space."""
        self._check_parameters()
        table = self._table(X, reset=True)
        if (self.n_factors or 0) > table.shape[1]:
            raise RegimecastError(f"n_factors cannot exceed the number of columns, {table.shape[1]}.")
        self.space_ = Space.fit(table, self.normalize, self.n_factors)
        return table, self.space_.apply(table)

    def _check_parameters(self) -> None:
        for name, value in self.get_params().items():
            if name in CHOICES:
                check_choice(name, value, CHOICES[name])
            elif value is None and name not in ("depth", "quant_error"):
                continue
            elif name in COUNTS:
                check_count(name, value)
            elif name in AMOUNTS and not (isinstance(value, Real) and float(value) > 0):
                raise RegimecastError(f"{name} must be a positive number, not {value!r}.")
        if (self.min_compression or 0) > 1:
            raise RegimecastError("min_compression is a share of at most 1, such as 0.8.")
        if (self.n_cells or 0) > MOST_CELLS:
            raise RegimecastError(f"n_cells cannot exceed {MOST_CELLS}. For more cells, raise depth.")

    def _count_cells(self, rows: np.ndarray) -> int:
        """The number of first-level cells to fit to these rows."""
        if self.min_compression and not self.n_cells:
            counts = range(min(self.n_regimes or 2, len(rows)), min(len(rows), MOST_CELLS) + 1)
            return fewest_cells(
                rows, counts, self.quantizer, self.quant_error, self.min_compression, self.random_state
            )
        if (self.n_cells or 0) > len(rows):
            raise RegimecastError(
                f"n_cells={self.n_cells} exceeds the rows, n_samples={len(rows)}. Lower it."
            )
        return self.n_cells or default_cell_count(len(rows), self.n_regimes)

    def fit_sites(
        self,
        table: np.ndarray,
        rows: np.ndarray,
        sites: np.ndarray,
        layout: np.ndarray | None = None,
        positions: np.ndarray | None = None,
    ) -> Self:
        """Last stage of a fit: build everything around the first level's sites, given in id order."""
        if (self.n_regimes or 0) > len(sites):
            raise RegimecastError(
                f"{len(sites)} cells cannot form {self.n_regimes} regimes. Lower n_regimes."
            )
        rng = check_random_state(self.random_state)
        layout = project(sites, self.projection, rng.randint(2**31)) if layout is None else layout
        cells, self.sites_, members = grow(
            rows, sites, layout, self.quantizer, self.depth, self.quant_error, rng
        )
        top = top_cells(cells) - 1
        cells["position"] = (line_up(sites) if positions is None else positions)[top]
        cells["regime"] = find_regimes(layout, cells["n"].to_numpy()[: len(sites)], self.n_regimes)[top]

        if self.n_factors:
            centroids = np.array([table[own].mean(0) if len(own) else self.space_.mean for own in members])
        else:
            centroids = self.sites_ * self.space_.scale + self.space_.mean
        self.cells_ = cells
        self.centroids_ = pd.DataFrame(centroids, cells.index, getattr(self, "feature_names_in_", None))
        self.labels_, held_out = np.empty(len(rows), dtype=np.intp), []
        for level in range(1, self.depth + 1):
            for cell in cells.index[cells["level"] == level]:
                self.labels_[members[cell - 1]] = cell
            held_out.append(held_out_errors(rows, self.sites_, cells, self.labels_ - 1, self.distance))
        self.held_out_errors_ = np.array(held_out)
        self.anomaly_thresholds_ = np.array(
            [self.anomaly_threshold or usual_limit(errors) for errors in held_out]
        )
        return self

    @property
    def _n_features_out(self) -> int:
        return len(self.cells_)

    def _rows(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "cells_")
        return self.space_.apply(self._table(X, reset=False))

    def _descend(self, rows: np.ndarray, level: int | None) -> np.ndarray:
        if level is not None and level not in range(1, self.depth + 1):
            raise RegimecastError(f"There is no level {level}. Choose one from 1 to {self.depth}.")
        with one_thread():
            return descend(rows, self.sites_, self.cells_, level or self.depth, self.quantizer.norm)

    def _table(self, X: ArrayLike, reset: bool) -> np.ndarray:
        if not isinstance(X, pd.DataFrame):
            return validate_data(self, X, dtype=np.float64, reset=reset)
        table = _with_text_labels(X) if reset or hasattr(self, "feature_names_in_") else X
        validate_data(self, table, reset=reset, skip_check_array=True)
        check_columns(table)
        return check_array(table.to_numpy(float), estimator=self)


def _with_text_labels(table: pd.DataFrame) -> pd.DataFrame:
    """scikit-learn keeps and checks only labels that are text. 0, 1, ... are mere positions, and stay."""
    labels = table.columns.tolist()
    if any(type(label) is not str for label in labels) and labels != list(range(len(labels))):
        table = table.set_axis(list(map(str, labels)), axis=1)
    if table.columns.has_duplicates:
        repeated = labels[table.columns.duplicated().argmax()]
        raise RegimecastError(f"Two columns are named {repeated}. Rename one.")
    return table
