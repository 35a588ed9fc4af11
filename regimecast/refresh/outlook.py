"""Everything that a refresh says about the future."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from regimecast.errors import RegimecastError
from regimecast.evaluate.recession import NOW, YEAR, Odds, recession_probabilities
from regimecast.evaluate.regimes import covers_map, regime_table, regimes_of_model, regimes_of_paths
from regimecast.forecast import Forecast, forecast_table
from regimecast.markov.simulation import central_states
from regimecast.markov.state_map import StateMap, map_states
from regimecast.models.ensemble import Ensemble
from regimecast.models.forecaster import Forecaster
from regimecast.models.registry import CHAIN, PUBLISHED, compared_models
from regimecast.models.run import attempt_each
from regimecast.settings import Settings


@dataclass(frozen=True, eq=False)
class Outlook:
    """The ex-ante forecasts. Cells and regimes are those of the displayed map.

    Attributes
    ----------
    table : DataFrame
        The rows of forecast.parquet: every model, on both scales.
    regime_probabilities : DataFrame
        A row for each period ahead, a column for each regime number.
    regime_model : str
        What gave them: the ensemble's paths if they hold most of the map's series, else the chain.
    state_paths : ndarray of shape (n_paths, horizon), or None without msm
    states : DataFrame
        msm's mean, median and mode cell by period; empty without msm.
    recession : dict
        By model, the published one first, the chance of recession now and within so many months. Empty where
        no chronology applies.
    """

    published: Forecast
    table: pd.DataFrame
    models: dict[str, Forecaster]
    failures: dict[str, str]
    regime_probabilities: pd.DataFrame
    regime_model: str
    state_paths: np.ndarray | None
    states: pd.DataFrame
    recession: Odds

    @property
    def recession_model(self) -> str | None:
        """What gives the published chances: the paths where they can, else the probit on all series."""
        return next(iter(self.recession), None)

    @property
    def recession_by_horizon(self) -> pd.Series:
        """The published chance now, at 0, and within so many months."""
        return (
            pd.Series(next(iter(self.recession.values()), {}), dtype=float).sort_index().rename_axis("months")
        )

    @property
    def recession_probability(self) -> float | None:
        return self.recession_by_horizon.to_dict().get(YEAR)

    @property
    def recession_now(self) -> float | None:
        return self.recession_by_horizon.to_dict().get(NOW)


def forecast_outlook(state_map: StateMap, settings: Settings) -> Outlook:
    """Forecast the map's panel with every model. Only a failure of the published one is an error."""
    panel = state_map.panel
    attempts = attempt_each(compared_models(settings), panel, settings)
    tables, models, failures, kept = [], {}, {}, {}
    for attempt in attempts:
        if attempt.model and attempt.forecast:
            tables.append(forecast_table(attempt.name, attempt.forecast))
            models[attempt.name] = attempt.model
            if isinstance(attempt.model, Ensemble):
                for member, reason in attempt.model.failures_.items():
                    failures[f"{member} in the {PUBLISHED}"] = reason
            if attempt.name in (PUBLISHED, CHAIN):
                kept[attempt.name] = attempt.forecast
        elif attempt.name == PUBLISHED:
            raise RegimecastError(f"The {PUBLISHED} gave no forecast. {attempt.failure}")
        else:
            failures[attempt.name] = str(attempt.failure)

    regime_model, probabilities = regime_outlook(kept[PUBLISHED], state_map, settings)
    state_paths, states = None, pd.DataFrame(columns=["mean", "median", "mode"], dtype=float)
    if CHAIN in kept:
        # Models use a map that owes nothing to earlier runs, while the displayed one keeps last month's ids.
        centroids = map_states(panel, settings).centroids
        displayed = state_map.locate(centroids[state_map.features.columns].to_numpy())
        state_paths = displayed[np.asarray(kept[CHAIN].states) - 1]
        states = pd.DataFrame(central_states(state_paths, state_map.cells["position"]), probabilities.index)

    return Outlook(
        published=kept[PUBLISHED],
        table=pd.concat(tables, ignore_index=True),
        models=models,
        failures=failures,
        regime_probabilities=probabilities,
        regime_model=regime_model,
        state_paths=state_paths,
        states=states,
        recession=recession_probabilities(panel, kept[PUBLISHED], settings, spans=(3, 6, 9)),
    )


def regime_outlook(forecast: Forecast, state_map: StateMap, settings: Settings) -> tuple[str, pd.DataFrame]:
    """The model used, and its (period, regime) probabilities."""
    if covers_map(forecast, state_map):
        model, probabilities = PUBLISHED, regimes_of_paths(forecast, state_map)
    else:
        model, probabilities = "chain", regimes_of_model("chain", state_map, settings)
    return model, regime_table(probabilities, forecast)
