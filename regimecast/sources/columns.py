"""From a table's columns to named series: wide, long, or one column for each vintage."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import partial

import numpy as np
import pandas as pd

from regimecast.errors import RegimecastError
from regimecast.panel import SeriesInfo
from regimecast.panel.frequency import infer_frequency
from regimecast.sources.date_columns import CALENDAR_NAME
from regimecast.sources.grids import MAX_SERIES, check_limit, label
from regimecast.sources.numbers import NumberReader, is_number
from regimecast.sources.observations import RawSeries
from regimecast.sources.tables import NoTable, Table
from regimecast.sources.titles import known_info

_ID_NAME = re.compile(r"unique.?id|series(.?id)?|item.?id|variable", re.I)
_VALUE_NAME = re.compile(r"y|value|obs.?value", re.I)
_ROW_NAME = re.compile(r"|unnamed: ?\d+|index|row|id|no\.?|#|\.\.\.1", re.I)
_ALFRED_NAME = re.compile(r"(.+)_([12]\d{7})")


def read_series(
    table: Table, decimal: str | None, wanted: Collection[str] | None
) -> list[tuple[str, RawSeries]]:
    """Return the table's series. A column that is not `wanted` is not read, and stands empty."""
    check_limit(table.grid.name, len(table.names), MAX_SERIES, "series")
    columns = [column for column in table.names if not _is_bookkeeping(table, column)]
    numeric = [
        column for column in columns if table.names[column] in (wanted or ()) or column not in table.textual
    ]
    id_columns = _find_id_columns(table, sorted(set(columns) - set(numeric)))
    numeric = [column for column in numeric if column not in id_columns]
    if id_columns:
        numeric = [column for column in numeric if _VALUE_NAME.fullmatch(table.names[column])] or numeric
    if not numeric:
        raise NoTable(f"{table.grid.name} has dates but no column of numbers. Add one.")

    reader = NumberReader([table.cells(column) for column in numeric], table.grid.delimiter, decimal)
    quarterly = infer_frequency(np.unique(table.dates)) == "quarterly"
    series = []
    for column, cells in zip(numeric, reader.columns, strict=True):
        name = table.names[column]
        if not name and len(numeric) > 1:
            raise RegimecastError(
                f"{table.cite(column, int((cells != '').argmax()))} stands in a column without a header. "
                "Name the column, or quote numbers that hold the delimiter."
            )
        values, unit = np.full(len(cells), np.nan), ""
        if wanted is None or id_columns or name in wanted or len(numeric) == 1 or _vintage_of(name):
            values, unit = reader.read(cells, partial(table.cite, column))
        unit = unit or table.units.get(column) or _unit_in(name)
        for part, rows in _split(table, id_columns, name, suffixed=len(numeric) > 1):
            known = known_info(part, from_fred=bool(table.codes), quarterly=quarterly)
            info = SeriesInfo(known.title, unit or known.units, table.codes.get(column))
            series.append((part, _tidy(table, part, rows, values[rows], info)))
    check_limit(table.grid.name, len(series), MAX_SERIES, "series")
    return _gather_vintages(series)


