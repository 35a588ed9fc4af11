"""The published chances of recession, now and within a year, beside those of simpler models."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from regimecast.evaluate.chronology import chronology_for
from regimecast.evaluate.recession_paths import LIMIT, can_learn, recession_odds, z_scores
from regimecast.forecast import Forecast
from regimecast.panel import Panel
from regimecast.prepare.yield_curve import term_spread
from regimecast.settings import Settings
from regimecast.stats.probit import fit_probit

PATHS_MODEL, PANEL_MODEL, CURVE_MODEL, BASE_RATE = "paths", "panel_probit", "yield_curve_probit", "base_rate"
NOW, YEAR = 0, 12
PENALTY = 10.0
CURVE_PENALTY = 1e-3
"""Just enough to keep the slope finite when the curve parts the recessions from the rest exactly."""

Odds = dict[str, dict[int, float]]
"""By model, the chance of recession now, at 0, and within so many months. The published model comes first."""


def tells_of_recessions(forecast: Forecast) -> bool:
    """Whether the paths reach a year ahead and hold at least half of the panel's series."""
    panel = forecast.panel
    return forecast.horizon >= panel.per_year and 2 * len(panel.targets) >= len(panel.series)


def recession_probabilities(
    panel: Panel, forecast: Forecast | None, settings: Settings, spans: Sequence[int] = ()
) -> Odds:
    """Each model's chances now and within a year, and the published one's within `spans` of months too.

    All are learned from the recessions announced by the origin. Empty where no chronology applies, or the
    history has yet to show a recession and a whole year without one.
    """
    if (chronology := chronology_for(panel, settings)) is None:
        return {}
    periods, start = panel.levels.index, panel.per_year

    def labels_for(months: int) -> np.ndarray:
        if months == NOW:
            return chronology.during(periods, panel.origin)[start:]
        return chronology.follows(periods, panel.origin, months)[start:]

    labels = {months: labels_for(months) for months in (NOW, YEAR)}
    if not all(map(can_learn, labels.values())):
        return {}

    inputs = _momentum(panel)[start:]
    # The prior variance of the index stays the same however many series share it.
    penalties = np.full(inputs.shape[1], PENALTY * inputs.shape[1])
    odds: Odds = {}
    if (spread := term_spread(panel, settings)) is not None:
        curve = z_scores(spread.ffill().to_numpy())[start:, None]
        odds[CURVE_MODEL] = {
            months: probit_forecast(curve, one, np.array([CURVE_PENALTY])) for months, one in labels.items()
        }
        inputs, penalties = np.hstack([inputs, curve]), np.append(penalties, PENALTY)
    direct = {months: probit_forecast(inputs, one, penalties) for months, one in labels.items()}
    odds = {PANEL_MODEL: direct, **odds, BASE_RATE: {m: float(np.nanmean(one)) for m, one in labels.items()}}

    if forecast and tells_of_recessions(forecast):
        along = recession_odds(forecast, settings)
        return {PATHS_MODEL: {months: float(along[months]) for months in (NOW, *spans, YEAR)}, **odds}
    cap = direct[YEAR]
    for months in sorted(spans, reverse=True):
        direct[months] = cap = min(cap, probit_forecast(inputs, labels_for(months), penalties))
    return odds


def probit_forecast(inputs: np.ndarray, labels: np.ndarray, penalties: np.ndarray) -> float:
    """Fit a probit to the labelled rows, and predict the last row."""
    intercept, slopes = fit_probit(inputs, labels, penalties)
    return float(special.ndtr(intercept + inputs[-1] @ slopes))


def _momentum(panel: Panel) -> np.ndarray:
    """Z-scores of each series' change over a quarter and over a year, with the last release carried on."""
    changes = [panel.working.diff(lag) for lag in (panel.per_year // 4, panel.per_year)]
    return z_scores(pd.concat(changes, axis=1, ignore_index=True).ffill().to_numpy()).clip(-LIMIT, LIMIT)
