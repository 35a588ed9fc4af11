"""Principal components and partial least squares, and how many factors to keep."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA

from regimecast.errors import RegimecastError
from regimecast.stats.checks import as_table, check_options, paired
from regimecast.stats.scaling import mean_and_scale
from regimecast.support.options import (
    FactorCount,
    FactorMethod,
    Share,
)

MAX_BAI_NG = 8


@dataclass
class Factors:
    """A few weighted averages of the standardised predictors. The arguments are those of `FactorSettings`.

    Either method takes its count from the principal components, and has no more factors than the data's rank.

    Attributes
    ----------
    n_factors_ : int
    explained_ : Series
        The share of the predictors' variance in each principal component, kept or not.
    loadings_ : DataFrame of shape (n_predictors, n_factors_)
        Each predictor's correlation with each factor.
    """

    method: FactorMethod = "pca"
    count: FactorCount = "bai_ng"
    variance: Share = 0.5

    def fit(self, predictors: ArrayLike, target: ArrayLike | None = None) -> Self:
        """Only partial least squares uses the target, and then leaves out the rows where it is NaN."""
        check_options(self, "method", "count", "variance")
        table = as_table(predictors, "A factor model")
        if not len(table):
            raise RegimecastError("The predictors have no rows. Pass at least one.")
        if self.method == "pls":
            if target is None:
                raise RegimecastError("Partial least squares needs a target. Pass one, or use method pca.")
            table, outcomes = paired(table, target, "Partial least squares")
            table, outcomes = table[~np.isnan(outcomes)], outcomes[~np.isnan(outcomes)]
        self.mean_, self.scale_ = mean_and_scale(table.to_numpy())
        scaled = (table.to_numpy() - self.mean_) / self.scale_

        shares, weights = _principal_components(scaled)
        weights = weights[:, : self._count(shares, *scaled.shape)]
        if self.method == "pls" and weights.size:
            weights = _partial_least_squares(scaled, outcomes, weights.shape[1])
        self.weights_ = weights / mean_and_scale(scaled @ weights)[1]
        self.n_factors_ = weights.shape[1]
        self.explained_ = pd.Series(shares, pd.RangeIndex(1, len(shares) + 1, name="component"))
        names = [f"F{number}" for number in range(1, self.n_factors_ + 1)]
        self.loadings_ = pd.DataFrame(scaled.T @ (scaled @ self.weights_) / len(scaled), table.columns, names)
        return self

    def transform(self, predictors: ArrayLike) -> pd.DataFrame:
        """The factors F1, F2, ... of each row. On the fitted rows they have mean 0 and variance 1."""
        table = as_table(predictors, "A factor model", self.loadings_.index)
        scores = (table.to_numpy() - self.mean_) / self.scale_ @ self.weights_
        return pd.DataFrame(scores, table.index, self.loadings_.columns)

    def _count(self, shares: np.ndarray, n_periods: int, n_series: int) -> int:
        if self.count == "variance":
            return int(np.searchsorted(shares.cumsum(), self.variance - 1e-9)) + 1
        if self.count == "bai_ng":
            return max(1, int(bai_ng_criterion(shares, n_periods, n_series).argmin())) if len(shares) else 0
        return self.count


def bai_ng_criterion(shares: np.ndarray, n_periods: int, n_series: int) -> np.ndarray:
    """IC_p2 of Bai and Ng (2002) for 0, 1, ... factors, from the components' shares of the variance.

    IC(k) = log V(k) + k (N + T) / (N T) log min(N, T), where V(k) is the share that k factors leave.
    It falls without bound as k nears the rank, so it stops at half of that, and at 8.
    """
    left = 1 - np.append(0, shares[: min(MAX_BAI_NG, len(shares) // 2)].cumsum())
    cost = (n_series + n_periods) / (n_series * n_periods) * np.log(min(n_series, n_periods))
    return np.log(left) + cost * np.arange(len(left))


def _principal_components(scaled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Shares of the variance and weights, (n_predictors, rank), of the components that have any variance."""
    if not scaled.any():
        return np.empty(0), np.empty((scaled.shape[1], 0))
    pca = PCA(svd_solver="covariance_eigh" if len(scaled) >= scaled.shape[1] else "full").fit(scaled)
    real = pca.explained_variance_ratio_ > 1e-10
    return pca.explained_variance_ratio_[real], pca.components_[real].T


def _partial_least_squares(scaled: np.ndarray, target: np.ndarray, count: int) -> np.ndarray:
    mean, scale = mean_and_scale(target)
    with warnings.catch_warnings():
        # Once nothing of the target is left, the remaining factors are zero, as they should be.
        warnings.filterwarnings("ignore", "y residual is constant")
        return PLSRegression(count, scale=False).fit(scaled, (target - mean) / scale).x_rotations_
