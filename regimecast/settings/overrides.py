"""Setting one value, by its dotted key, among settings that are not yet validated."""

from typing import Any

from regimecast.settings.data import SeriesSettings, series_by_name

_FREE_KEYS = ("tune.grid.", "checks.accept.", "checks.breaks.")


def assign(values: dict[str, Any], key: str, value: Any) -> None:
    """Change only what `key` names. Names of series and keys of the tuning grid may hold dots themselves."""
    parts = key.split(".")
    if key == "series":
        values.pop("keep_other_series", None)
    elif parts[0] == "series":
        _spell_out_series(values)
        parts = ["series", *_name_then_keys(parts[1:], values["series"], value)]
    elif key.startswith(_FREE_KEYS):
        parts = key.split(".", 2)
    for section in parts[:-1]:
        if not isinstance(values.get(section), dict):
            values[section] = {}
        values = values[section]
    values[parts[-1]] = value


def _spell_out_series(values: dict[str, Any]) -> None:
    """Expand the short forms of `series`, and its absence, so that one series can be changed."""
    series = series_by_name(values.get("series"))
    if not isinstance(series, dict):
        series, values["keep_other_series"] = {}, True
    values["series"] = {
        name: {"transform": how} if isinstance(how, str) else how for name, how in series.items()
    }


def _name_then_keys(parts: list[str], known: dict[str, Any], value: Any) -> list[str]:
    """The name ends before the first setting. Failing that, the last part is taken for a misspelt one."""
    whole = ".".join(parts) in known or isinstance(value, dict)
    settings = (end for end in range(1, len(parts)) if parts[end] in SeriesSettings.model_fields)
    end = next(settings, len(parts) if whole else max(len(parts) - 1, 1))
    return [".".join(parts[:end]), *parts[end:]]
