"""The map of a panel's states: which cell each period lies in, and how the economy moves between cells."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from regimecast.errors import RegimecastError
from regimecast.hvt.estimator import HVT, default_cell_count
from regimecast.hvt.space import members_of, nearest, one_thread
from regimecast.hvt.storage import decode, encode, read_document, write_document
from regimecast.markov.regime_names import name_regimes
from regimecast.markov.repair import Repair, repair
from regimecast.markov.transitions import Transitions
from regimecast.panel import Panel
from regimecast.prepare.imputation import impute
from regimecast.settings import Settings
from regimecast.settings.map import HVTSettings
from regimecast.stats.discrete import distinct_rows

Imputation = Literal["median", "em"]

KIND = "regimecast state map"
FEWEST_PERIODS = 8
ENOUGH_YEARS = 3
"""With less well-covered history than this, periods in which few series are known are mapped too."""


@dataclass(frozen=True, eq=False)
class StateMap:
    """A fitted map and a panel's path through its first level. Never changed in place.

    Attributes
    ----------
    features : DataFrame
        Period by series, in transformed units, without holes. The calendar may have gaps.
    states : DataFrame
        By period: cell, regime, quant_error, radius, anomaly. The last row is the origin's.
    given_names : dict, optional
        Regime names that were stored or carried over.
    notes : tuple of str
        What a reader should know about how this map differs from the last, in whole sentences.
    """

    panel: Panel
    hvt: HVT
    features: pd.DataFrame
    states: pd.DataFrame
    given_names: dict[int, str] | None = None
    notes: tuple[str, ...] = ()

    @cached_property
    def cells(self) -> pd.DataFrame:
        """By cell id, from 1: n, quant_error, radius, x, y, position (in the 1-D layout) and regime."""
        cells = self.hvt.cells_
        return cells[cells["level"] == 1].drop(columns=["level", "parent"])

    @cached_property
    def centroids(self) -> pd.DataFrame:
        """Cell by series, in transformed units."""
        return self.hvt.centroids_.iloc[: len(self.cells)]

    @property
    def n_regimes(self) -> int:
        return int(self.cells["regime"].max())

    @cached_property
    def regime_names(self) -> dict[int, str]:
        return self.given_names or name_regimes(self.panel, self.features, self.states["regime"])

    @cached_property
    def latest_name(self) -> str:
        """The latest period's regime name or, if it is unlike its regime's average, words of its own."""
        latest = self.states["regime"].iloc[-1:]
        return name_regimes(self.panel, self.features, latest, self.regime_names)[latest.item()]

    @property
    def compression(self) -> float:
        """The share of cells whose error is under `hvt.quant_error`."""
        return float((self.cells["quant_error"] < self.hvt.quant_error).mean())

    @cached_property
    def transitions(self) -> Transitions:
        return Transitions.count(self.states["cell"], len(self.cells))

    def repair(self, n_neighbours: int = 3) -> Repair:
        layout = np.column_stack([self.cells["x"], self.cells["y"]])
        return repair(self.transitions, layout, self.cells["regime"].to_numpy(), n_neighbours)

    def locate(self, values: np.ndarray) -> np.ndarray:
        """Cell ids for transformed values of shape (..., n_series).

        A row with NaN is placed by its known series; with none known, in the most average cell.
        """
        space, norm = self.hvt.space_, self.hvt.quantizer.norm
        table = np.reshape(values, (-1, np.shape(values)[-1]))
        known = np.isfinite(table)
        partial = np.flatnonzero(~known.all(axis=1))
        if len(partial):
            table = np.where(known, table, space.mean)
        labels = nearest(space.apply(table), self.hvt.sites_[: len(self.cells)], norm)
        if len(partial):
            centroids = space.z_scores(self.centroids.to_numpy())
            patterns, groups = distinct_rows(known[partial])
            for columns, members in zip(patterns, members_of(groups, len(patterns)), strict=True):
                if columns.any():
                    scores = space.z_scores(table[partial[members]])
                    labels[partial[members]] = nearest(scores[:, columns], centroids[:, columns], norm)
        return labels.reshape(np.shape(values)[:-1]) + 1


def map_states(panel: Panel, settings: Settings) -> StateMap:
    """Fit the map to all that the panel holds, and to nothing else. The last few results are remembered."""
    return _map_states(panel, settings.hvt, settings.prepare.imputation, settings.seed)


@lru_cache(maxsize=4)
def _map_states(panel: Panel, settings: HVTSettings, imputation: Imputation, seed: int) -> StateMap:
    with one_thread():
        features = map_features(panel, imputation)
    hvt = unfitted_hvt(features, settings, seed).fit(features)
    return StateMap(panel, hvt, features, training_states(hvt, features))


def map_features(panel: Panel, imputation: Imputation) -> pd.DataFrame:
    """The transformed series without holes, in the periods in which at least half of them are known.

    A series' last value stands in for those not yet released, for up to a year.
    """
    values = panel.transformed.to_numpy(copy=True)
    for column, lag in enumerate(panel.lags):
        values[len(values) - lag :][: panel.per_year, column] = values[-lag - 1, column]
    known = np.isfinite(values)
    values[~known] = np.nan
    kept = known.mean(axis=1) >= 0.5
    if kept.sum() < ENOUGH_YEARS * panel.per_year:
        kept = known.any(axis=1)
    kept[-1] = True
    if kept.sum() < FEWEST_PERIODS:
        raise RegimecastError(
            f"Only {kept.sum()} periods up to {panel.origin} have transformed values, but a map needs "
            f"{FEWEST_PERIODS}. Give a longer history or a later origin."
        )
    return impute(pd.DataFrame(values[kept], panel.levels.index[kept], panel.levels.columns), imputation)


def unfitted_hvt(features: pd.DataFrame, settings: HVTSettings, seed: int) -> HVT:
    """The estimator that the settings describe, if these features can fill it."""
    n_periods, n_series = features.shape
    if (settings.n_cells or 0) > n_periods:
        default = default_cell_count(n_periods, settings.n_regimes)
        raise RegimecastError(
            f"hvt.n_cells is {settings.n_cells}, but only {n_periods} periods up to {features.index[-1]} "
            f"can be mapped. Lower it (the default would be {default}), or use more history."
        )
    if (settings.n_factors or 0) > n_series:
        raise RegimecastError(f"hvt.n_factors is {settings.n_factors}. Lower it to the {n_series} series.")
    return HVT(**settings.model_dump(), random_state=seed)


def training_states(hvt: HVT, features: pd.DataFrame) -> pd.DataFrame:
    """Score the periods on which the map was fitted."""
    states = hvt.score_rows(features, level=1)
    if hvt.anomaly_threshold is None:
        # The strangest periods get a cell to themselves, and with it an error of zero.
        states["anomaly"] = hvt.held_out_errors_[0] > hvt.anomaly_thresholds_[0]
    return states


def save_state_map(state_map: StateMap, path: str | Path) -> None:
    periods = state_map.features.index
    content = {
        "hvt": encode(state_map.hvt),
        "frequency": periods.freqstr,
        "periods": periods.asi8,
        "features": state_map.features.to_numpy(),
        "states": state_map.states.to_dict("list"),
        "regime_names": state_map.regime_names,
        "notes": state_map.notes,
    }
    write_document(path, KIND, content)


def load_state_map(path: str | Path, panel: Panel) -> StateMap:
    """The map as it was saved, with its own periods and series. `panel` is only attached to it."""

    def build(document: dict[str, Any]) -> StateMap:
        hvt = decode(document["hvt"])
        periods = pd.PeriodIndex.from_ordinals(
            document["periods"], freq=document["frequency"], name=panel.levels.index.name
        )
        features = pd.DataFrame(document["features"], periods, hvt.centroids_.columns)
        names = {int(regime): name for regime, name in document["regime_names"].items()}
        states = pd.DataFrame(document["states"], periods)
        return StateMap(panel, hvt, features, states, names, tuple(document["notes"]))

    return read_document(path, KIND, build)
