"""Setting a refresh against the champion."""

import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

from mlflow.exceptions import MlflowException

from regimecast.evaluate.promotion import compare_with_champion, compare_with_stored
from regimecast.publish import champion as rules
from regimecast.publish.fitted import FittedModel
from regimecast.refresh.analysis import Analysis
from regimecast.tasks.continuity import Past, load_if_sound
from regimecast.tasks.data import FITTED
from regimecast.tasks.registry import WITHDRAWN_TAG, Registry
from regimecast.tasks.run import Run
from regimecast.tasks.step import step


@step("Check against the champion")
def judge(run: Run, past: Past, analysis: Analysis) -> rules.Judgement | None:
    """Whether this run should become the champion. Trials and past months are never registered."""
    if not run.publishes:
        return None
    contest = partial(compare_with_champion, analysis.backtest, analysis.panel)
    replay = partial(compare_with_stored, analysis.backtest, analysis.panel)
    return rules.judge(
        analysis.history, run.settings, _load_champion(run), contest, replay, past.observations
    )


def _load_champion(run: Run) -> FittedModel | None:
    version = Registry.read(run.mlflow, run.target.key).champion
    if not version or WITHDRAWN_TAG in version.tags:
        return None
    run_id = version.run_id or ""
    with tempfile.TemporaryDirectory(dir=run.folder) as folder, suppress(OSError, MlflowException):
        if champion := load_if_sound(Path(run.mlflow.download_artifacts(run_id, FITTED, folder))):
            return champion
    if not (champion := load_if_sound(run.target.run_folder(run_id) / FITTED)):
        # An unusable champion is not worth protecting. But if it is MLflow that is down, this raises.
        run.mlflow.list_artifacts(run.id)
        run.notes.append(
            f"The champion, version {version.version}, is damaged, so nothing was compared with it."
        )
    return champion
