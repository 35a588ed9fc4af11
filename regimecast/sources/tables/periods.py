"""Periods as people write them. A column that can be read in two ways is refused."""

import re
import unicodedata
from datetime import date
from typing import NamedTuple

import numpy as np

from regimecast.sources.tables.grids import Fault

_MONTHS = "january february march april may june july august september october november december"
_SPELLINGS = {1: "m{0} m{0:02}", 3: "q{0} q0{0} {0}q t{0} qtr{0}", 6: "h{0} s{0} s0{0} half{0}"}
# The parts of a year, each with its first month and its length in months.
PARTS = {name[:n]: (month, 1) for month, name in enumerate(_MONTHS.split(), 1) for n in (3, 4, 9)}
PARTS |= dict.fromkeys(("m13", "q05", "s03", "a01", "annual", "year", "total", "average"), (1, 12))
PARTS |= {
    word: (month, span)
    for span, words in _SPELLINGS.items()
    for number, month in enumerate(range(1, 13, span), 1)
    for word in words.format(number).split()
}

_TIME = r"(?:[t :]\s*\d{1,2}:\d\d.*)?"
_YEAR, _ANY_YEAR, _NAME = r"(?P<year>\d{4})", r"(?P<year>\d{4}|\d\d)", r"(?P<part>[a-z]{3,9})"
_FORMS = (
    rf"{_YEAR}[-/.年]\s?(?P<month>\d\d?)[-/.月]\s?(?P<day>\d\d?)[.日]?{_TIME}",
    rf"(?P<month>\d\d?)[-/.]\s?(?P<either>\d\d?)[-/.]\s?{_ANY_YEAR}{_TIME}",
    rf"{_YEAR}[-/:年](?P<month>\d\d?)月?",
    rf"(?P<month>\d\d?)[-/]{_YEAR}",
    rf"{_YEAR}[-/ :._]*(?P<part>[a-z]+\d*|\dq)",
    rf"(?P<part>[a-z]{{3,9}}|q\d|\dq|[a-z]+\d+(?= ))[-/ .,']*{_ANY_YEAR}",
    rf"(?P<year>\d\d)[-/ ]*{_NAME}",
    rf"(?P<day>\d\d?)[-/ .]*{_NAME}[-/ .,]*{_ANY_YEAR}{_TIME}",
    rf"{_YEAR}[-/ ]{_NAME}[-/ ](?P<day>\d\d?)",
    rf"{_NAME}[-/ .]+(?P<day>\d\d?)[-/ ,]+{_ANY_YEAR}{_TIME}",
)
_SPELT = list(map(re.compile, _FORMS))
_NUMBERED = [
    re.compile(rf"(?=[12]){_YEAR}(\.?(?P<month>[01]\d)(?P<day>[0-3]\d)?)?"),
    re.compile(rf"(?P<month>[01]\d)\.(?=[12]){_YEAR}"),
]
PLAIN_NUMBER = re.compile(r"-?\d*[.,]?\d+")
_TRIMMINGS = re.compile(r"^'|^(mon|tues|wednes|thurs|fri|satur|sun)day,? |\s*(\([a-z]\)|\[[a-z]\]|\*+|')$")
"""The weekday of a spreadsheet's long date, and the flag of a provisional month."""
_STRAY_DAYS = 3653
_PROJECTED_YEARS = 10


class Written(NamedTuple):
    """A period as it stands in a cell. The year may have two digits."""

    year: int
    month: int
    day: int
    swappable: bool  # The month may be the day.
    span: int  # In months, and 1 for a day too.


def split_period(text: str) -> Written | None:
    forms = _SPELT
    if text.strip("0123456789-/."):
        text = _TRIMMINGS.sub("", unicodedata.normalize("NFKC", text).lower())
    if PLAIN_NUMBER.fullmatch(text):
        # As a number, October 2024 loses its last digit.
        forms, text = _NUMBERED, text.removesuffix(".0") + "0" * (text[4:] == ".1")
    for form in forms:
        if (match := form.fullmatch(text)) and (parts := match.groupdict()).get("part", "year") in PARTS:
            month, span = (int(parts["month"]), 1) if parts.get("month") else PARTS[parts.get("part", "year")]
            day = int(parts.get("day") or parts.get("either") or 1)
            return Written(int(parts["year"]), month, day, "either" in parts, span)
    return None


