"""Dates that were mistyped, or that have not come yet."""

from collections.abc import Iterator, Sequence
from datetime import date

import numpy as np

from regimecast.prepare.checks.finding import Column, Finding, period_label
from regimecast.support.phrases import list_names

LEAST_HOLE = 2
"""Months. Agencies do skip one, as in October 2025."""
_STRAY_MONTHS = 12
"""A hole with a longer history on both sides is a gap in the data, and no slip of the pen."""


def find_wrong_dates(columns: Sequence[Column], origin: int, today: date) -> Iterator[Finding]:
    """`origin` is the first month of the panel's last period, counted from 1970."""
    now = int(np.datetime64(today, "M").astype(int))
    if origin > now:
        yield _finding(
            columns,
            now + 1,
            "which is in the future",
            "Correct the date, delete projections, or stop earlier with --as-of",
        )
        return
    covered = np.unique(np.concatenate([one.months - back for one in columns for back in range(one.length)]))
    for row in np.flatnonzero(np.diff(covered) > LEAST_HOLE) + 1:
        if len(covered) - row <= _STRAY_MONTHS:
            hole = f"but no series has one between {period_label(covered[row - 1], 1)} and then"
            yield _finding(columns, covered[row], hole, "Correct the date, or add the missing rows")


def _finding(columns: Sequence[Column], first: int, why: str, correction: str) -> Finding:
    """About the first value that is dated `first` or later."""
    later = {one: one.months[one.months >= first][0] for one in columns if one.months[-1] >= first}
    column = min(later, key=lambda one: (later[one] - one.length, one.length))
    month = later[column]
    names = tuple(one.name for one in later if later[one] == month)
    has = "has a value" if len(names) == 1 else "have values"
    problem = f"{list_names(names)} {has} for {period_label(month, column.length)}, {why}."
    return Finding(names, month, column.length, problem, correction)
