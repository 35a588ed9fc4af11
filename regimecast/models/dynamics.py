"""The step model behind `regime` and `projection`: what it learns, and where each series stands today."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import softmax

from regimecast.errors import RegimecastError
from regimecast.models import priors
from regimecast.models.signals import MOMENTUM_DECAYS, Signals, read_signals
from regimecast.panel import Panel
from regimecast.stats.averages import cubed, damped, mean_of, running_size, without_nan
from regimecast.stats.shrinkage import shrunk_slopes

N_MOMENTA = len(MOMENTUM_DECAYS)
SIZE_DECAYS = (0.55, 0.88, 0.99)
BLENDS = np.array([[0.02, 0.03, 0.95], [0.38, 0.37, 0.25]])
"""Weights of the three average error sizes in a steady series' scale, and in a changeable one's."""
SHOCK_BEND = 1.3
"""Beyond this size a shock grows with its logarithm, so that one extreme month cannot set the bands."""
NEWS_BEND = 3.0
"""The same for shocks that have really happened, and tell of those not yet released."""
CYCLE_PENALTIES = (250, 180)


@dataclass(frozen=True)
class Dynamics:
    """All that is learned from a panel. Series are in the panel's order, predictors included."""

    slopes: np.ndarray
    """Of the next step on a series' own terms, (n_series, n_terms)."""
    blend: np.ndarray
    """Weights of the average error sizes, (n_series, 3)."""
    shocks: np.ndarray
    """Errors over their scale, (n_series, n_periods), with mean zero; NaN where unknown."""
    mean_slopes: np.ndarray
    """Of the next shock on `Signals.cycle`, (n_series, 2 * n_series)."""
    size_slopes: np.ndarray
    """The same for the shock's size."""


@dataclass(frozen=True)
class Start:
    """Each series at its last release, in the units of `signals`."""

    panel: Panel
    signals: Signals
    terms: np.ndarray
    drift: np.ndarray
    pull: np.ndarray
    """What the other series' momentum adds to the next step."""
    scale: np.ndarray
    """Of the next step's error."""
    lasting_scale: np.ndarray
    news: np.ndarray
    """The shocks of the periods that only some series have released, (n_series, longest lag); else NaN."""


@lru_cache(maxsize=4)
def learn(panel: Panel) -> tuple[Dynamics, Start]:
    """Fit the step model. The last results are remembered, because several forecasters share them."""
    _check_length(panel)
    signals = read_signals(panel)
    outcomes = without_nan(signals.steps - signals.drift[:, :-1])
    penalties = priors.STEP.penalties(signals.persistence)
    slopes = shrunk_slopes(
        signals.terms[..., :-1], outcomes, signals.weights, priors.STEP.typical, penalties, 2
    )
    slopes[:, :N_MOMENTA] = _stable(slopes[:, :N_MOMENTA], momentum_decays(panel))
    errors, sizes = _errors(signals, slopes, panel.per_year)
    blend = _blend(_tamed(errors, signals), sizes, panel.per_year)
    shocks = np.where(signals.weights > 0, damped(errors / _scales(blend, sizes)[:, :-1], SHOCK_BEND), np.nan)
    shocks -= mean_of(shocks)

    cycle = signals.cycle[:, :-1]
    penalties = np.repeat(CYCLE_PENALTIES, len(shocks)) * len(shocks) ** 0.5
    outcomes = without_nan(np.vstack([shocks, np.abs(shocks) - mean_of(np.abs(shocks))]))
    on_cycle = np.linalg.solve(cycle @ cycle.T + np.diag(penalties), cycle @ outcomes.T).T
    dynamics = Dynamics(slopes, blend, shocks, *np.split(on_cycle, 2))
    return dynamics, _start(dynamics, panel, signals, errors, sizes)


def restart(dynamics: Dynamics, panel: Panel) -> Start:
    """Apply what was learned to other data on the same series."""
    signals = read_signals(panel)
    return _start(dynamics, panel, signals, *_errors(signals, dynamics.slopes, panel.per_year))


