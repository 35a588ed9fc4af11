"""The vector autoregression: how each series' next step follows from every series' momentum."""

from dataclasses import dataclass

import numpy as np

from regimecast.models.economy.calibration import Calibration, Dials
from regimecast.models.economy.signals import MONTH, QUARTER, SPEEDS, TRAITS, YEAR, Signals, decay
from regimecast.stats.averages import clipped, damped, decayed, mean_of, running_size, without_nan
from regimecast.stats.axes import principal_axes
from regimecast.stats.shrinkage import shrunk_slopes

REGRESSORS = (*SPEEDS, "peers' month", "peers' year")
PEER_SPEEDS, CYCLE_SPEEDS = [MONTH, YEAR], [QUARTER, YEAR]
SIZE_HALF_LIVES = (6, 24, 120)
"""Months. The scale of a series' errors is the mean of these three averages of their size."""
MOST_AXES = 32
"""Series act on each other through this many principal axes, so that time grows in step with their number."""
NEUTRAL_VARIANCE = 0.01


@dataclass(frozen=True)
class Peers:
    """The ridge regression of each series' step on the other series' steps of the same period."""

    into: np.ndarray
    out_of: np.ndarray
    itself: np.ndarray
    """Takes out a series' own part in the axes, and the share of its variance that the others explain."""

    def lead(self, momentum: np.ndarray) -> np.ndarray:
        """How far its peers are ahead of each series, for (..., series, period or path) momentum."""
        return self.out_of @ (self.into @ momentum) - self.itself * momentum


@dataclass(frozen=True)
class Errors:
    """What the slopes foresee of each step, and how they miss."""

    expected: np.ndarray
    """Starred as in `Signals`, like `sizes`."""
    tamed: np.ndarray
    """Errors without jumps; NaN where unknown."""
    aftershock: np.ndarray
    """The error to expect because of recent jumps. Starred."""
    sizes: np.ndarray
    """(len(SIZE_HALF_LIVES), n_series, n_periods + 1)."""

    @property
    def scale(self) -> np.ndarray:
        return self.sizes.mean(axis=0)


@dataclass(frozen=True)
class Dynamics:
    """All that is learned from a panel. A shock is an error over its scale."""

    decays: np.ndarray
    slopes: np.ndarray
    """Of the next step, (n_series, len(REGRESSORS))."""
    peers: Peers
    spread: np.ndarray
    """The deviation of momentum over the usual surprise, (speed, n_series, 1)."""
    cycle_axes: np.ndarray
    """The principal axes of all series' standardised momentum at `CYCLE_SPEEDS`, (axis, 2 * n_series)."""
    shock_slopes: np.ndarray
    """Of the next shock on those axes, (n_series, axis)."""
    risk_slopes: np.ndarray
    """The same, shrunk further: which way the risks lie."""
    size_slopes: np.ndarray
    """Those for the shock's size."""
    exposure: np.ndarray
    """How each series has moved while the panel was in unrest, (n_series,)."""

    def own_step(self, momentum: np.ndarray) -> np.ndarray:
        """The step beyond the drift that follows from (speed, series, path) momentum."""
        return np.einsum("sk,ksp->sp", self.slopes[:, : len(SPEEDS)], momentum)

    def peer_step(self, momentum: np.ndarray) -> np.ndarray:
        return np.einsum("sk,ksp->sp", self.slopes[:, len(SPEEDS) :], self.peers.lead(momentum[PEER_SPEEDS]))

    def cycle(self, standardised: np.ndarray) -> np.ndarray:
        """The scores on the cycle's axes of (speed, series, period or path) standardised momentum."""
        return self.cycle_axes @ np.concatenate(standardised[CYCLE_SPEEDS])

    def absorb(self, momentum: np.ndarray, step: np.ndarray) -> None:
        """Add a step to the momentum, in place."""
        for average, kept in zip(momentum, self.decays, strict=True):
            average *= kept
            average += (1 - kept) * step


