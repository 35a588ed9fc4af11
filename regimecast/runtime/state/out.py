"""The folder that --out names. It is the user's, so only files that we wrote are replaced or removed."""

import filecmp
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from regimecast.errors import RegimecastError
from regimecast.runtime.faults import NO_ROOM
from regimecast.runtime.home import Home
from regimecast.runtime.state.files import flush, read_state, write_state

MANIFEST = ".regimecast.json"
MAIN_FILES = {
    "refresh": ("report.html", "forecast.xlsx", "forecast.csv", "forecast.parquet", "metrics.json"),
    "backtest": ("backtest.parquet", "leaderboard.csv", "scores.csv", "metrics.json"),
    "tune": ("tuned.yaml", "trials.csv"),
    "scenario": ("scenario.html", "scenario.csv", "scenario.txt"),
}
"""The way is checked for these before any work, and for every file before any is copied."""


def prepare_out(out: str | Path, home: Home, flow: str) -> Path:
    """Make the folder, so that a bad one is refused before any work."""
    folder = Path(out).expanduser().absolute()
    if any(folder.resolve().is_relative_to(home.path / part) for part in ("targets", "artifacts")):
        raise RegimecastError(f"{folder} lies among the published runs. Choose another --out.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise RegimecastError(f"Cannot write to {folder}: {error.strerror}. Choose another --out.") from None
    with home.lock("out"):
        _check_way(folder, MAIN_FILES.get(flow, ()), _our_files(folder, home))
    return folder


def copy_out(
    folder: Path, out: Path, inputs: Iterable[Path], home: Home, target: str, flow: str
) -> list[str]:
    """Copy a run's files, without its subfolders, and return the names of the stale ones that were removed.

    Stale are those of another target, or of an earlier run of this flow. A config may be in use, and stays.
    """
    names = sorted(path.name for path in folder.iterdir() if path.is_file())
    in_use, safe = {path.resolve() for path in inputs}, f" The run's files are safe in {folder}."
    for path in (out, *(out / name for name in names)):
        if path.resolve() in in_use:
            raise RegimecastError(f"--out would alter {path}, an input. Choose another --out.{safe}")
    with home.lock("out"):
        ours = _our_files(out, home)
        _check_way(out, names, ours, safe)
        stale = [
            name
            for name, origin in ours.items()
            if (origin["target"] != target or origin["flow"] == flow)
            and not (name in names or name.endswith(".yaml") or (out / name).resolve() in in_use)
        ]
        ours |= {name: {"target": target, "flow": flow, "sha256": _digest(folder / name)} for name in names}
        try:
            _replace_all(folder, out, names)
            write_state(out / MANIFEST, {"files": ours})
            for name in stale:
                (out / name).unlink()
        except OSError as error:
            remedy = (
                "Free some space" if error.errno in NO_ROOM else "Close any program that has its files open,"
            )
            raise RegimecastError(
                f"Cannot write to {out}: {error.strerror}. {remedy} or choose another --out.{safe}"
            ) from None
    return sorted(stale)


def _our_files(out: Path, home: Home) -> dict[str, dict[str, str]]:
    """Those that are still as we wrote them, each with its target, flow and digest."""
    present = {path.name for path in out.iterdir() if path.is_file()}
    listed = read_state(out / MANIFEST).get("files", {})
    ours = {
        name: listed[name]
        for name in sorted(present & {*listed})
        if listed[name]["sha256"] == _digest(out / name)
    }
    # Release 0.1 kept no list, and a kill can leave ours behind. A stored run's file is known by its content.
    for stored in home.path.glob("targets/*/runs/*/*"):
        if stored.name in present - {*ours} and filecmp.cmp(stored, out / stored.name, shallow=False):
            flow = read_state(stored.with_name("inputs") / "run.json").get("flow", "")
            ours[stored.name] = {"target": stored.parents[2].name, "flow": flow, "sha256": _digest(stored)}
    return ours


def _check_way(out: Path, names: Iterable[str], ours: Mapping[str, object], more: str = "") -> None:
    if blocked := [name for name in names if os.path.lexists(out / name) and name not in ours]:
        listed = ", ".join(f"the folder {name}" if (out / name).is_dir() else name for name in blocked)
        raise RegimecastError(
            f"--out would replace {listed} in {out}, which regimecast did not write or which someone has "
            f"changed since. Move {'them' if blocked[1:] else 'it'} away, or choose another --out.{more}"
        )


def _replace_all(folder: Path, out: Path, names: list[str]) -> None:
    """Old files are replaced only once all the new ones are whole."""
    partial = {name: out / f".{name}.partial" for name in names}
    try:
        for name in names:
            shutil.copyfile(folder / name, partial[name])
            flush(partial[name])
        for name in names:
            partial[name].replace(out / name)
    finally:
        for path in partial.values():
            path.unlink(missing_ok=True)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
