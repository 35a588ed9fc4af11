"""A whole history that is in other units than it was when last published."""

import numpy as np

from regimecast.panel.frequency import months_of
from regimecast.prepare.checks.finding import Column, Finding, period_label
from regimecast.sources.observations import RawSeries

UNITS_FACTOR = 5
"""Benchmark revisions and new base years stay under this. US consumer prices were divided by 3 in 1988."""
_LEAST_SHARED = 8


def find_new_units(column: Column, published: RawSeries) -> Finding | None:
    """Compare the months that both have, by the median of their ratios."""
    old_months = months_of(published.dates) // column.length
    _, ours, theirs = np.intersect1d(column.months // column.length, old_months, return_indices=True)
    now, before = np.abs(column.values[ours]), np.abs(published.values[theirs])
    usable = (now > 0) & (before > 0)
    if usable.sum() < _LEAST_SHARED:
        return None
    factor = float(np.median(now[usable] / before[usable]))
    if 1 / UNITS_FACTOR < factor < UNITS_FACTOR:
        return None
    month = column.months[-1]
    problem = (
        f"{column.name}, up to {period_label(month, column.length)}, is {factor:,.4g} times "
        "what it was in the last publication, throughout its history."
    )
    return Finding((column.name,), month, column.length, problem, "Check its units, and correct the source")
