"""Packing an installed package as a wheel, for a stored model to carry."""

import hashlib
from base64 import urlsafe_b64encode
from collections.abc import Iterable
from importlib.metadata import Distribution
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from regimecast.runtime.tracking.version import package_files

_WHEEL = "Wheel-Version: 1.0\nGenerator: regimecast\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def write_wheel(distribution: Distribution, packages: Iterable[str], folder: Path) -> Path:
    """It holds the code that runs now, even where that is a checkout which no release matches."""
    stem = f"{distribution.name.replace('-', '_')}-{distribution.version}"
    files = {name: path.read_bytes() for name, path in package_files(packages).items()}
    about = {
        # A checkout's egg-info has the second name.
        "METADATA": distribution.read_text("METADATA") or distribution.read_text("PKG-INFO"),
        "entry_points.txt": distribution.read_text("entry_points.txt"),
        "WHEEL": _WHEEL,
    }
    files |= {f"{stem}.dist-info/{name}": text.encode() for name, text in about.items() if text}
    lines = [f"{name},sha256={_digest(content)},{len(content)}" for name, content in files.items()]
    record = "\n".join([*lines, f"{stem}.dist-info/RECORD,,"]).encode()
    # MLflow reuses an environment whose requirements read the same, so other code gets another build tag.
    path = folder / f"{stem}-0{hashlib.sha256(record).hexdigest()[:8]}-py3-none-any.whl"
    with ZipFile(path, "w", ZIP_DEFLATED) as wheel:
        for name, content in {**files, f"{stem}.dist-info/RECORD": record}.items():
            wheel.writestr(name, content)
    return path


def _digest(content: bytes) -> str:
    return urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
