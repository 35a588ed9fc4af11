"""Dates as people write them. A column that can be read in two ways is refused."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from itertools import chain
from typing import NamedTuple

import numpy as np

from regimecast.errors import RegimecastError

_MONTHS = "january february march april may june july august september october november december"
MONTH_NUMBERS = {
    name[:length]: number for number, name in enumerate(_MONTHS.split(), 1) for length in (3, 4, len(name))
}
_TIME = r"(?:[t ]\s*\d{1,2}:\d\d.*)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_FORMS = [
    re.compile(form)
    for form in (
        rf"(?P<year>\d{{4}})[-/.年]\s?(?P<month>\d\d?)[-/.月]\s?(?P<day>\d\d?)[.日]?{_TIME}",
        rf"(?P<either>\d\d?)[-/.]\s?(?P<other>\d\d?)[-/.]\s?{_YEAR}{_TIME}",
        r"(?P<year>\d{4})(?:[-/:年]|[- :_]?m)(?P<month>\d\d?)月?",
        r"(?P<month>\d\d?)[-/](?P<year>\d{4})",
        r"(?P<year>\d{4})[-/ :._]?q0?(?P<quarter>[1-4])",
        rf"q(?P<quarter>[1-4])[-/ ']*{_YEAR}",
        rf"(?P<quarter>[1-4])q[-/ ']*{_YEAR}",
        rf"(?P<name>[a-z]{{3,9}})[-/ .,']*{_YEAR}",
        rf"{_YEAR}[-/ ]*(?P<name>[a-z]{{3,9}})",
        rf"(?P<day>\d\d?)[-/ .]*(?P<name>[a-z]{{3,9}})[-/ .,]*{_YEAR}{_TIME}",
        r"(?P<year>\d{4})[-/ ](?P<name>[a-z]{3,9})[-/ ](?P<day>\d\d?)",
        rf"(?P<name>[a-z]{{3,9}})[-/ .]+(?P<day>\d\d?)[-/ ,]+{_YEAR}{_TIME}",
    )
]
_TRIMMINGS = re.compile(r"^(mon|tues|wednes|thurs|fri|satur|sun)day,? |\s*(\([a-z]\)|\*+)$")
"""The weekday of a spreadsheet's long date, and the flag of a provisional month."""
_NUMBER_FORMS = [
    re.compile(form)
    for form in (
        r"(?P<year>[12]\d{3})(?:\.?(?P<month>[01]\d)(?P<day>[0-3]\d)?)?",
        r"(?P<month>[01]\d)\.(?P<year>[12]\d{3})",
    )
]
SPREADSHEET_EPOCH = date(1899, 12, 30)
_STRAY_DAYS = 3653
_PROJECTED_YEARS = 10


class Written(NamedTuple):
    """A date as it stands in a cell. The year may have two digits."""

    year: int
    month: int
    day: int
    swappable: bool = False
    """The month may be the day."""


def split_date(cell: object) -> Written | None:
    """Read a cell that can only be a date."""
    if not isinstance(cell, str):
        return None
    text = unicodedata.normalize("NFKC", cell).strip().strip("'").lower()
    if (written := _first_match(_FORMS, text)) is None and (bare := _TRIMMINGS.sub("", text)) != text:
        return _first_match(_FORMS, bare)
    return written


def split_number_date(cell: object, serial: bool) -> Written | None:
    """Read 2024, 202401, 2024.01, 01.2024 or 20240131, or with `serial` a spreadsheet's count of days."""
    text = str(cell).strip().removesuffix(".0")
    if not serial:
        # As a number, October 2024 loses its last digit.
        return _first_match(_NUMBER_FORMS, text + "0" * (text[4:] == ".1"))
    if not re.fullmatch(r"\d{3,5}", text):
        return None
    day = SPREADSHEET_EPOCH + timedelta(int(text))
    return Written(day.year, day.month, day.day)


def _first_match(forms: list[re.Pattern[str]], text: str) -> Written | None:
    return next((_written(match) for form in forms if (match := form.fullmatch(text))), None)


def _written(match: re.Match[str]) -> Written | None:
    parts = match.groupdict()
    year = int(parts["year"])
    if "either" in parts:
        return Written(year, int(parts["either"]), int(parts["other"]), swappable=True)
    if "quarter" in parts:
        return Written(year, 3 * int(parts["quarter"]) - 2, 1)
    month = MONTH_NUMBERS.get(parts["name"]) if "name" in parts else int(parts["month"] or 1)
    return None if month is None else Written(year, month, int(parts.get("day") or 1))


