"""One forecast over a held-out window, set beside what happened."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from regimecast.errors import RegimecastError
from regimecast.evaluate.origins import last_scorable_origin, past_origin
from regimecast.evaluate.regimes import actual_cells
from regimecast.evaluate.scores import actuals_for, in_transforms_of, score_rows
from regimecast.evaluate.summary import losses, summarise_with_skill
from regimecast.markov.simulation import central_states
from regimecast.markov.state_map import map_states
from regimecast.models.msm import MSM
from regimecast.models.registry import BENCHMARKS, CHAIN, compared_models
from regimecast.models.run import attempt_each, draw
from regimecast.prepare.history import History
from regimecast.settings import Settings
from regimecast.settings.load import with_values


@dataclass(frozen=True, eq=False)
class ExPost:
    """Forecasts from one past origin.

    Attributes
    ----------
    table : DataFrame
        Like a backtest's, with `residual` (actual minus point) and `studentized` (over the residuals'
        sample deviation). Beside msm stands its twin with repair switched: msm_unrepaired or msm_repaired.
    states : DataFrame
        By period: the `actual` cell and msm's `mean`, `median` and `mode` state. Empty without msm.
    in_sample : bool
        Whether the chain's map and transitions saw the window. No other model ever does.
    """

    origin: pd.Period
    table: pd.DataFrame
    states: pd.DataFrame
    state_mae: float
    in_sample: bool
    failures: dict[str, str]

    @cached_property
    def losses(self) -> pd.DataFrame:
        return losses(self.table)

    def scores(self, *by: str) -> pd.DataFrame:
        """MAE, RMSE, CRPS, coverage and skill for each model, by "series" or "horizon" if asked."""
        return summarise_with_skill(self.losses, BENCHMARKS, by)

    def is_in_sample(self, model: str) -> bool:
        return self.in_sample and model.startswith(CHAIN)


def evaluate_expost(history: History, settings: Settings) -> ExPost:
    """Forecast one horizon from the ex-post origin, with everything refitted on the data known then."""
    truth, asked = history.latest, settings.expost
    origin = (
        past_origin(history, asked.origin, "expost.origin")
        if asked.origin
        else last_scorable_origin(history, settings.horizon)
    )
    panel = history.at(origin)
    attempts = list(
        attempt_each((name for name in compared_models(settings) if name != CHAIN), panel, settings)
    )
    forecasts = {attempt.name: attempt.forecast for attempt in attempts if attempt.forecast}
    failures = {attempt.name: attempt.failure for attempt in attempts if attempt.failure}

    states = pd.DataFrame(columns=["actual", "mean", "median", "mode"], dtype=float)
    if CHAIN in compared_models(settings):
        try:
            state_map = map_states(truth if asked.in_sample else panel, settings)
            start = truth.until(origin) if asked.in_sample else panel
            twin = f"{CHAIN}_unrepaired" if settings.msm.repair else f"{CHAIN}_repaired"
            for name, chosen in (
                (CHAIN, settings),
                (twin, with_values(settings, {"msm.repair": not settings.msm.repair})),
            ):
                forecasts[name] = draw(CHAIN, MSM(chosen).fit(start, state_map), start)
            states = pd.DataFrame(
                central_states(np.asarray(forecasts[CHAIN].states)),
                pd.period_range(origin + 1, periods=settings.horizon),
            )
            states.insert(0, "actual", actual_cells(state_map, truth, states.index))
        except RegimecastError as error:
            failures[CHAIN] = str(error)

    tables = []
    for name, forecast in forecasts.items():
        forecast = in_transforms_of(truth, forecast)
        tables.append(
            pd.DataFrame(
                {"model": name, **score_rows(forecast, actuals_for(forecast, truth), settings.mae_metric)}
            )
        )
    table = pd.concat(tables, ignore_index=True)
    table["residual"] = table["actual"] - table["point"]
    spread = table.groupby(["model", "series"])["residual"].transform("std")
    table["studentized"] = table["residual"] / spread.where(spread > 0)
    state_mae = float((states["actual"] - states[settings.mae_metric]).abs().mean())
    return ExPost(origin, table, states, state_mae, asked.in_sample, failures)
