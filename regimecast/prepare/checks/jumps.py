"""Steps that look like a slip of units or a new base, and not like an event.

Size alone cannot tell them apart: claims for unemployment insurance rose elevenfold in March 2020. But a
real shock has company, in the series' own steps around it or in other series, and a slip stands alone.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from regimecast.panel.frequency import to_months
from regimecast.prepare.checks.finding import Column, Finding, period_label
from regimecast.sources.observations import RawSeries

# Surprises count in large steps: the size that one step in twelve reached in the ten years before.
_LARGE, _WINDOW = 0.92, "3653D"
UNUSUAL = 2.5
"""A surprise that counts as company, unless it is well in doubt itself: slips must not vouch for slips."""
_CREDIBLE = 12
SUSPECT = 8
"""A surprise that needs company, in a series whose large steps are up to `SMOOTH`."""
SMOOTH = 0.02
EXCUSED_BY_OTHERS, EXCUSED_BY_OWN = 80, 200
"""The largest surprise that each kind of company excuses. US payrolls reached 70 in April 2020."""
GROSS_FACTOR, ABSURD_FACTOR = 6, 40
LEAST_CHANGE = 0.04
"""A rise in sales tax moves the smoothest of prices by less."""
RECENT_MONTHS = 36
"""A modest break that is older than this no longer bends a forecast."""
PRECEDENT = 3.5
"""How many times its largest earlier break a series' step must be. Some step up or down by their nature."""
_BEFORE, _AFTER = 2, 3
_WIDEST_MISS = 0.08


class _Steps:
    """The steps of one column. Entry i is the step into row i."""

    def __init__(self, column: Column) -> None:
        self.column, self.months = column, column.months
        values, before = column.values, np.r_[np.nan, column.values[:-1]]
        days = np.diff(column.dates, prepend=column.dates[:1]).astype(float)
        leeway = np.sqrt(np.maximum(1, np.round(days / np.median(days[1:]))))
        self.ratios = values / before
        self.logs = np.log(self.ratios)
        self.large_log = self._large(self.logs)
        self.in_logs = np.abs(self.logs) / self.large_log / leeway
        self.in_units = np.abs(values - before) / self._large(values - before) / leeway
        # Near zero a large ratio is a small step, and after long growth a large step is a small ratio.
        self.surprise = np.fmin(self.in_logs, self.in_units)
        # Rougher series have heavier tails.
        self.suspect = self.surprise >= SUSPECT * np.fmax(1, self.large_log / SMOOTH)

        # Against six values, since one value close to zero gives no meaningful ratio.
        sizes = np.abs(values)
        earlier = sliding_window_view(np.r_[np.full(6, np.nan), sizes[:-1]], 6)
        low, high = np.fmin.reduce(earlier, axis=1), np.fmax.reduce(earlier, axis=1)
        self.factors = np.fmax(sizes / high, np.where(self.ratios < 0, 1, low / sizes))
        next_three = sliding_window_view(np.r_[sizes, np.nan, np.nan], 3).max(axis=1)
        collapsed = (next_three > 0) & (low >= ABSURD_FACTOR * next_three)
        self.gross = collapsed | ((self.factors >= GROSS_FACTOR) & self._far_from_usual())

    def _far_from_usual(self) -> np.ndarray:
        """On one scale, and not small on the other. A spread passes through zero, so it has no logs."""
        values = self.column.values
        if values.min() < 0 < values.max():
            return self.in_units >= _CREDIBLE
        in_logs = (self.in_logs >= SUSPECT) & (self.in_units >= np.where(values == 0, UNUSUAL, 1))
        return in_logs | ((self.in_units >= SUSPECT) & (self.surprise >= UNUSUAL))

    def _large(self, steps: np.ndarray) -> np.ndarray:
        sizes = np.where(np.isfinite(steps) & (steps != 0), np.abs(steps), np.nan)
        if np.isnan(sizes).all():
            return sizes
        window = pd.Series(sizes, self.column.dates).rolling(_WINDOW, min_periods=12, closed="left")
        lately = window.quantile(_LARGE, "higher").to_numpy()
        return np.where(np.isnan(lately), np.nanquantile(sizes, _LARGE, method="lower"), lately)

    def has_company(self, row: int) -> bool:
        """Whether the steps around it are unusual too. One that only undoes it does not count."""
        later = np.arange(row + 1, min(row + 1 + _AFTER, len(self.logs)))
        undoing = np.abs(self.logs[later] + self.logs[row]) < 2 * self.large_log[row]
        undoing |= np.isinf(self.ratios[later])
        # After a slip upwards, every step in units is larger by the same factor.
        after = np.fmin(self.in_logs[later], self.in_units[later] / max(1, self.ratios[row]))[~undoing]
        return bool((np.r_[self.surprise[max(0, row - _BEFORE) : row], after] >= UNUSUAL).any())

    def has_precedent(self, row: int) -> bool:
        sizes = np.abs(self.logs[:row])
        earlier = np.flatnonzero(PRECEDENT * sizes >= abs(self.logs[row])).tolist()
        return any(self.surprise[one] >= UNUSUAL and not self.has_company(one) for one in earlier)

    def is_seasonal(self, row: int) -> bool:
        """Whether the same month of another year has much the same step, as in a year-to-date total."""
        other_years = (self.months % 12 == self.months[row] % 12) & (self.months != self.months[row])
        return bool((np.abs(self.logs[other_years] / self.logs[row] - 1) < 0.2).any())

    def is_power_of_ten(self, row: int) -> bool:
        digits = self.logs[row] / np.log(10)
        miss = abs(digits - np.round(digits)) * np.log(10)
        return bool(miss <= min(self.large_log[row], _WIDEST_MISS))


