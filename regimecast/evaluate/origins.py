"""Which past origins a backtest forecasts from."""

import math
from contextlib import suppress

import pandas as pd

from regimecast.errors import RegimecastError
from regimecast.models.registry import compared_models
from regimecast.prepare.history import History
from regimecast.prepare.screening import MIN_YEARS
from regimecast.settings import Settings
from regimecast.settings.limits import check_backtest_size

DEFAULT_YEARS = 15
TRAINING_YEARS = 10
REFRESH_ORIGINS = 24
"""A refresh widens the default step until it has at most this many origins."""


def past_origin(history: History, month: str, key: str) -> pd.Period:
    """The period of a month that the setting `key` names, refused unless it has a past and an outcome."""
    latest, earliest = history.latest.origin, history.earliest_origin
    origin = pd.Period(month, "M").asfreq(latest.freq)
    if origin < earliest:
        raise RegimecastError(f"{key} {month} leaves too little history. Choose {earliest} or later.")
    if origin >= latest:
        raise RegimecastError(
            f"{key} {month} leaves no outcome: the data end in {latest}. Choose an earlier one."
        )
    return origin


def last_scorable_origin(history: History, horizon: int) -> pd.Period:
    """The last origin that can be fitted a horizon or more before the end; in a short history, the first."""
    latest, earliest = history.latest.origin, history.earliest_origin
    if earliest >= latest:
        raise RegimecastError(
            f"The data end in {latest}, too early to check any forecast against an outcome. "
            f"Supply history that reaches {earliest + 1}, or that starts earlier."
        )
    for origin in pd.period_range(earliest, latest - horizon)[::-1]:
        with suppress(RegimecastError):
            return history.at(origin).origin
    return earliest


def choose_origins(history: History, settings: Settings, bounded: bool = False) -> list[pd.Period]:
    """The origins that `settings.backtest` asks for; `bounded` caps a default grid for a refresh.

    A default grid is fixed to the calendar, so one month's origins are also the next month's.
    """
    window, needed = settings.backtest.window, MIN_YEARS * history.latest.per_year
    if window and window < needed:
        raise RegimecastError(f"backtest.window is {window}, but a fit needs {needed} periods. Raise it.")
    origins = _grid(history, settings, bounded)
    check_backtest_size(settings, len(origins), len(compared_models(settings)), len(history.latest.targets))
    return origins


def _grid(history: History, settings: Settings, bounded: bool) -> list[pd.Period]:
    asked, panel = settings.backtest, history.latest
    if asked.end:
        end = min(pd.Period(asked.end, "M").asfreq(panel.origin.freq), panel.origin - 1)
        past_origin(history, str(end.asfreq("M")), "backtest.end")
    else:
        end = last_scorable_origin(history, min(settings.horizon, panel.per_year))
    if asked.start:
        start = past_origin(history, asked.start, "backtest.start")
        end = max(start, end)
    else:
        training = min(TRAINING_YEARS * panel.per_year, len(panel.levels) // 2)
        training = max(training, panel.per_year + (settings.hvt.n_cells or 0))
        trained = max(panel.levels.index[0] + training, history.earliest_origin)
        start = min(max(end - DEFAULT_YEARS * panel.per_year + 1, trained), end)

    span = pd.period_range(start, end)
    step = asked.step or panel.per_year // 4
    if bounded and not asked.step:
        step *= math.ceil(len(span) / (step * REFRESH_ORIGINS))
    if asked.start:
        return list(span[::step])
    if asked.end:
        return list(span[::-step][::-1])
    return [origin for origin in span if (origin.ordinal + 1) % step == 0] or [end]
