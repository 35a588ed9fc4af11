"""From the content of metrics.json to MLflow's metrics."""

from collections.abc import Collection, Mapping
from typing import Any

from mlflow.entities import Metric

from regimecast.models.registry import PUBLISHED, YARDSTICK
from regimecast.tasks.mlflow_names import as_metrics

_IN_DETAIL = ("mae", "crps")
IN_FULL_DETAIL = (*_IN_DETAIL, "rmse", "coverage80", f"skill_{YARDSTICK}")


def of_model(
    scores: Mapping[str, Any], prefix: str = "", detailed: Collection[str] = _IN_DETAIL
) -> list[Metric]:
    """Named as in `mae`, `mae_by_series/SERIES` and `mae_by_horizon`, whose step is the horizon."""
    metrics = as_metrics({f"{prefix}{name}": value for name, value in scores["overall"].items()})
    for series, row in scores["by_series"].items():
        metrics += as_metrics(
            {f"{prefix}{name}_by_series/{series}": row[name] for name in detailed if name in row}
        )
    for horizon, row in scores["by_horizon"].items():
        metrics += as_metrics(
            {f"{prefix}{name}_by_horizon": row[name] for name in detailed if name in row}, horizon
        )
    return metrics


def of_backtest(backtest: Mapping[str, Any]) -> list[Metric]:
    """The published model's overall scores, with no prefix, and those of the regime and recession models."""
    values = {**backtest["models"][PUBLISHED]["overall"], "n_origins": backtest["n_origins"]}
    for event in ("regimes", "recession"):
        for model, row in backtest[event].items():
            values |= {f"{event}/{model}/{name}": value for name, value in row.items()}
    return as_metrics(values)


def of_refresh(refresh: Mapping[str, Any]) -> list[Metric]:
    metrics, expost = of_backtest(refresh["backtest"]), refresh["expost"]
    for part in ("backtest", "expost", "live"):
        for model, scores in refresh[part]["models"].items() if refresh[part] else ():
            in_sample = part == "expost" and model in expost["in_sample_models"]
            metrics += of_model(scores, f"{part}{'_in_sample' if in_sample else ''}/{model}/")
    values = {
        **{f"map/{name}": value for name, value in refresh["map"].items() if not isinstance(value, str)},
        f"expost{'_in_sample' if expost['in_sample_models'] else ''}/state_mae": expost["state_mae"],
        "live/n_withdrawn": refresh["live"] and refresh["live"]["n_withdrawn"],
        "recession_probability": refresh["recession_probability"],
        "recession_now": refresh["recession_now"],
    }
    return metrics + as_metrics({name: value for name, value in values.items() if value is not None})
