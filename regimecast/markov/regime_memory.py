"""The regime sequence with a longer memory, or with covariates.

Both models keep every context of length 1, so they add to the first-order chain only what the data support.
"""

from typing import Any, Self

import numpy as np
import pandas as pd

from regimecast.errors import RegimecastError, suggest
from regimecast.markov.regime_model import RegimeModel
from regimecast.markov.variable_length.covlmc import COVLMC
from regimecast.markov.variable_length.vlmc import VLMC
from regimecast.panel import Panel
from regimecast.prepare.yield_curve import term_spread
from regimecast.settings import Settings
from regimecast.stats.scaling import mean_and_scale

SLOPE_PENALTY = 1.0
"""A standard normal prior on standardised slopes: a regime is left only a few times in any history."""


class RegimeVLMC(RegimeModel):
    """The next regime may depend on how long this one has lasted, and on what came before it."""

    def fit(self, regimes: pd.Series, n_regimes: int, panel: Panel) -> Self:
        super().fit(regimes, n_regimes, panel)
        self.history_, self.lag_ = _on_calendar(regimes, n_regimes, panel)
        self.chain_ = VLMC(**_options(self.settings)).fit(self.history_)
        return self

    def probabilities(self, horizon: int, rng: np.random.Generator) -> np.ndarray:
        steps = self.lag_ + horizon
        return self.chain_.forecast_proba(steps, history=self.history_, random_state=rng)[self.lag_ :]


class RegimeCOVLMC(RegimeModel):
    """The next regime may depend on covariates, such as the term spread.

    Where a covariate is unknown, as it is after the origin, it fades from its last value towards its mean.
    """

    def fit(self, regimes: pd.Series, n_regimes: int, panel: Panel) -> Self:
        super().fit(regimes, n_regimes, panel)
        self.history_, self.lag_ = _on_calendar(regimes, n_regimes, panel)
        self.covariates_ = _covariates(panel, self.settings)
        chain = COVLMC(**_options(self.settings), penalty=SLOPE_PENALTY)
        self.chain_ = chain.fit(self.history_, self._covariates_through(0))
        return self

    def probabilities(self, horizon: int, rng: np.random.Generator) -> np.ndarray:
        steps = self.lag_ + horizon
        covariates = self._covariates_through(steps)
        chances = self.chain_.forecast_proba(steps, covariates, history=self.history_, random_state=rng)
        return chances[self.lag_ :]

    def _covariates_through(self, n_steps: int) -> pd.DataFrame:
        end = self.history_.index[-1] + n_steps
        periods = pd.period_range(min(self.covariates_.index[0], self.history_.index[0]), end)
        return self.covariates_.reindex(periods).apply(fade_to_mean).loc[self.history_.index[0] :]


def fade_to_mean(series: pd.Series) -> pd.Series:
    """Fill missing values with a first-order autoregression's forecasts from the last known one."""
    mean = series.mean() if series.notna().any() else 0.0
    deviations, rows = series.to_numpy() - mean, np.arange(len(series))
    persistence = np.nansum(deviations[1:] * deviations[:-1]) / (np.nansum(deviations**2) or 1)
    latest = np.maximum.accumulate(np.where(np.isnan(deviations), 0, rows))
    return pd.Series(mean + np.nan_to_num(deviations[latest]) * persistence ** (rows - latest), series.index)


def _options(settings: Settings) -> dict[str, Any]:
    # The extended likelihood scores every period, where the truncated one would skip many after each gap.
    return settings.vlmc.model_dump(exclude={"covariates"}) | {"min_depth": 1, "likelihood": "extended"}


def _on_calendar(regimes: pd.Series, n_regimes: int, panel: Panel) -> tuple[pd.Series, int]:
    """The regimes with NaN in the calendar's gaps, and the periods from the last of them to the origin."""
    history = regimes.astype(pd.CategoricalDtype(range(1, n_regimes + 1)))
    first, last = regimes.index[0], regimes.index[-1]
    return history.reindex(pd.period_range(first, last)), (panel.origin - last).n


def _covariates(panel: Panel, settings: Settings) -> pd.DataFrame:
    if names := settings.vlmc.covariates:
        for name in names:
            if name not in panel.series:
                raise RegimecastError(f"vlmc.covariates cannot hold {name}. {suggest(name, panel.series)}")
        return panel.transformed[list(dict.fromkeys(names))]
    if (spread := term_spread(panel, settings)) is not None:
        return spread.to_frame("term_spread")
    values = panel.transformed.apply(fade_to_mean).to_numpy()
    mean, scale = mean_and_scale(values)
    # Clipped, so that one extreme year does not become the component.
    scores = ((values - mean) / scale).clip(-3, 3)
    component = np.linalg.svd(scores, full_matrices=False)[0][:, 0]
    return pd.DataFrame({"first_component": component}, panel.levels.index)
