"""Running the product as a user does, in real processes, and looking at what it leaves behind."""

import json
import os
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import psutil
import yaml
from synthetic import synthetic_levels

PROGRAMS = Path(sys.executable).parent
SMALL = {"n_paths": 50, "horizon": 3, "hvt": {"n_cells": 10}, "backtest": {"step": 12}}


def write_panel(folder, n_months=140, name="panel", levels=None, **settings):
    """A config beside its data, which hold the first `n_months` of 160. Returns the config's path."""
    folder.mkdir(parents=True, exist_ok=True)
    (synthetic_levels(160, 3) if levels is None else levels)[:n_months].to_csv(folder / f"{name}.csv")
    config = folder / f"{name}.yaml"
    config.write_text(yaml.safe_dump({"source": {"path": f"{name}.csv"}, **SMALL, **settings}))
    return config


def eventually(look, seconds=120):
    """Return the first true value of `look()`."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Desk:
    """A state folder, and the commands run on it. Given a Prefect server, they start none of their own."""

    def __init__(self, folder, server=None):
        self.folder, self.home = folder, folder / "home"
        self.prefix, self.extra, self.server = [], {}, server

    def environment(self, **extra):
        inherited = {
            key: value
            for key, value in os.environ.items()
            if not key.startswith(("REGIMECAST_", "MLFLOW_TRACKING_", "PREFECT_API_"))
        }
        if self.server:
            inherited["PREFECT_API_URL"] = f"{self.server.address}/api"
        # DESK marks every process that descends from ours.
        return inherited | {"REGIMECAST_HOME": str(self.home), "DESK": str(self.folder)} | self.extra | extra

    def start(self, *arguments, program=(PROGRAMS / "regimecast",), **extra):
        command = [*self.prefix, *map(str, (*program, *arguments))]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | {"text": True}
        return subprocess.Popen(command, cwd=self.folder, env=self.environment(**extra), **pipes)

    def run(self, *arguments, **extra):
        """Return the standard output of a command that succeeds."""
        process = self.start(*arguments, **extra)
        output, self.progress = process.communicate(timeout=300)
        assert process.returncode == 0, self.progress
        return output

    def fail(self, *arguments, **extra):
        return message_of(self.start(*arguments, **extra))

    def rows(self, store, query):
        prefect_home = self.server.home.path if self.server else self.home
        database = {"prefect": prefect_home / "prefect/prefect.db", "mlflow": self.home / "mlflow.db"}[store]
        with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
            return [row[0] if len(row) == 1 else row for row in connection.execute(query)]

    def open_runs(self):
        unfinished = "where state_type in ('PENDING', 'RUNNING', 'CANCELLING')"
        return [
            *self.rows("prefect", f"select name from flow_run {unfinished}"),
            *self.rows("prefect", f"select name from task_run {unfinished}"),
            *self.rows("mlflow", "select name from runs where status = 'RUNNING'"),
            *(self.home / "running").iterdir(),
        ]

    def champions(self):
        """The id of the champion's run, by model."""
        query = "select name, run_id from registered_model_aliases join model_versions using (name, version)"
        return dict(self.rows("mlflow", query))

    def published(self):
        """The content of every published file."""
        paths = [*self.home.glob("targets/*/runs/**/*"), *self.home.glob("targets/*/record/*.parquet")]
        return {path.relative_to(self.home): path.read_bytes() for path in paths if path.is_file()}

    def processes(self):
        found = []
        for process in psutil.Process(os.getpid()).children(recursive=True) + _adopted():
            with suppress(psutil.Error):
                if process.environ().get("DESK") == str(self.folder):
                    found.append(process)
        return found

    def assert_no_process_is_left(self):
        eventually(lambda: not self.processes(), 15)

    def clear(self):
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()


def _adopted():
    """Our products' processes whose parent has died."""
    ours = ("regimecast", "prefect.engine", "multiprocessing", "loky")
    everyone = psutil.process_iter(["cmdline"])
    return [one for one in everyone if any(word in " ".join(one.info["cmdline"] or ()) for word in ours)]


def message_of(process):
    """The one message of a command that fails."""
    _, errors = process.communicate(timeout=300)
    assert process.returncode == 1, errors
    assert "Traceback" not in errors, errors
    message = errors.splitlines()[-1]
    assert message.startswith("Error: "), errors
    return message


def run_id_in(output):
    return output.rpartition("/runs/")[2][:32]


def wait_for_line(stream, start):
    """Return the lines read, up to the first that starts so."""
    lines = []
    while not (lines and lines[-1].startswith(start)):
        lines.append(stream.readline())
        assert lines[-1], f"no line starts with {start!r}: {lines}"
    return lines


@contextmanager
def webhook():
    """Gives the URL, and the list that its messages join."""
    messages = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            messages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/hook/secret-token", messages
        server.shutdown()
