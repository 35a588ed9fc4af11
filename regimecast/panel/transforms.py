"""Transforms of a series and their inverses.

They act on *working* values: the log of the level where the transform takes logs, else the level.
Time is axis 0, on a regular calendar, so a lag of one year's rows is the same date a year earlier.
"""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Transform:
    """Repeated differences of a series' working values."""

    name: str
    description: str
    log: bool = False
    differences: int = 0
    yearly: bool = False
    annualised: bool = False
    stride: int = 1
    """Rows from one of the series' periods to the next: 3 for a quarterly series in a monthly panel."""

    def lags(self, per_year: int) -> tuple[int, ...]:
        """How many periods back each input of one transformed value lies."""
        return tuple(self._lag(per_year) * order for order in range(self.differences + 1))

    def apply(self, working: np.ndarray, per_year: int) -> np.ndarray:
        """Return the transformed values, shorter than `working` by the longest lag."""
        lag = self._lag(per_year)
        for _ in range(self.differences):
            working = working[lag:] - working[:-lag]
        return working * (per_year // self.stride) if self.annualised else working

    def invert(self, values: np.ndarray, past: np.ndarray, per_year: int) -> np.ndarray:
        """Return the working values that follow `past` and whose transform is `values`.

        `past` holds at least the longest lag, and its rows broadcast against those of `values`.
        """
        lag = self._lag(per_year)
        values = values / (per_year // self.stride if self.annualised else 1)
        for order in reversed(range(self.differences)):
            base = replace(self, differences=order, annualised=False).apply(past, per_year)[-lag:]
            for step in range(len(values)):
                values[step] += base[step] if step < lag else values[step - lag]
        return values

    def _lag(self, per_year: int) -> int:
        return per_year if self.yearly else self.stride


class GrowthDifference(Transform):
    """FRED-MD's code 7, which divides where the others take logs because its series can be negative."""

    def apply(self, working: np.ndarray, per_year: int) -> np.ndarray:
        growth = working[self.stride :] / working[: -self.stride]
        return growth[self.stride :] - growth[: -self.stride]

    def invert(self, values: np.ndarray, past: np.ndarray, per_year: int) -> np.ndarray:
        working = np.empty_like(values)
        for first in range(self.stride):
            rows, last = slice(first, None, self.stride), past[first - self.stride]
            growth = last / past[first - 2 * self.stride] + np.cumsum(values[rows], axis=0)
            working[rows] = last * np.cumprod(growth, axis=0)
        return working


TRANSFORMS = {
    transform.name: transform
    for transform in (
        Transform("yoy_log", "log change on a year earlier", log=True, differences=1, yearly=True),
        Transform("yoy_diff", "change on a year earlier", differences=1, yearly=True),
        Transform("level", "level"),
        Transform("diff", "change on the period before", differences=1),
        Transform("diff2", "second difference", differences=2),
        Transform("log", "log level", log=True),
        Transform("log_diff", "log change on the period before", log=True, differences=1),
        Transform("log_diff2", "second difference of the log", log=True, differences=2),
        Transform("log_diff_annualised", "annualised log change", log=True, differences=1, annualised=True),
        GrowthDifference("growth_diff", "change in the growth rate", differences=2),
    )
}

FRED_MD_CODES = dict(
    enumerate(("level", "diff", "diff2", "log", "log_diff", "log_diff2", "growth_diff"), start=1)
)
