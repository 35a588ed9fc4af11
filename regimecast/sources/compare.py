"""What changed between two fetches."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from regimecast.panel.frequency import MONTHS_IN, infer_frequency, months_of
from regimecast.sources.observations import Observations, RawSeries


@dataclass(frozen=True)
class Comparison:
    """Changes in the newest values of the series that both fetches have, at each series' own dates."""

    new: pd.DataFrame
    """Values that only the newer fetch has: `series, date, value`."""
    revisions: pd.DataFrame
    """Values that differ: `series, date, old, new, change`. `new` is NaN where a value was withdrawn."""
    added_series: tuple[str, ...]
    removed_series: tuple[str, ...]


def compare(old: Observations, new: Observations) -> Comparison:
    shared = [name for name in new.series if name in old.series]
    after = [new.series[name].known_on() for name in shared]
    before = [_dated_like(old.series[name].known_on(), one) for name, one in zip(shared, after, strict=True)]
    both = _stack(before, "old").merge(_stack(after, "new"), "outer", on=["series", "date"])
    both["series"] = pd.Series(np.array(shared, object)[both["series"]], dtype=str)
    fresh = both["old"].isna()
    # A spreadsheet keeps 15 digits, and saving a file again is no revision.
    revised = both[~fresh & ~np.isclose(both["old"], both["new"], rtol=1e-12, atol=0)]
    return Comparison(
        new=both[fresh].drop(columns="old").rename(columns={"new": "value"}).reset_index(drop=True),
        revisions=revised.assign(change=revised["new"] - revised["old"]).reset_index(drop=True),
        added_series=tuple(name for name in new.series if name not in old.series),
        removed_series=tuple(name for name in old.series if name not in new.series),
    )


def _dated_like(old: RawSeries, new: RawSeries) -> RawSeries:
    """One file dates a month or a quarter by its first day and another by its last, which is no revision."""
    if np.array_equal(old.dates, new.dates[: len(old.dates)]):
        return old
    frequency = infer_frequency(new.dates)
    if frequency not in ("monthly", "quarterly") or infer_frequency(old.dates) != frequency:
        return old
    old_periods, new_periods = (months_of(one.dates) // MONTHS_IN[frequency] for one in (old, new))
    if not (np.diff(old_periods).all() and np.diff(new_periods).all()):
        return old
    _, old_rows, new_rows = np.intersect1d(old_periods, new_periods, return_indices=True)
    dates = old.dates.copy()
    dates[old_rows] = new.dates[new_rows]
    return replace(old, dates=dates)


def _stack(newest: list[RawSeries], column: str) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "series": np.repeat(np.arange(len(newest)), np.array([len(one.dates) for one in newest], int)),
            "date": np.concatenate([np.array([], "datetime64[D]"), *(one.dates for one in newest)]),
            column: np.concatenate([[], *(one.values for one in newest)]),
        }
    )
