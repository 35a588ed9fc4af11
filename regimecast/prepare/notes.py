"""Sentences that tell a reader what was done to the data."""

from calendar import month_name
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date

import numpy as np
import pandas as pd

from regimecast.panel import SHORT_GAP, Panel
from regimecast.prepare.screening import Fault
from regimecast.support.phrases import list_names


def describe_panel(panel: Panel, dropped: Mapping[str, Fault]) -> Iterator[str]:
    """Name the series that are left out, filled, late, stale, short, quarterly or skip a month."""
    for name, fault in dropped.items():
        yield f"{name} is left out, because it {fault.problem}."

    index, held = panel.levels.index, panel.release_lags
    if panel.origin > pd.Period(date.today(), index.freq):
        yield (
            f"The data run to {panel.origin}, which is in the future. "
            "If the last values are projections, delete them or stop earlier with --as-of."
        )
    known = panel.levels.notna().to_numpy()
    filled = panel.filled.to_numpy()
    starts = known.argmax(axis=0)
    groups: dict[str, list[str]] = defaultdict(list)
    for column, name in enumerate(panel.series):
        lag = panel.lags[column]
        if name in held:
            groups["Quarterly, and dated by each quarter's last month"].append(name)
        if skipped := np.flatnonzero(panel.skipped[:, column]).tolist():
            seasons = list_names(month_name[n + 1] if panel.per_year == 12 else f"Q{n + 1}" for n in skipped)
            groups[f"Never published for {seasons}, which forecasts and yearly figures leave out"].append(
                name
            )
        if len(dates := index[filled[:, column]]):
            when = ", ".join(map(str, dates[:3]))
            when = when if len(dates) <= 3 else f"{len(dates)} periods from {dates[0]} to {dates[-1]}"
            groups[f"Filled in {when}, and never scored there"].append(name)
        if lag > SHORT_GAP + (2 + held[name] if name in held else 0):
            groups[f"Stale, with nothing after {index[-1 - lag]}"].append(name)
        elif lag and name not in held:
            groups[f"Released up to {index[-1 - lag]} only"].append(name)
        if starts[column] > max(np.median(starts), len(index) // 10):
            groups["Starting late, which cuts no other series short"].append(
                f"{name} ({index[starts[column]]})"
            )
    for what, names in groups.items():
        yield f"{what}: {list_names(names)}."
