"""Warnings that a scenario lies far outside what the model has seen."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from regimecast.forecast import Forecast
from regimecast.panel import Panel
from regimecast.support.phrases import count, list_names, period_word

RARE = 0.005
"""A value with a smaller share of the paths beyond it draws a warning."""
_UNSEEN = "far outside what the model has seen."
_OUTSIDE = (
    f"far outside the range of {1 - 2 * RARE:.0%} of the baseline's paths, so the result is an extrapolation."
)


class Move(NamedTuple):
    """A change in a series' working value over some periods."""

    series: str
    size: float
    n_periods: int


def unseen_move(panel: Panel, move: Move) -> list[str]:
    """Warn of a move that the series has never made in that time."""
    seen = _past_moves(panel, move)
    if seen.min() <= move.size <= seen.max():
        return []
    span = count(move.n_periods, period_word(panel))
    return [f"{panel.title(move.series)} has never moved like this in {span}: the assumption is {_UNSEEN}"]


def unseen_together(panel: Panel, moves: Sequence[Move]) -> list[str]:
    """Warn where a move is further from its regression on the others than any in the past."""
    if len(moves) < 2:
        return []
    past = pd.concat([_past_moves(panel, move) for move in moves], axis=1).dropna().to_numpy()
    if len(past) <= 2 * len(moves):
        return []
    deviations = np.vstack([past, [move.size for move in moves]]) - past.mean(axis=0)
    deviations /= np.where(np.ptp(past, axis=0) > 0, past.std(axis=0), 1)
    # The ridge lets series that obey an identity, like a spread and its two rates, miss it by rounding.
    precision = np.linalg.inv(deviations[:-1].T @ deviations[:-1] / len(past) + 1e-6 * np.eye(len(moves)))
    misses = np.abs(deviations @ precision)
    names = [
        move.series for move, far in zip(moves, misses[-1] > misses[:-1].max(axis=0), strict=True) if far
    ]
    if not names:
        return []
    titles = list_names(map(panel.title, dict.fromkeys(names)))
    return [f"The assumed moves of {titles} have never come with the others: together they are {_UNSEEN}"]


def unlikely_value(baseline: Forecast, step: int, column: int, value: float) -> list[str]:
    """Warn of an assumed working value that is rare under the baseline."""
    title = baseline.panel.title(baseline.series[column])
    return [f"{title} is assumed {_OUTSIDE}"] if _is_rare(value, baseline.working[:, step, column]) else []


def unlikely_results(baseline: Forecast, conditional: Forecast, named: Collection[str]) -> list[str]:
    """Warn of the series, apart from those `named`, whose last median is rare under the baseline."""
    rare = _is_rare(np.median(conditional.working[:, -1], axis=0), baseline.working[:, -1])
    names = [name for name, far in zip(baseline.series, rare, strict=True) if far and name not in named]
    return [f"The scenario takes {list_names(map(baseline.panel.title, names))} {_OUTSIDE}"] if names else []


def _past_moves(panel: Panel, move: Move) -> pd.Series:
    """The series' changes over as many periods, by the period in which each began."""
    return panel.working[move.series].diff(move.n_periods).shift(-move.n_periods)


def _is_rare(values: np.ndarray | float, paths: np.ndarray) -> np.ndarray:
    low, high = np.quantile(paths, [RARE, 1 - RARE], axis=0)
    return ~np.isclose(values, np.clip(values, low, high), rtol=1e-9, atol=0)
