"""What the checks look at, and what they find."""

import shlex
from dataclasses import dataclass

import numpy as np
import pandas as pd

from regimecast.panel.frequency import MONTHS_IN, Frequency, months_of
from regimecast.settings.checks import EVERY_SERIES, CheckSettings


@dataclass(frozen=True, eq=False)
class Column:
    """A column of the source at its own dates, with no value missing."""

    name: str
    frequency: Frequency
    dates: np.ndarray
    values: np.ndarray

    @property
    def length(self) -> int:
        """Months that one value stands for."""
        return MONTHS_IN.get(self.frequency, 1)

    @property
    def months(self) -> np.ndarray:
        """The month of each value, counted from 1970. A quarter's is its last."""
        months = months_of(self.dates)
        return months + self.length - 1 - months % self.length

    def by_month(self, values: np.ndarray) -> pd.Series:
        """Index a number for each row by the month. Of several in a month, the first stands."""
        months, rows = np.unique(self.months, return_index=True)
        return pd.Series(values[rows], months, float)


@dataclass(frozen=True)
class Finding:
    """A reason to doubt some series in a period of `length` months that ends with `month`."""

    series: tuple[str, ...]
    month: int
    length: int
    problem: str
    correction: str
    may_be_break: bool = False

    @property
    def period(self) -> str:
        return period_label(self.month, self.length)

    def is_accepted(self, answers: CheckSettings) -> bool:
        months = {period_label(self.month - back, 1) for back in range(self.length)}
        accepted = {name for name, listed in answers.accept.items() if months & set(listed)}
        return EVERY_SERIES in accepted or accepted >= set(self.series)

    def remedy(self) -> str:
        name = self.series[0] if len(self.series) == 1 else EVERY_SERIES
        accept, declare = (shlex.quote(f"checks.{key}.{name}={self.period}") for key in ("accept", "breaks"))
        splice = f" If it has a new base or new units from then on, splice it with --set {declare}."
        return f"{self.correction}.{splice * self.may_be_break} If the data are right, add --set {accept}."


def period_label(month: int, length: int) -> str:
    year, month = 1970 + int(month) // 12, int(month) % 12
    return f"{year}Q{month // 3 + 1}" if length == 3 else f"{year}-{month + 1:02d}"
