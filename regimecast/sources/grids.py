"""From a file's bytes to grids of cells, within stated limits."""

import csv
import gzip
import io
import re
import unicodedata
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
import pandas as pd

from regimecast.errors import RegimecastError
from regimecast.support.disk import decode_text

MAX_BYTES = 100_000_000
MAX_ROWS = 1_000_000
MAX_CELLS = 10_000_000
MAX_SERIES = 2000

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".zip", *PARQUET, *WORKBOOKS)

_DELIMITERS = ",;\t|"
_AFTER_DATE = re.compile(r"[\d/.MQ-]{6,10}([;\t|])(?![ \t]*[,;|])")
_SPLIT_NUMBER = re.compile(r",-?[1-9]\d{0,2},\d{3}(\.\d+)?,")


@dataclass(frozen=True)
class Grid:
    """One sheet or text table. A cell is text, or a float where the file stores it as a number."""

    name: str
    cells: np.ndarray
    delimiter: str = ""

    def place(self, row: int) -> str:
        return f"{self.name}, {'line' if self.delimiter else 'row'} {row + 1}"


def label(cell: object) -> str:
    """A cell as a name: on one line, with no padding and no invisible characters."""
    text = str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
    return "".join(filter(str.isprintable, " ".join(unicodedata.normalize("NFC", text).split())))


def check_limit(name: str, count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise RegimecastError(
            f"{name} has more than {limit:,} {unit}, which is the limit. Keep only the data that you need."
        )


def read_grids(name: str, content: bytes) -> list[Grid]:
    """Return the tables in a file. The suffix of `name` gives its format."""
    check_limit(name, len(content), MAX_BYTES, "bytes")
    suffix = PurePath(name).suffix.lower()
    try:
        if suffix == ".gz":
            return read_grids(name[:-3], gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1))
        if suffix == ".zip":
            return _read_archive(name, content)
        if suffix in WORKBOOKS:
            return _read_workbook(name, content)
        return [_read_parquet(name, content) if suffix in PARQUET else _read_text(name, content)]
    except RegimecastError:
        raise
    except (OSError, EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile, csv.Error) as error:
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
    lines = io.StringIO(text.lstrip("\ufeff").rstrip("\x1a\0"), newline=None).readlines()
    if not lines:
        raise RegimecastError(f"{name} is empty. Save the data to it again.")

    # Rows from the middle are data, whatever stands above or below the table.
    dated = [line for line in lines[len(lines) // 3 :][:2000] if re.search(r"\d", line)] or lines
    sample = dated[: max(2, min(20, 4000 // len(dated[0])))]
    # What follows each line's date is the delimiter, even where decimal commas split the lines as evenly.
    marks = {match[1] if (match := _AFTER_DATE.match(line)) else _DELIMITERS for line in sample}
    candidates = marks.pop() if len(marks) == 1 else _DELIMITERS
    dialect = Sniffer().sniff("".join(sample).replace("\0", ""), delimiters=candidates)
    delimiter = (dialect.delimiter or " ") if dialect else ","
    _check_shape(name, len(lines) - 1, dated[0].count(delimiter) + 1)
    # Tuples, because the garbage collector would walk a million lists again and again.
    rows = list(map(tuple, csv.reader(lines, delimiter=delimiter, skipinitialspace=True)))
    for number, row in enumerate(rows if len(rows) < len(lines) else (), 1):
        if row and row[-1].count("\n") > 10:
            raise RegimecastError(f"{name}, line {number}: a quotation mark is never closed. Remove it.")
    if len(rows) == len(lines):
        _refuse_shifted_row(name, lines, np.fromiter(map(len, rows), int), delimiter)
    width = max(map(len, rows))
    _check_shape(name, len(rows) - 1, width)
    cells = np.array([row + ("",) * (width - len(row)) for row in rows], object)
    return Grid(name, cells.reshape(len(rows), width), delimiter)


def _refuse_shifted_row(name: str, lines: list[str], lengths: np.ndarray, delimiter: str) -> None:
    """A row with a cell too many or too few would put its values under the wrong names."""
    usual = np.bincount(lengths[lengths > 1], minlength=1).argmax()
    for row in np.flatnonzero(lengths > usual) if delimiter == "," else ():
        if lines[row].rstrip().endswith(",") and (number := _SPLIT_NUMBER.search(lines[row])):
            raise RegimecastError(
                f"{name}, line {row + 1} has a cell too many, and {number[0][1:-1]} may be one number. "
                "Remove its comma, or else the last one."
            )
    if delimiter == " ":
        blanks = {
            row: [len(run) for run in re.findall(" +", line.strip())]
            for row, line in enumerate(lines)
            if re.fullmatch(r"\S*\d\S*( +[-+\d.,]+)+", line.strip())
        }
        most = max(map(len, blanks.values()), default=0)
        widest = max((max(runs) for runs in blanks.values() if len(runs) == most), default=0)
        if gappy := [row for row, runs in blanks.items() if max(runs) > widest]:
            raise RegimecastError(
                f"{name}, line {gappy[0] + 1} leaves a column blank. Write NA there, or save the file as CSV."
            )


def _read_workbook(name: str, content: bytes) -> list[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    if zipfile.is_zipfile(io.BytesIO(content)):
        unpacked = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
        check_limit(name, unpacked, 5 * MAX_BYTES, "bytes when unpacked")
    grids = []
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for about in workbook.sheets_metadata:
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
            if about.visible == SheetVisibleEnum.Visible and sheet.end:
                _check_shape(name, sheet.end[0], sheet.end[1] + 1)
                rows = sheet.to_python(skip_empty_area=False)
                cells = [[_cell(value) for value in row] for row in rows]
                grids.append(Grid(f"{name}, sheet {about.name}", np.array(cells, object)))
    except CalamineError as error:
        raise _unreadable(name, error) from None
    return grids


def _cell(value: object) -> float | str:
    return float(value) if isinstance(value, int | float) and not isinstance(value, bool) else str(value)


def _read_parquet(name: str, content: bytes) -> Grid:
    import pyarrow.parquet as pq

    shape = pq.read_metadata(io.BytesIO(content))
    _check_shape(name, shape.num_rows, shape.num_columns)
    frame = pd.read_parquet(io.BytesIO(content))
    frame = frame.reset_index(drop=isinstance(frame.index, pd.RangeIndex), allow_duplicates=True)
    cells = np.empty((len(frame) + 1, frame.shape[1]), object)
    cells[0] = [str(label) for label in frame.columns]
    for position, (_, column) in enumerate(frame.items()):
        typed = column.astype(float if pd.api.types.is_numeric_dtype(column) else str)
        cells[1:, position] = typed.astype(object).where(column.notna(), "")
    return Grid(name, cells)


def _read_archive(name: str, content: bytes) -> list[Grid]:
    """FRED sends a zip file when a download mixes frequencies."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    members = [one for one in archive.infolist() if is_data_file(PurePath(one.filename), nested=True)]
    check_limit(name, sum(one.file_size for one in members), MAX_BYTES, "bytes when unpacked")
    return [grid for one in members for grid in read_grids(f"{name}/{one.filename}", archive.read(one))]


def is_data_file(path: PurePath, nested: bool = False) -> bool:
    """Whether a file in a folder or an archive may hold data. Office's lock files start with ~."""
    suffix = path.suffix.lower()
    readable = suffix in SUFFIXES and not (nested and suffix in (".zip", ".gz"))
    return readable and not path.name.lower().startswith((".", "~", "readme"))
