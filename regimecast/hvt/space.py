"""The space in which cells are fitted, and distances within it."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist
from threadpoolctl import ThreadpoolController

METRICS = {"l1": "cityblock", "l2": "euclidean"}
BLOCK = 2**16
"""Numbers worked on at a time, so that they stay in the processor's cache."""


@dataclass(frozen=True)
class Space:
    """Z-scores of a table's columns, or their leading principal components."""

    mean: np.ndarray
    scale: np.ndarray
    loadings: np.ndarray | None = None

    @classmethod
    def fit(cls, table: np.ndarray, normalize: bool, n_factors: int | None) -> Self:
        mean, scale = table.mean(axis=0), np.ones(table.shape[1])
        if normalize and len(table) > 1:
            deviation = table.std(axis=0, ddof=1)
            scale = np.where(deviation > 1e-12 * np.abs(mean), deviation, 1)
        if n_factors is None:
            return cls(mean, scale)
        _, spreads, vectors = np.linalg.svd(cls(mean, scale).z_scores(table), full_matrices=False)
        variances, vectors = spreads[:n_factors] ** 2 / max(len(table) - 1, 1), vectors[:n_factors].T
        vectors = vectors * np.where(vectors.sum(axis=0) < 0, -1, 1)
        # Factors keep their relative sizes and have a mean variance of 1, so errors read as for z-scores.
        return cls(mean, scale, vectors / (np.sqrt(variances.mean()) or 1))

    def z_scores(self, table: np.ndarray) -> np.ndarray:
        scores = np.subtract(table, self.mean, order="C")
        scores /= self.scale
        return scores

    def apply(self, table: np.ndarray) -> np.ndarray:
        return self.z_scores(table) if self.loadings is None else self.z_scores(table) @ self.loadings


def nearest(rows: np.ndarray, sites: np.ndarray, norm: str) -> np.ndarray:
    """Position of the site nearest to each row, in memory that does not grow with the rows."""
    labels = np.empty(len(rows), dtype=np.intp)
    across, half_squares = np.ascontiguousarray(-sites.T), (sites**2).sum(axis=1) / 2
    for block in _blocks(len(rows), len(sites)):
        if norm == "l2":
            ranking = rows[block] @ across
            ranking += half_squares
        else:
            ranking = cdist(rows[block], sites, METRICS[norm])
        labels[block] = ranking.argmin(axis=1)
    return labels


def row_errors(rows: np.ndarray, sites: np.ndarray, labels: np.ndarray, norm: str) -> np.ndarray:
    """Each row's distance from its own site, divided by the number of columns."""
    errors = np.empty(len(rows))
    for block in _blocks(*rows.shape):
        errors[block] = np.linalg.norm(rows[block] - sites[labels[block]], 1 if norm == "l1" else 2, axis=1)
    return errors / rows.shape[1]


def group_means(rows: np.ndarray, labels: np.ndarray, n_groups: int) -> np.ndarray:
    """Mean row of each group; zeros for an empty group."""
    sums = np.column_stack([np.bincount(labels, column, n_groups) for column in rows.T])
    return sums / np.maximum(np.bincount(labels, minlength=n_groups), 1)[:, None]


def members_of(labels: np.ndarray, n_groups: int) -> list[np.ndarray]:
    """Row positions of each group."""
    return np.split(np.argsort(labels, kind="stable"), np.bincount(labels, minlength=n_groups).cumsum()[:-1])


def one_thread() -> AbstractContextManager:
    """Threads add up in another order, and a layout magnifies the last digit. They also slow small sums."""
    return _thread_pools().limit(limits=1)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _blocks(n_rows: int, width: int) -> list[slice]:
    step = max(BLOCK // width, 64)
    return [slice(start, start + step) for start in range(0, n_rows, step)]
