"""What is particular to FRED-MD and FRED-QD: their monthly vintages."""

import re
from collections.abc import Sequence

import numpy as np

from regimecast.errors import RegimecastError
from regimecast.panel.frequency import infer_frequency
from regimecast.sources.observations import Observations, RawSeries
from regimecast.support.phrases import list_names

RENAMED = {"PPIFGS": "WPSFD49207", "PPIFCG": "WPSFD49502", "PPIITM": "WPSID61", "PPICRM": "WPSID62"}
"""Producer price indexes whose ids changed in 2016."""

_MONTH_IN_NAME = re.compile(r"((?:19|20)\d\d)[-_m]?(?:rev-)?(0[1-9]|1[0-2]|[1-9](?!\d))", re.I)
_NOTHING = RawSeries(np.array([], "datetime64[D]"), np.array([]))


def has_codes(observations: Observations) -> bool:
    return any(series.info.code for series in observations.series.values())


def gather_databases(files: Sequence[tuple[str, Observations]]) -> list[tuple[str, Observations]]:
    """Join the vintages of FRED-MD into one entry, and those of FRED-QD into another. Other files stay."""
    groups: list[list[tuple[str, Observations]]] = []
    for name, file in files:
        related = (group for group in groups if _same_database(group[-1][1], file))
        if group := next(related, None) if has_codes(file) else None:
            group.append((name, file))
        else:
            groups.append([(name, file)])
    return [(f"the vintages from {one[0][0]}", _stack_vintages(one)) if one[1:] else one[0] for one in groups]


def _same_database(one: Observations, other: Observations) -> bool:
    shared = one.series.keys() & other.series.keys()
    paces = {infer_frequency(next(iter(file.series.values())).dates) for file in (one, other)}
    return has_codes(one) and len(paces) == 1 and 2 * len(shared) >= min(len(one.series), len(other.series))


def _stack_vintages(files: Sequence[tuple[str, Observations]]) -> Observations:
    """Join one file a month into series with vintages. The newest file says which series there are."""
    by_day: dict[np.datetime64, tuple[str, Observations]] = {}
    for name, file in files:
        if (day := release_day(name, file)) in by_day:
            raise RegimecastError(
                f"{by_day[day][0]} and {name} are both the vintage of {str(day)[:7]}. Remove one."
            )
        by_day[day] = name, file
    newest_name, newest = by_day[max(by_day)]
    renamed = {old: new for old, new in RENAMED.items() if new in newest.series}
    copies = {
        day: {renamed.get(name, name): one for name, one in file.series.items()}
        for day, (_, file) in by_day.items()
    }
    series = {
        name: RawSeries.from_vintages([(day, copy.get(name, _NOTHING)) for day, copy in copies.items()])
        for name in newest.series
    }
    notes = list(newest.notes)
    if gone := sorted({name for copy in copies.values() for name in copy} - set(series)):
        notes.append(f"Only in older vintages, and so not used: {list_names(gone)}.")
    description = f"{len(files)} vintages, from {by_day[min(by_day)][0]} to {newest_name}"
    return Observations(series, description, tuple(notes), "US")


def release_day(name: str, file: Observations) -> np.datetime64:
    """The month in the file's name, but never before the month after its last value."""
    last = max(
        (one.dates[-1] for one in file.series.values() if len(one.dates)), default=np.datetime64(0, "D")
    )
    month = last.astype("datetime64[M]") + 1
    if named := _MONTH_IN_NAME.search(name):
        month = max(month, np.datetime64(f"{named[1]}-{int(named[2]):02d}"))
    return month.astype("datetime64[D]")
