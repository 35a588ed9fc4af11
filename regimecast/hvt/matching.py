"""Keeping a grouping recognisable while the points under it change."""

import numpy as np
from scipy.cluster.hierarchy import to_tree
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from regimecast.hvt.quantize import ward_tree
from regimecast.hvt.space import members_of

WORTHWHILE = 1.5
"""A group splits unasked only if that saves this many times what the cheapest merger costs."""


def regroup(points: np.ndarray, labels: np.ndarray, fewest: int, most: int) -> np.ndarray:
    """Split and merge as few groups as will give an allowed count and leave no worthwhile exchange.

    Savings and costs are in the within-group sum of squares. Labels come back renumbered from 0.
    """
    groups = [members for members in members_of(labels, labels.max() + 1) if len(members)]
    splits = [_best_split(points, members) for members in groups]
    while True:
        costs = _merger_costs(points, groups)
        widest = max(range(len(groups)), key=lambda group: splits[group][0])
        saving, halves = splits[widest]
        others = np.arange(len(groups)) != widest
        worthwhile = saving > WORTHWHILE * costs[others][:, others].min(initial=np.inf)
        if len(groups) > most:
            old = sorted(divmod(int(costs.argmin()), len(groups)), reverse=True)
            new = [np.concatenate([groups[group] for group in old])]
        elif saving > 0 and (len(groups) < fewest or worthwhile):
            old, new = [widest], halves
        else:
            break
        for group in old:
            del groups[group], splits[group]
        groups += new
        splits += [_best_split(points, members) for members in new]
    labels = np.empty_like(labels)
    for label, members in enumerate(groups):
        labels[members] = label
    return labels


def inherit_numbers(shared: np.ndarray) -> np.ndarray:
    """Number the new groups from 0 so that as many points as possible keep their number."""
    n_new, n_old = shared.shape
    return linear_sum_assignment(np.pad(shared, [(0, 0), (0, max(n_new - n_old, 0))])[:, :n_new], True)[1]


def _best_split(points: np.ndarray, members: np.ndarray) -> tuple[float, list[np.ndarray]]:
    if len(members) == 1:
        return 0, []
    tree = ward_tree(points[members])
    first = np.isin(np.arange(len(members)), to_tree(tree).left.pre_order())
    return tree[-1, 2] ** 2 / 2, [members[first], members[~first]]


def _merger_costs(points: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
    means = np.array([points[members].mean(axis=0) for members in groups])
    inverse_sizes = 1 / np.array([len(members) for members in groups])
    costs = cdist(means, means, "sqeuclidean") / np.add.outer(inverse_sizes, inverse_sizes)
    np.fill_diagonal(costs, np.inf)
    return costs
