"""Joining the two parts of a series that changed its base or its units."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from regimecast.errors import RegimecastError, suggest
from regimecast.panel.frequency import MONTHS_IN, infer_frequency, months_of
from regimecast.sources.observations import RawSeries

_RECENT_STEPS = 36


@dataclass(frozen=True)
class Splice:
    column: str
    month: str
    factor: float

    @property
    def note(self) -> str:
        return f"{self.column} is spliced at {self.month}, with earlier values times {self.factor:.4g}."


def splice(
    series: Mapping[str, RawSeries], breaks: Mapping[str, Mapping[str, float | None]]
) -> tuple[dict[str, RawSeries], list[Splice]]:
    """Put the values before each break on the newer base. A break outside the data changes nothing.

    Every vintage takes the same factor, so that past forecasts and their outcomes share one unit.
    """
    spliced, splices = dict(series), []
    for column, factors in breaks.items():
        if column not in series:
            raise RegimecastError(
                f"checks.breaks names {column}, which is no column. {suggest(column, series)}"
            )
        for month, given in sorted(factors.items()):
            whole, newest = spliced[column], spliced[column].known_on()
            if (row := _first_on_new_base(newest, month)) is None:
                continue
            factor = given or _estimate(newest.values[: row + 1], column, month)
            old = whole.dates < newest.dates[row]
            spliced[column] = replace(whole, values=np.where(old, whole.values * factor, whole.values))
            splices.append(Splice(column, month, factor))
    return spliced, splices


def _first_on_new_base(series: RawSeries, month: str) -> int | None:
    """The first row from that month on or, if the month has several, the one after its largest step."""
    length = MONTHS_IN.get(infer_frequency(series.dates), 1)
    periods, period = months_of(series.dates) // length, int(np.datetime64(month).astype(int)) // length
    first, stop = np.searchsorted(periods, [period, period + 1])
    if not 0 < first < len(periods):
        return None
    sizes = np.abs(series.values[first - 1 : max(stop, first + 1)])
    low, high = np.sort([sizes[:-1], sizes[1:]], axis=0)
    return int(first + np.argmax((high - low) / np.maximum(high, np.finfo(float).tiny)))


def _estimate(values: np.ndarray, column: str, month: str) -> float:
    """The last step less the series' usual growth, or a power of ten if noise can explain the difference."""
    if values[-1] * values[-2] <= 0:
        raise RegimecastError(
            f"{column} goes from {values[-2]:g} to {values[-1]:g} in {month}, so the factor of its break "
            f"cannot be estimated. Give it, as in checks: {{breaks: {{{column}: {{{month}: 1000}}}}}}."
        )
    recent = np.abs(values[-_RECENT_STEPS - 2 :])
    *earlier, step = np.diff(np.log10(recent[recent > 0]))
    growth = np.median(earlier or [0])
    noise = np.abs(np.subtract(earlier, growth)).max(initial=0)
    digits = step - growth
    is_power = round(digits) != 0 and abs(digits - round(digits)) <= 2 * noise
    return float(10.0 ** (round(digits) if is_power else digits))
