"""Rebuilding a past run."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from pydantic import Field

from regimecast.errors import RegimecastError
from regimecast.flows.standalone import OutField, standalone_flow
from regimecast.markov.state_map import load_state_map
from regimecast.publish import outputs
from regimecast.publish.fitted import MAP
from regimecast.runtime.state.files import read_state
from regimecast.runtime.state.out import prepare_out
from regimecast.runtime.state.target import Target
from regimecast.runtime.tracking.links import mlflow_url
from regimecast.runtime.tracking.outcome import Outcome
from regimecast.settings.load import restore_settings
from regimecast.tasks import analysis
from regimecast.tasks.data import EARLIER_MODEL, INPUTS, Data
from regimecast.tasks.reproduction import compare_tables, find_run, stored_data
from regimecast.tasks.run import Run, closing, watched
from regimecast.tasks.tracking import deliver


@standalone_flow
def reproduce(
    run_id: Annotated[str, Field(description="The run's id in MLflow.")], out: OutField = None
) -> Outcome:
    """Rebuild a run's tables from its snapshot and settings. Fails unless they agree with the stored ones."""
    with watched(run_id) as (home, mlflow), TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        run_id, name = find_run(mlflow, run_id)
        original = Path(mlflow.download_artifacts(run_id, "", folder))
        if not (facts := read_state(original / INPUTS)):
            raise RegimecastError(
                f"The files of run {run_id} are gone from MLflow. Restore them from a backup."
            )
        settings = restore_settings({**facts["settings"], "dask": None})
        run = Run(
            run_id,
            Target(home, name),
            settings,
            mlflow,
            facts["as_of"],
            prepare_out(out, home, facts["flow"]) if out else None,
        )
        run.id = run_id
        with closing(run), analysis.one_thread():
            _rebuild(
                run, facts["flow"], stored_data(run, original, facts["snapshot"]), original / EARLIER_MODEL
            )
            summary = compare_tables(run, original, facts["code_version"])
            outcome = deliver(
                run, Outcome(run_id, run.folder, (), mlflow_url(home, run.experiment_id, run_id), summary)
            )
            return outcome if out else replace(outcome, folder=run.target.run_folder(run_id))


def _rebuild(run: Run, flow: str, data: Data, earlier: Path) -> None:
    history = analysis.prepare(run, data)
    previous = load_state_map(earlier / MAP, history.latest) if earlier.exists() else None
    if flow == "refresh":
        results = analysis.analyse(run, history, previous)
        outputs.write_refresh(results, run.folder)
        outputs.write_forecast_workbook(results, run.folder / "forecast.xlsx")
    elif flow == "backtest":
        outputs.write_backtest(analysis.backtest_all(history, run.settings), run.folder)
    elif flow == "tune":
        outputs.write_tuning(analysis.run_trials(history, run.settings), run.folder)
    else:
        state_map = analysis.train_map(history.latest, run.settings, previous)
        outputs.write_scenario(analysis.condition_forecast(state_map, run.settings), run.folder)
