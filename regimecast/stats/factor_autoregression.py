"""A factor-augmented autoregression that forecasts one horizon directly."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.linalg import solve_triangular

from regimecast.stats.checks import check_count, check_options, check_time_order, paired
from regimecast.stats.cross_validation import time_folds
from regimecast.stats.factors import Factors
from regimecast.stats.lags import future_mean, lagged
from regimecast.stats.scaling import mean_and_scale
from regimecast.support.options import (
    Selection,
)

FACTOR_LAGS = 2
ROWS_PER_TERM = 8
"""A candidate with fewer training rows for each coefficient is not considered."""

Candidate = tuple[int, int, int]
"""How many factors, lags of each factor, and lags of the series."""


@dataclass
class FactorAutoregression:
    """Regresses the mean of a series' next `horizon` values on its own lags and on lags of factors.

    The factors on offer are ranked by what they add to the own lags, so the fifth can enter without the
    second. `selection` then chooses how many enter, and how many lags. Lag 0 is the current period.
    Every recursive fold estimates, ranks and (under BIC) chooses for itself.

    Attributes
    ----------
    factors_ : Factors
        Fitted on all rows.
    coef_ : Series
        The chosen terms, by (source, lag). The source is "own" or a factor's name.
    intercept_ : float
    forecast_ : float
        The mean of the `horizon` values after the last row.
    cv_errors_ : Series
        Outcome less prediction for each tested row.
    """

    factors: Factors = field(default_factory=Factors)
    selection: Selection = "bic"
    horizon: int = 1
    max_lags: int = 12

    def fit(
        self,
        predictors: ArrayLike,
        series: ArrayLike,
        shared: dict[int, tuple[Factors, np.ndarray]] | None = None,
    ) -> Self:
        """Learn from rows in time order. The series may have NaN.

        Principal components do not depend on the target. Fits on the same predictors and `factors` can
        pass the same `shared` dict, which keeps those of the first n rows, and their scores, under n.
        """
        check_options(self, "selection")
        check_count("max_lags", self.max_lags, 0)
        check_time_order(predictors)
        table, values = paired(predictors, series, "The factor autoregression")
        outcomes, own = future_mean(values, self.horizon), lagged(values, self.max_lags)
        known = ~np.isnan(outcomes)
        shared = {} if shared is None or self.factors.method == "pls" else shared

        def fit_candidates(train: np.ndarray, test: np.ndarray, n_seen: int) -> _Candidates:
            if n_seen not in shared:
                target = np.where(np.isin(np.arange(n_seen), train), outcomes[:n_seen], np.nan)
                factors = Factors(self.factors.method, self.factors.count, self.factors.variance)
                factors.fit(table.iloc[:n_seen], target)
                shared[n_seen] = factors, factors.transform(table).to_numpy()
            return _Candidates(own, shared[n_seen][1], outcomes, train, test, self.horizon)

        folds = time_folds(known, horizon=self.horizon)
        fits = [fit_candidates(train, test, test[0]) for train, test in folds]
        final = fit_candidates(np.flatnonzero(known), np.array([len(table) - 1]), len(table))
        if self.selection == "bic":
            chosen, predictions = final.best(), [fit.predictions[fit.best()] for fit in fits]
        else:
            common = [key for key in final.predictions if all(key in fit.predictions for fit in fits)]
            stacked = {key: [fit.predictions[key] for fit in fits] for key in common}
            truth = np.concatenate([outcomes[test] for _, test in folds])
            chosen = min(common, key=lambda key: np.sum((truth - np.concatenate(stacked[key])) ** 2))
            predictions = stacked[chosen]

        tested = np.concatenate([test for _, test in folds])
        self.cv_errors_ = pd.Series(outcomes[tested] - np.concatenate(predictions), table.index[tested])
        self.factors_ = shared[len(table)][0]
        self.intercept_, self.coef_ = final.coefficients(chosen)
        self.forecast_ = float(final.predictions[chosen][0])
        return self


class _Candidates:
    """Every candidate regression on one set of training rows, with its BIC and its test predictions."""

    def __init__(
        self,
        own: np.ndarray,
        scores: np.ndarray,
        outcomes: np.ndarray,
        train: np.ndarray,
        test: np.ndarray,
        horizon: int,
    ) -> None:
        n_rows, n_terms = len(train), len(train) // ROWS_PER_TERM
        # A lag from before the first row, or from a gap, is taken to be average.
        own = np.nan_to_num(own[:, :n_terms], nan=outcomes[train].mean())
        self.n_own = own.shape[1]
        self.labels = [("own", lag) for lag in range(self.n_own)]
        self.labels += [(f"F{i + 1}", lag) for i in range(scores.shape[1]) for lag in range(FACTOR_LAGS)]
        factor_lags = (lagged(factor, FACTOR_LAGS) for factor in scores.T)
        data = np.nan_to_num(np.column_stack([own, *factor_lags, outcomes]))
        self.mean, self.scale = mean_and_scale(data[train])
        self.unit = outcomes[train].std()
        data = (data - self.mean) / self.scale
        # The small ridge keeps exact duplicates, such as a lone series and its own factor, solvable.
        self.moments = data[train].T @ data[train] / n_rows + 1e-8 * np.eye(data.shape[1])
        self.ranked, tested = self._rank_factors(), data[test].T

        self.bic: dict[Candidate, float] = {}
        self.predictions: dict[Candidate, np.ndarray] = {}
        sizes = [(k, m) for k in range(1, len(self.ranked) + 1) for m in range(1, FACTOR_LAGS + 1)]
        for k, m in [(0, 0), *(size for size in sizes if size[0] * size[1] <= n_terms)]:
            # With the own lags last, one Cholesky factor solves the regression for every count of them.
            columns = [*self._columns((k, m, min(self.n_own, n_terms - k * m))), -1]
            root = np.linalg.cholesky(self.moments[np.ix_(columns, columns)])
            gains = np.append(0, root[-1, :-1])
            rotated = solve_triangular(root, tested[columns], lower=True)[:-1]
            fitted = np.cumsum(gains[:, None] * np.vstack([np.zeros(len(test)), rotated]), axis=0)
            left = self.moments[-1, -1] - np.cumsum(gains**2)
            # Overlapping outcomes count each piece of evidence `horizon` times, so factors pay as often.
            costs = np.log(n_rows) * (k * m * horizon + np.arange(len(left) - k * m))
            for p, bic in enumerate(n_rows * np.log(left[k * m :]) + costs):
                self.bic[k, m, p] = bic
                self.predictions[k, m, p] = self.mean[-1] + self.unit * fitted[k * m + p]

    def best(self) -> Candidate:
        return min(self.bic, key=self.bic.__getitem__)

    def coefficients(self, candidate: Candidate) -> tuple[float, pd.Series]:
        columns = self._columns(candidate)
        slopes = np.linalg.solve(self.moments[np.ix_(columns, columns)], self.moments[columns, -1])
        slopes *= self.unit / self.scale[columns]
        labels = pd.MultiIndex.from_tuples([self.labels[i] for i in columns], names=["source", "lag"])
        return float(self.mean[-1] - self.mean[columns] @ slopes), pd.Series(slopes, labels)

    def _rank_factors(self) -> np.ndarray:
        """Each factor's first column, by falling partial correlation with the outcome given the own lags."""
        own, rest = slice(self.n_own), slice(self.n_own, None)
        explained = self.moments[rest, own] @ np.linalg.solve(self.moments[own, own], self.moments[own, rest])
        partial = self.moments[rest, rest] - explained
        gains = (partial[-1] ** 2 / partial.diagonal())[:-1:FACTOR_LAGS]
        return self.n_own + FACTOR_LAGS * np.argsort(-gains)

    def _columns(self, candidate: Candidate) -> list[int]:
        k, m, p = candidate
        return [*(first + lag for first in self.ranked[:k] for lag in range(m)), *range(p)]
