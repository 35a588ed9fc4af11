"""The state folder."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from regimecast.errors import RegimecastError
from regimecast.runtime.environment import MLFLOW_PORT, PREFECT_PORT
from regimecast.runtime.state.files import read_state

_LEAST_FREE_MB = 20


@dataclass(frozen=True)
class Home:
    """Where everything is kept between runs."""

    path: Path

    @classmethod
    def find(cls) -> Self:
        """REGIMECAST_HOME, or else `data` in a checkout, or else the user's data directory."""
        checkout = Path(__file__).parents[2]
        if chosen := os.environ.get("REGIMECAST_HOME"):
            path = Path(chosen).expanduser()
        elif (checkout / "pyproject.toml").exists() and (checkout / "flows").is_dir():
            path = checkout / "data"
        else:
            path = user_data_path("regimecast", appauthor=False)
        return cls(path.resolve())

    def folder(self, *parts: str) -> Path:
        """Return a folder inside, made if need be."""
        folder = self.path.joinpath(*parts)
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise RegimecastError(
                f"Cannot write to the state folder {self.path}: {error.strerror}. "
                "Correct that, or set REGIMECAST_HOME to another folder."
            ) from None
        return folder

    def lock(self, name: str) -> FileLock:
        """A lock that the operating system frees when its holder dies."""
        return FileLock(self.folder("locks") / f"{name}.lock")

    def is_locked(self, name: str) -> bool:
        try:
            with self.lock(name).acquire(blocking=False):
                return False
        except Timeout:
            return True

    def check_space(self) -> None:
        if (free := shutil.disk_usage(self.folder()).free // 2**20) < _LEAST_FREE_MB:
            raise RegimecastError(
                f"The disk that holds {self.path} is full ({free} MB free). Nothing published is lost. "
                "Free some space and run again."
            )

    def database_url(self, driver: str, name: str) -> str:
        """The folder's path may hold characters that mean something in a URL."""
        from sqlalchemy import URL

        return URL.create(driver, database=(self.path / name).as_posix()).render_as_string()

    @property
    def addresses_file(self) -> Path:
        return self.path / "serve.json"

    def address(self, server: str) -> str:
        """Where `regimecast serve` last showed the "prefect" or "mlflow" UI, or else will by default."""
        port = PREFECT_PORT if server == "prefect" else MLFLOW_PORT
        return read_state(self.addresses_file).get(server, f"http://127.0.0.1:{port}")
