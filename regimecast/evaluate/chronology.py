"""Recession dates, and what was known of them at any time.

The dates are those of the National Bureau of Economic Research (NBER) Business Cycle Dating Committee.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from regimecast.errors import RegimecastError
from regimecast.panel import Panel
from regimecast.settings import Settings

# Peak, its announcement, trough, its announcement. There were no formal announcements before 1979.
_NBER = (
    ("1945-02", None, "1945-10", None),
    ("1948-11", None, "1949-10", None),
    ("1953-07", None, "1954-05", None),
    ("1957-08", None, "1958-04", None),
    ("1960-04", None, "1961-02", None),
    ("1969-12", None, "1970-11", None),
    ("1973-11", None, "1975-03", None),
    ("1980-01", "1980-06", "1980-07", "1981-07"),
    ("1981-07", "1982-01", "1982-11", "1983-07"),
    ("1990-07", "1991-04", "1991-03", "1992-12"),
    ("2001-03", "2001-11", "2001-11", "2003-07"),
    ("2007-12", "2008-12", "2009-06", "2010-09"),
    ("2020-02", "2020-06", "2020-04", "2021-07"),
)
NBER_SINCE = pd.Period("1938-07", "M")
"""The month after the last trough that the list leaves out. Earlier months count as undated."""
NBER_CHECKED = pd.Period("2026-05", "M")
"""The list holds every announcement up to this month. Later months count as undated, not as expansion."""

# The longest delays on record, which stand in where no announcement is known.
PEAK_DELAY, TROUGH_DELAY = 12, 21


@dataclass(frozen=True)
class Recession:
    """Runs from the month after the peak through the trough."""

    peak: pd.Period
    peak_announced: pd.Period
    trough: pd.Period
    trough_announced: pd.Period

    @classmethod
    def dated(
        cls, peak: str, peak_announced: str | None, trough: str, trough_announced: str | None
    ) -> "Recession":
        first, last = pd.Period(peak, "M"), pd.Period(trough, "M")
        if last <= first:
            raise RegimecastError(
                f"recession.dates has a trough, {trough}, that is not after its peak. Swap them."
            )
        return cls(
            first,
            pd.Period(peak_announced or first + PEAK_DELAY, "M"),
            last,
            pd.Period(trough_announced or last + TROUGH_DELAY, "M"),
        )


@dataclass(frozen=True)
class Chronology:
    """Recessions in order, complete from the month `since` and for announcements up to `checked`."""

    recessions: tuple[Recession, ...]
    since: pd.Period
    checked: pd.Period

    def known_at(self, today: pd.Period, months: np.ndarray) -> np.ndarray:
        """For month ordinals: 1 in a recession, 0 outside, NaN if not yet dated `today`."""
        today = min(today, self.checked)
        status = np.where(months <= (today - PEAK_DELAY).ordinal, 0.0, np.nan)
        for recession in self.recessions:
            peak, trough = recession.peak.ordinal, recession.trough.ordinal
            if recession.peak_announced > today:
                break
            status[(months <= peak) & np.isnan(status)] = 0
            if recession.trough_announced <= today:
                status[(months > peak) & (months <= trough)] = 1
            else:
                status[months > peak] = np.nan
                status[months == peak + 1] = 1
        return np.where(months < self.since.ordinal, np.nan, status)

    def follows(self, periods: pd.PeriodIndex, today: pd.Period, months: int = 12) -> np.ndarray:
        """Whether a recession touches the `months` after each period, as known `today`; NaN if open."""
        status = self.known_at(today, periods.asfreq("M", "end").asi8[:, None] + np.arange(1, months + 1))
        return np.where((status == 1).any(axis=1), 1.0, status.sum(axis=1))


def chronology_for(panel: Panel, settings: Settings) -> Chronology | None:
    """The recessions that apply to a panel, if any do."""
    dates = settings.recession.dates
    if isinstance(dates, tuple):
        own = tuple(Recession.dated(peak, None, trough, None) for peak, trough in sorted(dates))
        # The user's list is taken as complete, however far the data run.
        return Chronology(own, pd.Period("1700-01", "M"), pd.Period("2200-01", "M")) if own else None
    if dates == "nber" or (dates == "auto" and panel.country == "US"):
        return Chronology(tuple(Recession.dated(*row) for row in _NBER), NBER_SINCE, NBER_CHECKED)
    return None
