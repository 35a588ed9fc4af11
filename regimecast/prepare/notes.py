"""Sentences that tell a reader what was done to the data."""

from calendar import month_name
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date

import numpy as np
import pandas as pd

from regimecast.panel import SHORT_GAP, Panel
from regimecast.prepare.screening import Fault
from regimecast.prepare.yield_curve import why_no_curve
from regimecast.settings import Settings
from regimecast.support.phrases import list_names


def describe_recessions(panel: Panel, settings: Settings) -> Iterator[str]:
    """Say so if the recession dates are older than the data, or the yield curve is missing."""
    chosen = settings.recession
    nber = chosen.uses_nber(panel.country)
    if (nber or isinstance(chosen.dates, tuple)) and (reason := why_no_curve(panel, settings)):
        yield f"No yield curve warns of recessions: {reason}"
    if nber and panel.origin.asfreq("M", "end") > pd.Period(panel.nber.checked):
        yield (
            f"The NBER's recession dates are those announced by {panel.nber.checked}, but the data run to "
            f"{panel.origin}. With a key in FRED_API_KEY they are kept current, or set recession.dates."
        )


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
