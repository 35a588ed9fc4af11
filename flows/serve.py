"""Both UIs and the deployments, for as long as the process lives."""

import asyncio
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import Timeout

from regimecast.errors import RegimecastError
from regimecast.models.registry import check_model_names
from regimecast.runtime.environment import variables
from regimecast.runtime.faults import tidying
from regimecast.runtime.home import Home
from regimecast.runtime.progress import progress
from regimecast.runtime.servers.lifetime import PARENT_VARIABLE
from regimecast.runtime.servers.server import Server
from regimecast.runtime.session import outside_api, using_outside_server, using_own_server
from regimecast.runtime.state.files import write_state
from regimecast.runtime.state.target import Target
from regimecast.settings.load import load_settings, preset_names
from regimecast.settings.operation import ScheduleSettings

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from prefect.runner import Runner

_POLL_S = 1
_SWEEP_S = 5


def serve(
    arguments: Sequence[str],
    overrides: Sequence[str],
    prefect_port: int,
    mlflow_port: int,
    say: Callable[[str], None],
) -> None:
    """Serve until SIGTERM or Ctrl-C. With no target named, the demo is offered but not scheduled."""
    home = Home.find()
    home.check_space()
    targets: dict[str, tuple[str, ScheduleSettings]] = {}
    for argument in arguments or ["demo"]:
        settings = load_settings(argument, overrides)
        check_model_names(settings)
        target = Target.claim(home, argument, settings.name, overrides)
        place = argument if argument in preset_names() else str(Path(argument).expanduser().absolute())
        if targets.get(target.key, (place,))[0] != place:
            raise RegimecastError(f"Two targets are named {target.key}. Give each its own name.")
        targets[target.key] = (place, settings.schedule if arguments else ScheduleSettings(cron=None))
        for note in target.notes:
            progress.warning(note)

    for_runs = {"REGIMECAST_HOME": str(home.path), PARENT_VARIABLE: str(os.getpid()), "PYTHONSAFEPATH": "1"}
    with _serving(home, prefect_port, mlflow_port, targets) as (servers, mlflow), variables(**for_runs):
        from prefect.runner import Runner

        from regimecast.flows.deployments import deploy
        from regimecast.runtime.tracking.links import mlflow_ui, mlflow_url, prefect_ui
        from regimecast.runtime.tracking.mlflow_store import experiment_for

        # The user's own server may limit the rate of requests, so it is asked at Prefect's usual pace.
        poll = None if outside_api() else _POLL_S
        # A paused schedule forgets the runs that fall due while we are down.
        runner = Runner("regimecast", poll, prefetch_seconds=0, pause_on_shutdown=False)
        lines = [f"Prefect UI  {prefect_ui(home)}", f"MLflow UI   {mlflow_ui(home)}"]
        for key, plan in deploy(runner, home, targets, overrides).items():
            lines += [*plan, f"  Compare its runs at {mlflow_url(home, experiment_for(mlflow, home, key))}"]
        asyncio.run(
            _run(
                runner,
                servers,
                home,
                mlflow,
                lambda: say("\n".join([*lines, "Serving. Ctrl-C stops everything."])),
            )
        )


@contextmanager
def _serving(
    home: Home, prefect_port: int, mlflow_port: int, targets: Mapping[str, tuple[str, ScheduleSettings]]
) -> Iterator[tuple[list[Server], "MlflowClient"]]:
    """Start those of the two servers that the user has not replaced."""
    with ExitStack() as stack:
        try:
            stack.enter_context(home.lock("serve").acquire(timeout=1))
        except Timeout:
            raise RegimecastError(
                f"regimecast serve already runs on {home.path}, at {home.address('prefect')}. Stop it first."
            ) from None
        servers = {}
        if outside := outside_api():
            stack.enter_context(using_outside_server(outside))
        else:
            servers["prefect"] = stack.enter_context(Server("prefect-ui", home, prefect_port))
            stack.enter_context(using_own_server(home, servers["prefect"].address))

        from regimecast.flows.schedules import check_schedule
        from regimecast.runtime.tracking.mlflow_store import is_remote, open_store
        from regimecast.runtime.tracking.orphans import close_orphans

        for key, (_, schedule) in targets.items():
            check_schedule(key, schedule)
        mlflow = open_store(home)
        if not is_remote():
            servers["mlflow"] = stack.enter_context(Server("mlflow", home, mlflow_port))
        write_state(home.addresses_file, {name: server.address for name, server in servers.items()})
        for server in servers.values():
            server.wait()
        close_orphans(home, mlflow)
        try:
            yield list(servers.values()), mlflow
        finally:
            if all(server.process.poll() is None for server in servers.values()):
                with tidying("look for dead runs"):
                    close_orphans(home, mlflow)


async def _run(
    runner: "Runner",
    servers: Sequence[Server],
    home: Home,
    mlflow: "MlflowClient",
    announce: Callable[[], None],
) -> None:
    """Run the deployments. A server that dies stops everything, so that a supervisor can start it anew."""
    from regimecast.runtime.tracking.orphans import close_orphans

    polling = asyncio.create_task(runner.start())
    while not (runner.started or polling.done()):
        await asyncio.sleep(0.05)
    announce()
    while not (await asyncio.wait([polling], timeout=_SWEEP_S))[0]:
        for server in servers:
            server.check()
        with tidying("look for dead runs"):
            await asyncio.to_thread(close_orphans, home, mlflow)
    await polling
