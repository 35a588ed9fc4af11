"""A server in a child process, on loopback."""

import os
import subprocess
import sys
from typing import Literal, Self

from regimecast.errors import RegimecastError
from regimecast.runtime.environment import without_secrets
from regimecast.runtime.home import Home

_LARGEST_LOG = 2**20


class Server:
    """Entering takes the port and returns at once, so that the caller can work while the server starts."""

    def __init__(self, kind: Literal["prefect", "prefect-ui", "mlflow"], home: Home, port: int = 0) -> None:
        self.kind, self.home, self.port = kind, home, port
        self.product = "MLflow" if kind == "mlflow" else "Prefect"
        self.log = home.folder("logs") / f"{kind}.log"

    def __enter__(self) -> Self:
        # -P keeps a user's own files, such as a yaml.py in the working folder, from shadowing imports.
        command = [sys.executable, "-P", "-m", "regimecast.runtime.servers.host"]
        command += [self.kind, str(self.port), str(self.home.path), str(os.getpid())]
        too_long = self.log.exists() and self.log.stat().st_size > _LARGEST_LOG
        with self.log.open("w" if too_long else "a") as log:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                # Prefect reads .env files and imports from its working folder.
                cwd=None if self.kind == "mlflow" else self.log.parent,
                text=True,
                # A SIGTERM for our whole group, as `timeout` sends, must leave it to record the stopped run.
                start_new_session=True,
            )
        assert self.process.stdout
        self.address = self.process.stdout.readline().strip()
        if not self.address:
            self.__exit__()
            remedy = f"Free it, or choose another with --{self.product.lower()}-port."
            raise RegimecastError(f"{self.product} cannot start: {self._last_words()}. {remedy}")
        return self

    def wait(self) -> None:
        """Return once the server answers."""
        assert self.process.stdout
        if not self.process.stdout.readline():
            self.process.wait()
        self.check()

    def check(self) -> None:
        if self.process.poll() is not None:
            self.home.check_space()
            raise RegimecastError(
                f"The {self.product} server stopped: {self._last_words()}. Run again; if it recurs, "
                f"see {self.log}."
            )

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        assert self.process.stdout
        self.process.stdout.close()

    def _last_words(self) -> str:
        lines = self.log.read_text(errors="replace").strip().splitlines()
        killed = self.process.returncode < 0 or not lines
        return "it was killed" if killed else without_secrets(lines[-1]).rstrip(".")