def resolve_dates(
    written: Sequence[Written], has_values: np.ndarray, day_first: bool | None, cite: Callable[[int], str]
) -> np.ndarray:
    """Return datetime64[D] for a whole column. `cite` names the place and the text of an entry."""
    fields: np.ndarray = np.fromiter(chain.from_iterable(written), int).reshape(-1, 4).T
    written_years, months, days, swappable = fields[0], fields[1], fields[2], fields[3] == 1
    years = _full_years(written_years, has_values)
    swapped = _assemble(years, np.where(swappable, days, months), np.where(swappable, months, days))
    readings = {False: _assemble(years, months, days), True: swapped}
    if swappable.all() and not any(map(_in_order, readings.values())):
        year_first = _assemble(_full_years(months, has_values), days, written_years)
        readings = dict.fromkeys(readings, year_first) if _in_order(year_first) else readings
    if day_first is None:
        day_first = _choose_order(readings, swappable, cite)
    dates = readings[day_first]

    if (invalid := np.isnat(dates)).any():
        order = f" with the {'day' if day_first else 'month'} first" if swappable[invalid.argmax()] else ""
        raise RegimecastError(f"{cite(int(invalid.argmax()))} is no valid date{order}. Correct it.")
    if swappable.any() and not swappable.all():
        _refuse_half_swapped(dates, np.where(swappable, dates, _assemble(years, days, months)), cite)
    newest = int(np.where(has_values, dates, dates.min()).argmax())
    year = dates[newest].item().year
    if written_years[newest] < 100 and year + 100 <= date.today().year + _PROJECTED_YEARS:
        raise RegimecastError(
            f"{cite(newest)} may be in {year} or {year + 100}. Write years with four digits."
        )
    distinct = np.unique(dates)
    months_used = set(distinct.astype("datetime64[M]").astype(int) % 12)
    if len(distinct) > 8 and months_used == {0, 1, 2, 3} and np.ptp(years) > 1:
        raise RegimecastError(f"{cite(0)} may be a month or a quarter. Write quarters as 2024Q1.")
    _refuse_stray(dates, np.unique(dates[has_values]), cite)
    return dates


def _refuse_half_swapped(dates: np.ndarray, unswapped: np.ndarray, cite: Callable[[int], str]) -> None:
    """A spreadsheet that expects the other order turns 02/01 into a wrong date, and leaves 13/01 as text."""

    def turns(values: np.ndarray) -> int:
        return min((values[1:] < values[:-1]).sum(), (values[1:] > values[:-1]).sum())

    if not np.isnat(unswapped).any() and 3 * turns(unswapped) < turns(dates):
        raise RegimecastError(
            f"{cite(int((dates != unswapped).argmax()))} seems to have had its day and month swapped by a "
            "spreadsheet. Use the file as it was downloaded, or import it again with the right order."
        )


def _refuse_stray(dates: np.ndarray, distinct: np.ndarray, cite: Callable[[int], str]) -> None:
    for end, neighbour in ((0, 1), (-1, -2)) if len(distinct) > 24 else ():
        if abs((distinct[end] - distinct[neighbour]).astype(int)) > _STRAY_DAYS:
            place = cite(int((dates == distinct[end]).argmax()))
            raise RegimecastError(f"{place} is over ten years from every other date. Correct or delete it.")


def _in_order(values: np.ndarray) -> bool:
    """Rising or falling throughout, and so with no NaT."""
    return bool((values[1:] >= values[:-1]).all() or (values[1:] <= values[:-1]).all())


def _full_years(years: np.ndarray, has_values: np.ndarray) -> np.ndarray:
    """A two-digit year is the latest that is not in the future, unless the rows' order says otherwise.

    Rows that wait for their values may run far into the future.
    """
    short = years < 100
    if not short.any():
        return years
    limit = date.today().year + 1
    counted = np.unwrap(years, period=100)
    if short.all() and _in_order(counted):
        return counted + (limit - counted[has_values].max()) // 100 * 100
    return np.where(short, years + (limit - years) // 100 * 100, years)


def _assemble(years: np.ndarray, months: np.ndarray, days: np.ndarray) -> np.ndarray:
    month = ((years - 1970) * 12 + months - 1).astype("datetime64[M]")
    dates = month.astype("datetime64[D]") + (days - 1)
    valid = (years >= 1000) & (years < 3000) & (months >= 1) & (months <= 12)
    return np.where(valid & (dates.astype("datetime64[M]") == month), dates, np.datetime64("NaT"))


def _choose_order(
    readings: dict[bool, np.ndarray], swappable: np.ndarray, cite: Callable[[int], str]
) -> bool:
    faults = {order: np.isnat(dates).sum() for order, dates in readings.items()}
    if faults[True] != faults[False]:
        return faults[True] < faults[False]
    differ = swappable & (readings[True] != readings[False])
    if faults[False] or not differ.any():
        return False
    # The same day of many months over several years is a calendar; 1 to 12 January of each year is not.
    for order, dates in readings.items():
        months = dates.astype("datetime64[M]")
        if len(np.unique(dates - months)) <= 4 and np.ptp(months).astype(int) >= 12:
            steps = np.diff(np.unique(dates)).astype(int)
            if np.median(steps) >= 28:
                return order
    raise RegimecastError(
        f"{cite(int(differ.argmax()))} may have the day or the month first. "
        "Say which with --set source.day_first=true or false."
    )
