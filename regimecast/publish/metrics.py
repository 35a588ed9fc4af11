"""A run's scores as plain numbers, for metrics.json and for experiment tracking."""

import math
from dataclasses import dataclass, field
from typing import Any, Protocol

import pandas as pd

from regimecast.evaluate.backtest import Backtest
from regimecast.refresh.analysis import Analysis
from regimecast.refresh.track_record import TrackRecord


class Scored(Protocol):
    def scores(self, *by: str) -> pd.DataFrame: ...


@dataclass(frozen=True)
class ModelMetrics:
    """One model's scores by name (mae, crps, coverage80, skill_drift, ...). All are finite."""

    overall: dict[str, float] = field(default_factory=dict)
    by_series: dict[str, dict[str, float]] = field(default_factory=dict)
    by_horizon: dict[int, dict[str, float]] = field(default_factory=dict)


def model_metrics(result: Scored) -> dict[str, ModelMetrics]:
    """Each model's scores in a backtest, an ex-post window or a track record."""
    overall = result.leaderboard if isinstance(result, Backtest) else result.scores()
    metrics = {str(model): ModelMetrics(row) for model, row in _numbers(overall).items()}
    for (model, series), row in _numbers(result.scores("series")).items():
        metrics[model].by_series[series] = row
    for (model, horizon), row in _numbers(result.scores("horizon")).items():
        metrics[model].by_horizon[int(horizon)] = row
    return metrics


def backtest_metrics(backtest: Backtest) -> dict[str, Any]:
    """The content of a backtest's metrics.json."""
    return {
        "basis": backtest.basis,
        "n_origins": len(backtest.origins),
        "n_common_origins": len(backtest.common_origins),
        "models": _plain(backtest),
        "regimes": _numbers(backtest.regime_scores()),
        "recession": _numbers(backtest.recession_scores()),
    }


def refresh_metrics(analysis: Analysis) -> dict[str, Any]:
    """The content of a refresh's metrics.json."""
    state_map, expost = analysis.state_map, analysis.expost
    today = state_map.states.iloc[-1]
    return {
        "origin": str(analysis.panel.origin),
        "map": {
            "n_cells": len(state_map.cells),
            "n_regimes": state_map.n_regimes,
            "compression": state_map.compression,
            "cell": int(today["cell"]),
            "regime": int(today["regime"]),
            "regime_name": state_map.regime_names[int(today["regime"])],
        },
        "recession_probability": analysis.outlook.recession_probability,
        "recession_now": analysis.outlook.recession_now,
        "recession_model": analysis.outlook.recession_model,
        "expost": {
            "origin": str(expost.origin),
            "in_sample_models": [
                model for model in expost.table["model"].unique() if expost.is_in_sample(model)
            ],
            "state_mae": expost.state_mae if math.isfinite(expost.state_mae) else None,
            "models": _plain(expost),
        },
        "backtest": backtest_metrics(analysis.backtest),
        "live": _live(analysis.record) if analysis.record else None,
    }


def _live(record: TrackRecord) -> dict[str, Any]:
    return {"models": _plain(record), "replay": record.is_replay, "n_withdrawn": len(record.withdrawn)}


def _plain(result: Scored) -> dict[str, dict[str, Any]]:
    return {model: vars(metrics) for model, metrics in model_metrics(result).items()}


def _numbers(table: pd.DataFrame) -> dict[Any, dict[str, float]]:
    rows = table.astype(float).to_dict("index")
    return {
        key: {name: value for name, value in row.items() if math.isfinite(value)} for key, row in rows.items()
    }
