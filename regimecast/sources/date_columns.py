"""Which column of a grid holds its dates."""

import re
from collections.abc import Callable
from datetime import date
from functools import partial

import numpy as np

from regimecast.errors import RegimecastError
from regimecast.sources.dates import SPREADSHEET_EPOCH, Written, split_date, split_number_date
from regimecast.sources.grids import Grid, label
from regimecast.sources.numbers import is_missing, is_number

DATE_NAME = re.compile(
    r"(observation.?|sas|ref.?)?date|ds|t|(time.?)?period|time(stamp)?|month|quarter|datum|yyyymm(dd)?", re.I
)
CALENDAR_NAME = re.compile(r"year|quarter|month|day", re.I)
_RELEASE_NAME = re.compile(r"releas|publi[sc]|update|vintage|realtime", re.I)
_UTC_EVENING = re.compile(r".+[T ](1[3-9]|2[0-3]):[03]0(:00(\.0+)?)? ?(Z|UTC|\+00:?00)")

DateReader = Callable[[object], Written | None]


def find_dates(cells: np.ndarray) -> tuple[int, DateReader] | None:
    depth = (cells != "").sum(axis=0)
    full = np.flatnonzero((depth > 1) & (2 * depth >= depth.max(initial=0)))
    # Dates stand at or near one edge of a table.
    near_edge = dict.fromkeys([*full[:10], *full[-3:]])
    found = [int(column) for column in near_edge if _mostly(cells[:, column], split_date)]
    if not found or cells.shape[1] < 2:
        return None
    return max(found, key=lambda column: _rank(cells[:, column])), split_date


def find_number_dates(grid: Grid) -> tuple[int, DateReader] | None:
    """Plain numbers are dates only in the first column, or under a name that says so."""
    cells = grid.cells
    named = [column for column in range(cells.shape[1]) if _named_as_dates(cells[:, column])]
    for column in named or range(min(1, cells.shape[1])):
        if _mostly(cells[:, column], read := partial(split_number_date, serial=False)):
            return column, read
        read = partial(split_number_date, serial=True)
        if named and _mostly(cells[:, column], read) and not _counts_rows(cells[:, column]):
            _refuse_other_epoch(grid, cells[:, column])
            return column, read
    return None


def refuse_second_calendar(
    grid: Grid, body: np.ndarray, names: dict[int, str], date_column: int, read: DateReader
) -> None:
    """Tables side by side, each with its own dates, would all be read against one table's.

    `body` holds the dated rows, and `names` the headers of the other columns that have something in them.
    """
    filled = body != ""
    first, last = filled.argmax(axis=0), len(body) - 1 - filled[::-1].argmax(axis=0)
    ends = {column: (body[first[column], column], body[last[column], column]) for column in names}
    calendars = [
        column
        for column, name in names.items()
        if any(map(read if DATE_NAME.fullmatch(name) else split_date, ends[column]))
    ]
    for column in calendars:
        numeric = [
            one
            for one, name in names.items()
            if one not in calendars and name and not CALENDAR_NAME.fullmatch(name)
            if any(is_number(cell) or is_missing(cell) for cell in ends[one])
        ]
        left, right = sorted((column, date_column))
        own, chosen = body[filled[:, column], column], body[filled[:, column], date_column]
        both_have_values = any(left < one < right for one in numeric) and numeric[-1] > right
        if both_have_values and len(set(own)) > 2 and (own != chosen).any():
            raise RegimecastError(
                f"{grid.name} has other dates in column {column + 1}. "
                "Save each table as a file of its own, and name their folder."
            )


def refuse_shifted_months(cells: np.ndarray, dates: np.ndarray, cite: Callable[[int], str]) -> None:
    """East of Greenwich, the start of each month is the last evening of the one before in UTC."""
    following = dates + 1
    if (following == following.astype("datetime64[M]")).all() and all(
        _UTC_EVENING.fullmatch(label(cell)) for cell in cells
    ):
        raise RegimecastError(
            f"{cite(0)} may be the start of the next month in local time. Write the dates without times."
        )


def _mostly(cells: np.ndarray, read: DateReader) -> bool:
    filled = cells[cells != ""]
    sample = filled[len(filled) // 3 :: len(filled) // 15 + 1]
    return 2 * sum(read(cell) is not None for cell in sample) > len(sample)


def _named_as_dates(cells: np.ndarray) -> bool:
    return any(DATE_NAME.fullmatch(label(cell)) for cell in cells[:50])


def _rank(cells: np.ndarray) -> tuple[bool, bool]:
    """The day on which a value came out is its date only if the table has no other."""
    header = next((cell for cell in cells[49::-1] if cell != "" and not split_date(cell)), "")
    return _named_as_dates(cells), not _RELEASE_NAME.search(label(header))


def _counts_rows(cells: np.ndarray) -> bool:
    return any(label(cell) == "1" for cell in cells[:50])


def _refuse_other_epoch(grid: Grid, cells: np.ndarray) -> None:
    """R and Arrow count days from 1970. Read as a spreadsheet's, their months would move 70 years back."""
    counts = np.array([text for text in map(label, cells) if re.fullmatch(r"\d{3,5}", text)], int)

    def on_month_edges(epoch: date) -> bool:
        days = np.datetime64(epoch) + counts
        return any((edge == edge.astype("datetime64[M]")).all() for edge in (days, days + 1))

    if len(set(counts)) > 12 and on_month_edges(date(1970, 1, 1)) and not on_month_edges(SPREADSHEET_EPOCH):
        raise RegimecastError(
            f"{grid.name} has dates such as {counts[0]}, which seem to count days from 1970. "
            "Write them as YYYY-MM-DD."
        )
