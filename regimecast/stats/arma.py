"""ARMA processes and the random walk: fitting, simulation and forecasts."""

from dataclasses import dataclass
from itertools import product, starmap
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import OptimizeResult, least_squares
from scipy.signal import lfilter, lfiltic
from statsmodels.tsa.arima_process import ArmaProcess
from statsmodels.tsa.innovations.arma_innovations import arma_innovations
from statsmodels.tsa.statespace.tools import constrain_stationary_univariate

from regimecast.errors import RegimecastError
from regimecast.stats.checks import as_series, check_count
from regimecast.stats.scaling import mean_and_scale

BURN_IN = 1000
"""Simulated periods that are thrown away, so that a path forgets its start."""
SEARCH_LIMIT = 15
"""Bound on the search's parameters. It keeps partial autocorrelations under 0.998, clear of a unit root."""


@dataclass(frozen=True)
class ARMAProcess:
    """y[t] = constant + ar[0] y[t-1] + ... + e[t] + ma[0] e[t-1] + ..., with Gaussian e of `variance`."""

    constant: float = 0.0
    ar: tuple[float, ...] = ()
    ma: tuple[float, ...] = ()
    variance: float = 1.0
    integrated: ClassVar[bool] = False

    def __post_init__(self) -> None:
        for name in ("ar", "ma"):  # (0.8) for (0.8,) is an easy slip.
            object.__setattr__(self, name, tuple(np.ravel(getattr(self, name)).tolist()))
        if not self.variance >= 0:
            raise RegimecastError(f"ARMA cannot have variance {self.variance}. Give 0 or more.")
        if not ArmaProcess(*self._polynomials).isstationary:
            raise RegimecastError(f"ARMA with ar={self.ar} is not stationary. Model the differences instead.")

    @classmethod
    def fit(cls, values: ArrayLike, order: tuple[int, int] | None = None) -> Self:
        """Fit by exact maximum likelihood. Without an order (p, q), BIC chooses one up to (2, 1)."""
        if order is not None and (np.shape(order) != (2,) or min(order) < 0):
            raise RegimecastError(f"ARMA cannot have order {order}. Give (p, q), each 0 or more.")
        series = as_series(values, "ARMA", minimum=3 + 2 * sum(order or ()))
        centre, scale = mean_and_scale(series)
        if np.isinf(scale):
            p, q = order or (0, 0)
            return cls(float(centre), (0.0,) * p, (0.0,) * q, 0.0)
        # BIC overfits in tiny samples, so each lag must be backed by ten values.
        orders = [pair for pair in product(range(3), range(2)) if 10 * sum(pair) <= len(series)]
        fits = [_maximise((series - centre) / scale, *pair) for pair in ([order] if order else orders)]
        _, mean, ar, ma, variance = min(fits, key=lambda fit: fit[0])
        constant = (centre + scale * mean) * (1 - ar.sum())
        return cls(float(constant), tuple(ar.tolist()), tuple(ma.tolist()), float(variance * scale**2))

    def refit(self, values: ArrayLike) -> Self:
        """Fit the same order to other values."""
        return self.fit(values, (len(self.ar), len(self.ma)))

    @property
    def parameters(self) -> dict[str, float]:
        ar = {f"ar{lag}": value for lag, value in enumerate(self.ar, 1)}
        ma = {f"ma{lag}": value for lag, value in enumerate(self.ma, 1)}
        return {"constant": self.constant, **ar, **ma, "variance": self.variance}

    @property
    def mean(self) -> float:
        return self.constant / (1 - sum(self.ar))

    def simulate(self, n_periods: int, n_paths: int = 1, rng: np.random.Generator | int = 0) -> np.ndarray:
        """Independent stationary paths, of shape (n_paths, n_periods)."""
        burn_in = BURN_IN if self.ar else len(self.ma)
        shocks = np.random.default_rng(rng).normal(0, self.variance**0.5, (n_paths, burn_in + n_periods))
        ar, ma = self._polynomials
        return self.mean + lfilter(ma, ar, shocks)[:, burn_in:]

    def residuals(self, values: ArrayLike) -> np.ndarray:
        """Each value less its prediction from the values before it."""
        return arma_innovations(as_series(values, "ARMA", minimum=3) - self.mean, self.ar, self.ma)[0]

    def impulse_response(self, n_periods: int) -> np.ndarray:
        """The effect of a unit shock 0, 1, ... periods on."""
        ar, ma = self._polynomials
        return lfilter(ma, ar, np.eye(1, n_periods)[0])

    def forecast(self, values: ArrayLike, horizon: int) -> tuple[np.ndarray, np.ndarray]:
        """Mean and variance of each of the `horizon` values that follow `values`."""
        check_count("horizon", horizon)
        ar, ma = self._polynomials
        if (np.abs(np.roots(ma)) > 1.01).any():
            raise RegimecastError(
                f"ARMA with ma={self.ma} is not invertible, so its shocks cannot be read from the values. "
                "Forecast with ARMAProcess.fit(values) instead."
            )
        past = as_series(values, "ARMA", minimum=3) - self.mean
        state = lfiltic(ma, ar, past[::-1], self.residuals(values)[::-1])
        mean = self.mean + lfilter(ma, ar, np.zeros(horizon), zi=state)[0]
        return mean, self.variance * np.cumsum(self.impulse_response(horizon) ** 2)

    @property
    def _polynomials(self) -> tuple[np.ndarray, np.ndarray]:
        return np.append(1, np.negative(self.ar)), np.append(1, self.ma)


