"""This month's map, matched to last month's so that a reader recognises it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.base import clone

from regimecast.hvt.estimator import HVT
from regimecast.hvt.hierarchy import top_cells
from regimecast.hvt.matching import inherit_numbers, regroup
from regimecast.hvt.projection import align, line_up, project, stress
from regimecast.hvt.regimes import MOST_REGIMES, find_regimes, usefulness
from regimecast.hvt.space import group_means, nearest, one_thread
from regimecast.markov.regime_names import name_regimes
from regimecast.markov.state_map import StateMap, map_states, training_states
from regimecast.panel import Panel
from regimecast.settings import Settings
from regimecast.stats.discrete import tally

LEAST_SHARED = 2 / 3
"""Of the series, the periods and the cell count, for the last map to be worth continuing."""
LEAST_CORRELATION = 0.7
"""Of the typical series with its last version. Below it, these are other data under the same names."""
LEAST_QUALITY = 0.75
"""The layout and the regimes each give way to a fresh fit's once they are only this good by comparison."""
NOTICEABLE = 0.1
"""The share of periods in another regime, or of the layout's variance moved, that earns a note."""


def continue_map(previous: StateMap, panel: Panel, settings: Settings) -> StateMap:
    """Refit the map from where `previous` left it, keeping cell ids, regimes, names and orientation.

    The maps are tied through the periods that they share, so revisions, rebasing and a few added or
    dropped series do no harm. `notes` tells when something had to be drawn afresh.
    """
    fresh = map_states(panel, settings)
    if reason := _obstacle(previous, fresh):
        return _restarted(fresh, reason)
    features, hvt = fresh.features, clone(fresh.hvt)
    shared = features.index.isin(previous.states.index)
    before = _path(previous).loc[features.index[shared]]

    with one_thread():
        table, rows = hvt.fit_space(features)
        sites = _carry_cells(hvt, rows, shared, before["cell"].to_numpy() - 1, len(fresh.cells))
        labels = nearest(rows, sites, hvt.quantizer.norm)
        layout = _carry_layout(
            hvt.projection, settings.seed, sites, labels[shared], before[["x", "y"]].to_numpy()
        )
        positions = line_up(sites)
        positions *= -1 if np.cov(positions[labels[shared]], before["position"])[0, 1] < 0 else 1
        hvt.fit_sites(table, rows, sites, layout, positions)

    regimes = _carry_regimes(hvt, layout, labels, shared, before["regime"].to_numpy() - 1)
    hvt.cells_["regime"] = regimes[top_cells(hvt.cells_) - 1] + 1
    states = training_states(hvt, features)
    names = name_regimes(panel, features, states["regime"], previous.regime_names)
    continued = StateMap(panel, hvt, features, states, names)
    return replace(continued, notes=tuple(_notes(previous, continued)))


def _obstacle(previous: StateMap, fresh: StateMap) -> str | None:
    old, new = previous.features, fresh.features
    for what, first, second in (
        ("series", old.columns, new.columns),
        ("periods", old.index, new.index),
        ("number of cells", previous.cells.index, fresh.cells.index),
    ):
        if first.isin(second).sum() < LEAST_SHARED * max(len(first), len(second)):
            return f"the {what} changed too much"
    with np.errstate(all="ignore"):  # A constant series has no correlation.
        if not old.corrwith(new).abs().median() >= LEAST_CORRELATION:
            return "the past values changed too much"
    for setting in ("method", "projection", "n_factors"):
        if getattr(previous.hvt, setting) != getattr(fresh.hvt, setting):
            return f"hvt.{setting} changed"
    return None


def _restarted(fresh: StateMap, reason: str) -> StateMap:
    note = f"The map was drawn afresh because {reason}, so its cells and regimes are not the last map's."
    return replace(fresh, notes=(note,))


def _carry_cells(hvt: HVT, rows: np.ndarray, shared: np.ndarray, old: np.ndarray, n_cells: int) -> np.ndarray:
    """Sites in id order, starting from the old cells of the shared periods."""
    quantizer, kept = hvt.quantizer, np.unique(old, return_inverse=True)[1]
    start = quantizer.centres(rows[shared], kept, kept.max() + 1)
    labels = regroup(rows, nearest(rows, start, quantizer.norm), n_cells, n_cells)
    sites = quantizer.refine(rows, quantizer.centres(rows, labels, labels.max() + 1))
    common = tally(nearest(rows[shared], sites, quantizer.norm), old, (len(sites), old.max() + 1))
    return sites[np.argsort(inherit_numbers(common))]


def _carry_layout(
    projection: str, seed: int, sites: np.ndarray, labels: np.ndarray, old_places: np.ndarray
) -> np.ndarray:
    """x and y for each site, from the old places of the shared periods, whose new cells are `labels`."""
    start = group_means(old_places, labels, len(sites))[_nearest_known(sites, labels)]
    layout, redrawn = (project(sites, projection, seed, guess) for guess in (start, None))
    if LEAST_QUALITY * stress(sites, layout) > stress(sites, redrawn):
        layout = redrawn
    return align(layout, layout[labels], old_places)


def _carry_regimes(
    hvt: HVT, layout: np.ndarray, labels: np.ndarray, shared: np.ndarray, old: np.ndarray
) -> np.ndarray:
    """Each cell's regime, from 0. A state unlike any before founds a regime, if the count is free."""
    n_old, sizes, labels = old.max() + 1, np.bincount(labels), labels[shared]
    carried = tally(labels, old, (len(layout), n_old)).argmax(axis=1)[_nearest_known(layout, labels)]
    regimes = regroup(
        layout, carried, hvt.n_regimes or min(n_old, MOST_REGIMES), hvt.n_regimes or MOST_REGIMES
    )
    redrawn, distances = find_regimes(layout, sizes, hvt.n_regimes) - 1, cdist(layout, layout)
    if usefulness(distances, regimes, sizes) < LEAST_QUALITY * usefulness(distances, redrawn, sizes):
        regimes = redrawn
    return inherit_numbers(tally(regimes[labels], old, (regimes.max() + 1, n_old)))[regimes]


def _nearest_known(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each cell, itself if it holds a shared period, or else the nearest that does."""
    known = np.unique(labels)
    return known[cdist(points, points[known]).argmin(axis=1)]


def _path(state_map: StateMap) -> pd.DataFrame:
    return state_map.states.join(state_map.cells[["x", "y", "position"]], on="cell")


def _notes(previous: StateMap, continued: StateMap) -> Iterator[str]:
    before, after = _path(previous).align(_path(continued), join="inner", axis=0)
    if (after[["x", "y"]] - before[["x", "y"]]).var().sum() > NOTICEABLE * before[["x", "y"]].var().sum():
        yield "The cells were laid out anew, to draw their distances more truly."
    if (moved := (after["regime"] != before["regime"]).mean()) > NOTICEABLE:
        yield f"The regimes were regrouped: {moved:.0%} of past periods changed regime."
    for regime, name in continued.regime_names.items():
        if regime not in previous.regime_names:
            yield f"Regime {regime} is new: {name}."
        elif name != (old_name := previous.regime_names[regime]):
            yield f"Regime {regime} is now “{name}”; it was “{old_name}”."
