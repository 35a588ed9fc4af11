"""The commands that look at data. None of them starts Prefect or MLflow."""

import re
from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators
from rich.console import Console
from rich.table import Table

from regimecast.cli.display import plain
from regimecast.cli.run_commands import AsOf, Overrides, Target
from regimecast.errors import RegimecastError, suggest


def init(*sources: str, out: str | None = None, overrides: Overrides = ()) -> None:
    """Write a commented config for your data files, for FRED ids, or from a preset.

    Parameters
    ----------
    sources
        Data files, a folder, FRED ids such as CPIAUCSL UNRATE, or a preset's name.
    out
        The file to write, which must not exist. Default: named after the source.
    """
    from regimecast.settings.load import load_settings, preset_names, with_values

    if not sources:
        raise RegimecastError("Name a data file or some FRED ids, as in `regimecast init CPIAUCSL UNRATE`.")
    paths = [Path(source).expanduser().absolute() for source in sources]
    preset = len(sources) == 1 and sources[0] in preset_names()
    on_disk = not preset and any(path.exists() for path in paths)
    stem = paths[0].resolve().stem if on_disk and len(paths) == 1 else "regimecast"
    config = Path(out or f"{f'my-{sources[0]}' if preset else stem}.yaml").expanduser()
    if config.suffix.lower() not in (".yaml", ".yml"):
        raise RegimecastError(f"{config} would not be read as a config. End its name in .yaml.")
    if any(not (on_disk and override.startswith("source.")) for override in overrides):
        raise RegimecastError(
            "init takes --set only for reading files (source.*). Edit the config for the rest."
        )

    from regimecast.prepare.history import History
    from regimecast.sources.fetch import fetch
    from regimecast.sources.starter import config_for_files, config_for_fred

    if preset:
        text = files("regimecast.conf").joinpath(f"{sources[0]}.yaml").read_text("utf-8")
    elif on_disk:
        settings = load_settings(paths[0], overrides)
        settings = with_values(settings, {"source.path": [str(path) for path in paths]})
        text = config_for_files(History(fetch(settings), settings), settings.source, config.absolute().parent)
    else:
        text = config_for_fred(_fred_ids(sources))
    _create(config, text)
    _say(f"Wrote {config}. Pass it to `regimecast inspect` to check the data, then to `regimecast refresh`.")


def inspect(
    target: Target = "demo", /, *, series: str | None = None, as_of: AsOf = None, overrides: Overrides = ()
) -> None:
    """Show each series' coverage, gaps, outliers, stationarity, seasonality and transform.

    Parameters
    ----------
    series
        Show one series, with the dates of its gaps and outliers, and its autocorrelations.
    """
    from regimecast.settings.load import load_settings

    settings = load_settings(target, overrides)

    from regimecast.prepare.history import History
    from regimecast.prepare.inspection import SEASONAL_LEVEL, correlogram, inspect_series
    from regimecast.prepare.stationarity import ADF_LEVEL
    from regimecast.sources.fetch import fetch

    history = History(fetch(settings), settings, as_of)
    panel = history.latest
    if series and series not in panel.series:
        raise RegimecastError(f"The panel has no series {series}. {suggest(series, panel.series)}")
    found = inspect_series(history).loc[[series] if series else slice(None)]

    _say(
        f"{history.observations.description}: {len(panel.series)} series, "
        f"{panel.levels.index[0]} to {panel.origin}."
    )
    _table(
        [
            "Series",
            "Frequency",
            "From",
            "To",
            "Gaps",
            "Outliers",
            "Transform",
            "Stationary",
            "ADF rule",
            "Seasonal",
        ],
        (
            [
                *(
                    row.Index,
                    row.frequency,
                    row.first,
                    row.last,
                    len(row.gaps),
                    len(row.outliers),
                    row.transform,
                ),
                f"{'yes' if row.adf_p < ADF_LEVEL else 'no'} (p {row.adf_p:.2f})",
                row.adf_rule,
                "yes" if row.seasonal_p < SEASONAL_LEVEL else "no",
            ]
            for row in found.itertuples()
        ),
    )
    _say("Stationary: an ADF test of the transformed series. ADF rule: what `transform: adf` would choose.")
    if series:
        for column in ("gaps", "outliers"):
            _say(f"{column.capitalize()}: {', '.join(map(str, found.loc[series, column])) or 'none'}")
        lags = correlogram(panel.transformed[series].dropna().to_numpy(), panel)
        _table(["Lag", "ACF", "PACF", "Ljung-Box", "p"], lags.map("{:.2f}".format).itertuples())
    _say(*panel.notes)


def search(
    *words: str, limit: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=1000))] = 20
) -> None:
    """Find FRED series ids. Needs FRED_API_KEY.

    Parameters
    ----------
    words
        What to look for, such as: core consumer prices.
    limit
        The most series to show.
    """
    if not (text := " ".join(words).strip()):
        raise RegimecastError("Say what to look for, as in `regimecast search core consumer prices`.")

    from regimecast.sources.fred import NOTICE, search_fred

    found = search_fred(text, limit)
    if found.empty:
        _say(f"FRED has no series for {text!r}. Try fewer words.")
    else:
        found["covers"] = [
            f"{row.observation_start!s:.7} to {row.observation_end!s:.7}" for row in found.itertuples()
        ]
        shown = found[["title", "frequency", "units", "seasonal_adjustment_short", "covers"]]
        _table(["Id", "Title", "Frequency", "Units", "Adjusted", "Covers"], shown.fillna("").itertuples())
    _say(NOTICE)


def compare(old: str, new: str, /, *, overrides: Overrides = ()) -> None:
    """List the new and the revised values between two snapshots or data files.

    Parameters
    ----------
    old
        The earlier snapshot or data file.
    new
        The later one, or a config to fetch now.
    """
    from regimecast.settings.load import load_settings

    pair = [load_settings(target, overrides) for target in (old, new)]

    from regimecast.sources.compare import compare as compare_observations
    from regimecast.sources.fetch import fetch

    changes = compare_observations(*map(fetch, pair))
    fresh, revised = changes.new, changes.revisions
    _say(
        f"{len(fresh)} new values in {fresh['series'].nunique()} series; "
        f"{len(revised)} revised values in {revised['series'].nunique()} series."
    )
    rows = []
    for name in dict.fromkeys([*revised["series"], *fresh["series"]]):
        dates, revisions = fresh["date"][fresh["series"] == name], revised[revised["series"] == name]
        row = [name, len(dates), f"{dates.max():%Y-%m-%d}" if len(dates) else "", len(revisions), ""]
        if len(revisions):
            largest = revisions.loc[revisions["change"].abs().fillna(0).idxmax()]
            row[-1] = f"{largest.date:%Y-%m-%d}: {largest.old:.8g} to {largest.new:.8g}".replace(
                "to nan", "withdrawn"
            )
        rows.append(row)
    if rows:
        _table(["Series", "New", "Up to", "Revised", "Largest revision"], rows)
    for label, names in (("Added", changes.added_series), ("Removed", changes.removed_series)):
        if names:
            _say(f"{label} series: {', '.join(names)}")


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


def _say(*lines: str) -> None:
    for line in lines:
        Console().print(plain(line), soft_wrap=True)


def _table(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*(plain(str(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 200
    console.print("", table, "", sep="\n")
