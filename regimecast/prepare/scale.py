"""Telling an interest rate from a price where no units say which it is.

The likelihood of the steps cannot tell: rates move more when they are high, just as prices do, so it takes
logs of the federal funds rate and none of consumer prices. A rate shows itself by its size and its shape.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

USUAL_RATE, HIGH_RATE, CRISIS_RATE = 15, 25, 50
"""In per cent. Rates' medians seldom pass the first, or their peaks the second; a few policy rates' do."""


def looks_like_a_rate(values: np.ndarray, per_year: int, in_basis_points: bool) -> bool:
    """Judge at least two years of positive values, which may hold NaN.

    While a series stays low, a shape that has once shown keeps counting, so the answer is steady.
    """
    values = values[~np.isnan(values)]
    if (median := np.median(values)) > CRISIS_RATE:
        return False
    if values.max() > HIGH_RATE:
        return bool(_moves_in_steps(values, per_year, is_low=False)[-1])
    shown = _moves_in_steps(values, per_year, is_low=True)[per_year - 1 :]
    if in_basis_points and median <= USUAL_RATE:
        shown |= _swings_smoothly(values, per_year)
    from_third_year = shown[min(2 * per_year, len(shown)) - 1 :]
    return bool(from_third_year.any()) or _visits_zero(values, per_year)


def on_grid(values: np.ndarray, unit: float) -> np.ndarray:
    """Which values are whole multiples of `unit`, to single precision."""
    return np.abs(values / unit - np.round(values / unit)) < 1e-3


def _visits_zero(values: np.ndarray, per_year: int) -> bool:
    """It fell below 1 from five times as much within ten years, or rose fivefold from there within two."""

    def near_zero_beside_a_peak(values: np.ndarray, years: int) -> bool:
        padded = np.append(values, np.zeros(years * per_year))
        peaks = sliding_window_view(padded, years * per_year + 1).max(axis=1)
        return bool(((values <= 1) & (peaks >= 5 * values)).any())

    fell, rose = near_zero_beside_a_peak(values[::-1], 10), near_zero_beside_a_peak(values, 2)
    # Runaway prices rise as fast, but without a pause.
    return fell or (rose and bool(np.mean(np.diff(values) <= 0) > 1 / 5))


def _moves_in_steps(values: np.ndarray, per_year: int, is_low: bool) -> np.ndarray:
    """Up to each step: it moves by quarter points or seldom, and by more than rounding.

    A fee or a wage may do so too, but is hardly ever cut, or raised three times in a year.
    """
    steps = np.diff(values)
    moves, cuts = np.cumsum(steps != 0), np.cumsum(steps < 0)
    whole_numbers = np.logical_and.accumulate(on_grid(values, 1))[1:]
    by_quarters = (np.cumsum((np.abs(steps) > 0.1) & on_grid(steps, 0.25)) > 3 / 4 * moves) & ~whole_numbers
    # A currency that left its peg has mostly stood still too, but has not come to rest again.
    rests = np.cumsum(np.diff((steps == 0).astype(int), prepend=1) > 0)
    seldom = (_mean_so_far(steps != 0) <= 1 / 2) & (rests >= np.maximum(moves / 5, 2))
    sizeable = np.abs(np.diff(np.log(values))).cumsum() > moves / 50
    busy = np.maximum.accumulate(np.convolve(steps != 0, np.ones(per_year))[: len(steps)]) >= 3
    is_cut = cuts >= np.maximum(moves / 5, 2)
    return sizeable & ((by_quarters & (is_cut | (busy & is_low))) | (seldom & is_cut & is_low))


def _swings_smoothly(values: np.ndarray, per_year: int) -> np.ndarray:
    """Up to each yearly change: it has long runs both ways, and they are wider than most prices'."""
    logs = np.log(values)
    yearly, signs = logs[per_year:] - logs[:-per_year], np.sign(np.diff(logs))
    runs = np.cumsum(signs[1:] * signs[:-1]) > 2.5 * np.sqrt(np.arange(1, len(signs)))
    return (_mean_so_far(np.abs(yearly)) > 0.2) & (_mean_so_far(yearly < 0) >= 1 / 4) & runs[per_year - 2 :]


def _mean_so_far(values: np.ndarray) -> np.ndarray:
    return values.cumsum() / np.arange(1, len(values) + 1)
