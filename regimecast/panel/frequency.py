"""From a series' own dates to months or quarters.

Periods are integers counted from January 1970, which is how pandas numbers them too.
"""

from typing import Literal, Protocol

import numpy as np

from regimecast.errors import RegimecastError

Frequency = Literal["daily", "weekly", "monthly", "quarterly", "yearly"]

MONTHS_IN = {"monthly": 1, "quarterly": 3, "yearly": 12}
_LONGEST_STEP: dict[Frequency, int] = {"daily": 4, "weekly": 20, "monthly": 75, "quarterly": 135}
_LEAST_COVER = 0.6
"""Share of its usual values that a month inside a series needs. Holidays and closures stay above it."""


class Dated(Protocol):
    """Values with their days, in rising order."""

    @property
    def dates(self) -> np.ndarray: ...

    @property
    def values(self) -> np.ndarray: ...


def months_of(dates: np.ndarray) -> np.ndarray:
    return dates.astype("datetime64[M]").astype(int)


def first_day(month: int | np.ndarray) -> np.ndarray:
    return np.asarray(month).astype("datetime64[M]").astype("datetime64[D]")


def infer_frequency(dates: np.ndarray) -> Frequency:
    """Judge by the usual distance between the newest dates."""
    step = _usual_step(dates)
    return next((name for name, longest in _LONGEST_STEP.items() if step <= longest), "yearly")


def to_months(name: str, series: Dated, frequency: Frequency, how: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the finished months and their values. A quarter or a year stands at its last month."""
    months = months_of(series.dates)
    if not len(months):
        return months, series.values
    if frequency in ("daily", "weekly"):
        return _aggregate(series, months, frequency == "daily", how)
    length = MONTHS_IN[frequency]
    months += length - 1 - months % length
    clash = np.flatnonzero((np.diff(months) == 0) & (np.diff(series.values) != 0))
    if len(clash) and frequency != "yearly":
        first, second = series.dates[clash[0] : clash[0] + 2]
        raise RegimecastError(
            f"{name} is {frequency}, but has different values for {first} and {second}. Delete one of them."
        )
    return months, series.values


def values_due(dates: np.ndarray, frequency: Frequency, months: np.ndarray) -> np.ndarray:
    """How many values the calendar gives a daily or weekly series in each month. Holidays are not known."""
    opens, closes = first_day(months), first_day(months + 1)
    if frequency == "daily":
        return np.busday_count(opens, closes, _week(dates))
    before, through = (np.array([opens, closes]) - 1 - dates[-1]).astype(int) // _usual_step(dates)
    return through - before


def _week(dates: np.ndarray) -> str:
    return "1111100" if np.is_busday(dates[-60:]).all() else "1111111"


def _usual_step(dates: np.ndarray) -> int:
    steps = np.sort(np.diff(dates[-60:]).astype(int))
    return int(steps[(len(steps) - 1) // 2]) if len(steps) else 30


def _aggregate(series: Dated, months: np.ndarray, daily: bool, how: str) -> tuple[np.ndarray, np.ndarray]:
    dates = series.dates
    starts = np.flatnonzero(np.diff(months, prepend=months[0] - 1))
    counts = np.diff(starts, append=len(months))
    months, first, last = months[starts], dates[starts], dates[starts + counts - 1]
    opens, closes = first_day(months), first_day(months + 1)

    # How many values each month should have, and how many it lacks at either end.
    if daily:
        week = _week(dates)
        due = np.busday_count(opens, closes, "1111100")
        new_year = (months % 12 == 0) & (week == "1111100")
        lacks_before = np.busday_count(opens, first, week) - new_year
        lacks_after = np.busday_count(last + 1, closes, week)
    else:
        step = _usual_step(dates)
        lacks_before = (first - opens).astype(int) // step
        lacks_after = ((closes - last).astype(int) - 1) // step
        due = lacks_before + np.round((last - first).astype(int) / step) + 1 + lacks_after

    finished = counts >= (due if how == "sum" and not daily else _LEAST_COVER * due)
    finished[0] &= lacks_before[0] <= 0
    finished[-1] &= lacks_after[-1] <= 0
    if how == "last":
        values = series.values[starts + counts - 1]
    else:
        values = np.add.reduceat(series.values, starts) / (counts if how == "mean" else 1)
    return months[finished], values[finished]
