"""The values that a series cannot pass: those that the user sets, or else those that its past shows."""

from collections.abc import Iterable

import numpy as np

from regimecast.models.economy.signals import Signals
from regimecast.panel import Panel

WHOLES = (1.0, 100.0)
"""The ceilings of a share."""
DECISIVE = 10
"""A difference in log likelihood that settles a question."""
_INWARDS = np.array([[1e-12], [-1e-12]])
"""So that the way back from logs cannot round past a limit."""


def working_limits(panel: Panel) -> np.ndarray:
    """Each series' floor and ceiling on the working scale, (2, n_series)."""
    levels = panel.levels.to_numpy().T
    limits = np.array(
        [
            panel.bounds.get(name) or _shown_by(values[~np.isnan(values)])
            for name, values in zip(panel.series, levels, strict=True)
        ]
    ).T
    with np.errstate(divide="ignore"):
        return np.where(panel.logged, np.log(np.maximum(limits, 0)) + _INWARDS, limits)


def near_limits(centre: np.ndarray, limits: Iterable[np.ndarray], error: np.ndarray) -> np.ndarray:
    """A centre may lie past a limit, as a shadow rate does, but so near that some paths leave the limit."""
    low, high = limits
    return centre.clip(low - error, high + error)


def no_steeper_than_seen(changes: np.ndarray, signals: Signals) -> np.ndarray:
    """Lift median changes, (series, step), that fall faster than a logged series ever has over as long.

    When runaway inflation stops, its momentum would otherwise swing into deflation.
    """
    panel, changes = signals.panel, changes.copy()
    totals = panel.working.to_numpy().T / signals.unit
    for step in range(changes.shape[1]):
        if step < panel.per_year:
            worst = np.fmin.reduce(totals[:, step + 1 :] - totals[:, : -step - 1], axis=1, initial=np.inf)
            worst = np.where(panel.logged & np.isfinite(worst), np.minimum(worst, worst / 2), -np.inf)
        before = changes[:, step - panel.per_year] if step >= panel.per_year else 0
        changes[:, step] = np.maximum(changes[:, step], before + worst)
    return changes


def _shown_by(values: np.ndarray) -> tuple[float, float]:
    """A series that has hardly been negative has a floor, unless it is heading through zero at full speed.

    One that has dipped below zero, as some policy rates have, may go as far again.
    """
    low, high = values.min(), values.max()
    steps = np.diff(values)[-len(values) // 4 :]
    falls_steadily = (steps < 0).all() and not _slows_near(values, 0)
    floor = 2 * min(low, 0) if -low < high / 10 and not falls_steadily else -np.inf
    wholes = (whole for whole in WHOLES if low >= 0 and whole / 2 < high <= whole)
    ceilings = (whole for whole in wholes if (values == whole).sum() > 1 or _slows_near(values, whole))
    return floor, next(ceilings, np.inf)


def _slows_near(values: np.ndarray, limit: float) -> bool:
    """Whether steps in proportion to the room that is left are far likelier than steps of one size."""
    sizes = np.abs(np.diff(values))
    if not sizes.any():
        return False
    room = np.abs(limit - (values[1:] + values[:-1]) / 2) + sizes[sizes > 0].min()
    return bool(len(sizes) * (np.log(sizes.mean() / (sizes / room).mean()) - np.log(room).mean()) > DECISIVE)
