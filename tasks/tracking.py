"""A run's record in MLflow, and its links with the Prefect run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from mlflow.entities import Metric
from prefect.artifacts import create_link_artifact, create_markdown_artifact

from regimecast.runtime.state.files import move_in
from regimecast.runtime.state.out import copy_out
from regimecast.runtime.tracking.links import mlflow_url, prefect_url
from regimecast.runtime.tracking.mlflow_store import check_artifact_store
from regimecast.runtime.tracking.orphans import FLOW_RUN_TAG
from regimecast.runtime.tracking.outcome import Outcome, Summary
from regimecast.runtime.tracking.version import code_version
from regimecast.tasks.data import INPUTS, Data, input_files, keep_inputs
from regimecast.tasks.mlflow_names import as_params, dotted
from regimecast.tasks.run import Run
from regimecast.tasks.step import step


@step("Open the MLflow run")
def start_tracking(run: Run, data: Data) -> None:
    link = prefect_url(run.home, run.flow_run_id)
    tags = {
        **_tags(run, run.flow),
        "prefect.url": link,
        "mlflow.note.content": f"[Open the run in Prefect]({link})",
    }
    run.id = run.mlflow.create_run(run.experiment_id, tags=tags, run_name=run.flow).info.run_id
    facts = {"data_digest": data.snapshot.digest, "code_version": code_version(), "as_of": run.as_of}
    run.mlflow.log_batch(run.id, params=as_params({**dotted(run.settings), **facts}))
    url = mlflow_url(run.home, run.experiment_id, run.id)
    create_link_artifact(
        url, "Open the run in MLflow", key="mlflow", description=f"[Open the run in MLflow]({url})"
    )
    keep_inputs(run, data)
    check_artifact_store(run.mlflow, run.id, run.folder / INPUTS)


def log_child(
    run: Run, name: str, params: Mapping[str, Any], metrics: Sequence[Metric], failure: str | None = None
) -> None:
    """A model's or a trial's own run, to compare with its siblings in the UI."""
    tags = {**_tags(run, f"{run.flow} child"), "mlflow.parentRunId": run.id}
    if failure:
        tags["failure"] = failure[:1000]
    child = run.mlflow.create_run(run.experiment_id, tags=tags, run_name=name).info.run_id
    run.mlflow.log_batch(child, metrics, as_params(params))
    run.mlflow.set_terminated(child, "FAILED" if failure else "FINISHED")


def finish_tracking(run: Run, name: str, metrics: Sequence[Metric] = ()) -> None:
    """Store the run's files in MLflow and in the state folder. A FINISHED run has all of them in both."""
    run.mlflow.log_batch(run.id, metrics)
    run.mlflow.log_artifacts(run.id, str(run.folder))
    move_in(run.folder, run.target.run_folder(run.id))
    run.mlflow.update_run(run.id, name=name)
    run.mlflow.set_terminated(run.id)


def outcome_of(run: Run, run_id: str, summary: Summary, unchanged: bool = False) -> Outcome:
    folder = run.target.run_folder(run_id)
    files = tuple(sorted(path.name for path in folder.iterdir() if path.is_file()))
    return Outcome(run_id, folder, files, mlflow_url(run.home, run.experiment_id, run_id), summary, unchanged)


@step("Hand over the results")
def deliver(run: Run, outcome: Outcome) -> Outcome:
    """Put the summary on the Prefect run, and copy the files to `out`."""
    outcome = replace(outcome, summary=[*outcome.summary, *run.notes])
    create_markdown_artifact(
        outcome.markdown(), key="summary", description=f"The {run.flow} of {run.target.key}"
    )
    if not run.out:
        return outcome
    stale = copy_out(outcome.folder, run.out, input_files(run), run.home, run.target.key, run.flow)
    notes = [f"Removed from {run.out}, as left by an earlier run: {', '.join(stale)}."] if stale else []
    return replace(outcome, folder=run.out, summary=[*outcome.summary, *notes])


def _tags(run: Run, kind: str) -> dict[str, str]:
    return {FLOW_RUN_TAG: run.flow_run_id, "flow": kind, "mlflow.source.name": f"regimecast {run.flow}"}
