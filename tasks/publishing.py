"""Writing and publishing a refresh."""

from dataclasses import replace
from datetime import UTC, datetime

from regimecast.publish.champion import Judgement
from regimecast.publish.outputs import write_forecast_workbook, write_refresh
from regimecast.refresh.analysis import Analysis
from regimecast.refresh.publications import blocker, is_replay, standing
from regimecast.report import page
from regimecast.runtime.pyfunc import save_pyfunc
from regimecast.runtime.tracking.outcome import Outcome
from regimecast.runtime.tracking.version import code_version
from regimecast.tasks import metrics, summaries
from regimecast.tasks.continuity import Past, live_record
from regimecast.tasks.data import Data, is_live
from regimecast.tasks.registry import Registry
from regimecast.tasks.run import Run
from regimecast.tasks.step import step
from regimecast.tasks.tracking import finish_tracking, outcome_of
from regimecast.tasks.unchanged import FINGERPRINT_TAG, fingerprint, remember


def with_provenance(run: Run, data: Data, analysis: Analysis) -> Analysis:
    provenance = {
        "Source": data.observations.description,
        "Data digest": data.snapshot.digest,
        "Code version": code_version(),
        "Seed": str(run.settings.seed),
        "MLflow run": run.id,
    }
    extras = {"As of": run.as_of, "Standing": "A trial, not published" * run.trial}
    provenance |= {label: text for label, text in extras.items() if text}
    return replace(analysis, provenance=provenance, trial=run.trial)


def write_files(run: Run, data: Data, analysis: Analysis) -> None:
    _write_tables(run, analysis)
    _save_model(run, data, analysis)
    _write_documents(run, analysis)


@step("Write the tables and log the scores")
def _write_tables(run: Run, analysis: Analysis) -> None:
    run.mlflow.log_batch(run.id, metrics.of_refresh(write_refresh(analysis, run.folder)))


@step("Save the model")
def _save_model(run: Run, data: Data, analysis: Analysis) -> None:
    save_pyfunc(run.folder / "model", analysis, data.snapshot.path, run.as_of)


@step("Write the report and the workbook")
def _write_documents(run: Run, analysis: Analysis) -> None:
    page.write_report(analysis, run.folder / "report.html")
    write_forecast_workbook(analysis, run.folder / "forecast.xlsx")


@step("Publish")
def publish_refresh(
    run: Run, data: Data, past: Past, analysis: Analysis, judgement: Judgement | None
) -> Outcome:
    """Each act is atomic and follows those it relies on, so a kill between any two leaves a sound state."""
    summary = summaries.of_refresh(run.target.key, analysis)
    kind = "refresh as of" if run.as_of else "trial" if run.trial else "refresh"
    run.mlflow.set_tag(run.id, FINGERPRINT_TAG, fingerprint(run, data))
    finish_tracking(run, f"{kind} {analysis.panel.origin}")
    if run.publishes and is_live(run, data):
        summary += _add_to_record(run, data, past, analysis)
    # Not remembered with the rest, since the alias can be moved at any time.
    verdict = []
    if judgement:
        verdict.append(
            Registry.read(run.mlflow, run.target.key).register(run.id, judgement.promote, judgement.reason)
        )
    remember(run, data, summary)
    return outcome_of(run, run.id, [*summary, *verdict])


def _add_to_record(run: Run, data: Data, past: Past, analysis: Analysis) -> list[str]:
    """Return what the user should know about the forecast's place in the record."""
    origin = analysis.panel.origin
    if later := blocker(past.publications, origin):
        return [
            f"The data end before those of run {later.run_id} ({later.origin}), so this forecast enters no "
            f"live record. If that run's dates were wrong: regimecast withdraw {later.run_id}"
        ]
    live_record(run).add(analysis.outlook, run.settings, data.snapshot.digest, run.id)
    if first := next((one for one in standing(past.publications) if one.origin == origin), None):
        return [
            f"Where both forecast the same thing, the record scores run {first.run_id}, the first from "
            f"{origin}. If its data were wrong: regimecast withdraw {first.run_id}"
        ]
    replay = is_replay(origin, datetime.now(UTC).date(), past.publications)
    return [
        f"Data that end in {origin} are old by now, so the record labels this forecast a replay."
    ] * replay
