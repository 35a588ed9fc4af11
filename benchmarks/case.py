"""What a benchmark is."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Work = Callable[[], object]


@dataclass(frozen=True)
class Pair:
    """Work and its floor. They are timed in turn, so that a machine's changing speed affects both alike."""

    work: Work
    floor: Work


@dataclass(frozen=True)
class Case:
    """One timed piece of work. Each case runs in a process of its own.

    `prepare` builds the inputs, untimed, and returns the work. The time is the median of `repeats` calls.
    The target is `seconds`, or `ratio` times the time of its floor or of the case named in `against`.
    """

    name: str
    prepare: Callable[[], Work | Pair]
    repeats: int = 3
    seconds: float | None = None
    against: str | None = None
    ratio: float | None = None
    megabytes: float | None = None


def with_tenfold(usual: Case, **tenfold: Callable[[], Work]) -> list[Case]:
    """Add a case for each thing of which there can be ten times as many."""
    larger = [
        Case(
            f"{usual.name}, ten times the {what.replace('_', ' ')}", prepare, 1, against=usual.name, ratio=12
        )
        for what, prepare in tenfold.items()
    ]
    return [usual, *larger]


class Unavailable(Exception):
    """This machine lacks something that the case needs."""


def reference_file(relative: str) -> Path:
    """A real input that the project may not ship, such as "data/hvt/Computers.csv"."""
    if not (folder := os.environ.get("REGIMECAST_REFERENCE_DIR")):
        raise Unavailable("REGIMECAST_REFERENCE_DIR is not set")
    return Path(folder).resolve() / relative
