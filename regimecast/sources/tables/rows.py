"""Each row of a grid holds values, labels them, or is a note."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from regimecast.errors import RegimecastError
from regimecast.sources.tables.axis import DATE_NAME, RELEASE_NAME, Axis
from regimecast.sources.tables.grids import NoTable, label
from regimecast.sources.tables.labels import CODE_LABEL, Labels, read_labels
from regimecast.sources.tables.numbers import is_missing, is_number
from regimecast.sources.tables.periods import resolve_dates, split_period

_SUMMARY = re.compile(r"(?i)factors|(grand |sub)?totals?:?|sum|average|mean|median|min|max|count")
_COMMENT = re.compile(r"#(?!#+$|N/A$|[A-Z/0]+[!?]$)")
_UTC_EVENING = re.compile(r".+[T ](1[3-9]|2[0-3]):[03]0(:00(\.0+)?)? ?(Z|UTC|\+00:?00)")


@dataclass(frozen=True)
class Table:
    """The rows of values in a grid, with their periods and the labels of their columns."""

    axis: Axis
    rows: np.ndarray
    body: np.ndarray  # The grid's cells in `rows`, stored column by column.
    dates: np.ndarray
    spans: np.ndarray  # In months.
    labels: Labels
    numeric: list[int]
    notes: list[int]  # The rows that hold neither values nor labels in use.


def read_table(axis: Axis, day_first: bool | None) -> Table:
    grid = axis.grid
    codes, texts = pd.factorize(axis.texts)
    written = np.fromiter((split_period(label(text)) or (0,) * 5 for text in texts), (int, 5))[codes]
    rows = np.flatnonzero(spans := written[:, 4])
    # What stands over a sideways table's periods is its title.
    left = axis.column if grid.sideways and grid.filled[rows, axis.column + 1 :].any() else 0
    columns = [n for n in range(left, grid.cells.shape[1]) if n not in (axis.column, *axis.parts)]
    numeric = [n for n in columns if n not in axis.calendars and _are_numbers(grid.sample(n, rows))]
    has_values = np.asarray(grid.filled[:, numeric].any(axis=1))
    # A date in a title has no number beside it, or has the header under it.
    filled = (row for row in rows if has_values[row])
    valued = (row for row in filled if any(map(is_number, map(label, grid.cells[row, numeric]))))
    first = next(valued, len(spans))
    named = (row for row, text in enumerate(axis.texts[: first + 4]) if DATE_NAME.fullmatch(label(text)))
    rows = rows[rows > np.flatnonzero(spans[:first] == 0).max(initial=next(named, -1))]
    if not has_values[rows].any():
        raise NoTable(f"{grid.name} has dates but no column of numbers. Add one.")

    corners = {row: label(axis.texts[row]) for row in np.delete(np.arange(len(spans)), rows).tolist()}
    corners = {row: corner for row, corner in corners.items() if corner or grid.filled[row, columns].any()}
    coded = [row for row, corner in corners.items() if CODE_LABEL.fullmatch(corner)]
    above = [row for row in corners if row < rows[0] and not (spans[row] or _SUMMARY.fullmatch(corners[row]))]
    labels = read_labels(axis, {row: corners[row] for row in above + coded}, columns, numeric)
    _refuse_second_calendar(axis, rows, numeric, labels)
    short = rows[spans[rows] <= max(3, spans[rows].min())]
    for row in sorted(corners.keys() - {labels.header, *coded}):
        _refuse_unless_note(axis, row, short, numeric, labels.header)

    def fault(entry: int, problem: str) -> RegimecastError:
        return grid.fault(rows[entry], axis.column, problem)

    dates = resolve_dates(written[rows], has_values[rows], day_first, fault)
    # East of Greenwich, the start of each month is the last evening of the one before in UTC.
    in_evening = all(_UTC_EVENING.fullmatch(label(text)) for text in axis.texts[rows])
    if in_evening and (dates + 1 == (dates + 1).astype("datetime64[M]")).all():
        raise fault(0, "may be the start of the next month in local time. Write the dates without times.")
    notes = sorted(corners.keys() - labels.used)
    return Table(axis, rows, np.asfortranarray(grid.cells[rows]), dates, spans[rows], labels, numeric, notes)


def _are_numbers(sample: list[str]) -> bool:
    words = [text for text in sample if not is_number(text)]
    return bool(sample) and sum(not is_missing(text) for text in words) <= len(sample) - len(words)


def _refuse_second_calendar(axis: Axis, rows: np.ndarray, numeric: list[int], labels: Labels) -> None:
    """Tables side by side, each with its own dates, would all be read against one table's."""
    grid = axis.grid
    for column in labels.names.keys() & axis.calendars:
        left, right = sorted((column, axis.column))
        both_have_values = any(left < one < right for one in numeric) and numeric[-1] > right
        own, chosen = grid.cells[np.ix_(rows[grid.filled[rows, column]], [column, axis.column])].T
        differ = len(set(own)) > 2 and (own != chosen).any()
        if both_have_values and differ and not RELEASE_NAME.search(labels.names[column]):
            place = grid.spot(0, column)[not grid.sideways]
            raise RegimecastError(f"{grid.name} has other dates in {place}. Give each table its own file.")


def _refuse_unless_note(axis: Axis, row: int, dated: np.ndarray, numeric: list[int], header: int) -> None:
    """A row without a period may be a row of values with a broken one, or the header of another table."""
    grid, corner = axis.grid, label(axis.texts[row])
    texts, line = (list(map(label, cells)) for cells in (grid.cells[row], grid.cells[row, numeric]))
    repeats = row > dated[0] and any(line == list(map(label, one)) for one in grid.cells[: dated[0], numeric])
    if repeats or any(map(_SUMMARY.fullmatch, texts)) or _COMMENT.match(texts[0]):
        return
    given = [text for text in line if not is_missing(text)]
    numbers = [text for text in given if is_number(text) and (row > dated[0] or text[-1].isdigit())]
    # Numbers are at home among the labels and in a footer, where a word says what they are.
    has_word = re.fullmatch(r"[^\d#]+", corner)
    is_label = row < header or (row < dated[0] and has_word)
    after_blank = not grid.filled[dated[-1] : row].any(axis=1).all()
    is_footer = row > dated[-1] and (
        (has_word and after_blank) or (corner[:1].isalpha() and numbers != given)
    )
    if numbers and not is_label and not is_footer:
        raise grid.fault(row, axis.column, "is not a date, but has values beside it. Write it as YYYY-MM-DD.")
    heads = corner == label(axis.texts[header]) or (len(line) > 1 and (not corner or row - 1 not in dated))
    like_header = heads and len(set(given)) == len(line) and not grid.sideways
    if dated[0] < row < dated[-1] and given and (like_header or DATE_NAME.fullmatch(corner)):
        place = grid.where(row, axis.column)
        raise RegimecastError(f"{grid.name}, {place} starts a second table. Give each table its own file.")
