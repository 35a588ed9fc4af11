"""The probability that any of the next 12 months is in recession."""

import numpy as np
import pandas as pd
from scipy import optimize, special

from regimecast.errors import suggest
from regimecast.evaluate.chronology import chronology_for
from regimecast.panel import Panel
from regimecast.prepare.yield_curve import curve_names, term_spread
from regimecast.settings import Settings

PUBLISHED_RECESSION_MODEL = "panel_probit"
CURVE_MODEL = "yield_curve_probit"
PENALTY = 10.0
CURVE_PENALTY = 1e-3
"""Just enough to keep the slope finite when the curve parts the recessions from the rest exactly."""


def curve_failures(panel: Panel, settings: Settings) -> dict[str, str]:
    """Why the yield-curve probit is missing, if the settings ask for it by name."""
    absent = [name for name in curve_names(settings) if name not in panel.series]
    if not absent or "yield_curve" not in settings.recession.model_fields_set:
        return {}
    reason = f"recession.yield_curve names {absent[0]}, which is not in the panel."
    return {CURVE_MODEL: f"{reason} {suggest(absent[0], panel.series)}"}


def recession_probabilities(panel: Panel, settings: Settings, months: int = 12) -> dict[str, float]:
    """Each model's probability, learned from the recessions announced by the origin.

    Empty where no chronology applies, or the history has yet to show a recession and an expansion.
    """
    chronology = chronology_for(panel, settings)
    if chronology is None:
        return {}
    labels = chronology.follows(panel.levels.index, panel.origin.asfreq("M", "end"), months)
    labels[: panel.per_year] = np.nan
    if not ((labels == 0).any() and (labels == 1).any()):
        return {}

    inputs = _momentum(panel)
    # The prior variance of the index stays the same however many series share it.
    penalties = np.full(inputs.shape[1], PENALTY * inputs.shape[1])
    probabilities = {}
    if (spread := term_spread(panel, settings)) is not None:
        curve = _standardise(spread.to_frame())
        probabilities[CURVE_MODEL] = probit_forecast(curve, labels, np.array([CURVE_PENALTY]))
        inputs, penalties = np.hstack([inputs, curve]), np.append(penalties, PENALTY)
    return {
        PUBLISHED_RECESSION_MODEL: probit_forecast(inputs, labels, penalties),
        **probabilities,
        "base_rate": float(np.nanmean(labels)),
    }


def recession_by_horizon(panel: Panel, settings: Settings) -> pd.Series:
    """The published probability within 3, 6, 9 and 12 months; empty where there is none.

    Each span has its own probit, capped at the next one's. Only the last is backtested.
    """
    spans = pd.Index([12, 9, 6, 3], name="months")
    chances = [
        recession_probabilities(panel, settings, months).get(PUBLISHED_RECESSION_MODEL) for months in spans
    ]
    return pd.Series(chances, spans, float).cummin(skipna=False).dropna().sort_index()


def probit_forecast(inputs: np.ndarray, labels: np.ndarray, penalties: np.ndarray) -> float:
    """Fit a probit with a ridge penalty on each slope to the labelled rows, and predict the last row."""
    design = np.column_stack([np.ones(len(inputs)), inputs])
    labelled = ~np.isnan(labels)
    signed = design[labelled] * (2 * labels[labelled, None] - 1)
    ridge = np.append(0, penalties)

    def loss_and_gradient(slopes: np.ndarray) -> tuple[float, np.ndarray]:
        index = signed @ slopes
        log_fit = special.log_ndtr(index)
        hazard = np.exp(-(index**2) / 2 - log_fit) / np.sqrt(2 * np.pi)
        return ridge @ slopes**2 / 2 - log_fit.sum(), ridge * slopes - hazard @ signed

    slopes = optimize.minimize(loss_and_gradient, np.zeros(len(ridge)), jac=True, method="L-BFGS-B").x
    return float(special.ndtr(design[-1] @ slopes))


def _momentum(panel: Panel) -> np.ndarray:
    """Each series' change over a quarter and over a year, clipped so that 2020 does not set the slopes."""
    changes = [panel.working.diff(lag) for lag in (panel.per_year // 4, panel.per_year)]
    return _standardise(pd.concat(changes, axis=1, ignore_index=True)).clip(-3, 3)


def _standardise(table: pd.DataFrame) -> np.ndarray:
    """Z-scores, with the last release carried to the origin and the mean before a series starts."""
    values = table.ffill().to_numpy()
    spread = np.nanstd(values, axis=0)
    return np.nan_to_num((values - np.nanmean(values, axis=0)) / np.where(spread > 0, spread, 1))
