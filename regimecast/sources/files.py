"""Observations from files: one, a list, or a folder of series or of FRED-MD vintages."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

import numpy as np

from regimecast.errors import RegimecastError
from regimecast.settings.data import SourceSettings
from regimecast.sources.columns import first_conflict, read_series, text_columns
from regimecast.sources.fred_md import has_codes, stack_vintages
from regimecast.sources.grids import MAX_BYTES, MAX_SERIES, Grid, check_limit, is_data_file, label, read_grids
from regimecast.sources.observations import Observations, RawSeries
from regimecast.sources.snapshots import is_snapshot, load_snapshot
from regimecast.sources.tables import NoTable, find_table
from regimecast.sources.unfinished import drop_unfinished_months

MAX_FILES = 2000
_GENERIC_NAME = re.compile(r"y|value|obs.?value|(adj )?close|price|index|rate|level", re.I)
_FRED_TITLE = re.compile(r"(.+?), (Daily|Weekly|Biweekly|Monthly|Quarterly)\b.*")


def read_files(source: SourceSettings, wanted: Collection[str] | None = None) -> Observations:
    """Read `source.path`. Columns that are not `wanted` may hold anything."""
    given = [Path(path) for path in source.paths]
    paths = list(dict.fromkeys(file for path in given for file in _list_files(path)))
    check_limit(given[0].name, len(paths), MAX_FILES, "files")
    if len(paths) == 1 and is_snapshot(paths[0]):
        return load_snapshot(paths[0])

    files, notes = [], []
    for path in paths:
        try:
            files.append((path.name, read_content(path.name, _read_bytes(path), source, wanted)))
        except NoTable:
            if path in given or path.suffix.lower() != ".txt" or len(paths) == 1:
                raise
            notes.append(f"{path.name} holds no table and is not used.")
    if not files:
        raise RegimecastError(f"No file in {given[0]} holds a table. Put CSV, Excel or Parquet files in it.")
    if len(files) == 1 and paths == given:
        return files[0][1]
    if len(files) > 1 and all(has_codes(file) for _, file in files):
        return stack_vintages(files)

    series = _merge((name, _name_series(name, file)) for name, file in files)
    check_limit(given[0].name, len(series), MAX_SERIES, "series")
    notes += [note for _, file in files for note in file.notes]
    country = "US" if any(file.country for _, file in files) else None
    description = (
        f"{len(files)} files: {', '.join(name for name, _ in files[:3])}{', ...' * (len(files) > 3)}"
    )
    return Observations(
        series, description if len(files) > 1 else files[0][1].description, tuple(notes), country
    )


def read_content(
    name: str, content: bytes, source: SourceSettings, wanted: Collection[str] | None = None
) -> Observations:
    """Read one file's bytes. Sheets without a table are passed over."""
    found, refusals, notes = [], [], []
    grids = read_grids(name, content)
    for grid in grids:
        try:
            table = find_table(grid, source.day_first)
            found.append((grid.name, read_series(table, source.decimal, wanted)))
            notes += [
                f"{column} in {name} is mostly text, and is not used." for column in text_columns(table)
            ]
        except NoTable as refusal:
            refusals.append(refusal)
    if not found:
        raise refusals[-1] if refusals else NoTable(f"{name} holds no table. Save the data to it again.")

    series = _merge(found)
    for grid in grids if refusals else ():
        series |= _titled(series, grid)
    series, unfinished = drop_unfinished_months(series)
    observations = Observations(series, f"File {name}", (*notes, *unfinished))
    return replace(observations, country="US") if has_codes(observations) else observations


def _list_files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise RegimecastError(f"There is no file or folder {path}. Correct source.path.")
    if not (files := sorted(file for file in path.iterdir() if file.is_file() and is_data_file(file))):
        raise RegimecastError(f"The folder {path} holds no CSV, Excel or Parquet file. Correct source.path.")
    return files


def _read_bytes(path: Path) -> bytes:
    try:
        check_limit(path.name, path.stat().st_size, MAX_BYTES, "bytes")
        return path.read_bytes()
    except OSError as error:
        raise RegimecastError(f"{path} cannot be opened: {error.strerror}. Check its permissions.") from None


def _name_series(file_name: str, file: Observations) -> Iterable[tuple[str, RawSeries]]:
    """In a folder or a list, a lone column with a name like `value` takes its file's name."""
    (name, series), *others = file.series.items()
    if not others and _GENERIC_NAME.fullmatch(name):
        return [(PurePath(file_name.removesuffix(".gz")).stem, series)]
    return file.series.items()


def _merge(parts: Iterable[tuple[str, Iterable[tuple[str, RawSeries]]]]) -> dict[str, RawSeries]:
    """Join series of the same name, which must agree wherever they overlap."""
    merged: dict[str, RawSeries] = {}
    places: dict[str, str] = {}
    for place, named in parts:
        for name, series in named:
            merged[name] = (
                _join(name, [merged[name], series], [places[name], place]) if name in merged else series
            )
            places[name] = place
    return merged


def _join(name: str, pair: Sequence[RawSeries], places: Sequence[str]) -> RawSeries:
    where = f"twice in {places[0]}" if places[0] == places[1] else f"in both {places[0]} and {places[1]}"
    if any(series.published is not None for series in pair):
        raise RegimecastError(f"{name} appears {where}, with vintages. Keep one, or rename a column.")
    dates = np.concatenate([series.dates for series in pair])
    order = np.argsort(dates, kind="stable")
    dates, values = dates[order], np.concatenate([series.values for series in pair])[order]
    if (clash := first_conflict(dates, values)) is not None:
        raise RegimecastError(
            f"{name} appears {where}, with different values for {dates[clash]}. Keep one, or rename a column."
        )
    dates, first = np.unique(dates, return_index=True)
    return RawSeries(dates, values[first], pair[0].info)


def _titled(series: dict[str, RawSeries], grid: Grid) -> dict[str, RawSeries]:
    """FRED's README sheet describes each series as "title, units, frequency, adjustment"."""
    titled = {}
    for name, text in grid.cells[:MAX_SERIES, :2] if grid.cells.shape[1] > 1 else ():
        if name in series and (match := _FRED_TITLE.fullmatch(label(text))):
            title, *units = re.split(r", (?!\d)(?!.*, \D)", match[1])
            titled[name] = replace(
                series[name], info=replace(series[name].info, title=title, units="".join(units))
            )
    return titled
