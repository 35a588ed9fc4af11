"""What daily and weekly values tell of a month before it is over."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from regimecast.panel.frequency import Dated, Frequency, first_day, values_due


@dataclass(frozen=True, eq=False)
class Readings:
    """One series on the same day of every month, on the scale of its monthly levels.

    The series' running month is the one after its last finished month, and its cut is the day of its newest
    value, counted from that month's first day. Rows after the running month are NaN.

    Attributes
    ----------
    latest : ndarray of shape (n_periods + 1,)
        The last value dated by the cut, from that month or the one before. The extra row follows the origin.
    so_far : ndarray of shape (n_periods + 1,)
        The mean of the month's own values by the cut, or their last if the series takes a month's last.
        NaN if it has none. Where the series sums its values, both are scaled up to a whole month.
    """

    latest: np.ndarray
    so_far: np.ndarray

    def __getitem__(self, rows: slice) -> Self:
        return type(self)(self.latest[rows], self.so_far[rows])

    def through(self, running_row: int, positive: bool) -> Self:
        """Without later rows, or values that a series in logs cannot have."""
        both = np.array([self.latest, self.so_far])
        both[:, running_row + 1 :] = np.nan
        both[np.isinf(both) | ((both <= 0) & positive)] = np.nan
        return type(self)(*both)


def read_at(series: Dated, frequency: Frequency, how: str, months: np.ndarray, cut: int) -> Readings:
    """Read each of `months` on its day `cut`, or on its last if it is shorter."""
    opens = first_day(months)
    stops = np.minimum(opens + cut, first_day(months + 1))
    before, start, stop = np.searchsorted(series.dates, [first_day(months - 1), opens, stops])
    latest = np.where(stop > before, np.append(np.nan, series.values)[stop], np.nan)
    # The odd sums run from one month's cut to the next month's start, and are not wanted.
    sums = np.add.reduceat(np.append(series.values, 0), np.column_stack([start, stop]).ravel())[::2]
    so_far = latest if how == "last" else sums / np.maximum(stop - start, 1)
    scale = values_due(series.dates, frequency, months) if how == "sum" else 1
    return Readings(scale * latest, scale * np.where(stop > start, so_far, np.nan))
