"""The source's columns, laid out on one calendar."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from regimecast.errors import RegimecastError
from regimecast.panel.frequency import first_day, infer_frequency, months_of
from regimecast.panel.readings import Readings, read_at
from regimecast.prepare.gaps import span
from regimecast.prepare.recipes import Input, Recipe, make_recipes
from regimecast.prepare.splicing import splice
from regimecast.settings import Settings
from regimecast.settings.section import parse_month
from regimecast.sources.observations import Observations, RawSeries
from regimecast.support.phrases import list_names


class Layout:
    """Each input as an array over `index`, NaN where it has no value. Nothing is filled or fitted here."""

    def __init__(self, observations: Observations, settings: Settings, as_of: str | None) -> None:
        series = _cut(observations, as_of) if as_of else observations.series
        self._series, self.splices = splice(series, settings.checks.breaks)
        self._start = np.datetime64(settings.source.start or "1000-01", "D")
        self._newest = {column: self._known_on(column) for column in self._series}
        self.recipes = make_recipes(self._newest, settings)

        parts = list(dict.fromkeys(part for recipe in self.recipes for part in recipe.inputs))
        paces = {part.frequency for part in parts if len(self._newest[part.column].dates) > 2} - {"yearly"}
        self.per_year = 4 if paces == {"quarterly"} else 12
        placed = {part: part.periods(self._newest[part.column], self.per_year) for part in parts}
        if as_of:
            placed = {part: self._released_by(as_of, part, *pair) for part, pair in placed.items()}
        periods = np.concatenate([periods for periods, _ in placed.values()])
        if not len(periods):
            since = f" from {settings.source.start}" if settings.source.start else ""
            days = np.unique(np.concatenate([self._newest[part.column].dates for part in parts]))
            found = f" The dates were read as {', '.join(map(str, days[:3]))}, ..." if len(days) else ""
            raise RegimecastError(
                f"No whole month{since}{f' up to {as_of}' if as_of else ''} has a value of "
                f"{list_names(recipe.name for recipe in self.recipes)}.{found} "
                "Check the data, --as-of and source.start."
            )
        self._first = min(int(own[0]) - 2 * self.holds(part) for part, (own, _) in placed.items() if len(own))
        # A slower series may stand in a month that has not come yet.
        paced = [
            months for part, (months, _) in placed.items() if part.frequency not in ("quarterly", "yearly")
        ]
        last = max((months[-1] for months in paced if len(months) > 2), default=periods.max())
        ordinals = np.arange(self._first, last + 1)
        self.index = pd.PeriodIndex.from_ordinals(
            ordinals, freq="M" if self.per_year == 12 else "Q", name="date"
        )
        self.columns = {part: self._spread_out(*pair) for part, pair in placed.items()}
        self._readings: dict[tuple[Input, int], Readings] = {}

    def newest(self, recipe: Recipe) -> np.ndarray:
        """A series' values in the newest vintage."""
        return recipe.combine([self.columns[part] for part in recipe.inputs])

    def raw(self, part: Input) -> RawSeries:
        """An input's newest vintage at its own dates, after any splice."""
        return self._newest[part.column]

    def holds(self, series: Recipe | Input) -> bool:
        """Whether this is a quarterly series in a monthly panel."""
        return series.frequency == "quarterly" and self.per_year == 12

    def lag(self, part: Input, origin_row: int) -> int:
        """Periods for which a past origin waits for an input: as long as today's does.

        A quarter waits for its release lag, and for as many whole quarters as the series is overdue today.
        """
        lag = int((~np.isnan(self.columns[part][origin_row::-1])).argmax())
        return part.release_lag + max(lag - part.release_lag, 0) // 3 * 3 if self.holds(part) else lag

    def has_vintages(self, part: Input) -> bool:
        return self._series[part.column].published is not None

    def newest_release(self, part: Input) -> np.datetime64 | None:
        return max(self._series[part.column].releases, default=None)

    def release(self, part: Input, origin: int) -> np.datetime64 | None:
        """The day of the stored release that an input had at the period numbered `origin`."""
        if not self.has_vintages(part):
            return None
        return self._series[part.column].release_in(*_days_after(origin, self.per_year))

    def vintage(self, part: Input, origin_row: int) -> np.ndarray | None:
        """An input's values in that release."""
        if (day := self.release(part, self._first + origin_row)) is None:
            return None
        return self._spread_out(*part.periods(self._known_on(part.column, day), self.per_year))

    def readings(self, recipe: Recipe, origin_row: int | None) -> Readings:
        """A series on today's day of every month, from the vintages of a past origin where one is given."""
        cut, parts = self._running_month(recipe)[1], []
        months = np.arange(self._first, self._first + len(self.index) + 1)
        for part in recipe.inputs:
            day = None if origin_row is None else self.release(part, self._first + origin_row)
            if day is not None:
                vintage = self._known_on(part.column, day)
                parts.append(read_at(vintage, part.frequency, part.aggregate, months, cut))
                continue
            if (part, cut) not in self._readings:
                newest = self._newest[part.column]
                self._readings[part, cut] = read_at(newest, part.frequency, part.aggregate, months, cut)
            parts.append(self._readings[part, cut])
        return Readings(
            recipe.combine([one.latest for one in parts]), recipe.combine([one.so_far for one in parts])
        )

    def notes(self, recipes: list[Recipe]) -> Iterator[str]:
        """Name the splices, each running month's newest day, and the months that are too thin to use."""
        yield from (one.note for one in self.splices)
        lost, running = defaultdict(list), defaultdict(list)
        for recipe in recipes:
            if recipe.frequency in ("daily", "weekly"):
                month, cut = self._running_month(recipe)
                if cut > 0 and recipe.has_readings:
                    running[min(first_day(month) + cut, first_day(month + 1)) - 1].append(recipe.name)
                elif cut > 0:
                    lost[f"{np.datetime64(month, 'M')} is"].append(recipe.name)
        for day, names in sorted(running.items(), reverse=True):
            yield f"The forecast uses values to {day} for {list_names(names)}."
        for part in dict.fromkeys(part for recipe in recipes for part in recipe.inputs):
            if part.frequency in ("daily", "weekly"):
                first = self._newest[part.column].dates[0]
                used = span(self.columns[part])
                if self._first + used.start > months_of(first) + 1:
                    lost[f"The months before {self.index[used.start]} are"].append(part.column)
        for part in dict.fromkeys(part for recipe in recipes for part in recipe.inputs if self.holds(part)):
            quarter = pd.Period(self._newest[part.column].dates[-1], "Q")
            if quarter.asfreq("M") > self.index[-1]:
                yield f"{part.column} for {quarter} is not used, because the other series end before it does."
        for months, names in lost.items():
            yield f"{months} covered only in part, and so not used, for {list_names(names)}."

    def _running_month(self, recipe: Recipe) -> tuple[int, int]:
        """The month after a series' last finished one, and the day of it that all its inputs have reached."""
        month = self._first + int(span(self.newest(recipe)).stop)
        day = min(self._newest[part.column].dates[-1] for part in recipe.inputs)
        return month, int((day - first_day(month)).astype(int)) + 1

    def _released_by(
        self, as_of: str, part: Input, periods: np.ndarray, values: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Drop the quarters that were still to appear then, unless a vintage says what had."""
        last = int(np.datetime64(parse_month(as_of)).astype(int))
        if not self.holds(part) or self.release(part, last) is not None:
            return periods, values
        released = periods + part.release_lag <= last
        return periods[released], values[released]

    def _known_on(self, column: str, day: np.datetime64 | None = None) -> RawSeries:
        series = self._series[column].known_on(day)
        return series.where(series.dates >= self._start)

    def _spread_out(self, periods: np.ndarray, values: np.ndarray) -> np.ndarray:
        column = np.full(len(self.index), np.nan)
        rows = periods - self._first
        inside = (rows >= 0) & (rows < len(column))
        column[rows[inside]] = values[inside]
        return column


def _days_after(origin: int, per_year: int) -> tuple[np.datetime64, np.datetime64]:
    """The first and last day of the period after an origin, which is when its forecast is made."""
    first, following = first_day(np.array([origin + 1, origin + 2]) * (12 // per_year))
    return first, following - 1


def _cut(observations: Observations, as_of: str) -> dict[str, RawSeries]:
    """Keep the periods that end by `as_of`, in the vintage of that time where one is stored."""
    try:
        last = int(np.datetime64(parse_month(as_of)).astype(int))
    except ValueError as error:
        raise RegimecastError(f"--as-of: {error}") from None
    cut = {}
    for name, series in observations.series.items():
        series = series.where(months_of(series.dates) <= last)
        if infer_frequency(series.known_on().dates) == "quarterly":
            series = series.where(months_of(series.dates) // 3 < (last + 1) // 3)
        if (day := series.release_in(*_days_after(last, 12))) is not None:
            series = series.published_by(day)
        cut[name] = series
    return cut
