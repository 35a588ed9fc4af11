"""From a file's bytes to grids, within stated limits."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from functools import reduce
from pathlib import PurePath
from typing import Any
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile, is_zipfile

import numpy as np
import pandas as pd

from regimecast.errors import RegimecastError
from regimecast.sources.tables.grids import Grid, Share, check_limit
from regimecast.support.disk import decode_text

MAX_BYTES = 100_000_000
MAX_ROWS = 1_000_000
MAX_CELLS = 10_000_000

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
_FIELD = re.compile(r'("[^"\n]*"|;(?= [A-Za-z])|[^,;\t|\n])+')
_SPLIT_NUMBER = re.compile(r",-?[1-9]\d{0,2},\d{3}(\.\d+)?,")


def is_data_file(path: PurePath, nested: bool = False) -> bool:
    """Whether a file in a folder or an archive may hold data. Office's lock files start with ~."""
    suffixes = (".csv", ".tsv", ".txt", *_PARQUET, *_WORKBOOKS, *(() if nested else (".zip", ".gz")))
    return path.suffix.lower() in suffixes and not path.name.lower().startswith((".", "~", "readme"))


def read_grids(name: str, content: bytes) -> list[Grid]:
    """Return the sheets or members of a file. The suffix of `name` gives its format."""
    check_limit(name, len(content), MAX_BYTES, "bytes")
    suffix = PurePath(name).suffix.lower()
    try:
        if suffix == ".gz":
            return read_grids(name[:-3], gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1))
        if suffix == ".zip":
            archive = ZipFile(io.BytesIO(content))
            files = [one for one in archive.infolist() if is_data_file(PurePath(one.filename), nested=True)]
            check_limit(name, sum(one.file_size for one in files), MAX_BYTES, "bytes when unpacked")
            return [grid for one in files for grid in read_grids(f"{name}/{one.filename}", archive.read(one))]
        if suffix in _WORKBOOKS:
            return list(_read_workbook(name, content))
        return [_read_parquet(name, content) if suffix in _PARQUET else _read_text(name, content)]
    except RegimecastError:
        raise
    except (OSError, EOFError, ValueError, RuntimeError, zlib.error, BadZipFile, csv.Error) as error:
        raise _unreadable(name, error) from None


def _unreadable(name: str, reason: object) -> RegimecastError:
    return RegimecastError(f"{name} cannot be read ({reason}). Save it again as CSV, Excel or Parquet.")


def _check_shape(name: str, n_rows: int, n_columns: int) -> None:
    check_limit(name, n_rows, MAX_ROWS, "rows")
    check_limit(name, n_rows * n_columns, MAX_CELLS, "cells")


