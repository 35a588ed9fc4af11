"""The panel as it is known today, and as it was known at each past origin."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from regimecast.errors import RegimecastError
from regimecast.panel import Panel
from regimecast.panel.nber import BUILT_IN
from regimecast.panel.readings import Readings
from regimecast.prepare.fitting import fit_quarters, fit_series
from regimecast.prepare.gaps import span
from regimecast.prepare.layout import Layout
from regimecast.prepare.notes import describe_panel, describe_recessions
from regimecast.prepare.recipes import Input, Recipe, derivations
from regimecast.prepare.screening import Fault, find_fault, values_needed, values_needed_earlier
from regimecast.settings import Settings
from regimecast.settings.limits import check_path_count
from regimecast.sources.observations import Observations
from regimecast.support.phrases import list_names

PRESENT_LAGS = "present publication lags"


class History:
    """Builds panels from observations. Whatever is fitted for an origin is fitted after the cut.

    Parameters
    ----------
    as_of : str, optional
        The last month of observations to use, as YYYY-MM.
    """

    def __init__(self, observations: Observations, settings: Settings, as_of: str | None = None) -> None:
        self.observations = observations
        self.layout = layout = Layout(observations, settings, as_of)
        self.recipes, dropped, end = _choose_series(layout)
        self._targets = settings.targets or [one.name for one in self.recipes if not one.how.predictor]
        if not self._targets:
            raise RegimecastError("Every series is a predictor. Remove `predictor` from those to forecast.")
        check_path_count(settings, len(self.recipes))
        self._index = layout.index[: end + 1]
        self._lags = {part: layout.lag(part, end) for recipe in self.recipes for part in recipe.inputs}

        values = {recipe.name: layout.newest(recipe)[: end + 1] for recipe in self.recipes}
        self._needed = {one.name: values_needed_earlier(one, values[one.name]) for one in self.recipes}
        panel = self._assemble(values, self._index, strict=True)
        notes = (*observations.notes, *layout.notes(self.recipes), *describe_panel(panel, dropped))
        self.latest: Panel = replace(panel, notes=(*notes, *describe_recessions(panel, settings)))

    def with_notes(self, notes: Sequence[str]) -> Self:
        """A copy whose latest panel leads with these notes."""
        noted = copy(self)
        noted.latest = replace(self.latest, notes=(*notes, *self.latest.notes))
        return noted

    def at(self, origin: pd.Period, window: int | None = None) -> Panel:
        """Return the panel known at `origin`, or its last `window` periods.

        Each series comes from the vintage that was current in the period after the origin. Where none is
        stored, today's values stand in, cut at the origin less the series' present publication lag.
        Daily and weekly values are cut at the day of the month that they have reached today.
        Series that were absent, too short, constant or dead then are left out.
        """
        origin = pd.Period(origin, self._index.freq)
        if not self._index[0] <= origin <= self.latest.origin:
            raise RegimecastError(
                f"The data do not cover {origin}. "
                f"Choose an origin from {self.earliest_origin} to {self.latest.origin}."
            )
        stop = origin.ordinal - self._index[0].ordinal + 1
        rows = slice(max(0, stop - window) if window else 0, stop)
        values = {
            one.name: one.combine([self._known(part, stop)[rows] for part in one.inputs])
            for one in self.recipes
        }
        return self._assemble(values, self._index[rows], strict=False)

    def vintage_at(self, origin: pd.Period) -> str | None:
        """The day of the newest release that `at(origin)` uses, or None where lags stand in for all."""
        period = pd.Period(origin, self._index.freq).ordinal
        layout, today = self.layout, period == self.latest.origin.ordinal
        days = [layout.newest_release(part) if today else layout.release(part, period) for part in self._lags]
        return max((str(day) for day in days if day is not None), default=None)

    @cached_property
    def spliced(self) -> list[str]:
        """The series that rest on a column with a declared break."""
        columns = {one.column for one in self.layout.splices}
        return [one.name for one in self.recipes if columns & {part.column for part in one.inputs}]

    @cached_property
    def basis(self) -> str:
        """What past panels are made from, as a phrase."""
        if not any(self.layout.has_vintages(part) for part in self._lags):
            return PRESENT_LAGS
        origins = range(self.earliest_origin.ordinal, self.latest.origin.ordinal)
        if all(self.layout.release(part, origin) is not None for origin in origins for part in self._lags):
            return "true vintages"
        return f"true vintages where stored, else {PRESENT_LAGS}"

    @cached_property
    def earliest_origin(self) -> pd.Period:
        """The first origin at which some target has enough history."""
        starts = []
        for recipe in self.recipes:
            if recipe.name in self.latest.targets:
                rows = np.flatnonzero(~np.isnan(self.layout.newest(recipe)))
                starts.append(
                    rows[self._needed[recipe.name] - 1] + max(self._lags[part] for part in recipe.inputs)
                )
        for origin in self._index[min(starts) : -1]:
            try:
                return self.at(origin).origin
            except RegimecastError:
                continue
        return self.latest.origin

    def _known(self, part: Input, stop: int) -> np.ndarray:
        """An input's first `stop` periods, as known at the last of them."""
        values = self.layout.columns[part][:stop]
        if stop == len(self._index):
            return values
        if (vintage := self.layout.vintage(part, stop - 1)) is not None:
            values = vintage[:stop]
            # A vintage holds later days than today's forecast has, so those are still cut as today's are.
            if part.frequency not in ("daily", "weekly"):
                return values
        return np.where(np.arange(stop) < stop - self._lags[part], values, np.nan)

    def _readings(self, recipe: Recipe, levels: np.ndarray, origin: pd.Period, log: bool) -> Readings:
        """A series' readings for the rows of its `levels`, which end at `origin`, and for one more."""
        stop = origin.ordinal - self._index[0].ordinal + 1
        readings = self.layout.readings(recipe, stop - 1 if stop < len(self._index) else None)
        return readings[stop - len(levels) : stop + 1].through(span(levels).stop, positive=log)

    def _assemble(self, values: Mapping[str, np.ndarray], index: pd.PeriodIndex, strict: bool) -> Panel:
        """Fit each series. Unless `strict`, one that cannot be used is left out."""
        levels, transforms, problems = {}, {}, {}
        for recipe in self.recipes:
            name = recipe.name
            try:
                if fault := find_fault(recipe, values[name], index, self.layout.per_year, self._needed[name]):
                    raise RegimecastError(fault.message(name))
                fit = fit_quarters if self.layout.holds(recipe) else fit_series
                levels[name], transforms[name] = fit(recipe, values[name], index)
            except RegimecastError as error:
                if strict:
                    raise
                problems[name] = str(error)

        wanted = tuple(dict.fromkeys(self._targets))
        if not (targets := tuple(name for name in wanted if name in levels)):
            raise RegimecastError(problems[wanted[0]])
        observed = ~np.array([np.isnan(values[name]) for name in levels]).T
        table = np.array(list(levels.values())).T
        first = (~np.isnan(table)).any(axis=1).argmax()
        index, names = index[first:], pd.Index(list(levels))
        kept = [recipe for recipe in self.recipes if recipe.name in levels]
        return Panel(
            levels=pd.DataFrame(table[first:], index, names, copy=False),
            observed=pd.DataFrame(observed[first:], index, names, copy=False),
            transforms=transforms,
            targets=targets,
            info={recipe.name: recipe.info for recipe in kept},
            country=self.observations.country,
            nber=self.observations.nber or BUILT_IN,
            outliers={recipe.name: recipe.outlier_rule for recipe in kept if recipe.outlier_rule},
            release_lags={recipe.name: recipe.release_lag for recipe in kept if self.layout.holds(recipe)},
            bounds={one.name: one.bounds for one in kept if one.bounds},
            derived=derivations(kept),
            readings={
                one.name: self._readings(one, levels[one.name][first:], index[-1], transforms[one.name].log)
                for one in kept
                if one.has_readings
            },
        )


