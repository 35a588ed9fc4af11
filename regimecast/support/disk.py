"""What every reader and writer of files shares."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from charset_normalizer import from_bytes

from regimecast.errors import RegimecastError


class NewerFormat(RegimecastError):
    """The file is sound, but a later release wrote it."""


def check_format(path: str | Path, version: int, newest_known: int) -> None:
    if version > newest_known:
        raise NewerFormat(
            f"{path} has format {version}, but this release reads up to {newest_known}. Upgrade regimecast."
        )


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` once it is whole and on the disk."""
    draft = path.with_name(f".{path.name}.{uuid4().hex[:8]}.tmp")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def decode_text(content: bytes) -> str | None:
    """UTF-8, UTF-16 or Windows-1252, else None. Tables and configs have too few words to tell more apart."""
    readings = from_bytes(content, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"])
    # Bytes that are valid UTF-8 are hardly ever meant otherwise, however odd their characters.
    decoded = min(readings, key=lambda reading: "utf_8" not in reading.could_be_from_charset, default=None)
    return None if decoded is None else str(decoded)
