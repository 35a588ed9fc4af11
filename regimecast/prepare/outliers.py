"""Outliers, judged by their distance from the median."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

USUAL_THRESHOLDS = {"iqr": 10.0, "sd": 3.0}


@dataclass(frozen=True)
class OutlierRule:
    """The median and the spread come from the values passed in, and from nothing else."""

    measure: Literal["iqr", "sd"] = "iqr"
    threshold: float | None = None
    replace: Literal["missing", "median"] = "missing"

    def find(self, values: np.ndarray) -> np.ndarray:
        """Return where a one-dimensional series, which may hold NaN, has outliers."""
        values = np.asarray(values, float)
        known = values[~np.isnan(values)]
        if len(known) < 2:
            return np.zeros(len(values), bool)
        low, median, high = np.percentile(known, [25, 50, 75])
        spread = high - low if self.measure == "iqr" else known.std(ddof=1)
        # A series that mostly stands still, like a policy rate, has no spread to judge its moves by.
        limit = (self.threshold or USUAL_THRESHOLDS[self.measure]) * spread or np.inf
        return np.abs(values - median) > limit

    def clean(self, values: np.ndarray) -> np.ndarray:
        """Return a copy with the outliers replaced."""
        found = self.find(values)
        return np.where(
            found, np.nanmedian(values) if self.replace == "median" and found.any() else np.nan, values
        )
