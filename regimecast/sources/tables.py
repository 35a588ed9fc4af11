"""Finding the table in a grid: its dates, its header, and the rows that are neither."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd

from regimecast.errors import RegimecastError
from regimecast.panel.transforms import FRED_MD_CODES
from regimecast.sources.date_columns import (
    DATE_NAME,
    DateReader,
    find_dates,
    find_number_dates,
    refuse_second_calendar,
    refuse_shifted_months,
)
from regimecast.sources.dates import resolve_dates
from regimecast.sources.grids import Grid, label
from regimecast.sources.numbers import is_missing, is_number, is_numeric
from regimecast.sources.split_dates import join_year_and_month, unfold_months

_CODE_LABEL = re.compile(r"transform:?|tcode", re.I)
_SKIPPED_LABEL = re.compile(r"factors|(grand |sub)?totals?:?|sum|average|mean|median|min|max|count", re.I)
_UNIT_LABEL = re.compile(r"units?:?", re.I)
_SPREADSHEET_ERROR = re.compile(r"##+|#N/A|#[A-Z/0]+[!?]")


class NoTable(RegimecastError):
    """A grid holds no column of dates with values beside it."""


@dataclass(frozen=True)
class Table:
    """The dated rows of a grid. Mappings are keyed by the position of each column but the dates'."""

    grid: Grid
    rows: np.ndarray
    body: np.ndarray
    """The grid's cells in `rows`, stored column by column."""
    dates: np.ndarray
    date_column: int
    names: dict[int, str]
    units: dict[int, str]
    codes: dict[int, int]

    @cached_property
    def textual(self) -> set[int]:
        """The columns that hold mostly text."""
        return {column for column in self.names if not is_numeric(self.cells(column))}

    def cells(self, column: int) -> np.ndarray:
        return self.body[:, column]

    def cite(self, column: int, row: int) -> str:
        text = str(self.body[row, column])[:40]
        return f"{self.grid.place(self.rows[row])}: {text!r} under {self.names[column] or 'no name'}"


def find_table(grid: Grid, day_first: bool | None) -> Table:
    """Look for dates down a column, then split into years and months, then along a row."""
    for candidate in _arrangements(grid):
        if candidate and (found := find_dates(candidate.cells)):
            return _read_table(candidate, *found, day_first)
    if found := find_number_dates(grid):
        return _read_table(grid, *found, day_first)
    raise NoTable(
        f"{grid.name} has no column of dates with values beside it. "
        "Save a header row, then rows such as 2024-01-01,3.7."
    )


def _arrangements(grid: Grid) -> Iterator[Grid | None]:
    yield grid
    yield join_year_and_month(grid)
    yield unfold_months(grid)
    yield Grid(f"{grid.name} (read sideways)", grid.cells.T, grid.delimiter)


