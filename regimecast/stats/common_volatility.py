"""One changing variance for all the errors of a system, with Student's t tails."""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from scipy.special import gammaln

CANDIDATES = np.array(list(product((0.8, 0.95, 0.99), (0.0, 0.05, 0.1, 0.2, 0.4), (4, 6, 10, 30)))).T
"""The persistences, reactions and degrees of freedom among which the likelihood chooses."""
LIMIT = 2 * np.log(20)
"""Errors stay within 20 times their usual size either way, or a pegged spell would get infinite weight."""


@dataclass(frozen=True)
class CommonVolatility:
    """Errors e_t are multivariate t with scale matrix exp(h_t) Sigma, where h moves with its own score:

        h_{t+1} = persistence h_t + reaction (dof + n + 2) / dof ((dof + n) / (dof + d_t) d_t / n - 1)

    and d_t = e_t' Sigma^-1 e_t / exp(h_t). The score is bounded, so one wild period moves h only a little.
    """

    n_series: int
    persistence: float | np.ndarray
    reaction: float | np.ndarray
    dof: float | np.ndarray

    @classmethod
    def fit(cls, distances: np.ndarray, n_series: int) -> Self:
        """The likeliest candidate for `distances`, which are e_t' Sigma^-1 e_t in time order."""
        every = cls(n_series, *CANDIDATES)
        log_variances, dof = every.filter(distances)[:-1], CANDIDATES[-1]
        tails = (dof + n_series) * np.log1p(distances[:, None] * np.exp(-log_variances) / dof)
        constant = gammaln((dof + n_series) / 2) - gammaln(dof / 2) - n_series / 2 * np.log(dof)
        likelihood = constant - (n_series * log_variances + tails).mean(axis=0) / 2
        return cls(n_series, *CANDIDATES[:, likelihood.argmax()].tolist())

    def filter(self, distances: np.ndarray) -> np.ndarray:
        """Each period's h, from the periods before it, and then the next period's."""
        log_variances = [np.zeros(np.shape(self.persistence))]
        for distance in distances:
            log_variances.append(self.advance(log_variances[-1], distance))
        return np.array(log_variances)

    def advance(self, log_variance: np.ndarray, distance: np.ndarray) -> np.ndarray:
        score = self.weight(log_variance, distance) * (distance / self.n_series) - 1
        score *= (self.dof + self.n_series + 2) / self.dof
        return np.minimum(np.maximum(self.persistence * log_variance + self.reaction * score, -LIMIT), LIMIT)

    def weight(self, log_variance: np.ndarray, distance: np.ndarray) -> np.ndarray:
        """The expected precision of a period, relative to Sigma's, once its error is seen."""
        return (self.dof + self.n_series) / (self.dof * np.exp(log_variance) + distance)