@np.errstate(all="ignore")
def find_jumps(columns: Sequence[Column]) -> list[Finding]:
    """Each step that is too large for the company it has."""
    every = [_Steps(column) for column in columns]
    unusual, findings = _unusual_by_month(every), []
    for steps in every:
        column = steps.column
        recent = steps.months > steps.months[-1] - RECENT_MONTHS
        modest = recent & steps.suspect & (np.abs(steps.ratios - 1) >= LEAST_CHANGE)
        for row in np.flatnonzero(steps.gross | modest).tolist():
            month = steps.months[row]
            others = unusual.loc[month - 2 * column.length + 1 : month].drop(columns=column.name)
            if _is_slip(steps, row, _is_shock(others)):
                findings.append(_finding(column, row))
    return findings


def _is_slip(steps: _Steps, row: int, shock: bool) -> bool:
    gross = steps.gross[row]
    if steps.is_seasonal(row):
        return False
    if gross and steps.factors[row] >= ABSURD_FACTOR:
        return True
    if steps.has_company(row):
        return steps.surprise[row] >= EXCUSED_BY_OWN + shock * EXCUSED_BY_OTHERS
    if shock:
        return steps.surprise[row] >= EXCUSED_BY_OTHERS or (gross and steps.is_power_of_ten(row))
    return gross or not steps.has_precedent(row)


def _is_shock(unusual: pd.DataFrame) -> bool:
    """Whether, in some month, the share of unusual steps is three deviations over the usual 1%."""
    return bool((unusual.mean(axis=1) >= 0.01 + 0.3 / np.sqrt(unusual.count(axis=1))).any())


def _unusual_by_month(every: Sequence[_Steps]) -> pd.DataFrame:
    """For each month and series, 1 where it took a step that counts as company."""
    flags = {}
    for steps in every:
        column = steps.column
        if column.frequency in ("daily", "weekly"):
            months, means = to_months(
                column.name, RawSeries(column.dates, column.values), column.frequency, "mean"
            )
            steps = _Steps(Column(column.name, "monthly", months.astype("M8[M]").astype("M8[D]"), means))
        doubtful = steps.gross | (steps.suspect & (steps.surprise >= _CREDIBLE))
        unusual = (steps.surprise >= UNUSUAL) & ~doubtful
        flags[column.name] = steps.column.by_month(unusual)
    return pd.DataFrame(flags).sort_index()


def _finding(column: Column, row: int) -> Finding:
    month, (before, after) = column.months[row], column.values[row - 1 : row + 1]
    fast = column.frequency in ("daily", "weekly")
    when = f"on {column.dates[row]}" if fast else f"in {period_label(month, column.length)}"
    rescaled = bool(before * after > 0)
    factor = f", a factor of {after / before:,.4g}" if rescaled else ""
    problem = (
        f"{column.name} goes from {before:,.10g} to {after:,.10g} {when}{factor}, far beyond its usual steps."
    )
    correction = "Check its units, and correct the source" if after else "Leave a missing value empty"
    return Finding((column.name,), month, column.length, problem, correction, rescaled)