def resolve_dates(
    written: np.ndarray, has_values: np.ndarray, day_first: bool | None, fault: Fault
) -> np.ndarray:
    """Return datetime64[D] for a whole column, given a row of `Written` fields for each entry."""
    short_years, months, days, swappable = written[:, 0], written[:, 1], written[:, 2], written[:, 3] == 1
    years = _full_years(short_years, has_values)
    straight, swapped = _assemble(years, months, days), _assemble(years, days, months)
    readings = [straight, np.where(swappable, swapped, straight)]
    if swappable.all() and all(map(_turns, readings)):
        year_first = _assemble(_full_years(months, has_values), days, short_years)
        readings = readings if _turns(year_first) else [year_first] * 2
    day_first = _is_day_first(readings, fault) if day_first is None else day_first
    dates = readings[day_first]

    if (invalid := np.isnat(dates)).any():
        order = f" with the {'day' if day_first else 'month'} first" if swappable[invalid.argmax()] else ""
        raise fault(int(invalid.argmax()), f"is no valid date{order}. Correct it.")
    # A spreadsheet that expects the other order turns 02/01 into a wrong date, and leaves 13/01 as text.
    undone = np.where(swappable, dates, swapped)
    if swappable.any() and not np.isnat(undone).any() and 3 * _turns(undone) < _turns(dates):
        problem = "seems to have had its day and month swapped by a spreadsheet."
        raise fault(int((dates != undone).argmax()), f"{problem} Use the file as it was downloaded.")
    newest = int(np.where(has_values, dates, dates.min()).argmax())
    year = dates[newest].item().year
    if short_years[newest] < 100 and year + 100 <= date.today().year + _PROJECTED_YEARS:
        raise fault(newest, f"may be in {year} or {year + 100}. Write years with four digits.")
    known = np.unique(dates[has_values])
    if (
        len(known) > 8
        and set(known.astype("datetime64[M]").astype(int) % 12) == {0, 1, 2, 3}
        and np.ptp(years) > 1
    ):
        raise fault(0, "may be a month or a quarter. Write quarters as 2024Q1.")
    for end, neighbour in (known[:2], known[:-3:-1]) if len(known) > 24 else ():
        if abs((end - neighbour).astype(int)) > _STRAY_DAYS:
            raise fault(int((dates == end).argmax()), "is over ten years from every other date. Correct it.")
    return dates


def _turns(values: np.ndarray) -> int:
    """How many steps go against the general order. A step to NaT does."""
    return len(values) - 1 - max((values[1:] >= values[:-1]).sum(), (values[1:] <= values[:-1]).sum())


def _full_years(years: np.ndarray, has_values: np.ndarray) -> np.ndarray:
    """A two-digit year with values is the latest not in the future, unless the rows' order says otherwise."""
    limit = date.today().year + 1
    if years.max() < 100 and not _turns(counted := np.unwrap(years, period=100)):
        return counted + (limit - counted[has_values].max()) // 100 * 100
    return np.where(years < 100, years + (limit - years) // 100 * 100, years)


def _assemble(years: np.ndarray, months: np.ndarray, days: np.ndarray) -> np.ndarray:
    month = ((years - 1970) * 12 + months - 1).astype("datetime64[M]")
    dates = month.astype("datetime64[D]") + (days - 1)
    valid = (years >= 1000) & (years < 3000) & (months >= 1) & (months <= 12)
    return np.where(valid & (dates.astype("datetime64[M]") == month), dates, np.datetime64("NaT"))


def _is_day_first(readings: list[np.ndarray], fault: Fault) -> bool:
    n_invalid, differ = np.isnat(readings).sum(axis=1), readings[0] != readings[1]
    if n_invalid.any() or not differ.any():
        return bool(n_invalid[1] < n_invalid[0])
    # The same day of many months over several years is a calendar; 1 to 12 January of each year is not.
    for day_first, dates in enumerate(map(np.unique, readings)):
        months = dates.astype("datetime64[M]")
        few_days = len(np.unique(dates - months)) <= 4 and np.ptp(months).astype(int) >= 12
        if few_days and np.median(np.diff(dates).astype(int)) >= 28:
            return bool(day_first)
    problem = "may have the day or the month first. Say which with --set source.day_first=true or false."
    raise fault(int(differ.argmax()), problem)