def _read_text(name: str, content: bytes) -> Grid:
    from clevercsv import Sniffer

    check_limit(name, content.count(b"\n") - 1, MAX_ROWS, "rows")
    if (text := decode_text(content)) is None or 3 * text[:1000].rstrip("\0").count("\0") > len(text[:1000]):
        raise _unreadable(name, "it is not UTF-8, Windows-1252, or UTF-16 with a byte order mark")
    if not (lines := io.StringIO(text.lstrip("\ufeff").rstrip("\x1a\0"), newline=None).readlines()):
        raise RegimecastError(f"{name} is empty. Save the data to it again.")

    # The lines with most digits are data. The sniffer gets their outline, as flags and titles mislead it.
    sample = sorted(lines[:: len(lines) // 60 + 1], key=lambda line: sum(map(line.count, "0123456789")))[-9:]
    text = "\n".join(line.strip("\n") for line in sample)
    outline = _FIELD.sub(lambda field: "0" if re.search(r"\d", field[0]) else "a", text)
    dialect = Sniffer().detect(outline, delimiters="\t;|,", method="consistency")
    delimiter = (dialect.delimiter or " ") if dialect else ","
    _check_shape(name, len(lines) - 1, sample[-1].count(delimiter) * (delimiter != " "))
    if delimiter == " ":
        lines = _unindent(name, lines)

    # Tuples, because the garbage collector would walk a million lists again and again.
    rows = list(map(tuple, csv.reader(lines, delimiter=delimiter, skipinitialspace=True)))
    breaks = np.zeros(len(rows), int)
    if len(rows) < len(lines):
        breaks[:] = ["".join(row).count("\n") for row in rows]
    starts = np.arange(len(rows)) + np.cumsum(breaks) - breaks
    for row in np.flatnonzero(breaks > 10):
        if rows[row][-1].count("\n") > 10:
            place = f"{name}, line {starts[row] + 1}"
            raise RegimecastError(f"{place}: a quotation mark is never closed. Remove it.")
    lengths = np.fromiter(map(len, rows), int)
    for long in np.flatnonzero(lengths > np.bincount(lengths[lengths > 1], minlength=1).argmax()):
        if (line := lines[starts[long]].rstrip()).endswith(",") and (number := _SPLIT_NUMBER.search(line)):
            raise RegimecastError(
                f"{name}, line {starts[long] + 1} has a cell too many, and {number[0][1:-1]} may be one "
                "number. Remove its comma, or else the last one."
            )
    _check_shape(name, len(rows) - 1, width := int(lengths.max()))
    cells = np.array([row + ("",) * (width - len(row)) for row in rows], object).reshape(len(rows), width)
    return Grid(name, cells, delimiter, lambda row, column: (starts[row], column))


def _unindent(name: str, lines: list[str]) -> list[str]:
    """Spaces cannot show an empty cell. A header may lack its first; a row of values only its last."""
    numeric = [row for row, line in enumerate(lines) if re.fullmatch(r"\s*\S*\d\S*( +[-+\d.,]+)+\s*", line)]
    gaps = {row: [len(run) for run in re.findall(" +", lines[row].strip())] for row in numeric}
    n_gaps = max(map(len, gaps.values()), default=0)
    widest = max((max(runs) for runs in gaps.values() if len(runs) == n_gaps), default=0)
    if gappy := [row for row, runs in gaps.items() if max(runs) > widest]:
        raise RegimecastError(
            f"{name}, line {gappy[0] + 1} leaves a column blank. Write NA there, or save the file as CSV."
        )
    headers = {row for row, line in enumerate(lines) if line[0] in ' "' and len(line.split()) == n_gaps}
    lines = [re.sub("^# +", "#", line).strip() + "\n" for line in lines]
    return [f'"" {line}' if row in headers and row not in gaps else line for row, line in enumerate(lines)]


def _read_workbook(name: str, content: bytes) -> Iterator[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    archive = ZipFile(io.BytesIO(content)) if is_zipfile(io.BytesIO(content)) else None
    unpacked = sum(one.file_size for one in archive.infolist()) if archive else 0
    check_limit(name, unpacked, 5 * MAX_BYTES, "bytes when unpacked")
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for position, about in enumerate(workbook.sheets_metadata):
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
            if about.visible == SheetVisibleEnum.Visible and sheet.end:
                _check_shape(name, sheet.end[0], sheet.end[1] + 1)
                shares = set(_shown_in_percent(archive, position) if archive else ())
                rows = enumerate(sheet.to_python(skip_empty_area=False))
                cells = [[_cell(one, (row, n) in shares) for n, one in enumerate(line)] for row, line in rows]
                yield Grid(f"{name}, sheet {about.name}", np.array(cells, object))
    except (CalamineError, ElementTree.ParseError, KeyError) as error:
        raise _unreadable(name, error) from None


def _cell(value: Any, is_share: bool) -> float | str:
    return (Share if is_share else float)(value) if type(value) in (int, float) else str(value)


def _shown_in_percent(book: ZipFile, position: int) -> Iterator[tuple[int, int]]:
    """The cells of an .xlsx sheet that have a percent format, which calamine does not report."""

    def find(part: str, path: str) -> list[dict[str, str]]:
        found = ElementTree.fromstring(book.read(part)).iterfind(path)
        return [{key.rpartition("}")[2]: value for key, value in one.items()} for one in found]

    if "xl/styles.xml" not in book.namelist():
        return
    codes = {one["numFmtId"]: one["formatCode"] for one in find("xl/styles.xml", "{*}numFmts/*")}
    percent = {"9", "10"} | {key for key, code in codes.items() if "%" in re.sub(r'".*?"|[\\_].', "", code)}
    formats = [one.get("numFmtId") for one in find("xl/styles.xml", "{*}cellXfs/*")]
    if styles := "|".join(str(style) for style, key in enumerate(formats) if key in percent):
        parts = {one["Id"]: one["Target"] for one in find("xl/_rels/workbook.xml.rels", "*")}
        part = parts[find("xl/workbook.xml", "{*}sheets/*")[position]["id"]]
        sheet = book.read(part[1:] if part.startswith("/") else f"xl/{part}").decode()
        cell = rf'<(?:\w+:)?c(?=[^>]* s="(?:{styles})")[^>]* r="([A-Z]+)(\d+)"'
        for letters, row in re.findall(cell, sheet):
            yield int(row) - 1, reduce(lambda number, letter: 26 * number + ord(letter) - 64, letters, 0) - 1


def _read_parquet(name: str, content: bytes) -> Grid:
    import pyarrow.parquet as pq

    shape = pq.read_metadata(io.BytesIO(content))
    _check_shape(name, shape.num_rows, shape.num_columns)
    frame = pd.read_parquet(io.BytesIO(content))
    frame = frame.reset_index(drop=isinstance(frame.index, pd.RangeIndex), allow_duplicates=True)
    cells = np.empty((len(frame) + 1, frame.shape[1]), object)
    for position, (header, column) in enumerate(frame.items()):
        typed = column.astype(float if pd.api.types.is_numeric_dtype(column) else str)
        cells[0, position], cells[1:, position] = str(header), typed.astype(object).where(column.notna(), "")
    return Grid(name, cells)
