"""Search settings on earlier origins, and report the winner on later ones."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import yaml

from regimecast.errors import RegimecastError
from regimecast.evaluate.backtest import backtest_origins, choose_origins
from regimecast.evaluate.summary import losses, skill
from regimecast.models.registry import CHAIN, YARDSTICK, check_model_names
from regimecast.prepare.history import History
from regimecast.settings import Settings
from regimecast.settings.load import with_values

# These define the question or the data, so trials that differed in them could not be compared.
_FIXED = (
    *("name", "source", "series", "keep_other_series", "targets", "prepare"),
    *("horizon", "seed", "backtest", "expost", "tune"),
)


@dataclass(frozen=True)
class Trial:
    """One set of values to try. Trial 0 changes nothing."""

    number: int
    changes: dict[str, Any]
    settings: Settings


@dataclass(frozen=True)
class Split:
    """Origins to select on, and later ones whose outcomes the selection never sees."""

    selection: list[pd.Period]
    holdout: list[pd.Period]


@dataclass(frozen=True)
class TrialResult:
    """CRPS relative to the random walk with drift (below 1 is better); NaN where a model failed."""

    trial: Trial
    selection: float
    holdout: float
    msm_selection: float
    msm_holdout: float
    failure: str | None = None

    @property
    def metrics(self) -> dict[str, float]:
        names = ("selection", "holdout", "msm_selection", "msm_holdout")
        return {
            f"{name}_crps_ratio": getattr(self, name) for name in names if math.isfinite(getattr(self, name))
        }


@dataclass(frozen=True, eq=False)
class Tuning:
    split: Split
    results: Sequence[TrialResult]

    @cached_property
    def winner(self) -> TrialResult:
        """The lowest selection loss. msm's breaks ties, as some settings matter to the chain alone."""
        worked = [result for result in self.results if math.isfinite(result.selection)]
        if not worked:
            raise RegimecastError(f"Every trial failed. The first reason: {self.results[0].failure}")
        return min(
            worked,
            key=lambda one: (one.selection, np.nan_to_num(one.msm_selection, nan=np.inf), one.trial.number),
        )

    @property
    def table(self) -> pd.DataFrame:
        rows = [
            {
                "trial": one.trial.number,
                **one.trial.changes,
                **one.metrics,
                "winner": one is self.winner,
                "failure": one.failure,
            }
            for one in self.results
        ]
        return pd.DataFrame(rows).sort_values("trial", ignore_index=True)

    def winner_yaml(self) -> str:
        """A config file for `refresh`."""
        selection, holdout = self.split.selection, self.split.holdout
        values = self.winner.trial.settings.model_dump(mode="json", exclude_unset=True, exclude={"tune"})
        return (
            f"# Selected on origins {selection[0]} to {selection[-1]}, so backtests of those are in-sample.\n"
            f"# On origins {holdout[0]} to {holdout[-1]} its CRPS was {self.winner.holdout:.3f} "
            "of a drifting random walk's.\n"
        ) + yaml.safe_dump(values, sort_keys=False, allow_unicode=True)


def split_origins(history: History, settings: Settings) -> Split:
    origins = choose_origins(history, settings, bounded=True)
    holdout = origins[-math.ceil(len(origins) * settings.tune.holdout) :]
    selection = [origin for origin in origins if origin + settings.horizon <= holdout[0]]
    if len(selection) < 2:
        raise RegimecastError(
            f"Origins {origins[0]} to {origins[-1]} leave under two to select on. "
            "Set an earlier backtest.start or a smaller tune.holdout."
        )
    return Split(selection, holdout)


def plan_trials(history: History, settings: Settings, split: Split) -> list[Trial]:
    """The present settings, then the grid, sampled if it exceeds `tune.max_trials`."""
    grid = settings.tune.grid or _default_grid(
        len(history.at(split.selection[0], settings.backtest.window).levels)
    )
    for key, values in grid.items():
        if key.split(".")[0] in _FIXED:
            raise RegimecastError(
                f"tune.grid cannot vary {key}, since its trials could not be compared. Remove it."
            )
        if not values:
            raise RegimecastError(f"tune.grid gives no value for {key}. List some, or remove it.")
        for value in values:
            check_model_names(with_values(settings, {key: value}))

    size = math.prod(len(values) for values in grid.values())
    trials = [Trial(0, {}, settings)]
    for pick in sorted(random.Random(settings.seed).sample(range(size), min(size, settings.tune.max_trials))):
        places = np.unravel_index(pick, [len(values) for values in grid.values()])
        changes = {key: values[place] for (key, values), place in zip(grid.items(), places, strict=True)}
        trials.append(Trial(len(trials), changes, with_values(settings, changes)))
    return trials


def run_trial(history: History, trial: Trial, split: Split) -> TrialResult:
    """A model that fails at any origin gets no score, so that all trials are judged on the same origins."""
    model = trial.settings.tune.model
    models = list(dict.fromkeys((model, CHAIN, YARDSTICK)))
    ratios: dict[str, float] = {}
    failures = []
    for part, origins in (("selection", split.selection), ("holdout", split.holdout)):
        result = backtest_origins(history, trial.settings, origins, models)
        rows = losses(result.table)
        ratio = (1 - skill(rows, YARDSTICK)).drop(result.failures["model"].unique(), errors="ignore")
        ratios |= {part: float(ratio.get(model, np.nan)), f"msm_{part}": float(ratio.get(CHAIN, np.nan))}
        failures += list(result.failures["failure"])
    return TrialResult(trial, **ratios, failure=failures[0] if failures else None)


def tune(history: History, settings: Settings) -> Tuning:
    """The whole search, in this process."""
    split = split_origins(history, settings)
    return Tuning(
        split, [run_trial(history, trial, split) for trial in plan_trials(history, settings, split)]
    )


def _default_grid(n_periods: int) -> dict[str, tuple[Any, ...]]:
    return {
        "hvt.n_cells": (max(n_periods // 12, 8), max(n_periods // 6, 9), None),
        "hvt.n_regimes": (4, 6, None),
        "msm.n_neighbours": (1, 3, 5),
        "regime.use_map": (True, False),
    }
