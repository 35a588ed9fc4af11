"""Progress on standard error, and the summary on standard output."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console, JustifyMethod
from rich.live import Live
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from regimecast.runtime.progress import progress
from regimecast.runtime.tracking.outcome import Outcome

_PLACES = {"report.html": "Report", "scenario.html": "Report", "tuned.yaml": "Winner"}


class _Display(logging.Handler):
    """A terminal shows the current step beside a spinner; a log file gets a line for each step."""

    def __init__(self) -> None:
        super().__init__()
        self.console, self.spinner = Console(stderr=True), Spinner("dots", "Starting")

    def emit(self, record: logging.LogRecord) -> None:
        text = plain(record.getMessage())
        if self.console.is_terminal and record.levelno <= logging.INFO:
            self.spinner.update(text=text)
        elif record.levelno >= logging.INFO:
            self.console.print(text, soft_wrap=True)


@contextmanager
def showing_progress(spinner: bool = True) -> Iterator[None]:
    display = _Display()
    live = Live(
        display.spinner, console=display.console, transient=True, redirect_stdout=False, redirect_stderr=False
    )
    progress.setLevel(logging.DEBUG)
    progress.propagate = False
    progress.addHandler(display)
    if spinner and display.console.is_terminal:
        live.start()
    try:
        yield
    finally:
        live.stop()
        progress.removeHandler(display)


def show(outcome: Outcome, needs_serve: bool) -> None:
    console = Console()
    for block in outcome.summary:
        if isinstance(block, str):
            console.print(plain(block), soft_wrap=not console.is_terminal)
        else:
            show_table(block[0], block[1:], justify="right")
    places = [(label, outcome.folder / name) for name, label in _PLACES.items() if name in outcome.files]
    url = outcome.url + " (start `regimecast serve` first)" * needs_serve
    console.print()
    for label, place in [*places, ("Files", outcome.folder), ("Run id", outcome.run_id), ("MLflow", url)]:
        console.print(plain(f"{label:<7} {place}"), soft_wrap=True)


def show_table(
    headings: Iterable[str], rows: Iterable[Iterable[object]], justify: JustifyMethod = "left"
) -> None:
    """`justify` applies from the second column on."""
    table = Table(box=None, pad_edge=False)
    for position, heading in enumerate(headings):
        table.add_column(plain(heading), justify=justify if position else "left", overflow="fold")
    for row in rows:
        table.add_row(*(plain(str(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 200
    console.print("", table, "", sep="\n")


def plain(text: str) -> Text:
    """Neither rich's markup nor a terminal's escape codes take effect in a series' name."""
    return Text(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).replace("\N{MINUS SIGN}", "-"))
