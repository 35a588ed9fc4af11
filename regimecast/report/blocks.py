"""The parts that a page is made of. All their text is plain; the template escapes it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

from regimecast.panel import Panel
from regimecast.report.style import Spec

Cell = str | tuple[str, str]
"""A table cell's text, with a smaller second line if it is a pair."""


@dataclass(frozen=True)
class Table:
    """The first `n_text` columns are words, the others numbers. `marked` rows stand out."""

    title: str
    head: Sequence[Cell]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    n_text: int = 1
    marked: Sequence[int] = ()
    width: str = "full"


@dataclass(frozen=True)
class Plot:
    """A figure, or one for each choice in a menu. Menus of the same name move together.

    `width` is "full", "half" or "small".
    """

    specs: Sequence[Spec]
    note: str = ""
    width: str = "half"
    menu: str = ""
    choices: Sequence[str] = ()
    first: int = 0

    @classmethod
    def by_series(
        cls,
        panel: Panel,
        names: Iterable[str],
        draw: Callable[[str], Spec],
        note: str = "",
        width: str = "half",
    ) -> Self:
        names = list(names)
        labels = [series_label(panel, name) for name in names]
        return cls([draw(name) for name in names], note, width, "Series", labels)


@dataclass(frozen=True)
class Section:
    title: str
    text: Sequence[str]
    blocks: Sequence[Table | Plot] = field(default_factory=list)


def series_label(panel: Panel, name: str) -> str:
    return name if panel.title(name) == name else f"{panel.title(name)} ({name})"


def series_cell(panel: Panel, name: str, detail: str) -> Cell:
    """A series' title over a detail such as its unit."""
    return panel.title(name), detail
