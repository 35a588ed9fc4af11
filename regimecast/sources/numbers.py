"""Numbers as people write them. A mark that can be read in two ways is refused."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regimecast.errors import RegimecastError

_MISSING = re.compile(r"\.*|[-:?]+|n[./]?[ad]\.?|nan|nat|<na>|null|none|missing|#[a-z/0 ]+[!?]?|\(na\)", re.I)
_DECORATED = re.compile(
    r"(?P<sign>[-+(]?)\s*[$€£¥]?\s*(?P<inner_sign>[-(]?)(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?[.]?(?:e[-+]?\d+)?)"
    r"\s*(?P<unit>%|[^\W\d][^\d()]{0,19}?)?\s*[$€£¥]?(?P<close>[-)]?)",
    re.I,
)
_FOOTNOTE = re.compile(r"\s*(\([a-z]\)|\*+|\s[bepr])$", re.I)
"""Statistical offices flag provisional and revised values."""
_PLAIN_MARKS = (
    dict.fromkeys(map(ord, "\u2212\u2013\u2014\ufe58"), "-")
    | dict.fromkeys(map(ord, "⁰¹²³⁴⁵⁶⁷⁸⁹"), "*")
    | {0x2019: "'"}
)
"""A raised digit is a footnote, which Unicode's normal form would make one more digit of the number."""
_FIRST_CHARACTERS = 300
_MISSING_CODES = {-99.99, -999, -999.9, -999.99, -9999, -99999}


def _proof_of_decimal(mark: str, other: str) -> re.Pattern[str]:
    """Match what a number can hold only if `mark` is its decimal mark, and `other` groups thousands."""
    return re.compile(
        rf"[{mark}](?:\d\d?(?!\d)|\d{{4}}|\d+e)|(?:\d{{4}}|(?<![\d.,])0|\d[ '{other}]\d{{3}})[{mark}]\d"
        rf"|[{other}]\d{{3}}[{other}]\d",
        re.I,
    )


_PROOFS = {"point": _proof_of_decimal(".", ","), "comma": _proof_of_decimal(",", ".")}
_GROUPED = {
    "point": re.compile(r"(\d{1,3}([, ']\d{2,3})*[, ']\d{3}|\d*)(\.\d*)?(e.*)?", re.I),
    "comma": re.compile(r"(\d{1,3}([. ']\d{3})+|\d*)(,\d*)?(e.*)?", re.I),
}


def _tidy(cell: object) -> str:
    return unicodedata.normalize("NFKC", str(cell).translate(_PLAIN_MARKS)).strip().lstrip("'")


def is_missing(cell: object) -> bool:
    return bool(_MISSING.fullmatch(_tidy(cell)))


def is_number(cell: object) -> bool:
    return isinstance(cell, float) or bool(_DECORATED.fullmatch(_FOOTNOTE.sub("", _tidy(cell))))


