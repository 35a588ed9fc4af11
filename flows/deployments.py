"""The deployments that `regimecast serve` offers, and the scheduled runs that it missed."""

from collections.abc import Sequence
from datetime import UTC, datetime

from prefect import Flow
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import DeploymentFilter, FlowFilter, FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.sorting import FlowRunSort
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron
from prefect.states import Cancelled
from prefect.types.entrypoint import EntrypointType

from regimecast.flows.backtest import backtest
from regimecast.flows.refresh import refresh
from regimecast.flows.scenario import scenario
from regimecast.flows.tune import tune
from regimecast.runtime.version import code_version
from regimecast.settings.operation import ScheduleSettings

FLOWS: list[Flow] = [refresh, backtest, tune, scenario]
_SCHEDULED, _CATCH_UP = "auto-scheduled", "catch-up"


def deployments_for(
    key: str, argument: str, overrides: Sequence[str], schedule: ScheduleSettings
) -> list[RunnerDeployment]:
    """One for each flow, the refresh first. Only the refresh is scheduled."""
    monthly = [Cron(schedule.cron, timezone=schedule.timezone, slug="refresh")] if schedule.cron else []
    return [
        RunnerDeployment.from_flow(
            flow,
            name=key,
            schedules=monthly if flow is refresh else [],
            parameters={"target": argument, "overrides": list(overrides)},
            version=code_version(),
            # The default stores a path relative to the working folder, which an installed wheel lacks.
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        for flow in FLOWS
    ]


def catch_up(client: SyncPrefectClient, key: str, scheduled: bool) -> bool:
    """Replace all the refreshes that fell due during downtime by one, and say whether there is one.

    Call this before the deployment is applied, which deletes the runs that its schedule has queued.
    """
    due = client.read_flow_runs(
        flow_filter=FlowFilter.model_validate({"name": {"any_": [refresh.name]}}),
        deployment_filter=DeploymentFilter.model_validate({"name": {"any_": [key]}}),
        flow_run_filter=FlowRunFilter.model_validate(
            {"tags": {"any_": [_SCHEDULED, _CATCH_UP]}, "expected_start_time": {"before_": datetime.now(UTC)}}
        ),
        sort=FlowRunSort.EXPECTED_START_TIME_DESC,
    )
    missed = [run for run in due if run.state and run.state.is_scheduled()]
    needed = scheduled and bool(missed or (due and _was_cut_short(due[0])))
    if needed:
        assert due[0].deployment_id
        client.create_flow_run_from_deployment(due[0].deployment_id, tags=[_CATCH_UP])
    for run in missed:
        client.set_flow_run_state(
            run.id, Cancelled(message="It fell due while regimecast was not serving."), force=True
        )
    return needed


def _was_cut_short(run: FlowRun) -> bool:
    state = run.state
    return bool(
        state and (state.is_crashed() or (state.is_cancelled() and "shutting down" in (state.message or "")))
    )
