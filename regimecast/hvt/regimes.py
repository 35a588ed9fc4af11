"""Regimes: Ward clusters of the map."""

import numpy as np
from scipy.spatial.distance import cdist

from regimecast.hvt.quantize import cut, ward_tree

MOST_REGIMES = 8
"""The most that are chosen unasked."""
READABLE_COUNT, COST = 4.5, 0.008
"""Where the data show no clear count, a small cost on distance from four or five regimes settles it."""


def find_regimes(layout: np.ndarray, sizes: np.ndarray, n_regimes: int | None = None) -> np.ndarray:
    """Each cell's regime, numbered from 1 in the order of their cells' mean position in `layout`.

    Without `n_regimes`, the count is the one with the best `usefulness`.
    """
    tree = ward_tree(layout)
    counts = [n_regimes] if n_regimes else range(2, min(MOST_REGIMES, max(len(layout) - 1, 2)) + 1)
    distances = cdist(layout, layout)
    cuts = {count: cut(tree, count) for count in counts}
    labels = cuts[
        max(cuts, key=lambda n: usefulness(distances, cuts[n], sizes) - COST * (n - READABLE_COUNT) ** 2)
    ]
    mean_position = np.bincount(labels, np.arange(len(labels))) / np.bincount(labels)
    return np.argsort(np.argsort(mean_position))[labels] + 1


def usefulness(distances: np.ndarray, labels: np.ndarray, sizes: np.ndarray) -> float:
    """The silhouette of the rows, times the chance that two rows lie in different regimes.

    The silhouette alone prefers one outlier against everything else, which tells a reader nothing.
    """
    if not labels.any():
        return 0
    membership = np.eye(labels.max() + 1)[labels] * sizes[:, None]
    totals, every = np.maximum(membership.sum(axis=0), 1), np.arange(len(labels))
    mean_distance = distances @ membership / totals
    within = mean_distance[every, labels]
    mean_distance[every, labels] = np.inf
    between = mean_distance.min(axis=1)
    silhouette = np.average((between - within) / np.maximum(between, within), weights=sizes)
    return silhouette * (1 - ((totals / totals.sum()) ** 2).sum())
