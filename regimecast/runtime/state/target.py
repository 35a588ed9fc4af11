"""A target's place in the state folder: its snapshots, runs and live record."""

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from regimecast.runtime.home import Home
from regimecast.runtime.state.files import read_state, write_state
from regimecast.settings.load import preset_names


@dataclass(frozen=True)
class Target:
    """`key` names the folder, the MLflow experiment, the registered model and the deployments."""

    home: Home
    key: str
    notes: tuple[str, ...] = ()

    @classmethod
    def claim(cls, home: Home, argument: str, name: str, overrides: Sequence[str] = ()) -> Self:
        """Return the target of a preset or file. Two files share one only if the user gave them one name."""
        if argument in preset_names():
            owners = [f"preset {argument}"]
        else:
            path = Path(argument).expanduser().resolve()
            # The relative path still matches when a project moves together with its state folder.
            owners = [
                str(path),
                *([os.path.relpath(path, home.path)] if path.anchor == home.path.anchor else []),
            ]
        keys_set = [override.partition("=")[0].strip() for override in overrides]
        name_is_set = "name" in keys_set or name not in (Path(argument).stem, Path(owners[0]).stem)
        plain = re.sub(r"[^\w-]+", "_", name)[:60]
        marked = f"{plain}-{short_digest(name if name_is_set else owners[0])}"
        with home.lock("targets"):
            for key in (plain, marked):
                file = home.folder("targets", key) / "target.json"
                state = read_state(file) or {"name": name, "owners": []}
                known = bool({*owners} & {*state["owners"]})
                if not state["owners"] or known or (name_is_set and state["name"] == name):
                    break
                first_owner = state["owners"][0]
            if not {*owners} <= {*state["owners"]}:
                write_state(file, {**state, "owners": list(dict.fromkeys(state["owners"] + owners))})
        if key == plain or known or name_is_set:
            return cls(home, key)
        note = (
            f"The name {plain} belongs to {first_owner}, so this target is kept apart as {key}. "
            f"If it is the same one, moved, run once with --set name={name} to continue its record."
        )
        return cls(home, key, (note,))

    def folder(self, *parts: str) -> Path:
        return self.home.folder("targets", self.key, *parts)

    def run_folder(self, run_id: str) -> Path:
        return self.folder("runs") / run_id

    def latest(self, slot: str) -> dict[str, Any]:
        """What `set_latest` last stored, or nothing."""
        return read_state(self.folder() / f"{slot}.json")

    def set_latest(self, slot: str, **values: Any) -> None:
        write_state(self.folder() / f"{slot}.json", values)


def short_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]
