"""Writing and publishing a refresh."""

from dataclasses import replace

from regimecast.publish.outputs import write_forecast_workbook, write_refresh
from regimecast.refresh.analysis import Analysis
from regimecast.report import page
from regimecast.runtime.outcome import Outcome
from regimecast.runtime.version import code_version
from regimecast.tasks import metrics, summaries
from regimecast.tasks.continuity import earlier_run_id, live_record
from regimecast.tasks.data import Data, is_live
from regimecast.tasks.registry import Judgement, register, save_model
from regimecast.tasks.run import Run
from regimecast.tasks.step import step
from regimecast.tasks.tracking import finish_tracking, outcome_of
from regimecast.tasks.unchanged import remember


def with_provenance(run: Run, data: Data, analysis: Analysis) -> Analysis:
    provenance = {
        "Source": data.observations.description,
        "Data digest": data.snapshot.digest,
        "Code version": code_version(),
        "Seed": str(run.settings.seed),
        "MLflow run": run.id,
    }
    return replace(analysis, provenance=provenance | ({"As of": run.as_of} if run.as_of else {}))


def write_files(run: Run, data: Data, analysis: Analysis) -> None:
    _write_tables(run, analysis)
    save_model(run, data, analysis)
    _write_documents(run, analysis)


@step("Write the tables and log the scores")
def _write_tables(run: Run, analysis: Analysis) -> None:
    run.mlflow.log_batch(run.id, metrics.of_refresh(write_refresh(analysis, run.folder)))


@step("Write the report and the workbook")
def _write_documents(run: Run, analysis: Analysis) -> None:
    page.write_report(analysis, run.folder / "report.html")
    write_forecast_workbook(analysis, run.folder / "forecast.xlsx")


@step("Publish")
def publish_refresh(run: Run, data: Data, analysis: Analysis, judgement: Judgement | None) -> Outcome:
    """Each act is atomic and follows those it relies on, so a kill between any two leaves a sound state."""
    summary, earlier = summaries.of_refresh(run.target.key, analysis), earlier_run_id(run, data)
    name = f"refresh {'as of ' if run.as_of else ''}{analysis.panel.origin}"
    finish_tracking(run, name)
    if is_live(run, data):
        record = live_record(run)
        last = record.last()
        if last and analysis.panel.origin.start_time < last.table["origin"].max():
            summary.append(
                "The data end before those of the last refresh, so this forecast enters no live record."
            )
        else:
            record.add(analysis.outlook, run.settings, data.snapshot.digest, run.id)
    if judgement:
        summary.append(register(run, judgement))
    outcome = outcome_of(run, run.id, summary)
    remember(run, data, outcome, earlier)
    return outcome
