"""All that we use of Prefect beyond its public interface. Check it before raising Prefect's version cap."""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Any


def drain_queues(timeout: float) -> None:
    """Send the logs and events that are still waiting, or drop them if the server takes none."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    services: list[Any] = [APILogWorker, EventsWorker]
    for service in services:
        workers = list(service._instances.values())
        # Where an event loop runs, as in a notebook, `drain_all` would only return a coroutine.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(service.drain_all, timeout).result()
        # Prefect would retry each for seconds before it let Python exit.
        for worker in workers:
            worker._queue.queue.clear()
            worker._queue.put(None)


def first_firing(cron: str) -> datetime:
    """By the scheduler's own parser. Raises ValueError for one that never fires, which Prefect accepts."""
    from prefect._vendor.croniter import croniter

    return croniter(cron, datetime.now()).get_next(datetime)


def server_app(with_services: bool) -> Any:
    """The API as an ASGI app. Without the services it records runs, but has no scheduler and no UI."""
    from prefect.server.api.server import create_app

    return create_app(ephemeral=not with_services)


async def migrate_database() -> None:
    from prefect.server.database import provide_database_interface

    database = provide_database_interface()
    await database.create_db()
    await (await database.engine()).dispose()
