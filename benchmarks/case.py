"""What a benchmark is."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Case:
    """One timed piece of work. Each case runs in a process of its own.

    `prepare` builds the inputs, untimed, and returns the work. The time is the median of `repeats` calls.
    The target is `seconds`, or `ratio` times the time of the case named in `against`.
    """

    name: str
    prepare: Callable[[], Callable[[], object]]
    repeats: int = 3
    seconds: float | None = None
    against: str | None = None
    ratio: float | None = None
    megabytes: float | None = None


class Unavailable(Exception):
    """This machine lacks something that the case needs."""


def reference_file(relative: str) -> Path:
    """A real input that the project may not ship, such as "data/hvt/Computers.csv"."""
    if not (folder := os.environ.get("REGIMECAST_REFERENCE_DIR")):
        raise Unavailable("REGIMECAST_REFERENCE_DIR is not set")
    return Path(folder).resolve() / relative
