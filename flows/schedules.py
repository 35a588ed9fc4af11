"""A deployment's schedules: what they do, and the runs that they missed."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.client.schemas.objects import DeploymentSchedule, FlowRun
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule, IntervalSchedule
from prefect.client.schemas.sorting import FlowRunSort
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled

from regimecast.errors import RegimecastError
from regimecast.runtime.faults import tidying
from regimecast.runtime.servers.prefect_private import first_firing
from regimecast.settings.operation import CRON_FORM, ScheduleSettings
from regimecast.tasks.trials import CATCH_UP_TAG

_SCHEDULED = "auto-scheduled"


def check_schedule(key: str, schedule: ScheduleSettings) -> None:
    """Ask the parser that will run it."""
    if not (cron := schedule.cron):
        return
    if len(cron.split()) > 5:
        fault = "has a sixth field, which Prefect takes for seconds"
    else:
        try:
            CronSchedule(cron=cron, timezone=schedule.timezone)
            first_firing(cron)
            return
        except ValueError:
            fault = f"is no cron expression that Prefect can run in {schedule.timezone}, or names no real day"
    raise RegimecastError(f"schedule.cron of {key}: {cron!r} {fault}. {CRON_FORM}")


def describe(flow: str, deployment: DeploymentResponse, late: bool, always: bool) -> list[str]:
    """A line on what Prefect will do. With `always` it heads the target's lines, even if that is nothing."""
    active = [one for one in deployment.schedules if one.active and not deployment.paused]
    paused = [one for one in deployment.schedules if one not in active]
    parts = [f"{'refreshes' if always else 'runs'} on {_times(active)}"] if active else []
    parts += [f"has a schedule that is paused in the Prefect UI ({_times(paused)})"] if paused else []
    if not (parts or always):
        return []
    subject = deployment.name if always else f"  Its {flow}"
    return [f"{subject} {', and '.join(parts) or 'has no schedule'}{f'; a missed {flow} starts now' * late}."]


def due_runs(client: SyncPrefectClient, deployment: DeploymentResponse) -> list[FlowRun]:
    """Its scheduled runs up to now, newest first. Changing a schedule deletes those that have not started."""
    until_now = {"expected_start_time": {"before_": datetime.now(UTC)}}
    return _scheduled_runs(client, deployment, until_now, FlowRunSort.EXPECTED_START_TIME_DESC)


def catch_up(
    client: SyncPrefectClient,
    deployment: DeploymentResponse,
    due: Sequence[FlowRun],
    standing: Sequence[DeploymentSchedule],
) -> bool:
    """Replace the runs that fell due during downtime by one, and say whether there is one.

    Schedules that set different parameters get one each. Only those still `standing` count.
    """
    missed = [run for run in due if run.state and run.state.is_scheduled()]
    owed = missed or [run for run in due[:1] if _was_cut_short(run)]
    authors = {run.created_by.id for run in owed if run.created_by}
    started: list[dict] = []
    for schedule in standing:
        # A catch-up run that was itself missed names no schedule, so the first stands in.
        is_owed = schedule.id in authors or (not started and any(CATCH_UP_TAG in run.tags for run in owed))
        if is_owed and schedule.active and not deployment.paused and schedule.parameters not in started:
            with tidying(f"start the missed run of {deployment.name}"):
                client.create_flow_run_from_deployment(
                    deployment.id, parameters=schedule.parameters, tags=[CATCH_UP_TAG]
                )
                started.append(schedule.parameters)
    for run in missed:
        _cancel(client, run)
    return bool(started)


def next_due(client: SyncPrefectClient, deployment: DeploymentResponse) -> str:
    """The time from which its runs have yet to be made."""
    times = [run.expected_start_time for run in _waiting(client, deployment) if run.expected_start_time]
    return min([*times, datetime.now(UTC)]).isoformat()


def pause(client: SyncPrefectClient, deployment: DeploymentResponse) -> None:
    """It keeps its schedules and defaults, but shows no next run."""
    client.pause_deployment(deployment.id)
    for run in _waiting(client, deployment):
        client.delete_flow_run(run.id)


def resume(client: SyncPrefectClient, deployment: DeploymentResponse, since: str) -> DeploymentResponse:
    """Undo `pause`, and queue the runs that fell due meanwhile, as after any downtime."""
    client.resume_deployment(deployment.id)
    span = {"start_time": since, "end_time": datetime.now(UTC).isoformat()}
    client.request("POST", "/deployments/{id}/schedule", path_params={"id": deployment.id}, json=span)
    return client.read_deployment(deployment.id)


def _waiting(client: SyncPrefectClient, deployment: DeploymentResponse) -> list[FlowRun]:
    waiting = {"state": {"type": {"any_": ["SCHEDULED"]}}}
    return _scheduled_runs(client, deployment, waiting, FlowRunSort.EXPECTED_START_TIME_ASC)


def _scheduled_runs(
    client: SyncPrefectClient, deployment: DeploymentResponse, condition: dict, order: FlowRunSort
) -> list[FlowRun]:
    return client.read_flow_runs(
        deployment_filter=DeploymentFilter.model_validate({"id": {"any_": [deployment.id]}}),
        flow_run_filter=FlowRunFilter.model_validate(
            {"tags": {"any_": [_SCHEDULED, CATCH_UP_TAG]}, **condition}
        ),
        sort=order,
    )


def _cancel(client: SyncPrefectClient, run: FlowRun) -> None:
    with suppress(ObjectNotFound):
        reason = "It fell due while regimecast was not serving."
        client.set_flow_run_state(run.id, Cancelled(message=reason), force=True)


def _was_cut_short(run: FlowRun) -> bool:
    state = run.state
    return bool(
        state and (state.is_crashed() or (state.is_cancelled() and "shutting down" in (state.message or "")))
    )


def _times(schedules: Sequence[DeploymentSchedule]) -> str:
    def one(rule: object) -> str:
        if isinstance(rule, CronSchedule):
            return f"'{rule.cron}', {rule.timezone or 'UTC'}"
        return (
            f"an interval of {rule.interval}" if isinstance(rule, IntervalSchedule) else "a recurrence rule"
        )

    return " and ".join(one(schedule.schedule) for schedule in schedules)
