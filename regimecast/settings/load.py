"""From a command line's TARGET and --set pairs to validated settings."""

import re
from collections.abc import Iterable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from regimecast.errors import RegimecastError, suggest
from regimecast.settings import Settings
from regimecast.settings.overrides import assign
from regimecast.settings.section import STORED
from regimecast.support.disk import decode_text

YAML_SUFFIXES = (".yaml", ".yml")
_YAML_REMEDIES = {
    "expected ':'": "Write it as NAME: VALUE, with a space after the colon.",
    "character '\\t'": "Indent with spaces, not tabs.",
    "character '@'": "Put the value in quotes.",
    "alphabetic or numeric character": "Put a value that starts with * or & in quotes.",
    "escape": "Put a path with backslashes in single quotes.",
    "mapping values are not": "Check the indent, and the colon and space on the line before.",
}


class _Loader(yaml.SafeLoader):
    """Leaves names such as NO and ON as text, and refuses a key that would silently undo an earlier one."""

    def construct_yaml_bool(self, node: yaml.ScalarNode) -> Any:
        return {"true": True, "false": False}.get(node.value.lower(), node.value)

    def construct_yaml_int(self, node: yaml.ScalarNode) -> Any:
        """YAML would take 012 for ten, and the series 0101 for 65."""
        return node.value if re.fullmatch(r"0\d+", node.value) else super().construct_yaml_int(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if (name := str(key.value)) in seen:
                raise yaml.MarkedYAMLError(problem=f"{name} is set twice", problem_mark=key.start_mark)
            seen.add(name)
        return super().construct_mapping(node, deep)


_Loader.add_constructor("tag:yaml.org,2002:bool", _Loader.construct_yaml_bool)
_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_yaml_int)


def preset_names() -> list[str]:
    return sorted(path.stem for path in _preset_folder().glob("*.yaml"))


def load_settings(target: str | Path = "demo", overrides: Iterable[str] = ()) -> Settings:
    """Return the settings of a preset, a YAML file or a data file, with KEY=VALUE overrides on top.

    A data path is relative to the YAML file that holds it; in an override, to the working folder.
    """
    values = _read_target(str(target))
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals or not key.strip():
            raise RegimecastError(f"--set {override} needs the form KEY=VALUE, such as hvt.n_cells=76.")
        # A cron expression may start with a sign that no YAML value can.
        value = text if text.startswith(("@", "*")) else _parse_yaml(text, f"--set {override}")
        assign(values, key.strip(), value)
    _anchor_paths(values, Path.cwd())
    return _validate(values)


def with_values(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """Return a validated copy with the values of some dotted keys replaced."""
    values = settings.model_dump(mode="json", exclude_unset=True)
    for key, value in changes.items():
        assign(values, key, value)
    return _validate(values)


def restore_settings(stored: dict[str, Any]) -> Settings:
    """Return the settings that a run stored, without any settings that are gone since."""
    return _validate(stored, STORED)


def _preset_folder() -> Path:
    return Path(str(files("regimecast.conf")))


def _read_target(target: str) -> dict[str, Any]:
    presets = preset_names()
    path = _preset_folder() / f"{target}.yaml" if target in presets else Path(target).expanduser().absolute()
    if not target or not path.exists():
        hint = "Check the path." if path.suffix else suggest(target, presets)
        raise RegimecastError(f"{target!r} is neither a preset nor a file. {hint}")
    if path.suffix.lower() not in YAML_SUFFIXES:
        return {"name": path.resolve().stem, "source": {"kind": "file", "path": str(path)}}

    try:
        content = path.read_bytes()
    except OSError as error:
        raise RegimecastError(f"{path} cannot be opened: {error.strerror}. Check the path.") from None
    values = _parse_yaml(decode_text(content) or "", path.name)
    if not isinstance(values, dict) or not values.get("source"):
        raise RegimecastError(f"{path.name} names no source. Add a line like `source: {{path: panel.csv}}`.")
    _anchor_paths(values, path.parent)
    return {"name": path.stem, **values}


def _parse_yaml(text: str, origin: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError) as error:
        problem = str(getattr(error, "problem", error))
        # A missing colon is noticed on a later line.
        mark = getattr(error, "context_mark" if "expected ':'" in problem else "problem_mark", None)
        place = f" at line {mark.line + 1}" if mark else ""
        remedy = next((text for sign, text in _YAML_REMEDIES.items() if sign in problem), "Correct it.")
        raise RegimecastError(f"{origin} is not valid YAML{place}: {problem}. {remedy}") from None


def _anchor_paths(values: dict[str, Any], folder: Path) -> None:
    """Make data paths absolute, so that a scheduled run finds them from any working folder."""

    def anchor(path: Any) -> Any:
        return str(folder / Path(path).expanduser()) if isinstance(path, str) and "://" not in path else path

    source = values.get("source")
    if isinstance(source, dict) and (path := source.get("path")):
        source["path"] = [anchor(item) for item in path] if isinstance(path, list) else anchor(path)
        if source.get("kind", "sample") == "sample":
            source["kind"] = "file"


def _validate(values: dict[str, Any], context: str | None = None) -> Settings:
    try:
        return Settings.model_validate(values, context=context)
    except ValidationError as error:
        fault = error.errors()[0]
        # Pydantic adds the names of a union's members, such as "tuple[str, ...]", to the place.
        place = ".".join(str(part) for part in fault["loc"] if "[" not in str(part) and part != "str")
        if fault["type"] == "value_error":
            problem = str(fault["ctx"]["error"])
        elif fault["type"] in ("model_type", "dict_type"):
            example = "{path: panel.csv}" if place == "source" else "{KEY: VALUE}"
            problem = f"it takes keys and values, as in {example}, not {fault['input']!r}."
        elif fault["type"] == "missing":
            problem = "it is required. Add it."
        else:
            problem = f"{fault['msg'].replace('tuple', 'list').lower()}, not {fault['input']!r}."
        raise RegimecastError(f"Setting {place}: {problem}" if place else f"Settings: {problem}") from None
