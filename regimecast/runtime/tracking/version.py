"""Which code made a number."""

import hashlib
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from regimecast.models.registry import ADDED

NUMERIC_LIBRARIES = ("numpy", "pandas", "scikit-learn", "scipy")
OUR_PACKAGES = ("regimecast", "regimecast.conf", "regimecast.flows", "regimecast.tasks")
"""In a checkout they lie side by side; once installed, the first holds the others."""


@cache
def code_version() -> str:
    """The release and a digest, as in 0.1.0+3f2a9c1d.

    The digest covers our files, those of added models, and the numeric libraries' versions.
    """
    digest = hashlib.sha256(" ".join(map(version, NUMERIC_LIBRARIES)).encode())
    added = (entry.module.partition(".")[0] for entry in ADDED)
    for path in package_files([*OUR_PACKAGES, *added]).values():
        digest.update(path.read_bytes())
    return f"{version('regimecast')}+{digest.hexdigest()[:8]}"


def package_files(packages: Iterable[str]) -> dict[str, Path]:
    """The files of some packages or lone modules, in the order of the paths that they are installed under."""
    files = {}
    for spec in filter(None, map(find_spec, packages)):
        if spec.origin and not spec.submodule_search_locations:
            files[Path(spec.origin).name] = Path(spec.origin)
        for folder in map(Path, spec.submodule_search_locations or ()):
            for path in folder.rglob("[!.]*"):
                if path.is_file() and "__pycache__" not in path.parts:
                    files["/".join([*spec.name.split("."), *path.relative_to(folder).parts])] = path
    return dict(sorted(files.items()))
