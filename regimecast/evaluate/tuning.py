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
from regimecast.evaluate.backtest import Backtest, backtest_origins, choose_origins
from regimecast.evaluate.significance import CONFIDENCE, diebold_mariano
from regimecast.evaluate.summary import losses, skill
from regimecast.evaluate.tuning_grid import default_grid
from regimecast.models.registry import YARDSTICK, check_model_names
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
    overlap: int
    """How many origins in a row share outcomes."""


@dataclass(frozen=True, eq=False)
class TrialResult:
    """CRPS relative to the random walk with drift (below 1 is better); NaN where a model failed."""

    trial: Trial
    selection: float
    holdout: float
    by_origin: tuple[float, ...]
    """The same at each selection origin, as a mean over the series."""
    failure: str | None = None

    @property
    def metrics(self) -> dict[str, float]:
        names = ("selection", "holdout")
        return {
            f"{name}_crps_ratio": getattr(self, name) for name in names if math.isfinite(getattr(self, name))
        }


@dataclass(frozen=True, eq=False)
class Tuning:
    split: Split
    results: Sequence[TrialResult]

    @cached_property
    def ranked(self) -> list[TrialResult]:
        """The trials that worked, by rising selection loss."""
        if not (worked := [result for result in self.results if math.isfinite(result.selection)]):
            raise RegimecastError(f"Every trial failed. The first reason: {self.results[0].failure}")
        return sorted(worked, key=lambda one: (one.selection, one.trial.number))

    @cached_property
    def pvalues(self) -> dict[int, float]:
        """By trial, the chance that luck gives some trial such a gain on the present settings.

        The paired test is one-sided, and multiplied by the number of trials that forecast otherwise.
        It is NaN with too few origins.
        """
        present = self.results[0]
        if present not in self.ranked:
            return {}
        rivals = [one for one in self.ranked if one.by_origin != present.by_origin]
        n_tests, pvalues = len({one.by_origin for one in rivals}), {}
        for one in rivals:
            statistic, two_sided = diebold_mariano(
                np.array(one.by_origin), np.array(present.by_origin), self.split.overlap
            )
            one_sided = two_sided / 2 if statistic < 0 else 1 - two_sided / 2
            pvalues[one.trial.number] = float(np.minimum(n_tests * one_sided, 1))
        return pvalues

    @cached_property
    def winner(self) -> TrialResult:
        """The best trial whose gain is beyond noise, else the present settings, unless those failed."""
        present = self.results[0]
        if present not in self.ranked:
            return self.ranked[0]
        return next(
            one
            for one in self.ranked
            if one is present or self.pvalues.get(one.trial.number, 1) < 1 - CONFIDENCE
        )

    @property
    def verdict(self) -> str:
        """Who wins and why, in whole sentences."""
        present, best, number = self.results[0], self.ranked[0].trial.number, self.winner.trial.number
        if self.winner is not present:
            why = (
                f"its gain is beyond noise (p = {self.pvalues[number]:.3f})"
                if self.pvalues
                else "the present settings failed"
            )
            return f"Trial {number} wins: {why}. Only its held-out figure is out of sample."
        if best not in self.pvalues:
            return "The present settings stay: no trial did better."
        if math.isnan(self.pvalues[best]):
            return (
                f"The present settings stay: {len(self.split.selection)} origins are too few to tell "
                f"trial {best}'s gain from noise. Set an earlier backtest.start or a smaller tune.holdout."
            )
        return (
            f"The present settings stay: trial {best}'s gain is within noise (p = {self.pvalues[best]:.2f})."
        )

    @property
    def table(self) -> pd.DataFrame:
        rows = [
            {
                "trial": one.trial.number,
                **one.trial.changes,
                **one.metrics,
                "pvalue": self.pvalues.get(one.trial.number, np.nan),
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
    return Split(selection, holdout, math.ceil(settings.horizon / (origins[1] - origins[0]).n))


def plan_trials(history: History, settings: Settings, split: Split) -> list[Trial]:
    """The present settings, then the grid, sampled if it exceeds `tune.max_trials`."""
    grid = settings.tune.grid or default_grid(
        settings, history.at(split.selection[0], settings.backtest.window)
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
        trial = Trial(len(trials), changes, with_values(settings, changes))
        if settings.tune.grid or trial.settings.model_dump() != settings.model_dump():
            trials.append(trial)
    return trials


def run_trial(history: History, trial: Trial, split: Split) -> TrialResult:
    """A model that fails at any origin gets no score, so that all trials are judged on the same origins."""
    model = trial.settings.tune.model
    selection, holdout = (
        backtest_origins(history, trial.settings, origins, list(dict.fromkeys((model, YARDSTICK))))
        for origins in (split.selection, split.holdout)
    )
    by_origin = tuple(selection.losses_by_origin.get(model, ()))
    failure = next(iter([*selection.failures["failure"], *holdout.failures["failure"]]), None)
    return TrialResult(trial, _ratio(selection, model), _ratio(holdout, model), by_origin, failure)


def tune(history: History, settings: Settings) -> Tuning:
    """The whole search, in this process."""
    split = split_origins(history, settings)
    return Tuning(
        split, [run_trial(history, trial, split) for trial in plan_trials(history, settings, split)]
    )


def _ratio(result: Backtest, model: str) -> float:
    if model in result.failures["model"].array:
        return np.nan
    return float(1 - skill(losses(result.table), YARDSTICK).get(model, np.nan))
