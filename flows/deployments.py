"""The deployments that `regimecast serve` offers.

Both the settings and the Prefect UI can set a schedule or a default, and the later change wins. To tell
which that is, the state folder remembers what the settings said at the last start.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, cast
from uuid import UUID

from prefect import Flow, get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.objects import DeploymentSchedule
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.types.entrypoint import EntrypointType
from prefect.utilities.schema_tools import validate

from regimecast.flows import schedules
from regimecast.flows.backtest import backtest
from regimecast.flows.refresh import refresh
from regimecast.flows.scenario import scenario
from regimecast.flows.tune import tune
from regimecast.flows.withdraw import withdraw
from regimecast.runtime.home import Home
from regimecast.runtime.progress import progress
from regimecast.runtime.session import outside_api
from regimecast.runtime.state.files import read_state, write_state
from regimecast.runtime.tracking.version import code_version
from regimecast.settings.operation import ScheduleSettings

FLOWS: list[Flow] = [refresh, backtest, tune, scenario, withdraw]
_OUR_SLUG = "refresh"
_UNSERVED = "unserved_since"


def deploy(
    runner: Runner, home: Home, targets: Mapping[str, tuple[str, ScheduleSettings]], overrides: Sequence[str]
) -> dict[str, list[str]]:
    """Deploy each flow for each target, pause our other deployments, and say what each target now does."""
    file = home.path / "deployments.json"
    memory, lines = read_state(file), {key: list[str]() for key in targets}
    with get_client(sync_client=True) as client:
        for key, (argument, schedule) in targets.items():
            given = {"target": argument, "overrides": list(overrides)}
            for flow in FLOWS:
                asked = {
                    "parameters": {name: given[name] for name in given if name in flow.parameters.properties},
                    "schedule": schedule.model_dump() if flow is refresh and schedule.cron else None,
                }
                deployment, late = _apply(runner, client, flow, key, asked, memory)
                memory[str(deployment.id)] = asked
                write_state(file, memory)
                lines[key] += schedules.describe(flow.name, deployment, late, always=flow is refresh)
                lines[key] += _edits(flow, deployment, asked)
        for other in _ours(client, memory):
            if other.name not in targets and not other.paused:
                memory.setdefault(str(other.id), {})[_UNSERVED] = schedules.next_due(client, other)
                write_state(file, memory)
                schedules.pause(client, other)
                if other.schedules:
                    progress.warning("%s is no longer served, so its schedule is paused.", other.name)
    return lines


def _apply(
    runner: Runner, client: SyncPrefectClient, flow: Flow, key: str, asked: dict, memory: dict[str, Any]
) -> tuple[DeploymentResponse, bool]:
    """Return the deployment as Prefect then holds it, and whether a missed run starts now."""
    held = None
    with suppress(ObjectNotFound):
        held = client.read_deployment_by_name(f"{flow.name}/{key}")
    before = memory.get(str(held.id), {}) if held else {}
    if held and _UNSERVED in before:
        held = schedules.resume(client, held, before[_UNSERVED])
    due = schedules.due_runs(client, held) if held else []

    standing = list(held.schedules) if held else []
    ours = next((one for one in standing if one.slug == _OUR_SLUG), None)
    changed = asked["schedule"] != before.get("schedule", "not remembered")
    if held and ours and changed and not asked["schedule"]:
        # An update keeps a schedule that it leaves out.
        client.delete_deployment_schedule(held.id, ours.id)
        standing.remove(ours)
    wanted = {one.slug or one.id: _as_request(one) for one in standing}
    if changed and asked["schedule"]:
        cron, active = CronSchedule(**asked["schedule"]), ours.active if ours else True
        wanted[_OUR_SLUG] = DeploymentScheduleCreate(
            schedule=cron, active=active, slug=_OUR_SLUG, parameters=ours.parameters if ours else {}
        )

    parameters = _still_valid(flow, key, held.parameters) if held else {}
    for name, value in asked["parameters"].items():
        if name not in parameters or value != before.get("parameters", {}).get(name):
            parameters[name] = value
    deployment = RunnerDeployment.from_flow(
        flow,
        name=key,
        schedules=list(wanted.values()),
        paused=bool(held and held.paused),
        parameters=parameters,
        version=code_version(),
        # The default stores a path relative to the working folder, which an installed wheel lacks.
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    now = client.read_deployment(cast(UUID, runner.add_deployment(deployment)))
    return now, schedules.catch_up(client, now, due, standing)


def _as_request(held: DeploymentSchedule) -> DeploymentScheduleCreate:
    return DeploymentScheduleCreate(
        schedule=held.schedule, active=held.active, slug=held.slug, parameters=held.parameters
    )


def _still_valid(flow: Flow, key: str, saved: dict[str, Any]) -> dict[str, Any]:
    """A default that the flow no longer takes would stop `serve`, and with it the UI that could mend it."""
    valid, schema = {}, flow.parameters.model_dump_for_openapi()
    for name, value in saved.items():
        if name in schema["properties"] and not validate({name: value}, schema, ignore_required=True):
            valid[name] = value
        else:
            progress.warning(
                "The %s of %s no longer takes %s=%s, so it is dropped.", flow.name, key, name, value
            )
    return valid


def _edits(flow: Flow, deployment: DeploymentResponse, asked: dict) -> list[str]:
    """Where the UI has overruled the settings."""
    defaults = {name: field.get("default") for name, field in flow.parameters.properties.items()}
    usual = json.loads(json.dumps(defaults | asked["parameters"]))
    edits = [f"{name}={value}" for name, value in deployment.parameters.items() if value != usual[name]]
    if asked["schedule"] and CronSchedule(**asked["schedule"]) not in [
        one.schedule for one in deployment.schedules
    ]:
        edits.append(f"no schedule '{asked['schedule']['cron']}'")
    return [f"  Saved in the Prefect UI for its {flow.name}: {', '.join(edits)}."] if edits else []


def _ours(client: SyncPrefectClient, memory: dict[str, Any]) -> list[DeploymentResponse]:
    """On the user's own server, a deployment that we did not make may be another machine's."""
    every: list[DeploymentResponse] = []
    while page := client.read_deployments(offset=len(every)):
        every += page
    if outside_api():
        return [one for one in every if str(one.id) in memory]
    return [one for one in every if (one.entrypoint or "").startswith("regimecast.flows.")]
