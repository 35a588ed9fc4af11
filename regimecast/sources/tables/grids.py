"""A grid of cells that knows where each stands in its file."""

import unicodedata
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regimecast.errors import RegimecastError

MAX_SERIES = 2000
_SAMPLED = np.arange(1, 16) * 0.618034 % 1  # Uneven, so as not to keep step with a long table's series.

Fault = Callable[[int, str], RegimecastError]
"""Makes the error for an entry of a column, given the rest of a sentence that starts with that cell."""


class NoTable(RegimecastError):
    """A grid holds no periods with values beside them."""


class Share(float):
    """A number that a workbook shows in percent."""


@dataclass(frozen=True)
class Grid:
    """One sheet or text table. A cell is text, or a float where the file stores it as a number."""

    name: str
    cells: np.ndarray
    delimiter: str = ""
    in_file: Callable[[int, int], tuple[int, int]] = lambda row, column: (row, column)
    sideways: bool = False

    @cached_property
    def filled(self) -> np.ndarray:
        return self.cells != ""

    def turned(self) -> "Grid":
        return Grid(self.name, self.cells.T, self.delimiter, lambda row, col: self.in_file(col, row), True)

    def sample(self, column: int, rows: np.ndarray | None = None) -> list[str]:
        """A few of a column's filled cells: in `rows`, or past the first third, which labels may take."""
        if rows is None:
            rows = self.filled[:, column].nonzero()[0]
            rows = rows[len(rows) // 3 :]
        rows = rows[self.filled[rows, column]]
        rows = rows[(_SAMPLED * len(rows)).astype(int)] if len(rows) > len(_SAMPLED) else rows
        return list(map(label, self.cells[rows, column]))

    def spot(self, row: int, column: int) -> tuple[str, str]:
        """A cell's row and column in the file, as an editor or a spreadsheet calls them."""
        row, column = self.in_file(row, column)
        if self.delimiter:
            return f"line {row + 1}", f"column {column + 1}"
        return f"row {row + 1}", f"column {_letters(column)}"

    def where(self, row: int, column: int) -> str:
        return ", ".join(self.spot(row, column)[: 1 + self.sideways])

    def fault(self, row: int, column: int, problem: str) -> RegimecastError:
        text = label(self.cells[row, column])[:40]
        return RegimecastError(f"{self.name}, {self.where(row, column)}: {text!r} {problem}")


def label(cell: object) -> str:
    """A cell as a name: on one line, with no padding and no invisible characters."""
    text = str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
    if not text.isprintable():
        text = "".join(filter(str.isprintable, " ".join(text.split())))
    return unicodedata.normalize("NFC", " ".join(text.split()) if " " in text else text)


def most(texts: Collection[str], test: Callable[[str], object]) -> bool:
    return 2 * sum(map(bool, map(test, texts))) > len(texts)


def check_limit(name: str, count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise RegimecastError(f"{name} has more than {limit:,} {unit}, the limit. Keep only what you need.")


def _letters(column: int) -> str:
    return _letters(column // 26 - 1) + chr(ord("A") + column % 26) if column >= 0 else ""
