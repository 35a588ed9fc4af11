"""Whether a refresh is the month's forecast, or a trial that leaves the record and the champion alone."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from prefect import get_client
from prefect.context import FlowRunContext

from regimecast.errors import RegimecastError
from regimecast.publish.withdrawals import read_withdrawals
from regimecast.refresh.trials import changed_settings, narrowing_overrides
from regimecast.runtime.state.files import read_state
from regimecast.settings.load import load_settings, restore_settings
from regimecast.support.phrases import list_names
from regimecast.tasks.data import INPUTS, Data
from regimecast.tasks.run import Run
from regimecast.tasks.unchanged import fingerprint

CATCH_UP_TAG = "catch-up"
"""On a run that stands in for scheduled ones that were missed."""


def decide_on_trial(
    run: Run, data: Data, publish: bool | None, overrides: Sequence[str], out: str | None
) -> None:
    """Set `run.trial`. A trial does not fill the folder that the real forecasts go to."""
    if publish or run.as_of:
        return
    usual = _deployments_defaults()
    keeps_out = usual is not None and out == usual.get("out")
    if publish is False:
        reason = "You asked for one."
    elif one_off := _narrowed(run, overrides) if usual is None else _changed_in_form(run, usual):
        reason = f"It changes {list_names(one_off)} for this run only."
    elif withdrawn := _withdrawn_twin(run, data):
        reason, keeps_out = (
            f"It has the data, settings and code of run {withdrawn}, which was withdrawn.",
            True,
        )
    else:
        return
    how = "--publish" if usual is None else "publish set to true"
    run.trial = True
    run.notes.append(
        f"This is a trial, kept out of the record and the registry. {reason} To publish, run it with {how}."
    )
    if keeps_out and run.out:
        run.notes.append(f"{run.out} is left as it was.")
        run.out = None


def _deployments_defaults() -> dict[str, Any] | None:
    """The form's saved values, or those of the schedule that launched this run. None outside a deployment."""
    context = FlowRunContext.get()
    if not (context and context.flow_run and context.flow_run.deployment_id):
        return None
    if context.flow_run.auto_scheduled or CATCH_UP_TAG in context.flow_run.tags:
        return context.flow_run.parameters
    with get_client(sync_client=True) as client:
        return client.read_deployment(context.flow_run.deployment_id).parameters


def _changed_in_form(run: Run, usual: dict[str, Any]) -> list[str]:
    horizon = [f"horizon={usual['horizon']}"] if usual.get("horizon") else []
    try:
        settings = load_settings(usual.get("target", "demo"), [*usual.get("overrides", ()), *horizon])
    except RegimecastError:
        return ["the deployment's settings"]
    return changed_settings(run.settings, settings)


def _narrowed(run: Run, overrides: Sequence[str]) -> list[str]:
    # Settings that are lost, or that this release refuses, leave nothing to compare with.
    with suppress(KeyError, RegimecastError):
        stored = read_state(run.target.run_folder(run.target.latest("latest")["run_id"]) / INPUTS)
        return narrowing_overrides(overrides, run.settings, restore_settings(stored["settings"]))
    return []


def _withdrawn_twin(run: Run, data: Data) -> str | None:
    withdrawals, ours = read_withdrawals(run.target.folder("record")), fingerprint(run, data)
    return next((run_id for run_id, one in withdrawals.items() if one.fingerprint == ours), None)
