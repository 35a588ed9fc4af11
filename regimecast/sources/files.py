"""Observations from files: one, a list, or a folder of series or of FRED-MD vintages."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import get_args

import numpy as np

from regimecast.errors import RegimecastError
from regimecast.panel.frequency import Frequency, infer_frequency
from regimecast.settings.data import SourceSettings
from regimecast.sources.fred_md import gather_databases, has_codes
from regimecast.sources.observations import Observations, RawSeries, first_conflict
from regimecast.sources.snapshots import is_snapshot, load_snapshot
from regimecast.sources.tables.axis import find_axis
from regimecast.sources.tables.formats import MAX_BYTES, is_data_file, read_grids
from regimecast.sources.tables.fred_names import apply_fred_names
from regimecast.sources.tables.grids import MAX_SERIES, Grid, NoTable, check_limit, label
from regimecast.sources.tables.rows import read_table
from regimecast.sources.tables.series import read_series
from regimecast.sources.unfinished import drop_unfinished_months
from regimecast.support.phrases import list_names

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
    passed_over = tuple(line for _, file in files for line in file.passed_over)
    if len(parts := gather_databases(files)) == 1 and len(files) > 1:
        return replace(parts[0][1], passed_over=passed_over)

    series, coarser = _merge((name, _name_series(name, part)) for name, part in parts)
    check_limit(given[0].name, len(series), MAX_SERIES, "series")
    notes += [*(note for _, part in parts for note in part.notes), *coarser]
    country = "US" if any(file.country for _, file in files) else None
    description = (
        f"{len(files)} files: {', '.join(name for name, _ in files[:3])}{', ...' * (len(files) > 3)}"
    )
    description = description if len(files) > 1 else files[0][1].description
    return Observations(series, description, tuple(notes), country, passed_over=passed_over)


def read_content(
    name: str, content: bytes, source: SourceSettings, wanted: Collection[str] | None = None
) -> Observations:
    """Read one file's bytes. Sheets without a table are passed over."""
    found, refusals, notes, passed_over = [], [], [], []
    grids = read_grids(name, content)
    for grid in grids:
        try:
            table = read_table(find_axis(grid), source.day_first)
            named, mostly_text, unused = read_series(table, source.decimal, wanted)
        except NoTable as refusal:
            refusals.append(refusal)
            passed_over.append(f"Passed over: {grid.name}, which holds no table of series.")
            continue
        found.append((grid.name, apply_fred_names(named, table)))
        notes += [f"{column} in {name} is mostly text, and is not used." for column in mostly_text]
        if unused:
            passed_over.append(f"Passed over in {grid.name}: {list_names(unused, 30)}.")
    if not found:
        raise refusals[-1] if refusals else NoTable(f"{name} holds no table. Save the data to it again.")

    series, coarser = _merge(found)
    for grid in grids if refusals else ():
        series |= _titled(series, grid)
    series, unfinished = drop_unfinished_months(series)
    observations = Observations(
        series, f"File {name}", (*notes, *coarser, *unfinished), passed_over=tuple(passed_over)
    )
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


def _merge(
    parts: Iterable[tuple[str, Iterable[tuple[str, RawSeries]]]],
) -> tuple[dict[str, RawSeries], list[str]]:
    """Join series of one name. Where two cover the same time, keep the finer frequency and say so."""
    merged: dict[str, tuple[str, RawSeries]] = {}
    coarser = defaultdict(list)
    for place, named in parts:
        for name, series in named:
            earlier_place, earlier = merged.setdefault(name, (place, series))
            if earlier is series:
                continue
            if _is_finer(earlier, series):
                coarser[place].append(name)
            elif _is_finer(series, earlier):
                coarser[earlier_place].append(name)
                merged[name] = place, series
            else:
                merged[name] = place, _join(name, [earlier, series], [earlier_place, place])
    notes = [
        f"Not taken from {place}, because another table has them at a finer frequency: {list_names(names)}."
        for place, names in coarser.items()
    ]
    return {name: series for name, (_, series) in merged.items()}, notes


def _is_finer(one: RawSeries, other: RawSeries) -> bool:
    first, second = one.known_on().dates, other.known_on().dates
    overlap = min(len(first), len(second)) > 2 and first[0] <= second[-1] and second[0] <= first[-1]
    order = get_args(Frequency)
    return overlap and order.index(infer_frequency(first)) < order.index(infer_frequency(second))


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
