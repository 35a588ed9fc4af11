"""Each column of a table holds values, says which series a row is of, or is a note."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd

from regimecast.errors import RegimecastError
from regimecast.panel import SeriesInfo
from regimecast.sources.observations import RawSeries, first_conflict
from regimecast.sources.tables.grids import MAX_SERIES, NoTable, check_limit, label
from regimecast.sources.tables.labels import ID_LABEL, PERCENT, UNIT_LABEL, tidy_units
from regimecast.sources.tables.numbers import is_number, read_numbers, shared_mark
from regimecast.sources.tables.rows import Table

_VALUE_NAME = re.compile(r"(?i)y|value|obs.?value(: ?observation value)?")
_ROW_NAME = re.compile(r"(?i)|unnamed: ?\d+|index|row|id|no\.?|#|\.\.\.1")
_CALENDAR_NAME = re.compile(r"(?i)year|quarter|month|day")
_LEAST_ROWS = 24  # A column that tells this many rows apart names series, however long the table.


def read_series(
    table: Table, decimal: str | None, wanted: Collection[str] | None
) -> tuple[list[tuple[str, RawSeries]], list[str], list[str]]:
    """Return the series, the text columns that may be series gone wrong, and all that is passed over.

    A column that is not `wanted` is not read, and stands empty.
    """
    grid, names = table.axis.grid, table.labels.names
    ids, values, text = _class_columns(table, wanted or ())
    groups = _group_rows(table, ids)
    check_limit(grid.name, len(values) * len(groups), MAX_SERIES, "series")
    unit_columns = sorted(n for n in text + ids if UNIT_LABEL.fullmatch(names[n]) and len(values) == 1)[-1:]
    lend_mark = cache(partial(shared_mark, [table.body[:, column] for column in values]))

    # A series keeps the shortest periods that it has three of. Years count only if the table has no others.
    series, longer, longest = [], False, max(3, table.spans.min())
    for column in values:
        name, cells, fault = names[column], table.body[:, column], partial(_fault, table, column)
        if not name and len(values) > 1:
            remedy = "Name its series, or quote numbers that hold the delimiter."
            raise fault(int((cells != "").argmax()), f"stands in a row or column without a header. {remedy}")
        numbers, unit = np.full(len(cells), np.nan), ""
        info = table.labels.info.get(column, SeriesInfo())
        # FRED-MD is told from FRED-QD by the dates of its first series.
        needed = len(values) == 1 or (info.code and column == values[0])
        if wanted is None or ids or needed or {name, name.rpartition("_")[0]} & {*wanted}:
            numbers, unit = read_numbers(cells, grid.delimiter, decimal, lend_mark, fault)
        for group, rows in groups.items():
            rows = rows[~np.isnan(numbers[rows])]
            finest = rows[table.spans[rows] <= min(longest, np.sort(table.spans[rows])[:3].max(initial=0))]
            longer |= len(finest) < len(rows)
            stated = "".join(map(label, table.body[np.ix_(rows[-1:], unit_columns)].flat))
            full = "_".join(filter(None, [group, name * (len(values) > 1 or not group)])) or "value"
            units = unit or tidy_units(stated) or info.units
            described = replace(info, units=units or "Percent" * bool(PERCENT.search(group)))
            if len(finest) or not len(rows):
                dates, kept = _tidy(table, full, column, finest, numbers)
                series.append((full, RawSeries(dates, kept, described)))

    in_use = np.asarray((grid.filled if grid.sideways else grid.filled[table.rows]).any(axis=0))
    taken = {*values, *ids, *unit_columns, *table.axis.parts, table.axis.column}
    unused = [n for n, filled in enumerate(in_use) if n not in taken and (filled or names.get(n))]
    passed_over = ["longer periods among shorter ones"] * longer
    passed_over += [names.get(n) or grid.spot(0, n)[not grid.sideways] for n in unused]
    passed_over += [grid.spot(row, table.axis.column)[grid.sideways] for row in table.notes]
    doubtful = [names[n] for n in text if any(map(is_number, grid.sample(n, table.rows)))]
    return series, doubtful, list(dict.fromkeys(passed_over))


def _fault(table: Table, column: int, entry: int, problem: str) -> RegimecastError:
    grid, name = table.axis.grid, table.labels.names[column] or "no name"
    return grid.fault(table.rows[entry], column, f"{'beside' if grid.sideways else 'under'} {name} {problem}")


def _class_columns(table: Table, wanted: Collection[str]) -> tuple[list[int], list[int], list[int]]:
    """Return the columns of ids, of values and of other text."""
    grid, names, body = table.axis.grid, table.labels.names, table.body
    numeric, in_use = set(table.numeric), grid.filled[table.rows].any(axis=0)
    # An empty column is a series without values, unless it is a heading or the flags of the one before.
    empty = {n for n in names if names[n] and not in_use[n] and not grid.sideways}
    empty -= {n for n in empty if names[n].startswith(f"{names.get(n - 1)}_") and names[n] not in wanted}
    columns = [n for n in names if n not in table.axis.calendars and (in_use[n] or n in empty)]
    text = [n for n in columns if n not in numeric and n not in empty and names[n] not in wanted]
    named = [n for n in columns if ID_LABEL.fullmatch(names[n])]
    named = [n for n in named if n in text or 2 * len(set(body[:, n])) <= len(body)][:1]

    # A long table's ids are the columns that tell the rows of one period apart.
    ids: list[int] = []
    keys = pd.factorize(table.dates.astype(int) * 16 + table.spans)[0]
    for candidates, enough in ((named, 0), (text, len(body)), (text, _LEAST_ROWS)):
        for column in candidates if keys.max() + 1 < len(body) or not enough else ():
            finer = pd.factorize(keys * len(body) + pd.factorize(body[:, column])[0])[0]
            if finer.max() - keys.max() >= min((keys.max() + 1) / 4, enough):
                ids, keys = [*ids, column], finer
    values = [n for n in columns if n not in text + ids and not _is_bookkeeping(table, n)]
    if stated := [n for n in values if _VALUE_NAME.fullmatch(names[n])]:
        # In records, the other numbers describe the value: its scale, its decimals.
        values = stated if ids else [n for n in values if n in stated or len(set(body[:, n])) > 1]
    elif ids and len(table.axis.calendars) > 1 and len(set(body[:, ids[0]])) == len(body):
        values = []  # An index of series, with the dates that each covers.
    if not values:
        raise NoTable(f"{grid.name} has dates but no column of numbers. Add one.")
    return sorted(ids), values, [n for n in text if n not in ids]


def _is_bookkeeping(table: Table, column: int) -> bool:
    """Whether a column numbers the rows or repeats the date, as 2024.04 or 20240415 does."""
    name, cells, leading = table.labels.names[column], table.body[:, column], column < table.axis.column
    rows = np.arange(5) * (len(cells) - 1) // 4
    pairs = [(str(cells[row]).strip()[:4], table.dates[row].item().year) for row in rows]
    near = all(start in (str(year), str(year + 1)) for start, year in pairs)
    if _CALENDAR_NAME.fullmatch(name) or (near and pairs[0][1] != pairs[-1][1]):
        return True
    numbers = pd.to_numeric(cells if leading or _ROW_NAME.fullmatch(name) else cells[:0], errors="coerce")
    if not name or name.lower().startswith("unnamed"):
        return leading and bool((numbers % 1 == 0).all())
    return len(numbers) > 2 and set(np.diff(numbers)) in ({1}, {-1})


def _group_rows(table: Table, ids: list[int]) -> dict[str, np.ndarray]:
    """Each series' rows, in the order of their dates."""
    order = np.argsort(table.dates, kind="stable")
    if not ids:
        return {"": order}
    cells = table.body[:, ids]
    joined = cells[:, 0] if len(ids) == 1 else np.array(["_".join(map(label, row)) for row in cells], object)
    codes, written = pd.factorize(joined)
    # Ids that were typed as "gdp" and "GDP." are one series, under its commonest spelling.
    keys = np.array([unicodedata.normalize("NFKC", label(one)).casefold().rstrip(".") for one in written])
    spellings = {keys[code]: label(written[code]) for code in np.argsort(np.bincount(codes), kind="stable")}
    merged, found = pd.factorize(keys)
    codes = merged[codes]
    if "" in found:
        raise _fault(table, ids[0], int((found[codes] == "").argmax()), "names no series. Fill it in.")
    groups = np.split(order[np.argsort(codes[order], kind="stable")], np.bincount(codes).cumsum()[:-1])
    return {spellings[key]: rows for key, rows in zip(found, groups, strict=True)}


def _tidy(table: Table, name: str, column: int, rows: np.ndarray, numbers: np.ndarray) -> list[np.ndarray]:
    """Return a series' dates and values, without repeats."""
    grid, dates, values = table.axis.grid, table.dates[rows], numbers[rows]
    if (clash := first_conflict(dates, values)) is not None:
        earlier, later = (grid.where(row, column) for row in table.rows[rows[clash : clash + 2]])
        raise RegimecastError(
            f"{grid.name}, {later}: {name} is {values[clash + 1]:.12g} on {dates[clash]}, but "
            f"{values[clash]:.12g} in {earlier}. Delete one. If a column tells them apart, name it series."
        )
    dates, first = np.unique(dates, return_index=True)
    return [dates, values[first]]
