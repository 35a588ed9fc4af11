"""Novelty cells, and scoring through a sequence of maps that gives them a map of their own."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from sklearn.base import clone

from regimecast.errors import RegimecastError
from regimecast.hvt.estimator import HVT

NEIGHBOURS = 3
"""A few novel cells may lie together, so isolation is the distance to the third nearest."""


def find_novelty_cells(hvt: HVT) -> list[int]:
    """First-level cells whose isolation lies beyond Tukey's outer fence."""
    sites = hvt.sites_[hvt.cells_["level"] == 1]
    isolation = KDTree(sites).query(sites, k=[min(NEIGHBOURS + 1, len(sites))])[0][:, 0]
    low, high = np.quantile(isolation, [0.25, 0.75])
    return (np.flatnonzero(isolation > high + 3 * (high - low)) + 1).tolist()


def is_novel(hvt: HVT, X: ArrayLike, novelty_cells: Collection[int]) -> np.ndarray:
    """Which rows lie in the given first-level cells."""
    top = hvt.cells_.index[hvt.cells_["level"] == 1]
    if unknown := sorted(set(novelty_cells) - set(top)):
        raise RegimecastError(f"There is no first-level cell {unknown[0]}. Choose from 1 to {len(top)}.")
    return np.isin(hvt.predict(X, level=1), list(novelty_cells))


@dataclass(frozen=True, eq=False)
class LayeredHVT:
    """A base map, then one map for the rows in its novelty cells and one for the usual rows.

    The second layer works in the base map's space, so that errors are comparable throughout.
    """

    base: HVT
    novelty_cells: tuple[int, ...]
    novel: HVT
    usual: HVT

    @classmethod
    def fit(
        cls,
        base: HVT,
        X: ArrayLike,
        novelty_cells: Collection[int] | None = None,
        novel: HVT | None = None,
        usual: HVT | None = None,
    ) -> Self:
        """Fit the second layer under a fitted map. `novel` and `usual` give its settings.

        By default the cells are those of `find_novelty_cells`, and the settings are the base map's with
        the default cell count.
        """
        cells = tuple(find_novelty_cells(base) if novelty_cells is None else novelty_cells)
        chosen, rows = is_novel(base, X, cells), base.space_.apply(np.asarray(X, dtype=float))
        if chosen.all() or not chosen.any():
            raise RegimecastError(
                f"{chosen.sum()} of {len(chosen)} rows lie in novelty cells, which leaves a map empty. "
                "Name other novelty_cells, or use the base map alone."
            )
        default = clone(base).set_params(n_cells=None, n_regimes=None)
        novel, usual = (
            clone(settings or default).set_params(normalize=False, n_factors=None).fit(rows[part])
            for settings, part in ((novel, chosen), (usual, ~chosen))
        )
        return cls(base, cells, novel, usual)

    def score_rows(self, X: ArrayLike) -> pd.DataFrame:
        """Each row's base_cell, its second map (novel or usual), and its scores on that map."""
        first = self.base.score_rows(X, level=1)
        chosen = first["cell"].isin(self.novelty_cells).to_numpy()
        rows = pd.DataFrame(self.base.space_.apply(np.asarray(X, dtype=float)))
        parts = [
            hvt.score_rows(rows[part]).assign(map=name)
            for name, hvt, part in (("novel", self.novel, chosen), ("usual", self.usual, ~chosen))
            if part.any()
        ]
        second = (
            pd.concat(parts).sort_index().set_axis(first.index).assign(base_cell=first["cell"].to_numpy())
        )
        return second[["base_cell", "map", *first]]
