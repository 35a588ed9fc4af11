"""Writing that is never seen half done."""

import json
import os
from pathlib import Path
from typing import Any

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
            flush(path)
    destination.parent.mkdir(parents=True, exist_ok=True)
    folder.rename(destination)


def flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
