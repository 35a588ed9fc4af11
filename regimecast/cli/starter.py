"""The commented config that `regimecast init` writes."""

import os
import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import yaml

from regimecast.errors import RegimecastError
from regimecast.settings.load import YAML_SUFFIXES, load_settings, preset_names, with_values
from regimecast.support.phrases import list_names

_SERIES_HELP = """\
# transform: what is mapped, reported and scored. yoy_log is the log change on a year earlier and
# yoy_diff the plain change; auto picks one of them. Others: level, diff, log_diff, log_diff_annualised, adf.
# Interest rates and shares read best with yoy_diff. To add a series, write a line like  NAME: auto
# A series can also have:
#   units: Percent                 shown in the report; percent marks a rate, which auto never logs
#   aggregate: mean, last or sum   how days or weeks become a month
#   release_lag: 1                 months until a quarterly value is known
#   bounds: [0, 100]               the levels that a forecast stays within
#   predictor: true                inform the others, but do not forecast it
#   seasonal: stl                  remove a seasonal pattern
#   outliers: {rule: iqr}          do not learn from extreme changes
# To derive one from two columns:  NAME: {spread: [A, B]}  or  NAME: {ratio: [A, B]}
"""
_OTHER_SETTINGS = """
# The series to forecast. The others then serve only as predictors. Default: all.
# targets: [{first}]

horizon: {horizon}  # periods ahead

# hvt: {{n_cells: 76}}  # cells on the map. Default: a quarter of the rows, at most 200
# backtest: {{start: 2009-12, step: 3}}  # the past origins that are scored
# schedule: {{cron: "0 7 20 * *", timezone: America/New_York}}  # for `regimecast serve`
"""


def write_config(sources: Sequence[str], out: str | None, overrides: Sequence[str]) -> tuple[Path, str]:
    """Return the new file, and what the sources were taken for."""
    if not sources:
        raise RegimecastError("Name a data file or some FRED ids, as in `regimecast init CPIAUCSL UNRATE`.")
    paths = [Path(source).expanduser().absolute() for source in sources]
    preset = len(sources) == 1 and sources[0] in preset_names()
    on_disk = not preset and any(path.exists() for path in paths)
    stem = paths[0].resolve().stem if on_disk and len(paths) == 1 else "regimecast"
    config = Path(out or f"{f'my-{sources[0]}' if preset else stem}.yaml").expanduser()
    if config.suffix.lower() not in YAML_SUFFIXES:
        raise RegimecastError(f"{config} would not be read as a config. End its name in .yaml.")
    if any(not (on_disk and override.startswith("source.")) for override in overrides):
        raise RegimecastError(
            "init takes --set only for reading files (source.*). Edit the config for the rest."
        )
    if on_disk and (absent := [name for name, path in zip(sources, paths, strict=True) if not path.exists()]):
        raise RegimecastError(
            f"There is no file {absent[0]}. A config reads files or FRED ids, but not both."
        )

    if preset:
        text = files("regimecast.conf").joinpath(f"{sources[0]}.yaml").read_text("utf-8")
        subject = f"the preset {sources[0]}"
    elif on_disk:
        text, subject = _config_for_files(paths, overrides, config.absolute().parent), list_names(sources)
    else:
        ids = _fred_ids(sources)
        text, subject = _config_for_fred(ids), f"{list_names(ids)} from FRED"
    _create(config, text)
    return config, subject


def _config_for_files(given: Sequence[Path], overrides: Sequence[str], folder: Path) -> str:
    """A config, to be saved in `folder`, that spells out what the defaults choose for these files."""
    settings = with_values(load_settings(given[0], overrides), {"source.path": list(map(str, given))})

    from regimecast.prepare.history import History
    from regimecast.sources.fetch import fetch

    panel = History(fetch(settings), settings).latest
    paths = [_shortest(path, folder) for path in given]
    options = settings.source.model_dump(mode="json", exclude_defaults=True)
    options["path"] = paths if len(paths) > 1 else paths[0]
    lines = []
    for name in panel.series:
        dates = panel.levels[name].dropna().index
        about = ", ".join(filter(None, [panel.info[name].title, f"{dates[0]} to {dates[-1]}"]))
        how = {"transform": panel.transforms[name].name, "units": panel.info[name].units}
        written = _inline({key: value for key, value in how.items() if value})
        lines.append(f"  {_inline(name)}: {written}  {_comment(about)}")
    head = ["# A relative path starts at this file's folder.", f"source: {_inline(options)}"]
    return _config([*head, *map(_comment, panel.notes)], lines, panel.series[0], panel.per_year)


def _config_for_fred(series_ids: Sequence[str]) -> str:
    head = [
        "# Needs a free key in FRED_API_KEY. Check FRED's terms before you store or train on its data:",
        "# https://fred.stlouisfed.org/legal/",
        "source:",
        "  kind: fred",
        "  # start: 1990-01  # first month to use. Default: all there are",
        "  # vintages: true  # backtest on the data as first published",
    ]
    return _config(
        head, [f"  {_inline(name)}: {{transform: auto}}" for name in series_ids], series_ids[0], 12
    )


def _fred_ids(sources: Sequence[str]) -> list[str]:
    ids = " ".join(sources).replace(",", " ").split()
    if not ids or not all(re.fullmatch(r"\w+", name, re.ASCII) for name in ids):
        raise RegimecastError(
            f"{' '.join(sources)} is neither a file nor a list of FRED ids. Check the path."
        )
    return list(dict.fromkeys(name.upper() for name in ids))


def _create(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        problem = "exists already" if path.exists() else f"cannot be written ({error.strerror})"
        raise RegimecastError(f"{path} {problem}. Choose another name with --out.") from None


def _config(head: list[str], series: list[str], first: str, horizon: int) -> str:
    tail = _OTHER_SETTINGS.format(first=_inline(first), horizon=horizon)
    return "\n".join([*head, "", _SERIES_HELP + "series:", *series, tail])


def _inline(value: object) -> str:
    """YAML on one line, quoted where a name such as NO or `S&P: 500` needs it."""
    text = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=float("inf"))
    return text.strip()[1:-1]


def _comment(text: str) -> str:
    return "# " + "".join(character if character.isprintable() else " " for character in text)


def _shortest(path: Path, folder: Path) -> str:
    """Relative if the data lie under the config's folder, so that the two can move together."""
    path = Path(os.path.normpath(path))
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()
