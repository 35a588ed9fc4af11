"""What the rows above the values call each column: its name, title, units and transform code."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from regimecast.panel import SeriesInfo
from regimecast.sources.tables.axis import DATE_NAME, Axis
from regimecast.sources.tables.grids import Grid, label, most
from regimecast.sources.tables.numbers import is_number
from regimecast.sources.tables.periods import PLAIN_NUMBER, split_period

CODE_LABEL = re.compile(r"(?i)transform:?|tcode")
ID_LABEL = re.compile(r"(?i)unique.?id|series(.?id)?|item.?id|variable|cdid")
UNIT_LABEL = re.compile(r"(?i)(.*\\)?(unit[sé]?|einheit|uom)(.(of )?measure)?(: ?(unit of measure)?)?")
_TITLE_LABEL = re.compile(r"(?i)(series )?(title|description):?")
PERCENT = re.compile(r"(?i)%|\bper ?cent(age)?\b")
_OTHER_PERCENT = re.compile(r"(?i:prozent|pour ?cent\w*)|PC(PA|_\w+)?|PA")  # The last are SDMX's codes.
_NOT_UNITS = re.compile(r".{41,}|[A-Z\d_.]{5,}|[a-z]|[-\d.,]+")  # Descriptions, ids, flags and numbers.


@dataclass(frozen=True)
class Labels:
    header: int  # The row of the names, or -1.
    names: dict[int, str]
    info: dict[int, SeriesInfo]
    used: set[int]  # The rows that gave something.


def read_labels(axis: Axis, corners: dict[int, str], columns: list[int], numeric: list[int]) -> Labels:
    """`corners` holds the rows of labels, each with what it has in place of a period."""
    grid = axis.grid
    lines = {row: list(map(label, grid.cells[row])) for row in corners if grid.filled[row, numeric].any()}
    unit_rows, title_rows, code_rows = (
        [row for row in lines if kind.fullmatch(corners[row])]
        for kind in (UNIT_LABEL, _TITLE_LABEL, CODE_LABEL)
    )
    naming = {row: [lines[row][n] for n in numeric] for row in lines if row not in unit_rows + code_rows}
    blanks = np.cumsum(~grid.filled.any(axis=1))
    header = _choose_header(naming, corners, blanks)
    # A blank row parts the titles from the labels.
    near = {row: line for row, line in naming.items() if header >= 0 and blanks[row] >= blanks[header]}
    names = {column: lines[header][column] if header >= 0 else "" for column in columns}
    # A title with commas in it names no column.
    titled = not grid.sideways and "" in naming.get(header, [])
    stackable = {row: line for row, line in near.items() if row == header or not (titled and corners[row])}
    used = {header, *code_rows, *_tell_apart(names, numeric, stackable, header)}
    loose = [row for row in near if not corners[row] and row not in used]
    # A title may state the unit of every series.
    apart = [row for row in corners if blanks[row] < blanks[max(header, 0)]]
    titles = grid.cells.T[: axis.column] if grid.sideways else grid.cells[apart]
    pairs = [list(filter(None, map(label, line))) for line in titles]
    pairs = [pair for pair in pairs if len(pair) == 2 or (grid.sideways and len(pair) > 2)]
    shared = next((max(pair[1:], key=len) for pair in pairs if UNIT_LABEL.fullmatch(pair[0])), "")

    info = {}
    for column in numeric:
        cells = {row: line[column] for row, line in lines.items() if line[column]}
        under = [row for row in loose if row in cells and (row > header or cells[row][0] in "([")]
        likely = [*reversed(unit_rows), *(row for row in under if not _NOT_UNITS.fullmatch(cells[row]))]
        unit = next((row for row in likely if row in cells), -1)
        likely = [*title_rows, *(row for row in loose if row != unit and cells.get(row, "").count(" ") > 1)]
        title = next((row for row in likely if row in cells and row != header), -1)
        in_percent = any(PERCENT.search(cells[row]) for row in cells if row in near or len(numeric) == 1)
        units = tidy_units(cells.get(unit, shared)) or "Percent" * in_percent
        codes = [_read_code(grid, row, column) for row in code_rows if is_number(lines[row][column])]
        info[column] = SeriesInfo(cells.get(title, ""), units, *codes[:1])
        used |= {unit, title}
    return Labels(header, names, info, used)


def tidy_units(text: str) -> str:
    text = text[1:-1] if text[:1] + text[-1:] in ("()", "[]") else text
    return "Percent" if _OTHER_PERCENT.fullmatch(text) else re.sub(":?_", " ", text)


def _choose_header(rows: dict[int, list[str]], corners: dict[int, str], blanks: np.ndarray) -> int:
    """The row that names the columns, not their group, source or count of decimals."""
    wordy = {row for row, line in rows.items() if most([text for text in line if text], _is_word)}

    def rank(row: int) -> tuple[int, ...]:
        full, corner, n_names = most(rows[row], bool), corners[row], len(set(rows[row]) - {""})
        named, is_id = bool(DATE_NAME.fullmatch(corner)), bool(ID_LABEL.fullmatch(corner))
        # Names follow details of the export, but lead units and attributes such as "Decimals" or "Source:".
        order = row if corner and not corner.endswith(":") and max(rows) in wordy else -row
        return full and named, full, row in wordy, n_names, is_id, blanks[row], order

    # Numbers beside a broken date are no names.
    sound = [row for row in rows if row in wordy or not re.search(r"[\d#]", corners[row])]
    return max(sound, key=rank, default=-1)


def _is_word(text: str) -> bool:
    return not PLAIN_NUMBER.fullmatch(text.replace(",", "")) and not split_period(text)


def _tell_apart(
    names: dict[int, str], numeric: list[int], rows: dict[int, list[str]], header: int
) -> list[int]:
    """Add other rows' labels to names that are blank or shared, and return those rows."""
    given = [names[column] for column in numeric]
    counts = Counter(given) + Counter([""])
    # A name before a blank one may be that of their group.
    unclear = {
        n: numeric[n] for n, name in enumerate(given) if counts[name] > 1 or given[n + 1 : n + 2] == [""]
    }
    chosen = {header: rows.get(header, [])}

    def stack(lines: dict[int, list[str]]) -> list[str]:
        return [" ".join(filter(None, (lines[row][place] for row in sorted(lines)))) for place in unclear]

    for row in sorted(rows, key=lambda row: (not any(map(_is_word, rows[row])), abs(row - header))):
        # A group's label may be written once, over its first column.
        line = pd.Series(rows[row])
        spread = line.mask((line == "") & (np.array(given) != "")).ffill().fillna("").tolist()
        options = [chosen, {row: rows[row]} | chosen, {row: spread} | chosen]
        chosen = max(options, key=lambda lines: len(set(stack(lines)) - {""}))
        names.update(zip(unclear.values(), stack(chosen), strict=True))
    return list(chosen)


def _read_code(grid: Grid, row: int, column: int) -> int:
    if not re.fullmatch(r"[1-7]([.,]0+)?", text := label(grid.cells[row, column])):
        raise grid.fault(row, column, "is no transform code. Use 1 to 7.")
    return int(text[0])
