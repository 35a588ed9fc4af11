"""Which series a panel can hold, and what to tell the user about the others."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from regimecast.prepare.recipes import Recipe

MIN_YEARS = 3


@dataclass(frozen=True)
class Fault:
    """Why a series cannot be used, as the rest of a sentence that starts with its name."""

    problem: str
    remedy: str

    def message(self, name: str) -> str:
        return f"{name} {self.problem}. {self.remedy}"


def values_needed(recipe: Recipe) -> int:
    return MIN_YEARS * (4 if recipe.frequency == "quarterly" else 12)


def values_needed_earlier(recipe: Recipe, values: np.ndarray) -> int:
    """At a past origin. A series with just enough values spares its last, to check a forecast against."""
    return min(values_needed(recipe), int((~np.isnan(values)).sum()) - 1)


def find_fault(
    recipe: Recipe, values: np.ndarray, index: pd.PeriodIndex, per_year: int | None, needed: int
) -> Fault | None:
    """Return what keeps a series out of a panel that ends where `index` does.

    Without `per_year`, a series may end any time before that.
    """
    if recipe.frequency == "yearly":
        return Fault("has fewer than four values a year", "Use a monthly or quarterly series in its place.")
    rows = (~np.isnan(values)).nonzero()[0]
    if len(rows) < needed:
        unit = "quarters" if recipe.frequency == "quarterly" else "months"
        problem = f"has {len(rows)} {unit} up to {index[-1]}, but {needed} are needed"
        return Fault(problem, "Supply a longer history, choose a later origin, or leave it out.")
    known = values[rows]
    low, high = known.min(), known.max()
    if high == np.inf:
        return Fault(
            f"divides by zero in {index[rows[known.argmax()]]}", "Use a spread in place of the ratio."
        )
    if high - low <= 1e-12 * abs(high):
        problem = f"is constant at {low:g} from {index[rows[0]]} to {index[rows[-1]]}"
        return Fault(problem, "Leave it out: nothing can be learned from it.")
    if per_year and len(values) - 1 - rows[-1] > per_year:
        problem = f"ends in {index[rows[-1]]}, more than a year before {index[-1]}"
        return Fault(problem, f"Replace it, leave it out, or stop earlier with --as-of {index[rows[-1]]}.")
    return None
