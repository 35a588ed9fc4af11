"""Lasso, ridge and elastic net, with the penalty chosen by cross-validation."""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import enet_path

from regimecast.errors import RegimecastError
from regimecast.stats.checks import as_table, check_options, check_time_order, paired
from regimecast.stats.cross_validation import time_folds
from regimecast.stats.scaling import mean_and_scale
from regimecast.support.options import (
    FoldCount,
    L1Ratio,
    PenaltyKind,
    Rule,
    Scheme,
)

N_PENALTIES = 30


@dataclass
class PenalizedRegression:
    """Minimises mean(error^2) / 2 + penalty (l1_ratio |b|_1 + (1 - l1_ratio) |b|^2 / 2).

    The predictors and the target are standardised for this, anew in each fold, so a penalty means the same
    in any units. The first five arguments are those of `PenalizedSettings`.

    Parameters
    ----------
    horizon : int
        How many periods each value of the target spans, so that folds can be kept apart.
    unpenalized : sequence of column labels
        Predictors that are never shrunk, such as the target's own past.

    Attributes
    ----------
    coef_, intercept_, penalty_
        The chosen fit, in original units.
    path_ : DataFrame
        The coefficients in original units, a row for each penalty from the strongest down.
    cv_curve_ : DataFrame
        For each penalty, the folds' mean squared `error` and its `standard_error`.
    cv_errors_ : Series
        Outcome less prediction for each tested row, at the chosen penalty.
    scales_ : Series
        Each predictor's standard deviation.
    """

    kind: PenaltyKind = "elastic_net"
    l1_ratio: L1Ratio = 0.5
    cv: Scheme = "recursive"
    n_folds: FoldCount = 5
    rule: Rule = "minimum"
    horizon: int = 1
    unpenalized: Sequence[Hashable] = ()

    def fit(self, predictors: ArrayLike, target: ArrayLike) -> Self:
        """Learn from rows in time order. Rows whose target is NaN are left out."""
        check_options(self, "kind", "l1_ratio", "cv", "n_folds", "rule")
        check_time_order(predictors)
        table, outcomes = paired(predictors, target, "Penalized regression")
        if unknown := [label for label in self.unpenalized if label not in table]:
            raise RegimecastError(f"unpenalized names {unknown[0]}, which is no predictor. Correct it.")
        values, known, free = table.to_numpy(), ~np.isnan(outcomes), table.columns.isin(self.unpenalized)
        l1_ratio = {"lasso": 1.0, "ridge": 0.0}.get(self.kind, self.l1_ratio)
        # A standardised covariance is at most 1, so a grid that looks at no data starts from an empty model.
        # With more predictors than rows, weak penalties only interpolate, and slowly.
        least = 2e-3 if known.sum() > len(free) else 3e-2
        strongest, weakest = (1 / l1_ratio, least / l1_ratio) if l1_ratio else (1e3, 1e-3)
        penalties = pd.Index(np.geomspace(strongest, weakest, N_PENALTIES), name="penalty")

        def fit_path(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return coefficient_path(values[rows], outcomes[rows], free, penalties.to_numpy(), l1_ratio)

        folds, errors = time_folds(known, self.cv, self.n_folds, self.horizon), []
        for train, test in folds:
            intercepts, slopes = fit_path(train)
            errors.append(outcomes[test, None] - intercepts - values[test] @ slopes)
        losses = np.array([np.mean(fold**2, axis=0) for fold in errors])
        mean, standard_error = losses.mean(axis=0), losses.std(axis=0, ddof=1) / np.sqrt(len(folds))
        allowed = mean.min() + (standard_error[mean.argmin()] if self.rule == "one_se" else 0)
        chosen = np.argmax(mean <= allowed)

        intercepts, slopes = fit_path(known)
        self.path_ = pd.DataFrame(slopes.T, penalties, table.columns)
        self.cv_curve_ = pd.DataFrame({"error": mean, "standard_error": standard_error}, penalties)
        self.penalty_ = float(penalties[chosen])
        self.coef_ = pd.Series(slopes[:, chosen], table.columns)
        self.intercept_ = float(intercepts[chosen])
        tested = np.concatenate([test for _, test in folds])
        self.cv_errors_ = pd.Series(np.vstack(errors)[:, chosen], table.index[tested])
        self.scales_ = pd.Series(values[known].std(axis=0), table.columns)
        return self

    def predict(self, predictors: ArrayLike) -> np.ndarray:
        table = as_table(predictors, "Penalized regression", self.coef_.index)
        return self.intercept_ + table.to_numpy() @ self.coef_.to_numpy()

    def leading_predictors(self, n: int = 10) -> pd.DataFrame:
        """The penalized predictors with the largest `effect` of one standard deviation on the target."""
        table = pd.DataFrame({"coefficient": self.coef_, "effect": self.coef_ * self.scales_})
        table = table[table["effect"] != 0].drop(index=list(self.unpenalized), errors="ignore")
        return table.sort_values("effect", key=abs, ascending=False).head(n)


def coefficient_path(
    predictors: np.ndarray, target: np.ndarray, free: np.ndarray, penalties: np.ndarray, l1_ratio: float
) -> tuple[np.ndarray, np.ndarray]:
    """Intercepts, (n_penalties,), and slopes, (n_predictors, n_penalties), in original units.

    `free` marks the unpenalized columns, and `penalties` fall.
    """
    data = np.column_stack([predictors, target])
    mean, scale = mean_and_scale(data)
    data = (data - mean) / scale
    # By Frisch-Waugh, the penalized part can be solved on what the free columns leave unexplained.
    kept, rest = data[:, :-1][:, free], data[:, np.append(~free, True)]
    explained = np.linalg.pinv(kept, rtol=1e-8) @ rest
    rest -= kept @ explained
    slopes = np.zeros((len(free), len(penalties)))
    if not free.all():
        slopes[~free] = _shrink(np.asfortranarray(rest[:, :-1]), rest[:, -1].copy(), penalties, l1_ratio)
    slopes[free] = explained[:, -1:] - explained[:, :-1] @ slopes[~free]
    slopes *= target.std() / scale[:-1, None]
    return mean[-1] - mean[:-1] @ slopes, slopes


def _shrink(predictors: np.ndarray, target: np.ndarray, penalties: np.ndarray, l1_ratio: float) -> np.ndarray:
    if not l1_ratio:
        left, singular, right = np.linalg.svd(predictors, full_matrices=False)
        weights = singular[:, None] / (singular[:, None] ** 2 + len(target) * penalties)
        return right.T @ (weights * (left.T @ target)[:, None])
    with warnings.catch_warnings():
        # Only the weakest penalties stop short, on near-duplicate columns; their folds judge them as found.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return enet_path(predictors, target, l1_ratio=l1_ratio, alphas=penalties, max_iter=300)[1]
