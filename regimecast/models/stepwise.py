"""Paths of the step model, one period at a time."""

from collections.abc import Callable
from copy import copy
from typing import Self

import numpy as np

from regimecast.forecast import Forecast
from regimecast.models import priors
from regimecast.models.dynamics import N_MOMENTA, learn, momentum_decays, restart
from regimecast.models.forecaster import Forecaster
from regimecast.panel import Panel

Draw = Callable[[np.ndarray], np.ndarray]
"""Working values so far, (period, series, path) -> for each path, the past period whose shocks come next."""

PULL_DECAY = 0.885
"""Like the next, per month."""
SCALE_REVERSION = 0.015
SCALE_DOUBT = 0.3
"""The deviation of the log of a factor that widens or narrows all of one path's shocks."""
MOVE_DOUBT = 0.38
"""The standard error of an expected move beyond the drift, as a share of that move."""
DRIFT_DOUBT = 2.5
"""Drifts shift over the years, so they are less sure than their standard errors say."""
FLOOR_GIVE = 0.1
"""The share of a fall below a series' floor that a path keeps."""


class StepwiseForecaster(Forecaster):
    """Adds past shocks, a whole period's at a time, to each series' expected path from its last release."""

    def fit(self, panel: Panel) -> Self:
        self.dynamics_, self.start_ = learn(panel)
        known = ~np.isnan(self.dynamics_.shocks[panel.target_columns])
        coverage = known.mean(axis=0)
        self.pool_ = np.flatnonzero(coverage >= coverage.max() / 2)
        return self

    def updated(self, panel: Panel) -> Self:
        model = copy(self)
        model.start_ = restart(self.dynamics_, panel)
        return model

    def expected_changes(self, n_steps: int) -> np.ndarray:
        """Each series' change since its own last release, without seasons, (n_series, n_steps)."""
        start, slopes = self.start_, self.dynamics_.slopes
        months = self._months(n_steps)
        pushes = (slopes * start.terms)[:, N_MOMENTA:] @ priors.PUSH_DECAYS[:, None] ** months
        steps = start.drift[:, None] + self._feed_back(pushes, start.terms[:, :N_MOMENTA])
        return steps.cumsum(axis=1) + self.pulled_changes(n_steps)

    def pulled_changes(self, n_steps: int) -> np.ndarray:
        """The part of the expected change that is due to the panel's cycle."""
        return self._feed_back(self.start_.pull[:, None] * PULL_DECAY ** self._months(n_steps)).cumsum(axis=1)

    def simulate(self, horizon: int, n_paths: int, rng: np.random.Generator, draw: Draw) -> np.ndarray:
        """Working values of every series, (period, series, path), from a year before the first step."""
        start, panel = self.start_, self.start_.panel
        n_series, n_ragged = start.news.shape
        n_steps = n_ragged + horizon
        # Each series counts its steps from its own last release; before that the age is negative.
        age = np.arange(n_steps) - (n_ragged - panel.lags)[:, None]
        centre, doubt = (
            np.take_along_axis(part, age.clip(0), axis=1) * (age >= 0) for part in self._moments(n_steps)
        )
        reverted = np.tanh(SCALE_REVERSION * self._months(n_steps))[age.clip(0)]
        scales = start.scale[:, None] * (1 - reverted) + start.lasting_scale[:, None] * reverted
        scales[age < 0] = 0
        unit = start.signals.unit
        impulse = np.eye(1, n_steps) * unit
        response = self._feed_back(impulse).cumsum(axis=1)[:, ::-1].copy()

        history = panel.working.to_numpy()
        last = history[len(history) - 1 - panel.lags, np.arange(n_series), None]
        past = history[max(len(history) - n_ragged - panel.per_year - 1, 0) :]
        first = len(past) - n_ragged
        working = np.empty((first + n_steps, n_series, n_paths))
        working[: len(past)] = past[..., None]
        floors = _floors(panel, start.drift)
        bounded = np.flatnonzero(np.isfinite(floors))
        centre = np.maximum(last + unit * centre, floors[:, None])

        doubts, pool = unit * rng.standard_normal((n_series, n_paths)), self._filled_shocks(rng)
        roughness = rng.lognormal(0, SCALE_DOUBT, n_paths)
        shocks = np.empty((n_series, n_steps, n_paths))
        for step in range(n_steps):
            drawn = pool.take(draw(working[: first + step]), axis=1) * roughness
            if step < n_ragged:
                drawn = _given_news(drawn, start.news[:, step], pool[:, self.pool_])
            np.multiply(drawn, scales[:, step, None], out=shocks[:, step])
            values = (response[:, None, n_steps - 1 - step :] @ shocks[:, : step + 1])[:, 0]
            values += centre[:, step, None] + doubt[:, step, None] * doubts
            values[bounded] += (1 - FLOOR_GIVE) * np.maximum(floors[bounded, None] - values[bounded], 0)
            np.copyto(working[first + step], values, where=age[:, step, None] >= 0)
        return working

    def as_forecast(self, working: np.ndarray, horizon: int, states: np.ndarray | None = None) -> Forecast:
        panel = self.start_.panel
        targets = working[-(panel.n_nowcast + horizon) :].take(panel.target_columns, axis=1)
        return Forecast(panel, targets.transpose(2, 0, 1), states)

    def _months(self, n_steps: int) -> np.ndarray:
        return np.arange(n_steps) * (12 // self.start_.panel.per_year)

    def _feed_back(self, pushes: np.ndarray, momentum: np.ndarray | float = 0) -> np.ndarray:
        """Steps beyond the drift, when each one adds to the momentum that drives the next."""
        decays, slopes = momentum_decays(self.start_.panel), self.dynamics_.slopes[:, :N_MOMENTA]
        steps = pushes.copy()
        for step in steps.T:
            step += (slopes * momentum).sum(axis=1)
            momentum = decays * momentum + (1 - decays) * step[:, None]
        return steps

    def _moments(self, n_steps: int) -> tuple[np.ndarray, np.ndarray]:
        """The expected change since the last release, seasons included, and its standard error."""
        start, panel = self.start_, self.start_.panel
        changes, count = self.expected_changes(n_steps), np.arange(1, n_steps + 1)
        periods = len(panel.levels) - panel.lags[:, None] + np.arange(n_steps) % panel.per_year
        seasons = np.take_along_axis(start.signals.seasonal, periods, axis=1)
        seasons -= seasons[:, : panel.per_year].mean(axis=1, keepdims=True) * (count > panel.per_year)
        # Within a year the scale already allows for an uncertain drift.
        drift_error = DRIFT_DOUBT * start.signals.drift_error[:, None] * np.maximum(count - panel.per_year, 0)
        doubt = np.hypot(MOVE_DOUBT * (changes - start.drift[:, None] * count), drift_error)
        return changes + seasons.cumsum(axis=1), doubt

    def _filled_shocks(self, rng: np.random.Generator) -> np.ndarray:
        """Past shocks, in which a series' own shocks from other periods fill those that it lacks."""
        shocks = self.dynamics_.shocks.copy()
        for row in np.flatnonzero(np.isnan(shocks[:, self.pool_]).any(axis=1)):
            missing = np.isnan(shocks[row])
            own = shocks[row, ~missing]
            shocks[row, missing] = np.resize(rng.permutation(own), missing.sum())
        return shocks - shocks[:, self.pool_].mean(axis=1, keepdims=True)


def _given_news(drawn: np.ndarray, news: np.ndarray, pool: np.ndarray) -> np.ndarray:
    """Move the shocks of the unreleased series by their regression on those that are known for the period."""
    known = ~np.isnan(news)
    covariance = pool[known] @ pool.T / pool.shape[1]
    own = covariance[:, known]
    # A ridge that grows with the regressors, on a variance with a floor: a peg's first move tells nothing.
    np.fill_diagonal(own, np.maximum(np.diag(own), 0.5) * (1 + 2 * known.sum() / pool.shape[1]))
    gain = np.linalg.solve(own, covariance[:, ~known]).T
    drawn[~known] += gain @ (news[known, None] - drawn[known])
    return drawn


def _floors(panel: Panel, drift: np.ndarray) -> np.ndarray:
    """Zero, or the lowest value if lower, for series that behave like a rate; else -inf.

    Those are unlogged, have hardly been negative, and do not trend down.
    """
    history = panel.working.to_numpy()
    low, high = np.minimum(np.nanmin(history, axis=0), 0), np.nanmax(history, axis=0)
    return np.where(~panel.logged & (-low < 0.15 * high) & (drift > -0.25), low, -np.inf)
