"""Published forecasts, and the rules on which of them stand."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from typing import Any

import pandas as pd

from regimecast.panel import Panel
from regimecast.panel.transforms import TRANSFORMS
from regimecast.settings import Settings
from regimecast.settings.load import restore_settings

FRESH_MONTHS = {12: 3, 4: 6}
"""By periods a year, how long after their end data can still be the newest that an agency has released."""


@dataclass(frozen=True)
class Withdrawal:
    reason: str
    withdrawn_at: datetime
    fingerprint: str | None = None
    """Of the run's data, settings and code."""


@dataclass(frozen=True, eq=False)
class Publication:
    """One published forecast: the ensemble's and the benchmarks' rows, each with its `transform`."""

    run_id: str
    published_at: datetime
    snapshot_digest: str
    per_year: int
    stored_settings: dict[str, Any]
    table: pd.DataFrame
    sizes: dict[str, float] = field(default_factory=dict)
    """Each target's median absolute level in the year to the origin, which shows later changes of units."""
    withdrawal: Withdrawal | None = None
    dated_by_release: bool = False
    """0.1.x gave a quarterly series a row in every month, for the newest quarter released by then."""

    @property
    def settings(self) -> Settings:
        """Read on use, so that a release that refuses them can still score the forecast."""
        return restore_settings(self.stored_settings)

    @cached_property
    def origin(self) -> pd.Period:
        return pd.Period(self.table["origin"].max(), "M" if self.per_year == 12 else "Q")

    def rows_for(self, panel: Panel) -> pd.DataFrame:
        """Its rows, with the panel's quarterly series dated by their own quarters' last months."""
        table = self.table
        if not (self.dated_by_release and panel.release_lags):
            return table
        quarterly = table["series"].isin(panel.release_lags)
        lags = table["series"].map({name: self._release_lag(name) for name in panel.release_lags})
        lags = lags.fillna(0).to_numpy(int)
        months = pd.PeriodIndex(table["date"], freq="M") - lags
        # A change on the month before is no forecast of that on the quarter before, and was never scored.
        same_meaning = [name for name, kind in TRANSFORMS.items() if kind.yearly or not kind.differences]
        kept = (months.month % 3 == 0) & (table["transform"].isin(same_meaning) | (table["scale"] == "level"))
        return table.assign(date=months.to_timestamp(), horizon=table["horizon"] - lags)[kept | ~quarterly]

    def _release_lag(self, name: str) -> int:
        """As 0.1.x chose it: a derived series took that of its last input, if the settings listed any."""
        listed = self.stored_settings.get("series") or {}
        own = listed.get(name, {})
        fallback = {} if self.stored_settings.get("keep_other_series") else own
        inputs = [listed.get(part, fallback) for part in own.get("spread") or own.get("ratio") or [name]]
        return max(how.get("release_lag", 1) for how in inputs)


def standing(publications: Sequence[Publication]) -> list[Publication]:
    """Those that are not withdrawn, by the end of their data and then in the order of publication."""
    return sorted((one for one in publications if not one.withdrawal), key=lambda one: one.origin.end_time)


def blocker(publications: Sequence[Publication], origin: pd.Period) -> Publication | None:
    """The publication on later data that keeps a forecast from `origin` out of the record.

    The correction of a withdrawn forecast is always let in.
    """
    later = [one for one in standing(publications) if one.origin.end_time > origin.end_time]
    at_origin = [one for one in publications if one.origin == origin]
    is_correction = bool(at_origin) and all(one.withdrawal for one in at_origin)
    return later[-1] if later and not is_correction else None


def is_replay(origin: pd.Period, day: date, earlier: Sequence[Publication]) -> bool:
    """Whether outcomes were known to a forecast published on `day`, after the publications `earlier`."""
    fresh = FRESH_MONTHS[4 if origin.freqstr.startswith("Q") else 12]
    overtaken = any(one.origin.end_time > origin.end_time for one in standing(earlier))
    return overtaken or pd.Period(day, "M") > origin.asfreq("M", "end") + fresh