def is_numeric(cells: np.ndarray) -> bool:
    """Whether a column holds mostly numbers, or nothing."""
    filled = cells[(cells != "") & (cells != ".")]
    sample = [cell for cell in filled[:: len(filled) // 25 + 1] if not is_missing(cell)]
    return 2 * sum(map(is_number, sample)) >= len(sample)


@dataclass(frozen=True)
class NumberReader:
    """Reads the numeric columns of one table, which lend each other evidence on the decimal mark."""

    columns: list[np.ndarray]
    delimiter: str
    decimal: str | None

    def read(self, cells: np.ndarray, cite: Callable[[int], str]) -> tuple[np.ndarray, str]:
        """Return a column's values and the unit written beside them. `cite` names a cell and its text."""
        text = _text_of(cells)
        known = self.decimal or _proven_decimal(text)
        decimal = known or self._table_decimal or self._presume(text, cells, cite)
        plain = _read_plain(cells, text, decimal)
        values, unit = _read_decorated(cells, decimal, cite) if plain is None else (plain, "")
        if not known:
            _refuse_split_thousands(cells, values, cite)
        _refuse_missing_code(values, cite)
        return values, unit

    @cached_property
    def _table_decimal(self) -> str | None:
        proven = {_proven_decimal(_text_of(cells)) for cells in self.columns} - {None}
        return proven.pop() if len(proven) == 1 else None

    def _presume(self, text: str, cells: np.ndarray, cite: Callable[[int], str]) -> str:
        """With only the likes of 1,234 or 1.234 to go by, follow the delimiter's custom or refuse."""
        doubtful = {",": "", ";": "."}.get(self.delimiter, ",")
        if doubtful and (marked := re.compile(rf"[{doubtful}]\d")).search(text):
            rows = (
                row for row, cell in enumerate(cells) if isinstance(cell, str) and marked.search(_tidy(cell))
            )
            raise _doubtful_mark(cite(next(rows)))
        return "comma" if self.delimiter == ";" and "," in text else "point"


def _text_of(cells: np.ndarray) -> str:
    return _tidy("\n".join([cell for cell in cells.tolist() if cell and isinstance(cell, str)]))


def _proven_decimal(text: str) -> str | None:
    """The mark that the first values to show one agree on, so that one stray cell is the one refused."""
    if "," not in text and "." not in text:
        return None
    for part in (text[:_FIRST_CHARACTERS].rpartition("\n")[0], text):
        votes = {decimal: len(proof.findall(part)) for decimal, proof in _PROOFS.items()}
        if any(votes.values()):
            return max(votes, key=votes.__getitem__)
    return None


def _read_plain(cells: np.ndarray, text: str, decimal: str) -> np.ndarray | None:
    """Convert a whole column at once, if it holds nothing but bare numbers and empty cells."""
    if "_" in text or (decimal == "comma" and "." in text):
        return None
    if decimal == "comma":
        cells = np.array(
            [cell.replace(",", ".") if isinstance(cell, str) else cell for cell in cells], object
        )
    try:
        values = np.where((cells == "") | (cells == "."), np.nan, cells).astype(float)
    except ValueError:
        return None
    return None if np.isinf(values).any() else values


def _read_decorated(cells: np.ndarray, decimal: str, cite: Callable[[int], str]) -> tuple[np.ndarray, str]:
    values = np.full(len(cells), np.nan)
    units: dict[str, int] = {}
    for row, cell in enumerate(cells):
        if not is_missing(cell):
            values[row], unit = (cell, "") if isinstance(cell, float) else _read_cell(cell, decimal)
            if not np.isfinite(values[row]):
                raise RegimecastError(f"{cite(row)} is not a number. Correct it, or leave the cell empty.")
            units.setdefault(unit, row)
    if len(units) > 1:
        odd = max(units.values())
        raise RegimecastError(f"{cite(odd)} is not in the unit of the values before it. Use one unit.")
    _refuse_stray_mark(cells, values, decimal, cite)
    return values, next(iter(units), "")


def _refuse_split_thousands(cells: np.ndarray, values: np.ndarray, cite: Callable[[int], str]) -> None:
    """Where 998 is followed by 1.002, the mark that was taken for a decimal one may group thousands."""
    sizes = np.abs(values)
    whole = sizes == np.floor(sizes)
    small = ~whole & (100 * sizes < sizes[whole].max(initial=0))
    if not small.any():
        return
    bare = [isinstance(cell, float) or not re.search(r"[.,]", cell) for cell in cells[whole]]
    for row in np.flatnonzero(small & (100 * sizes < sizes[whole][bare].max(initial=0))):
        if isinstance(cells[row], str) and re.search(r"[.,]\d{3}", cells[row]):
            raise _doubtful_mark(cite(int(row)))


def _refuse_missing_code(values: np.ndarray, cite: Callable[[int], str]) -> None:
    """A run of nines far under every other value is a code, not an observation."""
    lowest = np.fmin.reduce(values, initial=0)
    if lowest in _MISSING_CODES and not ((values > lowest) & (values < lowest / 2)).any():
        raise RegimecastError(
            f"{cite(int(np.nanargmin(values)))} seems to stand for a missing value. Leave such cells empty."
        )


def _doubtful_mark(place: str) -> RegimecastError:
    return RegimecastError(
        f"{place} may hold a decimal mark or a thousands mark. "
        "Name the decimal mark with --set source.decimal=point or comma."
    )


def _refuse_stray_mark(
    cells: np.ndarray, values: np.ndarray, decimal: str, cite: Callable[[int], str]
) -> None:
    """A few cells like 108,103 among values like 107.9 were typed with the other decimal mark."""
    thousands_mark = "," if decimal == "point" else "."
    grouped = np.array([isinstance(cell, str) and thousands_mark in cell for cell in cells]) & ~np.isnan(
        values
    )
    others = np.abs(values[~grouped & ~np.isnan(values)])
    if 0 < grouped.sum() < len(others) and np.abs(values[grouped]).min() > 100 * others.max():
        raise RegimecastError(f"{cite(int(grouped.argmax()))} seems to use another decimal mark. Correct it.")


def _read_cell(cell: str, decimal: str) -> tuple[float, str]:
    """Return the value and its unit. The value is NaN if the cell is no number."""
    match = _DECORATED.fullmatch(_FOOTNOTE.sub("", _tidy(cell)))
    if not match or not _GROUPED[decimal].fullmatch(match["digits"]):
        return np.nan, ""
    signs = match["sign"].lstrip("+") + match["inner_sign"] + match["close"]
    # In Switzerland 12.- is twelve francs.
    if signs not in ("", "-", "()") or (match["close"] == "-" and match["digits"].endswith(".")):
        return np.nan, ""
    digits = re.sub("[ ',]" if decimal == "point" else "[ '.]", "", match["digits"]).replace(",", ".")
    return float(digits) * (-1 if signs else 1), "Percent" if match["unit"] == "%" else match["unit"] or ""
