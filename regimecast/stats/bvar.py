"""A Bayesian vector autoregression in levels, with a conjugate prior and a common volatility."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import solve_triangular

from regimecast.stats.common_volatility import CommonVolatility

GRIDS = {
    "overall": (0.025, 0.05, 0.1, 0.14, 0.2, 0.3, 0.5, 1.0),
    "sums": (0.01, 0.1, 0.3, 1.0),
    "seasons": (0.001, 0.3, 3.0),
}
"""The values of each `Tightness` among which the marginal likelihood chooses."""
N_ROUNDS = 3
"""Of estimating the periods' weights and the coefficients in turn."""
N_DRAWS = 100
"""Of the coefficients and the covariance. The paths share them equally."""
FLAT = 1e-6
"""The constant's prior precision."""


@dataclass(frozen=True)
class Tightness:
    """Prior standard deviations, in units of the errors. Smaller is tighter.

    Attributes
    ----------
    overall : float
        Of a first lag around a random walk's. Lag k has 1 / k of it (the Minnesota prior).
    sums : float
        Of the step that follows when a series has stood one standard deviation from its mean at every lag.
    seasons : float
        Of a season's own constant.
    """

    overall: float = 0.2
    sums: float = 1.0
    seasons: float = 0.3


@dataclass(frozen=True)
class Posterior:
    """Y = X B + E, where Sigma ~ inverse Wishart(scatter, dof) and B ~ N(mean, Sigma x (root root')^-1)."""

    mean: np.ndarray
    root: np.ndarray
    scatter: np.ndarray
    dof: int
    log_evidence: float
    """The log marginal likelihood, less terms that depend only on the numbers of rows and series."""

    @classmethod
    def of(cls, moments: np.ndarray, n_rows: int, precision: np.ndarray) -> Self:
        """Update the prior that has mean 0, this precision, and the identity as the mean of Sigma.

        `moments` is [X Y]' [X Y].
        """
        k = len(precision)
        n = len(moments) - k
        root = np.linalg.cholesky(moments[:k, :k] + precision)
        explained = solve_triangular(root, moments[:k, k:], lower=True)
        scatter = np.eye(n) + moments[k:, k:] - explained.T @ explained
        dof = n + 2 + n_rows
        narrowing = np.log(root.diagonal() / np.linalg.cholesky(precision).diagonal()).sum()
        evidence = -n * narrowing - dof / 2 * np.linalg.slogdet(scatter)[1]
        return cls(solve_triangular(root, explained, lower=True, trans="T"), root, scatter, dof, evidence)

    @property
    def covariance(self) -> np.ndarray:
        """The mean of Sigma."""
        return self.scatter / (self.dof - len(self.scatter) - 1)

    def draw(self, n_draws: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Draws of B, as (draw, term, series), and of a matrix R with R'R = Sigma."""
        k, n = self.mean.shape
        # Bartlett's decomposition of a Wishart matrix.
        bartlett = np.triu(rng.standard_normal((n_draws, n, n)), 1)
        bartlett[:, range(n), range(n)] = np.sqrt(rng.chisquare(self.dof - np.arange(n), (n_draws, n)))
        roots = np.linalg.inv(bartlett).mT @ np.linalg.cholesky(self.scatter).T
        noise = solve_triangular(self.root, rng.standard_normal((k, n_draws * n)), lower=True, trans="T")
        return self.mean + noise.reshape(k, n_draws, n).swapaxes(0, 1) @ roots, roots


@dataclass
class BayesianVAR:
    """Regresses every series' step on a constant, the season, and `n_lags` levels of all series.

    The priors are those of Giannone, Lenza and Primiceri (2015) but for the sum of coefficients, which is
    scaled by each series' spread and not by its first level, so that no result depends on a base year.

    Attributes
    ----------
    tightness_ : Tightness
    posterior_ : Posterior
        For series in units of `scale_`. The terms are the lags, newest first, the seasons and the constant.
    volatility_ : CommonVolatility
    weights_ : ndarray
        How much each period counts, from the one after the first `n_lags` to the last with every series.
    """

    n_lags: int = 13
    n_seasons: int = 12

    def fit(self, steps: np.ndarray) -> Self:
        """Learn from the changes of the levels, as (period, series), oldest first.

        NaN marks late starts, gaps and the ragged edge.
        """
        known = ~np.isnan(steps)
        end = len(steps) - known[::-1].argmax(axis=0).max()
        spread = np.sqrt(np.pi / 2) * np.nanmean(np.abs(steps - np.nanmedian(steps, axis=0)), axis=0)
        # A straight line has no errors to measure it by.
        self.scale_ = np.maximum(spread, 0.01 * np.nanmean(np.abs(steps), axis=0)) + 1e-100
        self._edge, self._end = steps[end:] / self.scale_, end
        outcomes, unexplained = _filled(steps[:end] / self.scale_)
        levels = np.vstack([np.zeros(len(spread)), outcomes.cumsum(axis=0)])
        levels -= levels.mean(axis=0)
        lags = np.hstack([levels[self.n_lags - 1 - lag : len(levels) - lag] for lag in range(self.n_lags)])
        terms = np.hstack([lags, self._calendar(np.arange(self.n_lags - 1, end + 1))])[:-1]
        self._recent, self._level_spread = lags[-1], levels.std(axis=0)
        self._estimate(terms, outcomes[self.n_lags - 1 :], unexplained[self.n_lags - 1 :])
        return self

    def simulate(self, horizon: int, n_paths: int, rng: np.random.Generator) -> np.ndarray:
        """Steps as (path, period, series), from the start of the ragged edge to `horizon` after its end.

        On the edge, a period's missing steps are drawn given its known ones.
        """
        n, covariance = len(self.scale_), self.posterior_.covariance
        precision = np.linalg.inv(covariance)
        slopes, roots = self.posterior_.draw(min(N_DRAWS, n_paths), rng)
        shape = (len(slopes), -(-n_paths // len(slopes)))
        given = np.vstack([self._edge, np.full((horizon, n), np.nan)])
        steps, n_terms = np.empty((len(given), *shape, n)), len(self._recent)
        # Newest first, so that every period's lags are one slice.
        levels = np.empty((*shape, len(given) * n + n_terms))
        levels[..., -n_terms:] = self._recent
        log_variance, dof = np.full(shape, self._log_variance), self.volatility_.dof
        for period, calendar in enumerate(self._calendar(self._end + np.arange(len(given)))):
            at, known = (len(given) - period) * n, ~np.isnan(given[period])
            expected = levels[..., at : at + n_terms] @ slopes[:, :n_terms]
            expected += (calendar @ slopes[:, n_terms:])[:, None]
            size = np.sqrt(np.exp(log_variance) * dof / rng.chisquare(dof, shape))
            errors = size[..., None] * (rng.standard_normal((*shape, n)) @ roots)
            gain = np.linalg.solve(covariance[np.ix_(known, known)], covariance[known])
            errors += (given[period] - expected - errors)[..., known] @ gain
            steps[period] = expected + errors
            levels[..., at - n : at] = levels[..., at : at + n] + steps[period]
            log_variance = self.volatility_.advance(log_variance, np.vecdot(errors @ precision, errors))
        return (steps.reshape(len(given), -1, n)[:, :n_paths] * self.scale_).swapaxes(0, 1)

    def _estimate(self, terms: np.ndarray, outcomes: np.ndarray, unexplained: np.ndarray) -> None:
        n, rows = outcomes.shape[1], np.hstack([terms, outcomes])
        errors, covariance = outcomes - np.median(outcomes, axis=0), np.eye(n)
        self.tightness_ = Tightness()
        for remaining in reversed(range(N_ROUNDS)):
            precision = np.linalg.inv(covariance)
            distances = np.vecdot(errors @ precision, errors) + unexplained @ precision.diagonal()
            self.volatility_ = CommonVolatility.fit(distances, n)
            log_variances = self.volatility_.filter(distances)
            self.weights_ = self.volatility_.weight(log_variances[:-1], distances)
            self._log_variance = log_variances[-1]
            weighted = rows * np.sqrt(self.weights_)[:, None]
            moments = weighted.T @ weighted
            moments[-n:, -n:] += np.diag(self.weights_ @ unexplained)
            if not remaining:
                self.tightness_ = self._likeliest(moments)
            self.posterior_ = self._posterior(moments, self.tightness_)
            errors, covariance = outcomes - terms @ self.posterior_.mean, self.posterior_.covariance

    def _likeliest(self, moments: np.ndarray) -> Tightness:
        """Search each grid in turn, from the textbook's values."""
        best = Tightness()
        for name, grid in GRIDS.items():
            candidates = [replace(best, **{name: value}) for value in grid]
            best = max(candidates, key=lambda tightness: self._posterior(moments, tightness).log_evidence)
        return best

    def _posterior(self, moments: np.ndarray, tightness: Tightness) -> Posterior:
        minnesota = np.repeat(np.arange(1, self.n_lags + 1) / tightness.overall, len(self.scale_)) ** 2
        precision = np.diag(np.r_[minnesota, np.full(self.n_seasons, tightness.seasons**-2), FLAT])
        sums = np.diag(self._level_spread / tightness.sums) ** 2
        precision[: len(minnesota), : len(minnesota)] += np.tile(sums, (self.n_lags, self.n_lags))
        return Posterior.of(moments, len(self.weights_), precision)

    def _calendar(self, periods: np.ndarray) -> np.ndarray:
        seasons = np.eye(self.n_seasons)[periods % self.n_seasons] - 1 / self.n_seasons
        return np.column_stack([seasons, np.ones(len(periods))])


def _filled(steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Steps whose holes hold what the longer series imply, and the variance that each fill leaves out."""
    known, mean = ~np.isnan(steps), np.nanmean(steps, axis=0)
    centred, unexplained = steps - mean, np.zeros(steps.shape)
    order = np.argsort(-known.sum(axis=0), kind="stable")
    for rank, column in enumerate(order):
        if (seen := known[:, column]).all():
            continue
        others, own = centred[:, order[:rank]], centred[seen, column]
        # A ridge under which the others explain half of the variance beforehand.
        slopes = np.linalg.solve(others[seen].T @ others[seen] + rank * np.eye(rank), others[seen].T @ own)
        centred[~seen, column] = others[~seen] @ slopes
        unexplained[~seen, column] = np.mean((own - others[seen] @ slopes) ** 2)
    return centred + mean, unexplained
