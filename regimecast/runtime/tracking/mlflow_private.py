"""All that we use of MLflow beyond its public interface. Check it before raising MLflow's version cap."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def server_app(store_uri: str, artifact_root: str) -> Any:
    """The UI as an ASGI app. `mlflow server` would start it under a supervisor that doubles its memory."""
    from mlflow.server.constants import ARTIFACT_ROOT_ENV_VAR, BACKEND_STORE_URI_ENV_VAR

    os.environ.update({BACKEND_STORE_URI_ENV_VAR: store_uri, ARTIFACT_ROOT_ENV_VAR: artifact_root})
    from mlflow.server.fastapi_app import app

    return app


def create_database(store_uri: str, artifact_root: str) -> None:
    """A client would make it too, but keep it open, and Windows renames no open file."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    SqlAlchemyStore(store_uri, artifact_root).engine.dispose()


def move_artifacts(database: Path, before: str, after: str) -> None:
    """Rewrite the absolute addresses that MLflow stores."""
    with closing(sqlite3.connect(database)) as connection, connection:
        for table, column in PATH_COLUMNS:
            connection.execute(
                f"UPDATE {table} SET {column} = :after || substr({column}, length(:before) + 1) "
                f"WHERE instr({column}, :before || '/') = 1",
                {"after": after, "before": before},
            )
