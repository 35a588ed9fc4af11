"""Small pieces of the sentences in notes, warnings and the report."""

from collections.abc import Iterable
from typing import Protocol


class Periodic(Protocol):
    @property
    def per_year(self) -> int: ...


def period_word(calendar: Periodic) -> str:
    return "month" if calendar.per_year == 12 else "quarter"


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def list_names(names: Iterable[str], most: int = 8) -> str:
    names = list(names)
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
