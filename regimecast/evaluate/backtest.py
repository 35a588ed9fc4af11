"""Forecast from past origins with everything refitted, and score the results.

Each origin stands alone, so origins may run in any order, in any chunks, on any worker.
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from regimecast.errors import RegimecastError, reason_for
from regimecast.evaluate import regimes
from regimecast.evaluate.chronology import chronology_for
from regimecast.evaluate.origins import choose_origins
from regimecast.evaluate.recession import NOW, YEAR, recession_probabilities
from regimecast.evaluate.result import TABLES, Backtest, Rows
from regimecast.evaluate.scores import actuals_for, energy_scores, in_transforms_of, score_rows
from regimecast.forecast import Forecast
from regimecast.markov.state_map import map_states
from regimecast.models.registry import PUBLISHED, REGIME_BENCHMARKS, compared_models
from regimecast.models.run import attempt_each
from regimecast.panel import Panel
from regimecast.prepare.history import History
from regimecast.settings import Settings

__all__ = ["Backtest", "backtest", "backtest_origins", "choose_origins"]

PATHS_ON_MAP = 250
"""Paths placed on the map at each origin. Their sampling noise adds under 0.004 to a Brier score."""
PATHS_READ = 250
"""Paths read for recessions at each origin. Their sampling noise adds under 0.002 to a Brier score."""


def backtest(history: History, settings: Settings) -> Backtest:
    """The whole backtest that the settings ask for, in this process."""
    return backtest_origins(history, settings, choose_origins(history, settings))


def backtest_origins(
    history: History,
    settings: Settings,
    origins: Sequence[pd.Period],
    only: Sequence[str] | None = None,
    truth: Panel | None = None,
) -> Backtest:
    """Backtest some origins. `only` runs just those forecasters; `truth` replaces the history's outcomes."""
    truth = truth or history.latest
    models = tuple(only or compared_models(settings))
    parts: dict[str, list[Rows]] = {name: [] for name in TABLES}
    for origin in origins:
        try:
            panel = history.at(origin, settings.backtest.window)
        except RegimecastError as error:
            found = {"table": [_failed_rows(name, origin, truth, settings, str(error)) for name in models]}
        else:
            found = _score_origin(panel, truth, settings, models, with_events=only is None)
        labels = {"origin": origin.start_time.to_datetime64(), "vintage": history.vintage_at(origin)}
        for name, pieces in found.items():
            parts[name] += [piece | labels for piece in pieces]
    return Backtest.from_rows(parts, models, history.basis, truth.per_year)


def _score_origin(
    panel: Panel, truth: Panel, settings: Settings, models: Sequence[str], with_events: bool
) -> dict[str, list[Rows]]:
    rows: list[Rows] = []
    energy: list[Rows] = []
    published = actuals = None
    horizons = np.arange(1, settings.horizon + 1)
    for attempt in attempt_each(models, panel, settings):
        if attempt.forecast is None:
            rows.append(_failed_rows(attempt.name, panel.origin, truth, settings, attempt.failure))
            continue
        if attempt.name == PUBLISHED:
            published = attempt.forecast
        forecast = in_transforms_of(truth, attempt.forecast)
        actuals = actuals_for(forecast, truth) if actuals is None else actuals
        rows.append({"model": attempt.name, **score_rows(forecast, actuals, settings.mae_metric)})
        if with_events:
            energy.append(
                {"model": attempt.name, "horizon": horizons, "energy": energy_scores(forecast, actuals)}
            )
    found = {"table": rows, "energy": energy}
    if with_events:
        found["recession"] = _score_recession(panel, published, truth, settings)
        # With no map at this origin there are no regimes to score; msm's rows give the reason.
        with suppress(RegimecastError):
            found["regimes"] = _score_regimes(panel, published, truth, settings)
    return found


def _failed_rows(model: str, origin: pd.Period, truth: Panel, settings: Settings, reason: str | None) -> Rows:
    periods = pd.period_range(origin + 1, periods=settings.horizon)
    step, column = np.nonzero(truth.due(periods)[:, truth.target_columns])
    return {
        "model": model,
        "horizon": step + 1,
        "date": periods.to_timestamp().to_numpy()[step],
        "series": [truth.targets[position] for position in column],
        "actual": truth.outcomes.reindex(index=periods, columns=list(truth.targets)).to_numpy()[step, column],
        "failure": reason,
    }


def _score_regimes(panel: Panel, published: Forecast | None, truth: Panel, settings: Settings) -> list[Rows]:
    state_map = map_states(panel, settings)
    cells = regimes.actual_cells(
        state_map, truth, pd.period_range(panel.origin + 1, periods=settings.horizon)
    )
    horizons = cells.index.asi8 - panel.origin.ordinal
    happened = regimes.regimes_of_cells(cells.to_numpy(), state_map)

    def scored(name: str, probabilities: np.ndarray) -> Rows:
        brier = regimes.brier_scores(probabilities[horizons - 1], happened)
        return {"model": name, "horizon": horizons, "brier": brier}

    tables = []
    if published and regimes.covers_map(published, state_map):
        tables.append(scored(PUBLISHED, regimes.regimes_of_paths(published, state_map, PATHS_ON_MAP)))
    for name in dict.fromkeys((*settings.regime_models, *REGIME_BENCHMARKS)):
        try:
            tables.append(scored(name, regimes.regimes_of_model(name, state_map, settings)))
        except Exception as error:
            tables.append({"model": name, "horizon": horizons, "failure": reason_for(error)})
    return tables


def _score_recession(
    panel: Panel, published: Forecast | None, truth: Panel, settings: Settings
) -> list[Rows]:
    if published:
        published = Forecast(panel, published.working[:: -(-published.n_paths // PATHS_READ)])
    chronology, odds = chronology_for(panel, settings), recession_probabilities(panel, published, settings)
    if chronology is None or not odds:
        return []
    # Judged as of the end of the data, so that --as-of sees no later announcement.
    origin, today = panel.levels.index[-1:], truth.origin
    return [
        {
            "model": list(odds),
            "probability": [chances[YEAR] for chances in odds.values()],
            "outcome": chronology.follows(origin, today)[0],
            "probability_now": [chances[NOW] for chances in odds.values()],
            "outcome_now": chronology.during(origin, today)[0],
        }
    ]
