"""The logistic model of one context: the next symbol given lagged covariates."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import LinAlgWarning
from scipy.special import log_softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

LEAST_PENALTY = 1e-10
"""Too small to move a proper fit, but it keeps the slopes finite where covariates separate the outcomes."""


@dataclass(frozen=True, eq=False)
class ContextLogit:
    """A multinomial logit on the covariates 1 to `lags` rows back.

    Attributes
    ----------
    intercepts : ndarray of shape (n_states,)
        Minus infinity for a state that never followed the context.
    slopes : ndarray of shape (lags * n_covariates, n_states)
        Lag 1 first.
    """

    lags: int
    intercepts: np.ndarray
    slopes: np.ndarray

    @classmethod
    def fit(
        cls, codes: np.ndarray, values: np.ndarray, rows: np.ndarray, lags: int, n_states: int, penalty: float
    ) -> Self:
        """Fit on `rows` with up to `lags` lags: as many as the data can tell apart."""
        counts = np.bincount(codes[rows], minlength=n_states)
        seen = np.flatnonzero(counts)
        if len(seen) < 2:
            counts, lags = counts + 1, 0
        while lags and not (values.size and _has_full_rank(_lagged(values, rows, lags))):
            lags -= 1
        with np.errstate(divide="ignore"):
            intercepts = np.log(counts / counts.sum())
        slopes = np.zeros((lags * values.shape[1], n_states))
        if lags:
            logit = LogisticRegression(C=1 / max(penalty, LEAST_PENALTY), solver="newton-cholesky", tol=1e-9)
            with warnings.catch_warnings():
                # Under separation the likelihood reaches its bound although the slopes never settle.
                warnings.simplefilter("ignore", ConvergenceWarning)
                warnings.simplefilter("ignore", LinAlgWarning)
                logit.fit(_lagged(values, rows, lags), codes[rows])
            # For two outcomes, scikit-learn reports the second's coefficients alone.
            reported = seen[-len(logit.coef_) :]
            intercepts[seen] = 0
            intercepts[reported], slopes[:, reported] = logit.intercept_, logit.coef_.T
        return cls(lags, intercepts, slopes)

    @property
    def n_parameters(self) -> int:
        return len(self.intercepts) - 1 + len(self.slopes) * (int(np.isfinite(self.intercepts).sum()) - 1)

    def log_probabilities(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return log_softmax(self.intercepts + _lagged(values, rows, self.lags) @ self.slopes, axis=1)


def _lagged(values: np.ndarray, rows: np.ndarray, lags: int) -> np.ndarray:
    return values[rows[:, None] - np.arange(1, lags + 1)].reshape(len(rows), lags * values.shape[1])


def _has_full_rank(design: np.ndarray) -> bool:
    with_intercept = np.column_stack([np.ones(len(design)), design])
    return np.linalg.matrix_rank(with_intercept, rtol=1e-7) > design.shape[1]
