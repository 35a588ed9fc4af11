"""Each series' law at each horizon: a centre, a width and a skew, all weighted sums of named terms."""

from dataclasses import dataclass

import numpy as np

from regimecast.models.economy.calibration import Calibration, Table
from regimecast.models.economy.dynamics import Dynamics, Errors, standardised
from regimecast.models.economy.signals import MONTH, QUARTER, Signals
from regimecast.stats.averages import clipped

SPANS = ("month", "year")
TAIL_DEGREES = 5
"""Errors have the tails of Student's law with this many degrees of freedom."""
REACH = 3
"""The most that a term can count for, in widths. So a series that is easy to foresee stays so."""


@dataclass(frozen=True)
class Terms:
    """Arrays by (series, step since its last release), in each series' unit."""

    parts: dict[str, np.ndarray]
    """The change that the autoregression expects, by cause."""
    response: np.ndarray
    """The change that follows from a first shock of one."""
    error: np.ndarray
    """The mean absolute error that the autoregression expects."""
    spans: np.ndarray
    """What the weights for a month and for a year count for, (len(SPANS), n_steps)."""
    centre: dict[str, np.ndarray]
    width: dict[str, np.ndarray]
    skew: dict[str, np.ndarray]

    def weighted(self, terms: dict[str, np.ndarray], weights: Table) -> dict[str, np.ndarray]:
        return {
            name: term * ([weights.get(name, {}).get(span, 0) for span in SPANS] @ self.spans)
            for name, term in terms.items()
        }

    def law(self, calibration: Calibration) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The median change, the mean absolute error, and the skew."""
        centre, width, skew = (
            np.sum(np.broadcast_arrays(*self.weighted(terms, weights).values(), self.error * 0), axis=0)
            for terms, weights in (
                (self.centre, calibration.centre),
                (self.width, calibration.width),
                (self.skew, calibration.skew),
            )
        )
        return sum(self.parts.values()) + centre, self.error * np.exp(width), clipped(skew, 1)


def lean(scores: np.ndarray) -> np.ndarray:
    """An error with this score is stretched by `exp(skew * lean)`. Skews up to 1 keep the errors' order."""
    return 2 * np.tanh(scores / 2)


def read_terms(signals: Signals, dynamics: Dynamics, errors: Errors, n_steps: int) -> Terms:
    panel, latest = signals.panel, signals.latest
    count = np.arange(1, n_steps + 1)
    own, peers, response = _iterate(signals, dynamics, n_steps)
    momentum = latest(signals.momentum)[..., None]
    recent, _, lasting = sizes = latest(errors.sizes)[..., None]
    scale, drift, growth = sizes.mean(axis=0), latest(signals.drift)[:, None], latest(signals.growth)[:, None]
    spread = np.sqrt((response**2).cumsum(axis=1))
    error = np.hypot(scale * spread, signals.drift_error[:, None] * count)
    error = np.hypot(error, latest(errors.aftershock)[:, None] * np.minimum(count, panel.per_year) ** 0.25)
    # Today's signals say nothing more after a year.
    steps = np.minimum(count, panel.per_year)
    spread = spread[:, steps - 1]

    cycle = dynamics.cycle(standardised(signals, dynamics.spread)[..., signals.now]).T
    pull = np.vecdot(dynamics.shock_slopes, cycle)[:, None]
    risk = np.vecdot(dynamics.risk_slopes, cycle)[:, None]
    unrest = np.log(recent / lasting)
    shared_unrest, trending, exposure = np.tanh(unrest.mean()), np.abs(growth), dynamics.exposure[:, None]

    # A rate's long swing looks like a drift of a few standard errors; a true trend has many more.
    unsure = 1 / (1 + (drift / signals.drift_error[:, None] / 4) ** 4)

    def within_reach(term: np.ndarray) -> np.ndarray:
        return REACH * error * np.tanh(term / error / REACH)

    peers = within_reach(peers)
    centre = {
        "own momentum": own,
        "quarter's momentum, if trending": momentum[QUARTER] * trending * steps,
        "month's momentum, if smooth": momentum[MONTH] * signals.traits[:, 1:2] * steps,
        "unsure drift, if unlogged": drift * unsure * ~panel.logged[:, None] * count,
        "cycle": pull * np.minimum(recent, lasting) * spread,
    }
    centre = {name: within_reach(term) for name, term in centre.items()}
    jumps = latest(signals.jumps)[:, None]
    # Against the trend or, without one, the way that the series moves in bad times.
    adverse = (1 - trending) * np.tanh(exposure / (np.abs(exposure).mean() + 1e-9)) - growth
    centre["adverse jumps"] = jumps * np.maximum(adverse * np.sign(jumps), 0)
    move = np.tanh((own + peers)[:, steps - 1] / (scale * spread) + pull)
    width = {
        "constant": np.ones((1, 1)),
        "cycle": np.vecdot(dynamics.size_slopes, cycle)[:, None],
        "panel's unrest": np.full((1, 1), shared_unrest),
        "move towards unrest": exposure * move,
        "quarterly": np.full((1, 1), float(panel.per_year == 4)),
        "trending": trending,
        "short history": 3 * panel.per_year / np.maximum(signals.counts, 3 * panel.per_year),
    }
    skew = {"cycle": np.tanh(risk * steps * response[:, steps - 1] / spread), "growth": growth}

    seasons = np.take_along_axis(signals.seasons, signals.now[:, None] + (count - 1) % panel.per_year, axis=1)
    seasons -= seasons[:, : panel.per_year].mean(axis=1, keepdims=True) * (count > panel.per_year)
    parts = {"seasons": seasons.cumsum(axis=1), "drift": drift * count, "own momentum": own, "peers": peers}
    to_year = (np.sqrt(steps * 12 / panel.per_year) - 1) / (12**0.5 - 1)
    return Terms(parts, response, error, np.array([1 - to_year, to_year]), centre, width, skew)


def _iterate(signals: Signals, dynamics: Dynamics, n_steps: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The change due to a series' own momentum, what its peers add, and its response to its own shock."""
    starts, own_start = np.unique(signals.now, return_inverse=True)
    series = np.arange(len(own_start))
    together = signals.momentum[..., starts]
    alone = np.stack([together[:, series, own_start], np.zeros(together.shape[:2])], axis=-1)
    steps = np.empty((3, len(series), n_steps))
    for step in range(n_steps):
        single = dynamics.own_step(alone) + np.array([0, step == 0])
        joint = dynamics.own_step(together) + dynamics.peer_step(together)
        dynamics.absorb(alone, single)
        dynamics.absorb(together, joint)
        steps[..., step] = single[:, 0], joint[series, own_start] - single[:, 0], single[:, 1]
    own, peers, response = steps.cumsum(axis=-1)
    return own, peers, response
