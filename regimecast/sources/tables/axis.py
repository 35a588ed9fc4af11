"""Where a grid has its periods."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from regimecast.sources.tables.grids import MAX_SERIES, Grid, NoTable, label, most
from regimecast.sources.tables.numbers import is_missing, is_number
from regimecast.sources.tables.periods import PARTS, PLAIN_NUMBER, split_period

DATE_NAME = re.compile(
    r"(?i)(observation.?|sas|ref.?)?dates?|ds|t|(time.?)?period|time(stamp)?|month|quarter|datum|yyyymm(dd)?"
)
RELEASE_NAME = re.compile(r"(?i)releas|publi[sc]|update|vintage|realtime|^(series )?(start|end)$")
_YEAR, _COUNT = re.compile(r"[12]\d{3}(\.0)?"), re.compile(r"\d{3,5}")
_COMPACT = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])([0-3]\d)?")
_HEAD = 50  # Rows that titles and labels may take.
_Rows = list[list[str]]


@dataclass(frozen=True)
class Axis:
    """A grid, turned so that its periods run down `column`."""

    grid: Grid
    column: int
    texts: np.ndarray  # Each row's period, or what stands in its place.
    parts: tuple[int, ...] = ()  # The columns that make up `texts`, if several do.
    calendars: tuple[int, ...] = ()  # All columns of dates.


def find_axis(grid: Grid) -> Axis:
    """Return the best column of periods. Unless its name vouches for it, a longer row of periods wins."""
    if (upright := _best_axis(grid, MAX_SERIES + _HEAD)) and all(_rank(upright)):
        return upright
    if axes := list(filter(None, [upright, _best_axis(grid.turned(), _HEAD)])):
        axis = max(axes, key=lambda one: (_rank(one)[:2], len(set(one.texts))))
        return _past_flags(axis) if axis.grid.sideways else axis
    for sample in (grid.sample(column) for column, cells in enumerate(grid.cells.T) if _is_named(cells)):
        if most(sample, _COUNT.fullmatch):
            origins = "SAS and Stata count days or months from 1960, and R and Arrow count days from 1970"
            raise NoTable(f"{grid.name} has dates such as {sample[0]}. {origins}. Write them as YYYY-MM-DD.")
    raise NoTable(f"{grid.name} has no column of dates. Save a header row, then rows such as 2024-01-01,3.7.")


def _best_axis(grid: Grid, n_columns: int) -> Axis | None:
    used = np.flatnonzero(grid.filled[:, :n_columns].sum(axis=0) > 1).tolist()
    samples = {column: grid.sample(column) for column in used}
    axes = [axis for column in used for axis in _whole(grid, column, samples[column], column == used[0])]
    calendars = tuple(column for axis in axes for column in axis.calendars)
    if years := [column for column in used if most(samples[column], _YEAR.fullmatch)]:
        head = [[str(cell).strip().lower() for cell in row] for row in grid.cells[:_HEAD].tolist()]
        axes += [*_joined(grid, head, samples, years), *_folded(grid, head, years[0])]
    best = max(axes, key=_rank, default=None)
    return replace(best, calendars=calendars) if best and best.grid is grid else best


def _rank(axis: Axis) -> tuple[bool, ...]:
    """Prefer several periods under a year, then any but the day on which a value came out, then a name."""
    alone = Grid("", axis.texts[:, None])
    periods = {one for one in map(split_period, alone.sample(0)) if one and one.span < 12}
    above = map(label, axis.texts[_HEAD::-1])
    header = next((text for text in above if not is_missing(text) and not split_period(text)), "")
    varied, full = len(periods) > min(2, len(axis.texts) // 6), alone.filled.mean() > 1 / 2
    return varied, not RELEASE_NAME.search(header), _is_named(axis.texts), bool(full)


def _is_named(cells: np.ndarray) -> bool:
    return any(DATE_NAME.fullmatch(str(cell).strip()) for cell in cells[:_HEAD])


def _whole(grid: Grid, column: int, sample: list[str], leading: bool) -> Iterator[Axis]:
    """A column of whole periods. Plain numbers are such by their name or shape, or in the first column."""
    cells = grid.cells[:, column]
    if most(sample, split_period) and len(set(sample)) > grid.sideways:
        spelt = any(split_period(text) and not PLAIN_NUMBER.fullmatch(text) for text in sample)
        sure = spelt or _is_named(cells) or (len(set(sample)) > 3 and most(sample, _COMPACT.fullmatch))
        if sure or leading:
            yield Axis(grid, column, cells, calendars=(column,) if sure else ())
    elif most(sample, _COUNT.fullmatch) and (leading or _is_named(cells)) and not grid.sideways:
        counted, texts = [bool(_COUNT.fullmatch(label(cell))) for cell in cells], cells.copy()
        days = np.datetime64("1899-12-30") + cells[counted].astype(float).astype(int)
        starts, ends = ((edge == edge.astype("datetime64[M]")).all() for edge in (days, days + 1))
        # Counts from 1960 or 1970, read as a spreadsheet's, would end decades ago.
        if starts or (days.max() > np.datetime64("1982") and (ends or _is_named(cells))):
            texts[counted] = days.astype(str)
            yield Axis(grid, column, texts, calendars=(column,))


def _joined(grid: Grid, head: _Rows, samples: dict[int, list[str]], years: list[int]) -> Iterator[Axis]:
    """A column of years with one of months or quarters, and perhaps one of days."""
    names = next(({name: column for column, name in enumerate(row)} for row in head if "year" in row), {})
    parts = [names[name] for name in ("month", "quarter", "period") if name in names]
    parts += [column for column in samples if most(samples[column], lambda text: text.lower() in PARTS)]
    if parts and (whole := names.get("year", parts[0] - 1)) in years:
        columns = [whole, parts[0], *([names["day"]] if "day" in names else [])]
        texts, year, before, tidy = [], "", 0, cache(lambda cell: label(cell).removesuffix(".0"))
        for written, part, *day in (map(tidy, row) for row in grid.cells[:, columns].tolist()):
            month = int(part) if part.isdecimal() else PARTS.get(part.lower(), (0,))[0]
            # A year is often written once, or merged, beside its first month.
            year, before = written or (year if month > before else ""), month or before
            part = f"Q{part}" if part.isdecimal() and parts[0] == names.get("quarter") else part
            period = "-".join(filter(None, [year, part, *day]))
            texts.append(period if month or year.isdigit() else part or year)
        yield Axis(grid, parts[0], np.array(texts, object), tuple(columns))


def _folded(grid: Grid, head: _Rows, years: int) -> Iterator[Axis]:
    """One series with a row for each year and a column for each month or quarter."""
    found = [{n: text for n, text in enumerate(row) if n > years and text in PARTS} for row in head]
    header, parts = max(enumerate(found), key=lambda pair: len(pair[1]))
    if not len(set(parts.values())) == len(parts) >= 4:
        return
    spots = [(row, years + 1) for row in range(header + 1)]
    spots += [(row, column) for row in range(header + 1, len(grid.cells)) for column in parts]
    cells = np.array([(label(grid.cells[row, years]), grid.cells[row, n]) for row, n in spots], object)
    for cell, (row, column) in zip(cells, spots, strict=True):
        cell[0] += f" {parts[column]}" if row > header and cell[0][:1].isdigit() else ""
    cells[header] = "date", "value"
    yield Axis(replace(grid, cells=cells, in_file=lambda row, _: grid.in_file(*spots[row])), 0, cells[:, 0])


def _past_flags(axis: Axis) -> Axis:
    """A period that heads two columns of a sideways table may have its flags in the first."""
    texts, cells = axis.texts.copy(), axis.grid.cells[:, axis.column + 1 :]
    for row in np.flatnonzero((texts[:-1] != "") & (texts[1:] == "")):
        first, second = (any(is_number(label(cell)) for cell in line) for line in cells[row : row + 2])
        if second and not first and split_period(label(texts[row])):
            texts[row], texts[row + 1] = "", texts[row]
    return replace(axis, texts=texts)