@dataclass(frozen=True)
class RandomWalk:
    """y[t] = y[t-1] + drift + e[t], with Gaussian e of `variance`. Simulated paths set out from `start`."""

    drift: float = 0.0
    variance: float = 1.0
    start: float = 0.0
    integrated: ClassVar[bool] = True

    @classmethod
    def fit(cls, levels: ArrayLike) -> Self:
        """Fit by maximum likelihood. Paths continue from the last level."""
        series = as_series(levels, "The random walk", minimum=3)
        steps = np.diff(series)
        return cls(float(steps.mean()), float(steps.var()), float(series[-1]))

    def refit(self, values: ArrayLike) -> Self:
        return self.fit(values)

    @property
    def parameters(self) -> dict[str, float]:
        return {"drift": self.drift, "variance": self.variance}

    def simulate(self, n_periods: int, n_paths: int = 1, rng: np.random.Generator | int = 0) -> np.ndarray:
        """Independent paths, of shape (n_paths, n_periods)."""
        steps = ARMAProcess(self.drift, variance=self.variance).simulate(n_periods, n_paths, rng)
        return self.start + steps.cumsum(axis=1)


def _maximise(series: np.ndarray, p: int, q: int) -> tuple[float, float, np.ndarray, np.ndarray, float]:
    """Return BIC (less a constant), mean, AR and MA coefficients and variance.

    With the mean and variance concentrated out, the exact likelihood is a sum of squares, which takes
    a fraction of the evaluations that statsmodels' general optimiser needs.
    """
    with_ones = np.column_stack([series, np.ones(len(series))])

    def stable(free: np.ndarray) -> np.ndarray:
        return constrain_stationary_univariate(free) if len(free) else free

    def whiten(free: np.ndarray) -> tuple[np.ndarray, float, float]:
        whitened, variances = arma_innovations(with_ones, stable(free[:p]), -stable(free[p:]), normalize=True)
        values, ones = whitened.T
        mean = values @ ones / (ones @ ones)
        return values - mean * ones, mean, np.exp(np.log(variances).mean() / 2)

    def terms(free: np.ndarray) -> np.ndarray:
        try:
            errors, _, determinant = whiten(free)
        except ValueError:  # Several roots near the unit circle defeat the arithmetic; the search turns back.
            return np.full(len(series), 1e6)
        return errors * determinant

    def search(first_ar: float, first_ma: float) -> OptimizeResult:
        start = np.append(first_ar * np.eye(1, p), first_ma * np.eye(1, q))
        return least_squares(terms, start, bounds=(-SEARCH_LIMIT, SEARCH_LIMIT), ftol=1e-6, max_nfev=50)

    # A mixed model often has a second peak, where a persistent AR term is nearly cancelled by the MA term.
    starts = [(-0.5, 0.3), (-3.0, -2.0)] if p and q else [(-0.5, 0.3)]
    free = min(starmap(search, starts), key=lambda found: found.cost).x if p + q else np.empty(0)
    errors, mean, _ = whiten(free)
    bic = len(series) * np.log(np.mean(terms(free) ** 2)) + (p + q) * np.log(len(series))
    return bic, mean, stable(free[:p]), -stable(free[p:]), np.mean(errors**2)