def momentum_decays(panel: Panel) -> np.ndarray:
    return MOMENTUM_DECAYS ** (12 // panel.per_year)


def _check_length(panel: Panel) -> None:
    counts = (~np.isnan(panel.steps.to_numpy())).sum(axis=0)
    for name, count in zip(panel.targets, counts[panel.target_columns], strict=True):
        if count < (needed := panel.per_year + 2):
            raise RegimecastError(
                f"{name} has {count} changes up to {panel.origin}, but the step model needs {needed}. "
                "Choose a later origin, or leave it out of the targets."
            )


def _stable(slopes: np.ndarray, decays: np.ndarray) -> np.ndarray:
    """Shrink the slopes on momentum until a shock's effect on later steps dies out."""
    slopes, limit = slopes.copy(), decays[-1] ** 0.2
    rows = np.arange(len(slopes))
    while len(rows):
        roots = np.linalg.eigvals(np.diag(decays) + (1 - decays)[:, None] * slopes[rows, None])
        rows = rows[np.abs(roots).max(axis=1) > limit]
        slopes[rows] *= 0.95
    return slopes


def _errors(signals: Signals, slopes: np.ndarray, per_year: int) -> tuple[np.ndarray, np.ndarray]:
    """One-step errors, and their average sizes of shape (3, n_series, n_periods + 1)."""
    errors = signals.steps - (signals.drift + (slopes[:, None] @ signals.terms)[:, 0])[:, :-1]
    tamed = _tamed(errors, signals)
    return errors, np.stack([running_size(tamed, decay ** (12 / per_year)) + 0.01 for decay in SIZE_DECAYS])


def _tamed(errors: np.ndarray, signals: Signals) -> np.ndarray:
    return errors.clip(-4.4 * signals.noise, 4.4 * signals.noise)


def _blend(errors: np.ndarray, sizes: np.ndarray, per_year: int) -> np.ndarray:
    """Mix `BLENDS` by how well each has foreseen the errors' sizes, under a tempered Laplace likelihood."""
    scales = np.tensordot(BLENDS, sizes[..., :-1], axes=1)
    weights = ~np.isnan(errors) * 0.94 ** (np.arange(errors.shape[1], 0, -1) / per_year)
    count = weights.sum(axis=1) + 1e-12
    best_factor = (weights * np.abs(without_nan(errors)) / scales).sum(axis=-1) / count + 1e-6
    log_likelihood = -(weights * np.log(scales)).sum(axis=-1) - count * np.log(best_factor)
    return softmax(0.08 * log_likelihood, axis=0).T @ BLENDS


def _scales(blend: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return np.einsum("sk,kst->st", blend, sizes)


def _start(
    dynamics: Dynamics, panel: Panel, signals: Signals, errors: np.ndarray, sizes: np.ndarray
) -> Start:
    n_periods = len(panel.levels)
    series, now = np.arange(len(panel.series)), n_periods - panel.lags
    scales = _scales(dynamics.blend, sizes)
    terms, scale = signals.terms[series, :, now], scales[series, now]
    cycle = signals.cycle[:, now].T
    _, recent, lasting = sizes[:, series, now]
    unrest = np.log((recent + 0.01) / (lasting + 0.01))
    skew = np.tanh(mean_of(cubed(dynamics.shocks))[:, 0] / 4)
    widening = (
        0.1
        + 0.48 * np.tanh((unrest.mean() - unrest) / 0.64)  # Unrest spreads, and a lone burst fades.
        + 0.47 * np.minimum(unrest, 0)  # Calm lasts.
        + 1.2 * skew * np.tanh(terms[:, 2] / scale)  # Moves towards the long tail are the rough ones.
        + 1.6 * (dynamics.size_slopes * cycle).sum(axis=1)
        + 14 / np.maximum((~np.isnan(errors)).sum(axis=1), 40)  # Fitted errors flatter a short history.
    )
    return Start(
        panel,
        signals,
        terms,
        drift=signals.drift[series, now],
        pull=1.2 * scale * (dynamics.mean_slopes * cycle).sum(axis=1),
        scale=scale * np.exp(widening),
        lasting_scale=lasting,
        news=damped(errors / scales[:, :-1], NEWS_BEND)[:, n_periods - panel.lags.max() :],
    )
