"""Which code made a number."""

import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from regimecast.models.registry import ADDED

NUMERIC_LIBRARIES = ("numpy", "pandas", "scikit-learn", "scipy")
_SOURCE_SUFFIXES = (".py", ".html", ".css", ".js")


@cache
def code_version() -> str:
    """The release and a digest, as in 0.1.0+3f2a9c1d.

    The digest covers our source, that of added models, and the numeric libraries' versions.
    """
    digest = hashlib.sha256(" ".join(map(version, NUMERIC_LIBRARIES)).encode())
    sources = {}
    # In a checkout these three lie side by side; once installed, the first holds the others.
    ours = ("regimecast", "regimecast.flows", "regimecast.tasks")
    for package in (*ours, *(entry.module.partition(".")[0] for entry in ADDED)):
        for parts, path in _files_of(package):
            if path.suffix in _SOURCE_SUFFIXES:
                sources[(*package.split("."), *parts)] = path
    for name in sorted(sources):
        digest.update(sources[name].read_bytes())
    return f"{version('regimecast')}+{digest.hexdigest()[:8]}"


def _files_of(package: str) -> Iterator[tuple[tuple[str, ...], Path]]:
    """The files of a package or a lone module, each with its place inside it."""
    if not (spec := find_spec(package)):
        return
    if spec.origin and not spec.submodule_search_locations:
        yield (), Path(spec.origin)
    for folder in map(Path, spec.submodule_search_locations or ()):
        yield from ((path.relative_to(folder).parts, path) for path in folder.rglob("*"))