def _choose_series(layout: Layout) -> tuple[list[Recipe], dict[str, Fault], int]:
    """Return the usable series, the faults of the others, and the row of the origin."""
    dropped: dict[str, Fault] = {}

    def screen(recipes: list[Recipe], stop: int, per_year: int | None) -> list[Recipe]:
        index = layout.index[:stop]
        for recipe in recipes:
            if fault := find_fault(
                recipe, layout.newest(recipe)[:stop], index, per_year, values_needed(recipe)
            ):
                if recipe.named:
                    raise RegimecastError(fault.message(recipe.name))
                dropped[recipe.name] = fault
        if not (kept := [recipe for recipe in recipes if recipe.name not in dropped]):
            raise RegimecastError(dropped[recipes[0].name].message(recipes[0].name))
        return kept

    sound = screen(layout.recipes, len(layout.index), None)
    # A quarter can have its value before it ends, as surveys do, so it does not move the origin.
    pacing = [recipe for recipe in sound if not layout.holds(recipe)] or sound
    ends = {recipe.name: int(np.flatnonzero(~np.isnan(layout.newest(recipe)))[-1]) for recipe in pacing}
    end = max(ends.values())
    alive = [name for name, row in ends.items() if end - row <= layout.per_year]
    if 2 * len(alive) < len(ends):
        usual = layout.index[sorted(ends.values())[len(ends) // 2]]
        raise RegimecastError(
            f"Most series end by {usual}, over a year before {list_names(alive)} ({layout.index[end]}). "
            f"Update the others, name the series to use, or stop earlier with --as-of {usual}."
        )
    return screen(sound, end + 1, layout.per_year), dropped, end
