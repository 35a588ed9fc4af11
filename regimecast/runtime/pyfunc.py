"""The fitted model in MLflow's python_function flavour. MLflow imports this module to load one."""

import shutil
from importlib.metadata import distribution, version
from pathlib import Path
from platform import python_version
from tempfile import TemporaryDirectory
from typing import Any

import mlflow.pyfunc
import pandas as pd
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

from regimecast.errors import RegimecastError
from regimecast.forecast import QUANTILE_COLUMNS
from regimecast.models.registry import ADDED
from regimecast.publish.fitted import FittedModel, save_fitted
from regimecast.refresh.analysis import Analysis
from regimecast.runtime.environment import variables
from regimecast.runtime.tracking.version import NUMERIC_LIBRARIES, OUR_PACKAGES
from regimecast.runtime.tracking.wheels import write_wheel
from regimecast.settings import Settings

_OUTPUTS = {
    **{"cell": "long", "regime": "long", "regime_name": "string"},
    **{"model": "string", "origin": "datetime", "horizon": "long", "date": "datetime"},
    **{"series": "string", "scale": "string", "mean": "double", **dict.fromkeys(QUANTILE_COLUMNS, "double")},
}


def save_pyfunc(path: Path, analysis: Analysis, snapshot: Path, as_of: str | None) -> None:
    """Every column is optional, because scoring and forecasting need and give different ones."""
    settings, state_map = analysis.settings, analysis.state_map
    signature = ModelSignature(
        Schema([ColSpec("double", name, required=False) for name in state_map.features]),
        Schema([ColSpec(kind, name, required=False) for name, kind in _OUTPUTS.items()]),
        ParamSchema([ParamSpec("task", "string", "score"), ParamSpec("horizon", "long", settings.horizon)]),
    )
    # MLflow would add the lock file of any uv project that the user happens to work in.
    with TemporaryDirectory() as scratch, variables(MLFLOW_UV_AUTO_DETECT="false"):
        fitted, wheels = Path(scratch, "fitted"), Path(scratch, "wheels")
        save_fitted(fitted, analysis, snapshot, as_of)
        requirements = [f"{name}=={version(name)}" for name in ("mlflow", *NUMERIC_LIBRARIES)]
        requirements += [f"{wheels.name}/{wheel.name}" for wheel in _write_wheels(settings, wheels)]
        environment = {"dependencies": [f"python={python_version()}", "pip", {"pip": requirements}]}
        example = state_map.features.tail(1).reset_index(drop=True)
        mlflow.pyfunc.save_model(
            path, __name__, fitted, conda_env=environment, signature=signature, input_example=example
        )
        shutil.move(wheels, path)


def _write_wheels(settings: Settings, folder: Path) -> list[Path]:
    """Ours, and those of added members. Under their names an index holds nothing, or a stranger's code."""
    folder.mkdir()
    packages = {"regimecast": set(OUR_PACKAGES)}
    for entry in ADDED:
        if entry.dist and entry.name in settings.ensemble.members:
            packages.setdefault(entry.dist.name, set()).add(entry.module.partition(".")[0])
    return [write_wheel(distribution(name), modules, folder) for name, modules in packages.items()]


class _Pyfunc:
    def __init__(self, fitted: FittedModel) -> None:
        self.fitted = fitted

    def predict(self, model_input: pd.DataFrame, params: dict[str, Any]) -> pd.DataFrame:
        if params["task"] == "score":
            return self.fitted.score(model_input)
        if params["task"] == "forecast":
            return self.fitted.table(int(params["horizon"]))
        raise RegimecastError(f"There is no task {params['task']}. Choose score or forecast.")


def _load_pyfunc(path: str) -> _Pyfunc:
    return _Pyfunc(FittedModel.load(Path(path)))
