"""The fitted model in MLflow's python_function flavour. MLflow imports this module to load one."""

from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

import mlflow.pyfunc
import pandas as pd
import yaml
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

from regimecast.errors import RegimecastError
from regimecast.forecast import QUANTILE_COLUMNS, forecast_table
from regimecast.markov.state_map import StateMap
from regimecast.models.registry import ADDED, PUBLISHED
from regimecast.publish.fitted import FittedModel, save_fitted
from regimecast.runtime.version import NUMERIC_LIBRARIES
from regimecast.settings import Settings

_DATA = "data/fitted"
_OUTPUTS = {
    **{"cell": "long", "regime": "long", "regime_name": "string"},
    **{"model": "string", "origin": "datetime", "horizon": "long", "date": "datetime"},
    **{"series": "string", "scale": "string", "mean": "double", **dict.fromkeys(QUANTILE_COLUMNS, "double")},
}


def save_pyfunc(
    path: Path, settings: Settings, snapshot: Path, state_map: StateMap, as_of: str | None
) -> None:
    """Every column is optional, because scoring and forecasting need and give different ones."""
    signature = ModelSignature(
        Schema([ColSpec("double", name, required=False) for name in state_map.features]),
        Schema([ColSpec(kind, name, required=False) for name, kind in _OUTPUTS.items()]),
        ParamSchema([ParamSpec("task", "string", "score"), ParamSpec("horizon", "long", settings.horizon)]),
    )
    save_fitted(path / _DATA, settings, snapshot, state_map, as_of)
    # `mlflow.pyfunc.save_model` would search every installed package, which takes longer than the forecast.
    model = Model(signature=signature)
    mlflow.pyfunc.add_to_model(model, __name__, _DATA, conda_env="conda.yaml", python_env="python_env.yaml")
    model.save(path / "MLmodel")
    _write_environment(path, settings)


def _write_environment(path: Path, settings: Settings) -> None:
    members = {entry.dist.name for entry in ADDED if entry.dist and entry.name in settings.ensemble.members}
    packages = ("regimecast", "mlflow", *NUMERIC_LIBRARIES, *sorted(members))
    pins = [f"{name}=={version(name)}" for name in packages]
    files = {
        "requirements.txt": "\n".join(pins),
        "conda.yaml": yaml.safe_dump({"dependencies": [f"python={python_version()}", "pip", {"pip": pins}]}),
        "python_env.yaml": yaml.safe_dump(
            {
                "python": python_version(),
                "build_dependencies": ["pip"],
                "dependencies": ["-r requirements.txt"],
            }
        ),
    }
    for name, text in files.items():
        (path / name).write_text(text, encoding="utf-8")


class _Pyfunc:
    def __init__(self, fitted: FittedModel) -> None:
        self.fitted = fitted

    def predict(self, model_input: pd.DataFrame, params: dict[str, Any]) -> pd.DataFrame:
        if params["task"] == "score":
            return self.fitted.score(model_input)
        if params["task"] == "forecast":
            return forecast_table(PUBLISHED, self.fitted.forecast(int(params["horizon"])))
        raise RegimecastError(f"There is no task {params['task']}. Choose score or forecast.")


def _load_pyfunc(path: str) -> _Pyfunc:
    return _Pyfunc(FittedModel.load(Path(path)))
