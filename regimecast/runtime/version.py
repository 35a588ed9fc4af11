"""Which code made a number."""

import hashlib
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

NUMERIC_LIBRARIES = ("numpy", "pandas", "scikit-learn", "scipy")
_SOURCE_SUFFIXES = (".py", ".html", ".css", ".js")


@cache
def code_version() -> str:
    """The release, and a digest of the source and the numeric libraries' versions: 0.1.0+3f2a9c1d."""
    digest = hashlib.sha256(" ".join(map(version, NUMERIC_LIBRARIES)).encode())
    sources = {}
    # In a checkout these three lie side by side; once installed, the first holds the others.
    for package in ("regimecast", "regimecast.flows", "regimecast.tasks"):
        spec = find_spec(package)
        assert spec and spec.origin
        folder = Path(spec.origin).parent
        for path in folder.rglob("*"):
            if path.suffix in _SOURCE_SUFFIXES:
                sources[(*package.split("."), *path.relative_to(folder).parts)] = path
    for name in sorted(sources):
        digest.update(sources[name].read_bytes())
    return f"{version('regimecast')}+{digest.hexdigest()[:8]}"
