"""Published forecasts, and the rules on which of them stand."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from typing import Any

import pandas as pd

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

    @property
    def settings(self) -> Settings:
        """Read on use, so that a release that refuses them can still score the forecast."""
        return restore_settings(self.stored_settings)

    @cached_property
    def origin(self) -> pd.Period:
        return pd.Period(self.table["origin"].max(), "M" if self.per_year == 12 else "Q")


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