def _read_table(grid: Grid, date_column: int, read: DateReader, day_first: bool | None) -> Table:
    cells = grid.cells
    written = list(map(cache(read), cells[:, date_column]))
    dated = np.array([one is not None for one in written])
    filled = cells != ""
    # A date in a title has no dated row under it, or nothing beside it.
    starts = dated & (
        np.append(dated[1:], True) | (filled.sum(axis=1) > 1) & ~_precedes_header(cells, date_column)
    )
    first = int(starts.argmax())
    rows = first + np.flatnonzero(dated[first:])
    others = [column for column in range(cells.shape[1]) if column != date_column]
    in_use = filled[rows].any(axis=0)
    used = [column for column in others if in_use[column]]
    if not used:
        raise NoTable(f"{grid.name} has dates but no values. Add a column of numbers.")

    header = _find_header(cells[:first], date_column, used)
    names = {column: "" if header is None else label(cells[header, column]) for column in others}
    corner = None if header is None else label(cells[header, date_column])
    body = np.asfortranarray(cells[rows])
    refuse_second_calendar(grid, body, {column: names[column] for column in used}, date_column, read)
    units: dict[int, str] = {}
    codes: dict[int, int] = {}
    for row in range(first if header is None else header + 1, len(cells)):
        if dated[row] or not filled[row].any():
            continue
        texts = [label(cell) for cell in cells[row]]
        if _CODE_LABEL.fullmatch(texts[date_column]):
            codes = {
                one: _read_code(grid, row, texts[one], names[one]) for one in used if is_number(texts[one])
            }
        elif any(map(_SKIPPED_LABEL.fullmatch, texts)) or _is_comment(texts[0]):
            continue
        elif any(
            is_number(texts[column]) and (row > first or texts[column][-1].isdigit()) for column in used
        ):
            raise RegimecastError(
                f"{grid.place(row)}: {texts[date_column][:40]!r} is not a date, but has values beside it. "
                "Write it as YYYY-MM-DD, or delete the row."
            )
        elif row < first:
            units = {column: texts[column].strip("()[]") for column in used}
        elif (DATE_NAME.fullmatch(texts[date_column]) and any(texts[one] != names[one] for one in used)) or (
            row < rows[-1]
            and texts[date_column] == corner
            and _is_other_header(cells[row], cells[:first], used)
        ):
            raise RegimecastError(f"{grid.place(row)} starts a second table. Save it as a file of its own.")

    def cite(position: int) -> str:
        return f"{grid.place(rows[position])}: {label(cells[rows[position], date_column])!r}"

    has_values = filled[rows].sum(axis=1) > 1
    dates = resolve_dates([one for one in written[first:] if one], has_values, day_first, cite)
    refuse_shifted_months(body[:, date_column], dates, cite)
    names = {column: name for column, name in names.items() if name or in_use[column]}
    return Table(grid, rows, body, dates, date_column, names, units, codes)


def _is_comment(text: str) -> bool:
    return text.startswith("#") and not _SPREADSHEET_ERROR.fullmatch(text)


def _is_other_header(line: np.ndarray, above: np.ndarray, used: list[int]) -> bool:
    """Whether a row gives each column a name of its own, and repeats no row above the data."""
    names = [label(cell) for cell in line[used]]
    distinct = len({name for name in names if not is_missing(name)}) == len(used)
    return distinct and all(names != list(map(label, earlier[used])) for earlier in above)


def _precedes_header(cells: np.ndarray, date_column: int) -> np.ndarray:
    named = [row for row, cell in enumerate(cells[:50, date_column]) if DATE_NAME.fullmatch(label(cell))]
    return np.arange(len(cells)) < (named[0] if named else 0)


def _find_header(above: np.ndarray, date_column: int, used: list[int]) -> int | None:
    """Of the rows above the data, the one that names the columns, not their group, unit or code."""

    def rank(row: int) -> tuple[bool, int, bool, int]:
        names = {label(cell) for cell in above[row, used]} - {""}
        corner = label(above[row, date_column])
        corner = "" if _UNIT_LABEL.fullmatch(corner) else corner
        # Units follow the names and leave the corner empty; titles and export details come before them.
        return bool(DATE_NAME.fullmatch(corner)), len(names), bool(corner), row if corner else -row

    rows = [
        row
        for row, line in enumerate(above)
        if (line[used] != "").any()
        and not _CODE_LABEL.fullmatch(corner := label(line[date_column]))
        and not _SKIPPED_LABEL.fullmatch(corner)
        and not (re.search(r"\d", corner) and any(map(is_number, line[used])))
    ]
    return max(rows, key=rank, default=None)


def _read_code(grid: Grid, row: int, text: str, name: str) -> int:
    code = pd.to_numeric(text.replace(",", "."), errors="coerce")
    if code not in FRED_MD_CODES:
        raise RegimecastError(f"{grid.place(row)}: {name} has the transform code {text!r}. Use 1 to 7.")
    return int(code)
