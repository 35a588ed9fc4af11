"""What `tune` searches by default: only settings that move the tuned model's paths."""

from typing import Any

from regimecast.errors import RegimecastError
from regimecast.models.bvar import MAX_SERIES
from regimecast.models.registry import CHAIN, PUBLISHED
from regimecast.panel import Panel
from regimecast.settings import Settings

Grid = dict[str, tuple[Any, ...]]

OWN_AXES: dict[str, Grid] = {
    "regime": {"regime.use_map": (True, False)},
    "hmix": {"hmix.n_clusters": (3, 5, 8), "hmix.n_hidden": (2, 3, 4)},
    "dlm": {"dlm.structure": ("linear", "constant")},
    "arma": {"arma.order": (None, (0, 0), (1, 0), (1, 1), (2, 1))},
    "garch": {"arma.order": (None, (0, 0), (1, 0), (1, 1), (2, 1))},
    "penalized": {
        "penalized.kind": ("elastic_net", "lasso", "ridge"),
        "penalized.rule": ("minimum", "one_se"),
    },
    "factor": {"factor.method": ("pca", "pls"), "factor.selection": ("bic", "cv")},
}


def default_grid(settings: Settings, first: Panel) -> Grid:
    """The axes of `tune.model`. Their values suit `first`, the shortest panel that a trial sees."""
    model = settings.tune.model
    if model == PUBLISHED:
        return {"ensemble.members": _line_ups(settings.ensemble.members, first)}
    if model == CHAIN:
        n_periods = len(first.levels)
        return {
            "hvt.n_cells": (max(n_periods // 12, 8), max(n_periods // 6, 9), None),
            "hvt.method": ("kmeans", "kmedians"),
            **({"msm.n_neighbours": (1, 3, 5)} if settings.msm.repair else {}),
        }
    if model not in OWN_AXES:
        raise RegimecastError(
            f"{model} has no settings to search. Choose another tune.model, or give tune.grid."
        )
    return OWN_AXES[model]


def _line_ups(members: tuple[str, ...], panel: Panel) -> tuple[tuple[str, ...], ...]:
    """The members with one more, and with one fewer."""
    others = ["regime", "autoregression", "drift"] + ["bvar"] * (len(panel.series) <= MAX_SERIES)
    more = [(*members, other) for other in others if other not in members]
    fewer = [tuple(name for name in members if name != left_out) for left_out in members]
    return (*more, *filter(None, fewer))
