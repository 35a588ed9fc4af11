"""Prefect's database, as the embedded server uses it."""

import asyncio
from pathlib import Path

import prefect
from prefect.server.database import provide_database_interface

from regimecast.runtime.files import read_state, write_state


def migrate(database: Path) -> None:
    """Bring the database to this Prefect's schema. One whose creation was cut short is begun again."""
    stamp, creating = database.with_name("schema.json"), database.with_name("creating")
    if creating.exists() or not database.exists():
        creating.touch()
        for leftover in database.parent.glob(f"{database.name}*"):
            leftover.unlink()
    elif read_state(stamp).get("prefect") == prefect.__version__:
        return
    asyncio.run(_create_tables())
    write_state(stamp, {"prefect": prefect.__version__})
    creating.unlink(missing_ok=True)


async def _create_tables() -> None:
    database = provide_database_interface()
    await database.create_db()
    await (await database.engine()).dispose()
