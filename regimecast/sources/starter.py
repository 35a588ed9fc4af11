"""The commented config that `regimecast init` writes."""

import os
from collections.abc import Sequence
from pathlib import Path

import yaml

from regimecast.prepare.history import History
from regimecast.settings.data import SourceSettings

_SERIES_HELP = """\
# transform: what is mapped, reported and scored. yoy_log is the log change on a year earlier and
# yoy_diff the plain change; auto picks one of them. Others: level, diff, log_diff, log_diff_annualised, adf.
# A series can also have:
#   aggregate: mean, last or sum   how days or weeks become a month
#   release_lag: 1                 months until a quarterly value is known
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


def config_for_files(history: History, source: SourceSettings, folder: Path) -> str:
    """A config, to be saved in `folder`, that spells out what the defaults choose for these files."""
    panel = history.latest
    paths = [_shortest(Path(path), folder) for path in source.paths]
    options = source.model_dump(mode="json", exclude_defaults=True)
    options["path"] = paths if len(paths) > 1 else paths[0]
    lines = []
    for name in panel.series:
        dates = panel.levels[name].dropna().index
        about = ", ".join(filter(None, [panel.info[name].title, f"{dates[0]} to {dates[-1]}"]))
        lines.append(f"  {_inline(name)}: {{transform: {panel.transforms[name].name}}}  {_comment(about)}")
    head = ["# A relative path starts at this file's folder.", f"source: {_inline(options)}"]
    return _config([*head, *map(_comment, panel.notes)], lines, panel.series[0], panel.per_year)


def config_for_fred(series_ids: Sequence[str]) -> str:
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
