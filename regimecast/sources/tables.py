"""Finding the table in a grid: its dates, its header, and the rows that are neither."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd

from regimecast.errors import RegimecastError
from regimecast.prepare.transforms import FRED_MD_CODES
from regimecast.sources.dates import Written, resolve_dates, split_date, split_number_date
from regimecast.sources.grids import Grid, label
from regimecast.sources.numbers import is_number
from regimecast.sources.split_dates import join_year_and_month, unfold_months

_DATE_NAME = re.compile(
    r"(observation.?|sas|ref.?)?date|ds|t|(time.?)?period|time(stamp)?|month|quarter|datum|yyyymm(dd)?", re.I
)
_CODE_LABEL = re.compile(r"transform:?|tcode", re.I)
_SKIPPED_LABEL = re.compile(r"factors|(grand |sub)?totals?:?|sum|average|mean|median|min|max|count", re.I)

DateReader = Callable[[object], Written | None]


class NoTable(RegimecastError):
    """A grid holds no column of dates with values beside it."""


@dataclass(frozen=True)
class Table:
    """The dated rows of a grid. Mappings are keyed by the position of each column but the dates'."""

    grid: Grid
    rows: np.ndarray
    dates: np.ndarray
    date_column: int
    names: dict[int, str]
    units: dict[int, str]
    codes: dict[int, int]

    def cells(self, column: int) -> np.ndarray:
        return self.grid.cells[self.rows, column]

    def cite(self, column: int, row: int) -> str:
        text = str(self.grid.cells[self.rows[row], column])[:40]
        return f"{self.grid.place(self.rows[row])}: {text!r} under {self.names[column] or 'no name'}"


def find_table(grid: Grid, day_first: bool | None) -> Table:
    """Look for dates down a column, then split into years and months, then along a row."""
    turned = Grid(f"{grid.name} (read sideways)", grid.cells.T, grid.delimiter)
    for candidate in (grid, join_year_and_month(grid), unfold_months(grid), turned):
        if candidate and (found := _find_dates(candidate.cells)):
            return _read_table(candidate, *found, day_first)
    if found := _find_number_dates(grid.cells):
        return _read_table(grid, *found, day_first)
    raise NoTable(
        f"{grid.name} has no column of dates with values beside it. "
        "Save a header row, then rows such as 2024-01-01,3.7."
    )


def _sample(cells: np.ndarray) -> list[object]:
    filled = cells[cells != ""]
    return list(filled[len(filled) // 3 :: len(filled) // 15 + 1])


def _mostly(cells: np.ndarray, read: DateReader) -> bool:
    sample = _sample(cells)
    return 2 * sum(read(cell) is not None for cell in sample) > len(sample)


def _named_as_dates(cells: np.ndarray) -> bool:
    return any(_DATE_NAME.fullmatch(label(cell)) for cell in cells[:50])


def _find_dates(cells: np.ndarray) -> tuple[int, DateReader] | None:
    depth = (cells != "").sum(axis=0)
    full = np.flatnonzero((depth > 1) & (2 * depth >= depth.max(initial=0)))
    # Dates stand at or near one edge of a table.
    near_edge = dict.fromkeys([*full[:10], *full[-3:]])
    found = [int(column) for column in near_edge if _mostly(cells[:, column], split_date)]
    if not found or cells.shape[1] < 2:
        return None
    return next((column for column in found if _named_as_dates(cells[:, column])), found[0]), split_date


def _find_number_dates(cells: np.ndarray) -> tuple[int, DateReader] | None:
    """Plain numbers are dates only in the first column, or under a name that says so."""
    named = [column for column in range(cells.shape[1]) if _named_as_dates(cells[:, column])]
    for column in named or range(min(1, cells.shape[1])):
        for serial in (False, True) if named else (False,):
            read = partial(split_number_date, serial=serial)
            if _mostly(cells[:, column], read) and not (serial and _counts_rows(cells[:, column])):
                return column, read
    return None


def _counts_rows(cells: np.ndarray) -> bool:
    return any(label(cell) == "1" for cell in cells[:50])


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
    used = [column for column in others if filled[rows, column].any()]
    if not used:
        raise NoTable(f"{grid.name} has dates but no values. Add a column of numbers.")

    header = _find_header(cells[:first], date_column, used)
    names = {column: "" if header is None else label(cells[header, column]) for column in others}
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
        elif any(map(_SKIPPED_LABEL.fullmatch, texts)) or texts[0].startswith("#"):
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
        elif _DATE_NAME.fullmatch(texts[date_column]) and any(texts[one] != names[one] for one in used):
            raise RegimecastError(f"{grid.place(row)} starts a second table. Save it as a file of its own.")

    _refuse_second_calendar(grid, rows, date_column, used)

    def cite(position: int) -> str:
        return f"{grid.place(rows[position])}: {label(cells[rows[position], date_column])!r}"

    dates = resolve_dates([one for one in written[first:] if one], day_first, cite)
    names = {column: name for column, name in names.items() if name or column in used}
    return Table(grid, rows, dates, date_column, names, units, codes)


def _refuse_second_calendar(grid: Grid, rows: np.ndarray, date_column: int, used: list[int]) -> None:
    """Tables side by side, each with its own dates, would be read against the first one's."""
    middle = grid.cells[rows[len(rows) // 2]]
    numeric = [column for column in used if column > date_column and is_number(middle[column])]
    for column in range(min(numeric, default=0), max(numeric, default=0)):
        cells = grid.cells[rows, column]
        if split_date(middle[column]) and ((cells != "") & (cells != grid.cells[rows, date_column])).any():
            raise RegimecastError(
                f"{grid.name} has other dates in column {column + 1}. "
                "Save each table as a file of its own, and name their folder."
            )


def _precedes_header(cells: np.ndarray, date_column: int) -> np.ndarray:
    named = [row for row, cell in enumerate(cells[:50, date_column]) if _DATE_NAME.fullmatch(label(cell))]
    return np.arange(len(cells)) < (named[0] if named else 0)


def _find_header(above: np.ndarray, date_column: int, used: list[int]) -> int | None:
    """Of the rows above the data, the one that names the columns, not their group, unit or code."""

    def rank(row: int) -> tuple[bool, int, bool, int]:
        names = {label(cell) for cell in above[row, used]} - {""}
        corner = label(above[row, date_column])
        # Units follow the names and leave the corner empty; titles and export details come before them.
        return bool(_DATE_NAME.fullmatch(corner)), len(names), bool(corner), row if corner else -row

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
