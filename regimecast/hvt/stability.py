"""Whether a map would look the same with a few cells more or fewer."""

from dataclasses import dataclass

import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from regimecast.errors import RegimecastError
from regimecast.hvt.estimator import HVT
from regimecast.hvt.projection import align


@dataclass(frozen=True, eq=False)
class Stability:
    """Maps at neighbouring cell counts, turned to match the chosen one.

    Attributes
    ----------
    maps : dict
        By cell count, the chosen map included.
    table : DataFrame
        By cell count, agreement with the chosen map, where 1 is perfect. cells and regimes: the adjusted
        Rand index of the rows' grouping. layout: the share of variance in the rows' places that is shared.
    """

    maps: dict[int, HVT]
    table: pd.DataFrame
    n_cells: int

    @property
    def agreement(self) -> float:
        """The mean agreement of the other maps' cells with the chosen map's."""
        return float(self.table["cells"].drop(self.n_cells).mean())


def stability(hvt: HVT, X: ArrayLike, reach: int = 3) -> Stability:
    """Refit the first level, on the table that `hvt` was fitted to, at `reach` cell counts either side."""
    chosen, n_cells = _placed(hvt, X), int(hvt.compression()["n_cells"].iloc[0])
    places, n_regimes = chosen[["x", "y"]].to_numpy(), int(hvt.cells_["regime"].max())
    maps = {n_cells: hvt}
    for count in range(max(n_cells - reach, 2), n_cells + reach + 1):
        if count == n_cells:
            continue
        try:
            other = clone(hvt).set_params(n_cells=count, depth=1, n_regimes=min(n_regimes, count)).fit(X)
        except RegimecastError:  # The table has no more distinct rows.
            break
        layout = other.cells_[["x", "y"]].to_numpy()
        other.cells_[["x", "y"]] = align(layout, layout[other.labels_ - 1], places)
        maps[count] = other

    maps = dict(sorted(maps.items()))
    scores = [_agreement(chosen, _placed(other, X)) for other in maps.values()]
    return Stability(maps, pd.DataFrame(scores, pd.Index(maps, name="n_cells")), n_cells)


def _placed(hvt: HVT, X: ArrayLike) -> pd.DataFrame:
    return hvt.cells_.loc[hvt.predict(X, level=1)]


def _agreement(chosen: pd.DataFrame, other: pd.DataFrame) -> dict[str, float]:
    places = chosen[["x", "y"]].to_numpy()
    moved = ((other[["x", "y"]].to_numpy() - places) ** 2).mean()
    return {
        "cells": adjusted_rand_score(chosen.index, other.index),
        "regimes": adjusted_rand_score(chosen["regime"], other["regime"]),
        "layout": 1 - moved / (places.var(axis=0).mean() or 1),
    }