def text_columns(table: Table) -> list[str]:
    """Name the columns that hold some numbers but mostly text, as they may be series gone wrong."""
    return [
        name
        for column, name in table.names.items()
        if column in table.textual
        and not _ID_NAME.fullmatch(name)
        and any(map(is_number, table.cells(column)[:: len(table.rows) // 200 + 1]))
    ]


def first_conflict(dates: np.ndarray, values: np.ndarray) -> int | None:
    """In values sorted by date, the first that the next one contradicts."""
    clashes = np.flatnonzero((dates[1:] == dates[:-1]) & (values[1:] != values[:-1]))
    return int(clashes[0]) if len(clashes) else None


def _unit_in(name: str) -> str:
    return "Percent" if re.search(r"%|\bper ?cent\b", name, re.I) else ""


def _is_bookkeeping(table: Table, column: int) -> bool:
    """Whether a column numbers the rows or repeats a part of the date."""
    name = table.names[column]
    if CALENDAR_NAME.fullmatch(name):
        return True
    leading = column < table.date_column
    if not (leading or _ROW_NAME.fullmatch(name)) or _ID_NAME.fullmatch(name):
        return False
    numbers = pd.to_numeric(table.cells(column), errors="coerce").astype(float)
    if not name or name.lower().startswith("unnamed"):
        return leading and bool((numbers % 1 == 0).all())
    return (
        len(numbers) > 2 and bool((np.abs(np.diff(numbers)) == 1).all()) and len(set(numbers)) == len(numbers)
    )


def _find_id_columns(table: Table, textual: list[int]) -> list[int]:
    """The columns that name each row's series in a long table: those that tell many repeated dates apart."""

    def distinct_rows(columns: list[int]) -> int:
        keys = pd.DataFrame(table.body[:, columns]).assign(date=table.dates)
        return int((~keys.duplicated()).sum())

    def repeats(column: int) -> bool:
        return 2 * len(set(table.cells(column))) <= len(table.rows)

    named = [column for column, name in table.names.items() if _ID_NAME.fullmatch(name)]
    chosen = [column for column in named if column in textual or repeats(column)][:1]
    for column in textual:
        if column not in chosen and distinct_rows([*chosen, column]) >= 1.25 * distinct_rows(chosen):
            chosen.append(column)
    return sorted(chosen)


def _split(
    table: Table, id_columns: list[int], name: str, suffixed: bool
) -> Iterator[tuple[str, np.ndarray]]:
    if not id_columns:
        yield name or "value", np.arange(len(table.rows))
        return
    ids = table.cells(id_columns[0])
    if len(id_columns) > 1:
        ids = np.array(["_".join(map(label, row)) for row in table.body[:, id_columns]])
    codes, written = pd.factorize(ids)
    # Ids that were typed as "gdp" and "GDP." are one series, under its commonest spelling.
    spellings = defaultdict(list)
    for code in np.argsort(-np.bincount(codes), kind="stable"):
        spellings[unicodedata.normalize("NFKC", label(written[code])).casefold().rstrip(".")].append(code)
    check_limit(table.grid.name, len(spellings), MAX_SERIES, "series")
    rows_of = pd.Series(codes).groupby(codes).indices
    for group in sorted(spellings.values(), key=min):
        rows = np.sort(np.concatenate([rows_of[code] for code in group]))
        if not (series := label(written[group[0]])):
            raise RegimecastError(f"{table.cite(id_columns[0], rows[0])} names no series. Fill it in.")
        yield f"{series}_{name}" if suffixed else series, rows


def _tidy(table: Table, name: str, rows: np.ndarray, values: np.ndarray, info: SeriesInfo) -> RawSeries:
    """Sort by date, and drop empty cells and repeated rows."""
    order = np.argsort(table.dates[rows], kind="stable")
    order = order[~np.isnan(values[order])]
    rows, values = rows[order], values[order]
    dates = table.dates[rows]
    if (clash := first_conflict(dates, values)) is not None:
        raise RegimecastError(
            f"{table.grid.place(table.rows[rows[clash + 1]])}: {name} is {values[clash + 1]:.12g} on "
            f"{dates[clash]}, but {values[clash]:.12g} in row {table.rows[rows[clash]] + 1}. "
            "Delete one of the rows."
            + " If a column says which series each row is of, name it series."
            * bool(table.textual)
        )
    dates, first = np.unique(dates, return_index=True)
    return RawSeries(dates, values[first], info)


def _vintage_of(name: str) -> tuple[str, np.datetime64] | None:
    if not (match := _ALFRED_NAME.fullmatch(name)):
        return None
    day = pd.to_datetime(match[2], format="%Y%m%d", errors="coerce")
    return None if pd.isna(day) else (match[1], np.datetime64(day.date()))


def _gather_vintages(series: list[tuple[str, RawSeries]]) -> list[tuple[str, RawSeries]]:
    """ALFRED writes a column for each vintage, such as PAYEMS_20210205."""
    plain, vintages = [], defaultdict(list)
    for name, one in series:
        if vintage := _vintage_of(name):
            vintages[vintage[0]].append((vintage[1], one))
        else:
            plain.append((name, one))
    return plain + [(name, RawSeries.from_vintages(copies)) for name, copies in vintages.items()]
