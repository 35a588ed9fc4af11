"""Regime probabilities by horizon, and their Brier scores."""

import numpy as np
import pandas as pd

from regimecast.evaluate.scores import outcomes_under
from regimecast.forecast import Forecast
from regimecast.markov.state_map import StateMap
from regimecast.models.forecaster import generator_for
from regimecast.models.registry import make_regime_model
from regimecast.panel import Panel
from regimecast.settings import Settings

MIN_SHARE_OBSERVED = 0.5
"""A month, real or simulated, is placed on the map once it has this share of the map's series."""


def covers_map(forecast: Forecast, state_map: StateMap) -> bool:
    """Whether the paths hold enough of the map's series to be placed on it."""
    return bool(state_map.features.columns.isin(forecast.series).mean() >= MIN_SHARE_OBSERVED)


def regimes_of_paths(forecast: Forecast, state_map: StateMap, max_paths: int | None = None) -> np.ndarray:
    """The share of paths in each regime, (horizon, n_regimes), from placing every path on the map."""
    columns = pd.Index(forecast.series).get_indexer(state_map.features.columns)
    paths = forecast.paths
    if max_paths and max_paths < len(paths):
        paths = paths[np.random.default_rng(0).choice(len(paths), max_paths, replace=False)]
    regimes = regimes_of_cells(
        state_map.locate(np.where(columns >= 0, paths[..., columns], np.nan)), state_map
    )
    return (regimes[..., None] == np.arange(1, state_map.n_regimes + 1)).mean(axis=0)


def regimes_of_model(name: str, state_map: StateMap, settings: Settings) -> np.ndarray:
    """The probabilities, (horizon, n_regimes), that a model of the regime sequence gives."""
    panel = state_map.panel
    model = make_regime_model(name, settings).fit(state_map.states["regime"], state_map.n_regimes, panel)
    return model.probabilities(settings.horizon, generator_for(settings.seed, name, panel))


def regimes_of_cells(cells: np.ndarray, state_map: StateMap) -> np.ndarray:
    return (
        state_map.cells["regime"]
        .to_numpy()[state_map.cells.index.get_indexer(cells.ravel())]
        .reshape(cells.shape)
    )


def actual_cells(state_map: StateMap, truth: Panel, periods: pd.PeriodIndex) -> pd.Series:
    """Where later months fell on an earlier map, for those that are observed."""
    transforms = {name: state_map.panel.transforms[name] for name in state_map.features}
    outcomes = outcomes_under(truth, transforms, periods)
    outcomes = outcomes[outcomes.notna().mean(axis=1) >= MIN_SHARE_OBSERVED]
    return pd.Series(
        state_map.locate(outcomes.to_numpy()) if len(outcomes) else [], outcomes.index, dtype=int
    )


def brier_scores(probabilities: np.ndarray, regimes: np.ndarray) -> np.ndarray:
    """Squared error summed over the regimes, for each row: 0 is perfect, 2 is sure and wrong."""
    happened = regimes[:, None] == np.arange(1, probabilities.shape[1] + 1)
    return ((probabilities - happened) ** 2).sum(axis=1)


def regime_table(probabilities: np.ndarray, forecast: Forecast) -> pd.DataFrame:
    """Label (horizon, n_regimes) probabilities by period and regime number."""
    periods = forecast.periods[-forecast.horizon :].rename("date")
    return pd.DataFrame(probabilities, periods, pd.RangeIndex(1, probabilities.shape[1] + 1, name="regime"))
