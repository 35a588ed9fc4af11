"""Numbers as people write them. A mark that can be read in two ways is refused."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from regimecast.sources.tables.grids import Fault, Share

_MISSING = re.compile(
    r"(?i)\.*|[-:?]+|: ?[a-z@]+|x|n[./]?[acd]\.?|nan|nat|null|none|missing"
    r"|#[a-z/0 ]+[!?]?|[(<\[][a-z]{1,2}[])>]"
)
_DECORATED = re.compile(
    r"(?i)(?P<sign>[-+(]?)\s*[$€£¥]?\s*(?P<inner>[-(]?)(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?[.]?(?:e[-+]?\d+)?)"
    r"\s*(?P<unit>%|[^\W\d][^\d()]{0,19}?)?\s*[$€£¥]?(?P<close>[-)]?)"
)
# Statistical offices flag provisional, revised and doubtful values. Neither m nor bn is a flag.
_FLAG = re.compile(
    r"^\([A-Z]\) ?|\s*([(\[][A-Za-z][])]|\*+|\s([BEPR]|(?!bn)b?c?d?e?f?i?n?p?r?s?u?z?|\w*@[A-Z]))$"
)
# A raised digit is a footnote, which Unicode's normal form would make one more digit of the number.
_PLAIN_MARKS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹\u2212\u2013\u2014\ufe58\u2019", "**********----'")
_MISSING_CODES = {-99.99, -999, -999.9, -999.99, -9999, -99999}
_OTHER_MARK = {".": ",", ",": "."}
# What a number can hold only if this is its decimal mark, and the other groups thousands.
_PROOFS = {
    mark: re.compile(
        rf"[{mark}](?:\d\d?(?!\d)|\d{{4}}|\d+[eE])|(?:\d{{4}}|(?<![\d.,])0|\d[ '{other}]\d{{3}})[{mark}]\d"
        rf"|[{other}]\d{{3}}[{other}]\d"
    )
    for mark, other in _OTHER_MARK.items()
}
_GROUPED = {
    ".": re.compile(r"(\d{1,3}([, ']\d{2,3})*[, ']\d{3}|\d*)(\.\d*)?([eE].*)?"),
    ",": re.compile(r"(\d{1,3}([. ']\d{3})+|\d*)(,\d*)?([eE].*)?"),
}
_DOUBT = "may hold a decimal mark or a thousands mark. Name the former: --set source.decimal=point or comma."


def is_missing(text: str) -> bool:
    return bool(_MISSING.fullmatch(_tidy(text)))


def is_number(text: str) -> bool:
    return text.replace(".", "", 1).isdecimal() or bool(_DECORATED.fullmatch(_FLAG.sub("", _tidy(text))))


def shared_mark(columns: list[np.ndarray]) -> str | None:
    """The decimal mark of a table, if the columns that prove one agree."""
    proven = {_proven_mark(_text_of(cells)) for cells in columns} - {None}
    return proven.pop() if len(proven) == 1 else None


def read_numbers(
    cells: np.ndarray, delimiter: str, decimal: str | None, lend_mark: Callable[[], str | None], fault: Fault
) -> tuple[np.ndarray, str]:
    """Return a column's values and the unit written beside them."""
    text = _text_of(cells)
    known = {"point": ".", "comma": ","}[decimal] if decimal else _proven_mark(text)
    if not (mark := known or (lend_mark() if "," in text or "." in text else ".")):
        # With only the likes of 1,234 or 1.234 to go by, follow the delimiter's custom or refuse.
        mark = "," if delimiter == ";" else "."
        if delimiter != "," and re.search(rf"[{_OTHER_MARK[mark]}]\d", text):
            raise fault(int(_marked(cells, _OTHER_MARK[mark]).argmax()), _DOUBT)
    has_shares = not delimiter and Share in set(map(type, cells.tolist()))
    bare = None if has_shares else _read_bare(cells, text, mark)
    values, unit = _read_decorated(cells, mark, fault) if bare is None else (bare, "")

    # Where 998 is followed by 1.002, or 107.9 by 108,103, a mark is not what it was taken for.
    sizes = np.abs(values)
    if not known and mark in text:
        marked = _marked(cells, mark)
        if (small := marked & (100 * sizes < np.fmax.reduce(sizes[~marked], initial=0))).any():
            raise fault(int(small.argmax()), _DOUBT)
    if _OTHER_MARK[mark] in text:
        marked = _marked(cells, _OTHER_MARK[mark])
        others = sizes[~marked & ~np.isnan(sizes)]
        if 0 < marked.sum() < len(others) and sizes[marked].min() > 100 * others.max():
            raise fault(int(marked.argmax()), "seems to use another decimal mark. Correct it.")
    lowest = np.fmin.reduce(values, initial=0)
    if lowest in _MISSING_CODES and not ((values > lowest) & (values < lowest / 2)).any():
        raise fault(int(np.nanargmin(values)), "seems to stand for a missing value. Leave such cells empty.")
    return values, unit


