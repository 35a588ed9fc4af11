"""What changed between two fetches."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from regimecast.sources.observations import Observations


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
    both = _stack(old, shared, "old").merge(_stack(new, shared, "new"), "outer", on=["series", "date"])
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


def _stack(observations: Observations, names: list[str], column: str) -> pd.DataFrame:
    newest = [observations.series[name].known_on() for name in names]
    return pd.DataFrame(
        {
            "series": np.repeat(np.arange(len(names)), np.array([len(one.dates) for one in newest], int)),
            "date": np.concatenate([np.array([], "datetime64[D]"), *(one.dates for one in newest)]),
            column: np.concatenate([[], *(one.values for one in newest)]),
        }
    )
