"""Prefect's database, as the embedded server uses it."""

import asyncio
import sys
from pathlib import Path

from sqlalchemy.exc import DatabaseError

from regimecast.runtime.servers.prefect_private import migrate_database


def migrate(database: Path) -> None:
    """Bring the database to this Prefect's schema. One whose creation was cut short is begun again."""
    creating = database.with_name("creating")
    if creating.exists() or not database.exists():
        creating.touch()
        for leftover in database.parent.glob(f"{database.name}*"):
            leftover.unlink()
    try:
        asyncio.run(migrate_database())
    except DatabaseError as error:
        sys.exit(
            f"{database} cannot be read ({error.orig}). Restore it, or move it away; it holds no forecast"
        )
    creating.unlink(missing_ok=True)
