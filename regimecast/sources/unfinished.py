"""Monthly values that were written before their month was over, as FRED's own averages can be."""

from collections.abc import Mapping
from datetime import date

import numpy as np

from regimecast.panel.frequency import infer_frequency
from regimecast.sources.observations import RawSeries
from regimecast.support.phrases import list_names


def drop_unfinished_months(series: Mapping[str, RawSeries]) -> tuple[dict[str, RawSeries], list[str]]:
    """Return the series without such values, and a note if there were any."""
    kept, dropped = dict(series), []
    for name, one in series.items():
        if one.published is None and len(one.dates) > 12 and infer_frequency(one.dates) == "monthly":
            months = one.dates[-13:].astype("datetime64[M]")
            if months[-1] == np.datetime64(date.today(), "M") or _averages_too_few_days(
                months, one.values[-13:]
            ):
                kept[name] = one.where(one.dates < one.dates[-1])
                dropped.append(f"{name} ({months[-1]})")
    return kept, [f"A value for an unfinished month is not used: {list_names(dropped)}."] if dropped else []


def _averages_too_few_days(months: np.ndarray, values: np.ndarray) -> bool:
    """An exact mean of daily quotes, times its month's days, is a round sum. Does only the last fail that?"""

    def is_round(numbers: np.ndarray) -> np.ndarray:
        return np.abs(numbers - numbers.round(4)) < 1e-9

    days = ((months + 1).astype("datetime64[D]") - months.astype("datetime64[D]")).astype(int)
    whole = is_round(values * days)
    return bool(whole[:-1].all() and not whole[-1] and not is_round(values[:-1]).all())
