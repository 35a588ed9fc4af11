"""Locally constant and locally linear dynamic linear models."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from statsmodels.tsa.statespace.kalman_smoother import KalmanSmoother

from regimecast.errors import RegimecastError
from regimecast.stats.checks import as_series, check_choice, check_count
from regimecast.support.options import (
    Structure,
)

STATES = ("level", "trend")


@dataclass(frozen=True)
class DynamicLinearModel:
    """An observation is the level plus noise. Each period the level moves by the trend and a shock.

    The three variances are V and the diagonal of W in West and Harrison's notation. Without a
    `trend_variance` the model is locally constant; with one the trend is a random walk too.
    Values may hold NaN, which the filter steps over.
    """

    observation_variance: float
    level_variance: float
    trend_variance: float | None = None

    def __post_init__(self) -> None:
        if not (self._variances >= 0).all():
            raise RegimecastError(f"The DLM cannot have variances {self._variances}. Give 0 or more.")

    @classmethod
    def fit(cls, values: ArrayLike, structure: Structure = "linear") -> Self:
        """Estimate the variances by maximum likelihood, knowing nothing about the first state."""
        check_choice("structure", structure, get_args(Structure))
        series = as_series(values, "The DLM", minimum=4, gaps=True)
        known = series[~np.isnan(series)]
        steps = np.diff(known)
        scale = np.sqrt(np.mean((steps - (structure == "linear") * steps.mean()) ** 2))
        start = np.array([0.1, 0.5, 0.01] if structure == "linear" else [0.1, 0.5])
        if scale <= 1e-12 * np.abs(known).max():
            return cls(*[0.0] * len(start))
        system = _state_space((series - known[0]) / scale, len(start) - 1)

        # The search is over standard deviations: over logs it stalls wherever a variance gets small.
        def loss(multiples: np.ndarray) -> float:
            return -_with_variances(system, start * multiples**2 + 1e-9).loglike() / len(known)

        multiples = minimize(loss, np.ones(len(start)), method="SLSQP", tol=1e-3 / len(known)).x
        return cls(*(start * (multiples * scale) ** 2).tolist())

    def simulate(
        self,
        n_periods: int,
        start: ArrayLike = 0.0,
        rng: np.random.Generator | int = 0,
        jumps: Mapping[int, Callable[[np.ndarray], ArrayLike]] | None = None,
    ) -> pd.DataFrame:
        """Draw the states and the `observation` for each period after the state `start`.

        `start` is the level, or the level and the trend. `jumps` maps a period to a function that changes
        its state, which later periods inherit: `{100: lambda state: 2 * state}`.
        """
        jumps, n_states, first = jumps or {}, len(self._variances) - 1, np.ravel(start)
        if len(first) > n_states or any(period not in range(n_periods) for period in jumps):
            raise RegimecastError(
                f"This DLM has {n_states} state(s) and periods 0 to {n_periods - 1}. Correct start or jumps."
            )
        draws = np.random.default_rng(rng).normal(0, np.sqrt(self._variances), (n_periods, 1 + n_states))
        states, transition = draws[:, 1:], _transition(n_states)
        state = np.pad(first, (0, n_states - len(first)))
        for period in range(n_periods):
            states[period] += transition @ state
            if period in jumps:
                states[period] = jumps[period](states[period])
            state = states[period]
        return pd.DataFrame(states, columns=STATES[:n_states]).assign(observation=states[:, 0] + draws[:, 0])

    def filter(self, values: ArrayLike) -> pd.DataFrame:
        """The states given the values up to each period, and the `error` in predicting each value.

        Each is NaN until the values can tell it at all. A level takes one, and a trend two.
        """
        system, _ = self._system(values)
        result = system.filter()
        errors = np.where(result.forecasts_error_diffuse_cov[0, 0] > 0, np.nan, result.forecasts_error[0])
        seen = ~np.isnan(system.endog[0])
        known = np.tile(seen.cumsum() >= system.k_states, (system.k_states, 1))
        known[0] |= seen
        return _by_period(np.where(known, result.filtered_state, np.nan), values).assign(error=errors)

    def decompose(self, values: ArrayLike) -> pd.DataFrame:
        """The states given all the values, later ones too, and the `noise` that is left."""
        states = self._system(values)[0].smooth().smoothed_state
        return _by_period(states, values).assign(noise=np.asarray(values, float).ravel() - states[0])

    def forecast(self, values: ArrayLike, horizon: int) -> tuple[np.ndarray, np.ndarray]:
        """Mean and variance of each of the `horizon` observations that follow `values`."""
        check_count("horizon", horizon)
        system, unit = self._system(values, horizon)
        result = system.filter()
        return result.forecasts[0, -horizon:], unit * result.forecasts_error_cov[0, 0, -horizon:]

    @property
    def _variances(self) -> np.ndarray:
        trend = [] if self.trend_variance is None else [self.trend_variance]
        return np.array([self.observation_variance, self.level_variance, *trend], dtype=float)

    def _system(self, values: ArrayLike, horizon: int = 0) -> tuple[KalmanSmoother, float]:
        """The filter, and the unit of its variances. Its tolerances are absolute, so they add up to 1."""
        series = as_series(values, "The DLM", minimum=2, gaps=True)
        system = _state_space(np.append(series, np.full(horizon, np.nan)), len(self._variances) - 1)
        unit = self._variances.sum()
        return _with_variances(system, self._variances / unit if unit else self._variances + 1), unit


def _transition(n_states: int) -> np.ndarray:
    return np.triu(np.ones((n_states, n_states)))


def _state_space(series: np.ndarray, n_states: int) -> KalmanSmoother:
    system = KalmanSmoother(
        k_endog=1,
        k_states=n_states,
        design=np.eye(1, n_states),
        transition=_transition(n_states),
        selection=np.eye(n_states),
    )
    system.bind(series)
    system.initialize_diffuse()
    return system


def _with_variances(system: KalmanSmoother, variances: np.ndarray) -> KalmanSmoother:
    system["obs_cov"], system["state_cov"] = variances[:1, None], np.diag(variances[1:])
    return system


def _by_period(states: np.ndarray, values: ArrayLike) -> pd.DataFrame:
    return pd.DataFrame(states.T, pd.DataFrame(values).index, STATES[: len(states)])
