"""The process that hosts a server: python -m regimecast.runtime.servers.host KIND PORT HOME PARENT_ID

It prints its port as soon as it has one, before the slow imports, and a second line once it answers.
"""

import os
import signal
import socket
import sys
from pathlib import Path
from types import FrameType
from typing import Any

import uvicorn

from regimecast.runtime.home import Home
from regimecast.runtime.servers import prefect_private
from regimecast.runtime.servers.busy import retrying_when_busy
from regimecast.runtime.servers.lifetime import serve_parent
from regimecast.runtime.tracking import mlflow_private


def prefect_app(home: Home, address: str, with_ui: bool) -> Any:
    """Without the UI, only the services that record a run are started: no scheduler."""
    folder = home.folder("prefect")
    os.environ.update(
        PREFECT_HOME=str(folder),
        PREFECT_API_URL=f"{address}/api",
        PREFECT_SERVER_UI_API_URL="/api",
        PREFECT_SERVER_UI_ENABLED=str(with_ui),
        PREFECT_SERVER_UI_STATIC_DIRECTORY=str(folder / "ui"),
        PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT="false",
        # The default lets any web page that the user visits drive this server.
        PREFECT_SERVER_CORS_ALLOWED_ORIGINS=address,
        PREFECT_SERVER_DATABASE_TIMEOUT="60",
        PREFECT_SERVER_DATABASE_MIGRATE_ON_START="false",
        PREFECT_SERVER_REGISTER_BLOCKS_ON_START=str(with_ui),
        PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION=str(with_ui),
        PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED=str(with_ui),
        PREFECT_SERVER_DATABASE_CONNECTION_URL=home.database_url("sqlite+aiosqlite", "prefect/prefect.db"),
    )
    from regimecast.runtime.servers.prefect_store import migrate

    with home.lock("prefect-store"):
        migrate(folder / "prefect.db")
    return retrying_when_busy(prefect_private.server_app(with_ui))


def mlflow_app(home: Home) -> Any:
    from regimecast.runtime.tracking.mlflow_store import tracking_uri

    os.environ.update(MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false", MLFLOW_ENABLE_AI_GATEWAY="false")
    return mlflow_private.server_app(tracking_uri(home), str(home.folder("artifacts")))


class _Server(uvicorn.Server):
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            print("ready", file=sys.__stdout__, flush=True)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if sig != signal.SIGINT:
            super().handle_exit(sig, frame)


def host(kind: str, port: int, home: Home) -> None:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        sys.exit(f"port {port} cannot be opened: {os.strerror(error.errno or 0)}")
    # Otherwise each answer on a kept connection waits 40 ms for the acknowledgement of its own header.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    print(address, flush=True)
    # Later output goes to the log, where it cannot fill a pipe that nobody reads.
    sys.stdout = sys.stderr
    app = mlflow_app(home) if kind == "mlflow" else prefect_app(home, address, with_ui=kind == "prefect-ui")
    _Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)).run([listener])


if __name__ == "__main__":
    serve_parent(int(sys.argv[4]))
    host(sys.argv[1], int(sys.argv[2]), Home(Path(sys.argv[3])))
