"""Vector quantization by k-means, k-medians and k-medoids."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial.distance import cdist, pdist
from sklearn.utils import check_random_state

from regimecast.hvt.space import METRICS, group_means, members_of, nearest, row_errors

Seed = int | np.random.RandomState | None

SMALL = 2000
"""Up to this many rows, the start is Ward's tree: far better than random starts when cells are small."""
SAMPLE_PER_CELL = 200
"""A longer table is fitted on a sample first, then polished on all rows."""
ROUNDS, POLISHING_ROUNDS = 100, 8
TOLERANCE = 1e-3
"""Lloyd's rounds end when no more than this share of rows changes cell."""
MEDOID_CANDIDATES = 64
SAME = 1e-7
"""Rows closer than this, relative to the whole table, differ by rounding alone."""


@dataclass(frozen=True)
class Quantizer:
    """How sites (centroids in the fitted space) are found, and how their errors are measured."""

    method: str = "kmeans"
    distance: str = "l1"
    error_metric: str = "max"

    @property
    def norm(self) -> str:
        """The distance that the method minimises, by which a row joins a cell."""
        return {"kmeans": "l2", "kmedians": "l1"}.get(self.method, self.distance)

    def fitter(self, rows: np.ndarray, seed: Seed) -> Callable[[int], np.ndarray]:
        """Return a function from a cell count to sites. They are fewer if the distinct rows are."""
        if len(rows) > SMALL:
            return lambda n_cells: self._fit_long(rows, n_cells, check_random_state(seed))
        tree = ward_tree(rows)

        def fit(n_cells: int) -> np.ndarray:
            labels = cut(tree, n_cells)
            return self.refine(rows, self.centres(rows, labels, labels.max() + 1))

        return fit

    def refine(self, rows: np.ndarray, sites: np.ndarray, rounds: int = ROUNDS) -> np.ndarray:
        """Move sites to a local optimum, and drop those that no row can fill."""
        labels = np.full(len(rows), -1)
        for _ in range(rounds):
            previous, labels = labels, self._assign_to_all(rows, sites)
            sites = self.centres(rows, labels, labels.max() + 1)
            if np.mean(labels != previous) <= TOLERANCE:
                break
        if self.method == "kmeans" and len(rows) <= SMALL:
            sites = _hartigan(rows, labels)
        return sites[np.bincount(nearest(rows, sites, self.norm), minlength=len(sites)) > 0]

    def centres(self, rows: np.ndarray, labels: np.ndarray, n_cells: int) -> np.ndarray:
        """The mean, median or medoid of each cell, none of which is empty."""
        if self.method == "kmeans":
            return group_means(rows, labels, n_cells)
        centre = self._medoid if self.method == "kmedoids" else lambda cell: np.median(cell, axis=0)
        return np.array([centre(rows[members]) for members in members_of(labels, n_cells)])

    def measure(self, rows: np.ndarray, sites: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each row's cell, and each cell's error and radius (its largest row error)."""
        labels = nearest(rows, sites, self.norm)
        errors, radii = row_errors(rows, sites, labels, self.distance), np.zeros(len(sites))
        np.maximum.at(radii, labels, errors)
        if self.error_metric == "max":
            return labels, radii, radii
        return labels, group_means(errors[:, None], labels, len(sites))[:, 0], radii

    def _fit_long(self, rows: np.ndarray, n_cells: int, rng: np.random.RandomState) -> np.ndarray:
        from sklearn.cluster import kmeans_plusplus

        size = max(SAMPLE_PER_CELL * n_cells, SMALL + 1)
        sample = rows if len(rows) <= size else rows[rng.choice(len(rows), size, replace=False)]
        sites = self.refine(sample, kmeans_plusplus(sample, n_cells, random_state=rng)[0])
        if sample is rows:
            return sites
        # Repeats stand in for cells that the sample could not fill; the rest of the table may.
        return self.refine(rows, np.resize(sites, (n_cells, rows.shape[1])), POLISHING_ROUNDS)

    def _assign_to_all(self, rows: np.ndarray, sites: np.ndarray) -> np.ndarray:
        """Nearest sites, with each empty cell given a distinct row from among the worst fitted."""
        labels = nearest(rows, sites, self.norm)
        empty = np.flatnonzero(np.bincount(labels, minlength=len(sites)) == 0)
        if not len(empty):
            return labels
        errors = row_errors(rows, sites, labels, self.norm)
        for cell in empty:
            if errors.max() <= SAME * rows.std():
                break
            copies = (rows == rows[errors.argmax()]).all(axis=1)
            labels[copies], errors[copies] = cell, 0
        return np.unique(labels, return_inverse=True)[1]

    def _medoid(self, cell: np.ndarray) -> np.ndarray:
        metric, candidates = METRICS[self.distance], cell
        if len(cell) > MEDOID_CANDIDATES:
            from_median = cdist(cell, np.median(cell, axis=0, keepdims=True), metric)[:, 0]
            candidates = cell[np.argpartition(from_median, MEDOID_CANDIDATES)[:MEDOID_CANDIDATES]]
        return candidates[cdist(candidates, cell, metric).sum(axis=1).argmin()]


def ward_tree(points: np.ndarray) -> np.ndarray:
    """Ward's linkage in SciPy's format; empty for one point."""
    return ward(pdist(points)) if len(points) > 1 else np.empty((0, 4))


def cut(tree: np.ndarray, n_groups: int) -> np.ndarray:
    """Labels from 0 for that many groups of a linkage, even if heights tie. Equal points stay together."""
    if not len(tree):
        return np.zeros(1, dtype=int)
    ranked = tree.copy()
    ranked[:, 2] = np.cumsum(tree[:, 2] > SAME * tree[:, 2].max())
    return fcluster(ranked, n_groups, "maxclust") - 1


def _hartigan(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Move single rows while that lowers the sum of squares, which escapes most of Lloyd's optima."""
    n_cells, every = labels.max() + 1, np.arange(len(rows))
    sites, counts = group_means(rows, labels, n_cells), np.bincount(labels).astype(float)
    squares = cdist(rows, sites, "sqeuclidean")
    for _ in range(ROUNDS):
        saved = squares[every, labels] * (counts / np.maximum(counts - 1, 1) * (counts > 1))[labels]
        added = squares * (counts / (counts + 1))
        added[every, labels] = np.inf
        targets = added.argmin(axis=1)
        gains = saved - added[every, targets]
        movers = np.flatnonzero(gains > 1e-9 * saved.mean())
        if not len(movers):
            break
        # A gain holds only while both of its cells are unchanged.
        touched = np.zeros(n_cells, dtype=bool)
        for row in movers[np.argsort(-gains[movers])]:
            source, target = labels[row], targets[row]
            if not (touched[source] or touched[target]):
                for cell, change in ((source, -1), (target, 1)):
                    counts[cell] += change
                    sites[cell] += change * (rows[row] - sites[cell]) / counts[cell]
                    touched[cell] = True
                labels[row] = target
        squares[:, touched] = cdist(rows, sites[touched], "sqeuclidean")
    return group_means(rows, labels, n_cells)
