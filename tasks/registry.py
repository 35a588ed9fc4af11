"""The model registry, and who holds the champion alias."""

import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlflow.exceptions import MlflowException

from regimecast.errors import RegimecastError
from regimecast.evaluate.promotion import compare_with_champion
from regimecast.prepare.history import History
from regimecast.publish.fitted import FittedModel
from regimecast.refresh.analysis import Analysis
from regimecast.runtime.data_checks import data_faults
from regimecast.runtime.pyfunc import save_pyfunc
from regimecast.settings import Settings
from regimecast.tasks.continuity import load_if_sound
from regimecast.tasks.data import FITTED, Data
from regimecast.tasks.run import Run
from regimecast.tasks.step import step

CHAMPION = "champion"
_NOT_THE_MODEL: Any = {
    **dict.fromkeys(("name", "schedule", "dask", "scenario", "tune", "backtest", "expost"), True),
    "source": {"path"},
}


@dataclass(frozen=True)
class Judgement:
    promote: bool
    reason: str


@step("Check against the champion")
def judge(run: Run, data: Data, analysis: Analysis) -> Judgement | None:
    """Whether this run should become the champion. A run as of a past month is never registered."""
    if run.as_of:
        return None
    champion = _load_champion(run)
    ours = _deciding(run.settings)
    theirs = _deciding(champion.settings) if champion else ours
    same_series = all(ours[key] == theirs[key] for key in ("source", "series", "keep_other_series"))
    if faults := data_faults(analysis.panel, champion.history.latest if champion else None, same_series):
        return Judgement(False, " ".join(faults))
    if not champion or ours == theirs:
        return Judgement(True, "It passed its data checks.")
    history = champion.history
    if same_series:
        # On the same observations revisions favour neither side, if the champion's targets are still there.
        with suppress(RegimecastError):
            history = History(data.observations, champion.settings)
    verdict = compare_with_champion(analysis.backtest, analysis.panel, history, champion.settings)
    return Judgement(verdict.no_worse, verdict.reason)


@step("Save the model")
def save_model(run: Run, data: Data, analysis: Analysis) -> None:
    save_pyfunc(run.folder / "model", run.settings, data.snapshot.path, analysis.state_map, run.as_of)


def register(run: Run, judgement: Judgement) -> str:
    """Add the finished run's model to the registry, and return a sentence on the result."""
    name = run.target.key
    try:
        run.mlflow.create_registered_model(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    source = f"{run.mlflow.get_run(run.id).info.artifact_uri}/model"
    version = run.mlflow.create_model_version(name, source, run.id, description=judgement.reason).version
    if judgement.promote:
        run.mlflow.set_registered_model_alias(name, CHAMPION, version)
    standing = "the champion" if judgement.promote else "not the champion"
    return f"Model {name} version {version} is {standing}. {judgement.reason}"


def _deciding(settings: Settings) -> dict[str, Any]:
    """The settings that make a model another one. Next month's file does not."""
    return settings.model_dump(exclude=_NOT_THE_MODEL)


def _load_champion(run: Run) -> FittedModel | None:
    try:
        aliases = run.mlflow.get_registered_model(run.target.key).aliases
    except MlflowException as error:
        if error.error_code == "RESOURCE_DOES_NOT_EXIST":
            return None
        raise
    if CHAMPION not in aliases:
        return None
    run_id = run.mlflow.get_model_version(run.target.key, aliases[CHAMPION]).run_id or ""
    with tempfile.TemporaryDirectory(dir=run.folder) as folder, suppress(OSError, MlflowException):
        if champion := load_if_sound(Path(run.mlflow.download_artifacts(run_id, FITTED, folder))):
            return champion
    if not (champion := load_if_sound(run.target.run_folder(run_id) / FITTED)):
        # An unusable champion is not worth protecting. But if it is MLflow that is down, this raises.
        run.mlflow.list_artifacts(run.id)
        run.notes.append(
            f"The champion, version {aliases[CHAMPION]}, is damaged, so nothing was compared with it."
        )
    return champion