def _tidy(text: str) -> str:
    plain = text if text.isascii() else unicodedata.normalize("NFKC", text.translate(_PLAIN_MARKS))
    return plain.strip().lstrip("'")


def _text_of(cells: np.ndarray) -> str:
    return _tidy("\n".join([cell for cell in cells.tolist() if cell and isinstance(cell, str)]))


def _marked(cells: np.ndarray, mark: str) -> np.ndarray:
    return np.array([isinstance(cell, str) and mark in cell and not is_missing(cell) for cell in cells])


def _proven_mark(text: str) -> str | None:
    """The mark that the first values to show one agree on, so that one stray cell is the one refused."""
    for part in (text[:300].rpartition("\n")[0], text) if "," in text or "." in text else ():
        votes = {mark: len(proof.findall(part)) for mark, proof in _PROOFS.items()}
        if any(votes.values()):
            return max(votes, key=votes.__getitem__)
    return None


def _read_bare(cells: np.ndarray, text: str, mark: str) -> np.ndarray | None:
    """Convert a whole column at once, if it holds nothing but bare numbers and empty cells."""
    if mark == ",":
        cells = np.array([one.replace(",", ".") if isinstance(one, str) else one for one in cells], object)
    with suppress(ValueError):
        values = np.where((cells == "") | ("." in text and cells == "."), np.nan, cells).astype(float)
        return None if np.isinf(values).any() or "_" in text or (mark == "," and "." in text) else values
    return None


def _read_decorated(cells: np.ndarray, mark: str, fault: Fault) -> tuple[np.ndarray, str]:
    values, units = np.full(len(cells), np.nan), {}
    for row, cell in enumerate(cells):
        if isinstance(cell, float) or not is_missing(cell):
            values[row], unit = _read_cell(cell, mark)
            if not np.isfinite(values[row]):
                raise fault(row, "is not a number. Correct it, or leave the cell empty.")
            units[unit] = row
            if len(units) > 1:
                raise fault(row, "is not in the unit or format of the values before it. Use one for all.")
    return values, next(iter(units), "")


def _read_cell(cell: str | float, mark: str) -> tuple[float, str]:
    """Return the value and its unit. The value is NaN if the cell is no number."""
    if isinstance(cell, float):
        return (float(f"{100 * cell:.15g}"), "Percent") if isinstance(cell, Share) else (cell, "")
    match = _DECORATED.fullmatch(_FLAG.sub("", _tidy(cell)))
    if not match or not _GROUPED[mark].fullmatch(match["digits"]):
        return np.nan, ""
    signs = match["sign"].lstrip("+") + match["inner"] + match["close"]
    # In Switzerland 12.- is twelve francs.
    if signs not in ("", "-", "()") or (match["close"] == "-" and match["digits"].endswith(".")):
        return np.nan, ""
    digits = re.sub(f"[ '{_OTHER_MARK[mark]}]", "", match["digits"]).replace(",", ".")
    return float(digits) * (-1 if signs else 1), "Percent" if match["unit"] == "%" else match["unit"] or ""
