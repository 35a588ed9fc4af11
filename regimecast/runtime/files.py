"""Writing that is never seen half done."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from filelock import FileLock

from regimecast.errors import RegimecastError
from regimecast.support.disk import check_format, replacing

FORMAT = 1


def write_state(path: Path, values: dict[str, Any]) -> None:
    with replacing(path) as file:
        file.write(json.dumps({"format": FORMAT, **values}, indent=1).encode())


def read_state(path: Path) -> dict[str, Any]:
    """Return what `write_state` wrote, or nothing if there is no such file."""
    try:
        values = json.loads(path.read_bytes())
        version = values.pop("format")
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError):
        raise RegimecastError(f"{path} is damaged. Delete it and run again.") from None
    check_format(path, version, FORMAT)
    return values


def move_in(folder: Path, destination: Path) -> None:
    """Give a finished folder its final name, once its files are on the disk."""
    for path in folder.rglob("*"):
        if path.is_file():
            _flush(path)
    destination.parent.mkdir(parents=True, exist_ok=True)
    folder.rename(destination)


def prepare_out(out: str | Path) -> Path:
    """Make the folder that --out names, so that a bad one is refused before any work."""
    folder = Path(out).expanduser().absolute()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise RegimecastError(f"Cannot write to {folder}: {error.strerror}. Choose another --out.") from None
    return folder


def copy_out(folder: Path, out: Path, inputs: Iterable[Path], lock: FileLock) -> None:
    """Copy a run's files, without its subfolders. Old files are replaced only once all new ones are whole."""
    copies = {out / path.name: path for path in sorted(folder.iterdir()) if path.is_file()}
    for path in inputs:
        if any(copy.resolve() == path.resolve() for copy in (out, *copies)):
            raise RegimecastError(
                f"--out would alter {path}, an input. The run's files are in {folder}. Choose another --out."
            )
    with lock:
        try:
            for copy, original in copies.items():
                shutil.copyfile(original, _partial(copy))
                _flush(_partial(copy))
            for copy in copies:
                _partial(copy).replace(copy)
        except OSError as error:
            raise RegimecastError(
                f"Cannot write to {out}: {error.strerror}. The run's files are safe in {folder}. "
                "Free some space or choose another --out."
            ) from None
        finally:
            for copy in copies:
                _partial(copy).unlink(missing_ok=True)


def _partial(path: Path) -> Path:
    return path.with_name(f".{path.name}.partial")


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