def learn(signals: Signals, calibration: Calibration) -> tuple[Dynamics, Errors]:
    panel, dials = signals.panel, calibration.dials
    peers = find_peers(signals, dials)
    decays = np.array([decay(half_life, panel) for half_life in SPEEDS.values()])
    prior = [calibration.slopes.get(name, {"variance": NEUTRAL_VARIANCE}) for name in REGRESSORS]
    typical = signals.traits @ np.array([[row.get(trait, 0) for row in prior] for trait in TRAITS])
    variances = dials.freedom**2 * np.array([row["variance"] for row in prior])
    slopes = _stable(shrunk_slopes(*regression(signals, peers), typical, variances), decays)
    errors = errors_of(signals, slopes, peers, dials)

    shocks = errors.tamed / errors.scale[:, :-1]
    shocks = damped(shocks - mean_of(shocks), 2)
    outcomes = without_nan(np.vstack([shocks, np.abs(shocks) - mean_of(np.abs(shocks))]))
    relative = signals.momentum / signals.usual
    spread = np.sqrt((relative**2).mean(axis=-1, keepdims=True)) + 1e-6
    past, root = standardised(signals, spread)[..., :-1], np.sqrt(signals.recency)
    breadth = len(shocks) ** 0.5 * panel.per_year / 12
    cycle = np.concatenate(past[CYCLE_SPEEDS]) * root
    variation, axes = principal_axes(cycle, len(CYCLE_SPEEDS) * MOST_AXES)
    on_cycle = outcomes * root @ (axes.T @ cycle).T

    unrest = np.log(errors.sizes[0] / errors.sizes[-1]).mean(axis=0)[1:]
    unrest = (unrest - unrest.mean()) / (unrest.std() + 1e-9)
    exposure = np.average(signals.excess / signals.usual[:, :-1] * unrest, axis=1, weights=signals.recency)
    risk_slopes, size_slopes = np.split(on_cycle / (variation + dials.risk_ridge * breadth), 2)
    dynamics = Dynamics(
        decays,
        slopes,
        peers,
        spread,
        cycle_axes=axes.T,
        shock_slopes=on_cycle[: len(shocks)] / (variation + dials.cycle_ridge * breadth),
        risk_slopes=risk_slopes,
        size_slopes=size_slopes,
        exposure=np.tanh(exposure),
    )
    return dynamics, errors


def standardised(signals: Signals, spread: np.ndarray) -> np.ndarray:
    """Momentum over the usual surprise of its time, in deviations, and at most three."""
    return clipped(signals.momentum / signals.usual / spread, 3)


def find_peers(signals: Signals, dials: Dials) -> Peers:
    steps = signals.excess * np.sqrt(signals.recency / (signals.noise[:, :-1] ** 2).mean(axis=0))
    size = np.linalg.norm(steps, axis=1, keepdims=True) + 1e-9
    variation, axes = principal_axes(steps / size, MOST_AXES)
    ridge = dials.peer_ridge * (len(steps) / signals.recency.sum()) ** 0.5
    # Leaving each series out of one ridge fit gives all the regressions at once.
    smoothed = axes * variation / (variation + ridge)
    leverage = (smoothed * axes).sum(axis=1, keepdims=True)
    into, out_of, own = (axes / size).T, smoothed * size / (1 - leverage), leverage / (1 - leverage)
    missed = (steps - Peers(into, out_of, own).lead(steps)) / size
    return Peers(into, out_of, own + ((steps / size) ** 2 - missed**2).sum(axis=1, keepdims=True))


def regression(signals: Signals, peers: Peers) -> tuple[np.ndarray, np.ndarray]:
    """Each series' regression of the next step, as `stats.shrinkage` takes it."""
    terms = _regressors(signals, peers)[..., :-1]
    weighted = terms * signals.weights[:, None]
    outcomes = without_nan(signals.steps - signals.drift[:, :-1])
    return weighted @ terms.mT, (weighted @ outcomes[..., None])[..., 0]


def errors_of(signals: Signals, slopes: np.ndarray, peers: Peers, dials: Dials) -> Errors:
    expected = signals.drift + (slopes[:, None] @ _regressors(signals, peers))[:, 0]
    tamed = clipped(signals.steps - expected[:, :-1], dials.jump_size * signals.noise[:, :-1])
    sizes = [running_size(tamed, decay(half_life, signals.panel)) for half_life in SIZE_HALF_LIVES]
    kept = decay(3, signals.panel)
    jumps = decayed(without_nan(np.abs(signals.steps - expected[:, :-1] - tamed)), kept) / (1 - kept)
    return Errors(expected, tamed, dials.jump_doubt * jumps, np.stack(sizes) + 0.01)


def _regressors(signals: Signals, peers: Peers) -> np.ndarray:
    return np.concatenate([signals.momentum, peers.lead(signals.momentum[PEER_SPEEDS])]).transpose(1, 0, 2)


def _stable(slopes: np.ndarray, decays: np.ndarray) -> np.ndarray:
    """Shrink each series' slopes until a shock's effect on its later steps dies out."""
    rows = np.arange(len(slopes))
    while len(rows):
        roots = np.linalg.eigvals(np.diag(decays) + (1 - decays)[:, None] * slopes[rows, None, : len(decays)])
        rows = rows[np.abs(roots).max(axis=1) >= 1]
        slopes[rows] *= 0.95
    return slopes
