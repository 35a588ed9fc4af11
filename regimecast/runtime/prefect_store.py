"""Prefect's database, as the embedded server uses it."""

import asyncio
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import prefect

from regimecast.runtime.files import read_state, write_state
from regimecast.runtime.prefect_private import migrate_database


def migrate(database: Path) -> None:
    """Bring the database to this Prefect's schema. One whose creation was cut short is begun again."""
    stamp, creating = database.with_name("schema.json"), database.with_name("creating")
    if creating.exists() or not database.exists():
        creating.touch()
        for leftover in database.parent.glob(f"{database.name}*"):
            leftover.unlink()
    elif read_state(stamp).get("prefect") == prefect.__version__:
        _check(database)
        return
    asyncio.run(migrate_database())
    write_state(stamp, {"prefect": prefect.__version__})
    creating.unlink(missing_ok=True)


def _check(database: Path) -> None:
    try:
        with closing(sqlite3.connect(database, timeout=60)) as connection:
            connection.execute("SELECT count(*) FROM flow_run")
    except sqlite3.DatabaseError as error:
        sys.exit(f"{database} cannot be read ({error}). Restore it, or move it away; it holds no forecast")
