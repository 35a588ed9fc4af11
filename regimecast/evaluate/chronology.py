"""Recession dates, and what was known of them at any time."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from regimecast.errors import RegimecastError
from regimecast.panel import Panel
from regimecast.panel.nber import NBER_SINCE, PEAK_DELAY, TROUGH_DELAY, NberDates
from regimecast.settings import Settings

_NEVER = "2200-01"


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

    def during(self, periods: pd.PeriodIndex, today: pd.Period) -> np.ndarray:
        """Whether a recession touches each period, as known `today`; NaN if open."""
        first, last = (periods.asfreq("M", side).asi8 for side in ("start", "end"))
        return self._touches(first[:, None] + np.arange((last - first).max() + 1), today)

    def follows(self, periods: pd.PeriodIndex, today: pd.Period, months: int = 12) -> np.ndarray:
        """Whether a recession touches the `months` after each period, as known `today`; NaN if open."""
        return self._touches(periods.asfreq("M", "end").asi8[:, None] + np.arange(1, months + 1), today)

    def _touches(self, months: np.ndarray, today: pd.Period) -> np.ndarray:
        status = self.known_at(today.asfreq("M", "end"), months)
        return np.where((status == 1).any(axis=1), 1.0, status.sum(axis=1))


def chronology_for(panel: Panel, settings: Settings) -> Chronology | None:
    """The recessions that apply to a panel, if any do."""
    dates = settings.recession.dates
    if isinstance(dates, tuple):
        own = tuple(Recession.dated(peak, None, trough, None) for peak, trough in sorted(dates))
        # The user's list is taken as complete, however far the data run.
        return Chronology(own, pd.Period("1700-01", "M"), pd.Period(_NEVER, "M")) if own else None
    return _nber(panel.nber) if settings.recession.uses_nber(panel.country) else None


@lru_cache(maxsize=2)
def _nber(dates: NberDates) -> Chronology:
    # A recession without a trough is shaded for as long as the list runs, and its end stays unannounced.
    recessions = tuple(
        Recession.dated(peak, announced, trough or dates.checked, ended if trough else _NEVER)
        for peak, announced, trough, ended in dates.cycles
    )
    return Chronology(recessions, pd.Period(NBER_SINCE, "M"), pd.Period(dates.checked, "M"))
