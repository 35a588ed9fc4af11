"""The model of one panel's series, all of one frequency: its laws, and joint paths that follow them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import chdtri

from regimecast.models.economy.calibration import Calibration
from regimecast.models.economy.dynamics import MOST_AXES, Dynamics, Errors, errors_of, learn
from regimecast.models.economy.limits import near_limits, no_steeper_than_seen, working_limits
from regimecast.models.economy.news import News, read_news
from regimecast.models.economy.regular import plain_law
from regimecast.models.economy.signals import Signals, decay, read_signals
from regimecast.models.economy.terms import TAIL_DEGREES, Terms, lean, read_terms
from regimecast.panel import Panel
from regimecast.stats.averages import mean_of, without_nan
from regimecast.stats.axes import principal_axes

Draw = Callable[[np.ndarray], np.ndarray]
"""Working values so far, (period, series, path) -> for each path, the past period whose errors come next."""


@dataclass(frozen=True)
class Economy:
    calibration: Calibration
    signals: Signals
    dynamics: Dynamics
    errors: Errors

    @classmethod
    def fit(cls, panel: Panel, calibration: Calibration) -> Self:
        signals = read_signals(panel, calibration.dials)
        return cls(calibration, signals, *learn(signals, calibration))

    def updated(self, panel: Panel) -> Self:
        """Apply the same slopes to other data on the same series."""
        dials, dynamics = self.calibration.dials, self.dynamics
        signals = read_signals(panel, dials)
        return replace(
            self, signals=signals, errors=errors_of(signals, dynamics.slopes, dynamics.peers, dials)
        )

    def terms(self, n_steps: int) -> Terms:
        return read_terms(self.signals, self.dynamics, self.errors, n_steps)

    def chances(self) -> np.ndarray:
        """Of each past period's errors being drawn. Periods that most series lack are not."""
        known = (self.signals.weights > 0).sum(axis=0)
        kept = decay(12 * self.calibration.dials.shock_years, self.signals.panel)
        chances = (2 * known >= known.max()) * kept ** np.arange(len(known), 0, -1)
        return chances / chances.sum()

    def simulate(
        self, horizon: int, n_paths: int, rng: np.random.Generator, start: int, draw: Draw | None = None
    ) -> np.ndarray:
        """Working values of every series, (period, series, path), from the panel's row `start`."""
        panel = self.signals.panel
        n_ragged = panel.lags.max()
        n_steps = n_ragged + horizon
        # Each series counts its steps from its own last release; before that the age is negative.
        ages = np.arange(n_steps) - (n_ragged - panel.lags)[:, None]
        limits = working_limits(panel)[..., None]
        centre, width, skew, news = self._laws(ages, limits)

        past = panel.working.to_numpy()[start:]
        first = len(past) - n_ragged
        working = np.empty((first + n_steps, len(ages), n_paths))
        working[: len(past)] = past[..., None]

        def past_periods(step: int) -> np.ndarray:
            return draw(working[: first + step]) if draw else rng.choice(len(chances), n_paths, p=chances)

        chances = self.chances()
        for step, scores in enumerate(self._scores(ages, news, past_periods, n_paths, rng)):
            stretch = width[:, step, None] * np.exp(skew[:, step, None] * lean(scores))
            values = (centre[:, step, None] + stretch * scores).clip(*limits)
            np.copyto(working[first + step], values, where=ages[:, step, None] >= 0)
        return working

    def _scores(
        self,
        ages: np.ndarray,
        news: list[News],
        past_periods: Callable[[int], np.ndarray],
        n_paths: int,
        rng: np.random.Generator,
    ) -> Iterator[np.ndarray]:
        """Each step's standardised departures, (series, path). They set how the series move together.

        Whole periods of past errors run through the autoregression, beside a doubt that the series share.
        """
        signals, dynamics, chances = self.signals, self.dynamics, self.chances()
        pool = _filled(self.errors.tamed, chances, rng)
        scale = signals.latest(self.errors.scale)[:, None]
        to_todays_size = scale / (np.abs(pool) @ chances + 1e-12)[:, None]
        to_scores = 1 / (signals.latest(signals.usual)[:, None] * dynamics.spread)
        doubt = self._shared_doubt(pool, chances, n_paths, rng)
        # One factor for all of a path's errors gives Student's tails, and bad years for all at once.
        roughness = rng.permutation(chdtri(TAIL_DEGREES, (np.arange(n_paths) + 0.5) / n_paths)) ** -0.5
        change = np.zeros(doubt.shape)
        momentum = np.zeros((len(dynamics.decays), *doubt.shape))
        for step, age in enumerate(ages.T[..., None]):
            unforeseen = pool - news[step].foreseen if step < len(news) else pool
            move = (unforeseen * to_todays_size).take(past_periods(step), axis=1)
            move += dynamics.own_step(momentum) + dynamics.peer_step(momentum)
            move += scale * dynamics.shock_slopes @ dynamics.cycle(momentum * to_scores)
            move *= age >= 0
            dynamics.absorb(momentum, move)
            change += move

            scores = change - change.mean(axis=1, keepdims=True)
            scores /= scores.std(axis=1, keepdims=True) + 1e-30
            scores += np.sqrt(((age + 1) / signals.panel.per_year).clip(0, 1)) * doubt
            yield _standard(scores * roughness)

    def _laws(
        self, ages: np.ndarray, limits: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[News]]:
        """The median working value, the width and the skew by (series, step), given the news."""
        signals, n_steps = self.signals, ages.shape[1]
        terms = self.terms(n_steps)
        share, *plain = plain_law(signals, self.errors, n_steps)
        pairs = zip(terms.law(self.calibration), (*plain, 0), strict=True)
        law = [(1 - share) * pooled + share * own for pooled, own in pairs]
        law[0] = no_steeper_than_seen(law[0], signals)
        news = read_news(signals, self.errors, law[0][:, 0], self.calibration.dials)[:n_steps]
        centre, width, skew, error = (
            np.take_along_axis(part, ages.clip(0), axis=1) for part in (*law, terms.error)
        )
        variance = np.take_along_axis((terms.response**2).cumsum(axis=1), ages.clip(0), axis=1)
        share_left = np.ones(ages.shape)
        for step, one in enumerate(news):
            response = terms.response[:, : n_steps - step] * (ages[:, step, None] >= 0)
            centre[:, step:] += one.expected[:, None] * response
            share_left[:, step:] -= (1 - one.share_left[:, None]) * response**2 / variance[:, step:]
        last = signals.panel.working.to_numpy()[signals.now - 1, np.arange(len(ages)), None]
        centre = near_limits(last + signals.unit * centre, limits, signals.unit * error)
        return centre, signals.unit * width * np.sqrt(share_left.clip(0)), skew, news

    def _shared_doubt(
        self, pool: np.ndarray, chances: np.ndarray, n_paths: int, rng: np.random.Generator
    ) -> np.ndarray:
        """A lasting error for each (series, path), along the axes that whole years' errors have shared."""
        per_year = self.signals.panel.per_year
        totals = (pool * (chances > 0)).cumsum(axis=1)
        years = totals - np.pad(totals, ((0, 0), (per_year, 0)))[:, :-per_year]
        years = (years - (years @ chances)[:, None]) * np.sqrt(chances)
        variances, axes = principal_axes(
            years / (np.linalg.norm(years, axis=1, keepdims=True) + 1e-12), MOST_AXES
        )
        loadings = axes * np.sqrt(self.calibration.dials.shared_doubt * np.maximum(variances - 1, 0))
        return loadings @ rng.standard_normal((len(variances), n_paths))


def _filled(errors: np.ndarray, chances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Centred errors, in which a series' own errors from other periods fill those that it lacks."""
    errors = errors - mean_of(errors)
    for row in np.flatnonzero(np.isnan(errors[:, chances > 0]).any(axis=1)):
        missing = np.isnan(errors[row])
        errors[row, missing] = np.resize(rng.permutation(errors[row, ~missing]), missing.sum())
    return without_nan(errors)


def _standard(scores: np.ndarray) -> np.ndarray:
    """Each row with a median of 0 and a mean size of 1."""
    scores -= np.median(scores, axis=1, keepdims=True)
    return scores / (np.abs(scores).mean(axis=1, keepdims=True) + 1e-30)
