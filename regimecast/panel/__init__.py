"""The panel: everything that is known at one origin."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np
import pandas as pd

from regimecast.panel.nber import BUILT_IN, NberDates
from regimecast.panel.readings import Readings
from regimecast.panel.transforms import TRANSFORMS, Transform

SHORT_GAP = 3
"""Periods in a row that may be filled and still be learned from."""
_SKIPPED_YEARS = 3


class OutlierRule(Protocol):
    """Judges one series' values, which may hold NaN."""

    def find(self, values: np.ndarray) -> np.ndarray: ...

    def clean(self, values: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class SeriesInfo:
    """What the source says about a series."""

    title: str = ""
    units: str = ""
    code: int | None = None
    """FRED-MD's transformation code."""


@dataclass(frozen=True)
class Derivation:
    """The first of two series minus, or over, the second."""

    parts: tuple[str, str]
    is_ratio: bool


@dataclass(frozen=True, eq=False)
class Panel:
    """Levels on a regular calendar, with each series' transform. Never changed in place.

    Attributes
    ----------
    levels : DataFrame
        A gapless monthly or quarterly PeriodIndex that ends at the origin. A series is NaN before its first
        observation and after its last (the ragged edge), and filled in between. In a monthly panel, a
        quarter's value stands in all three of its own months.
    observed : DataFrame of bool
        Where `levels` was really observed. For a quarter, that is in its last month.
    notes : tuple of str
        What a reader should know about these data, in whole sentences.
    """

    levels: pd.DataFrame
    observed: pd.DataFrame
    transforms: Mapping[str, Transform]
    targets: tuple[str, ...]
    info: Mapping[str, SeriesInfo] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    country: str | None = None
    """US, where the source says so."""
    nber: NberDates = BUILT_IN
    """With their announcements, by which `Chronology` leaves out what was not known at the origin."""
    outliers: Mapping[str, OutlierRule] = field(default_factory=dict)
    """Rules that clean `steps` and `transformed`. Levels and outcomes stay as observed."""
    release_lags: Mapping[str, int] = field(default_factory=dict)
    """For each quarterly series in a monthly panel, the months from a quarter's end until it is known."""
    readings: Mapping[str, Readings] = field(default_factory=dict)
    """For each daily or weekly series, how every month stood on the day that the running one has reached."""
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """The lowest and highest level of the series for which the settings tell."""
    derived: Mapping[str, Derivation] = field(default_factory=dict)
    """The spreads and ratios whose parts are series of the panel too."""

    def __post_init__(self) -> None:
        # However a quarterly series came by its transform, its period before is the quarter before.
        transforms = {
            name: replace(kind, stride=3) if name in self.release_lags else kind
            for name, kind in self.transforms.items()
        }
        object.__setattr__(self, "transforms", transforms)

    @classmethod
    def from_levels(
        cls,
        levels: pd.DataFrame,
        transforms: str | Mapping[str, str] = "yoy_log",
        targets: tuple[str, ...] | None = None,
    ) -> Self:
        """Wrap levels that need no preparation: a gapless PeriodIndex and no interior gaps."""
        names = dict.fromkeys(levels, transforms) if isinstance(transforms, str) else transforms
        chosen = {str(series): TRANSFORMS[names[series]] for series in levels}
        levels = levels.rename(columns=str).astype(float)
        return cls(levels, levels.notna(), chosen, tuple(map(str, targets or levels)))

    @property
    def origin(self) -> pd.Period:
        """The last period with any observation."""
        return self.levels.index[-1]

    @cached_property
    def series(self) -> tuple[str, ...]:
        return tuple(self.levels.columns)

    @cached_property
    def per_year(self) -> int:
        return 4 if self.levels.index.freqstr.startswith("Q") else 12

    @cached_property
    def target_columns(self) -> np.ndarray:
        """Position of each target among the series."""
        return self.levels.columns.get_indexer(self.targets)

    @cached_property
    def logged(self) -> np.ndarray:
        """Whether each series' working values are logs."""
        return np.array([self.transforms[name].log for name in self.series])

    @cached_property
    def quarterly(self) -> np.ndarray:
        """Whether each series is a quarterly one in a monthly panel."""
        return np.array([name in self.release_lags for name in self.series])

    @cached_property
    def skipped(self) -> np.ndarray:
        """Which of (month of the year, series) is never published, as China's output is not for January.

        Such a month is absent from a series' last three years, while each other one is there twice or more.
        """
        rows = len(self.levels) - 1 - self.lags - np.arange(_SKIPPED_YEARS * self.per_year)[:, None]
        columns = np.arange(len(self.series))
        seen = self.observed.to_numpy()[rows.clip(0), columns] & (rows >= 0)
        counts = np.empty((self.per_year, len(columns)), int)
        seasons = (self.levels.index[0].ordinal + rows[: self.per_year]) % self.per_year
        counts[seasons, columns] = seen.reshape(_SKIPPED_YEARS, self.per_year, -1).sum(axis=0)
        return (counts == 0) & (counts != 1).all(axis=0) & ~self.quarterly

    @cached_property
    def filled(self) -> pd.DataFrame:
        """Where a value was due but is missing, so that `levels` holds a fill."""
        return self.levels.notna() & ~self.observed & self.due(self.levels.index)

    @cached_property
    def lags(self) -> np.ndarray:
        """Periods between each series' last level and the origin."""
        return np.argmax(~np.isnan(self.levels.to_numpy()[::-1]), axis=0)

    @cached_property
    def n_nowcast(self) -> int:
        """Periods up to the origin in which some target is not yet released."""
        return int(self.lags[self.target_columns].max())

    @cached_property
    def working(self) -> pd.DataFrame:
        """The levels, logged where the transform takes logs. Models simulate on this scale."""
        values = self.levels.to_numpy(float, copy=True)
        values[:, self.logged] = np.log(values[:, self.logged])
        return self._like_levels(values)

    @cached_property
    def steps(self) -> pd.DataFrame:
        """One-period changes of the working values to learn from; NaN inside long gaps.

        Where no value is `due` the step is zero, and the whole change stands at the next value that is.
        """
        due = self.due(self.levels.index) | self.observed.to_numpy()
        steps = np.diff(self._usable, axis=0, prepend=np.nan)
        sparse = np.flatnonzero(~due.all(axis=0))
        for column in sparse:
            rows, steps[:, column] = due[:, column], np.nan
            steps[rows, column] = np.diff(self._usable[rows, column], prepend=np.nan)
        steps = self._without_outliers(self._like_levels(steps))
        if not len(sparse):
            return steps
        following = pd.DataFrame(np.where(due, steps.notna(), np.nan)).bfill().to_numpy()
        return steps.mask(~due & (following == 1), 0.0)

    @cached_property
    def transformed(self) -> pd.DataFrame:
        """The transformed values to learn from: short gaps are filled, long ones are NaN."""
        return self._without_outliers(self._transform_history(self._usable))

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """The transformed values to score against: NaN wherever an input was filled."""
        return self._transform_history(np.where(self.observed, self.working, np.nan))

    @cached_property
    def target_spreads(self) -> np.ndarray:
        """The standard deviation of each target's transformed values."""
        return np.nanstd(self.transformed.to_numpy()[:, self.target_columns], axis=0)

    @cached_property
    def in_quarters(self) -> Self:
        """A monthly panel as a quarterly one, with every series at its quarters' last months."""
        ends = self.levels.index.month % 3 == 0
        quarters = self.levels.index[ends].asfreq("Q")
        return replace(
            self,
            levels=self.levels[ends].set_axis(quarters),
            observed=self.observed[ends].set_axis(quarters),
            transforms={name: replace(kind, stride=1) for name, kind in self.transforms.items()},
            release_lags={},
            readings={},
        )

    def due(self, periods: pd.PeriodIndex) -> np.ndarray:
        """Which of (period, series) gets a value: not a skipped month, and of a quarter only the last."""
        ends = (periods.asi8[:, None] % 3 == 2) | ~self.quarterly
        return ends & ~self.skipped[periods.asi8 % self.per_year]

    def title(self, name: str) -> str:
        return self.info.get(name, SeriesInfo()).title or name

    def by_transform(self, names: tuple[str, ...]) -> dict[Transform, list[int]]:
        """Group positions in `names` by transform, so that each transform runs once."""
        groups: dict[Transform, list[int]] = {}
        for position, name in enumerate(names):
            groups.setdefault(self.transforms[name], []).append(position)
        return groups

    def only(self, names: Sequence[str]) -> Self:
        """These series alone, all as targets."""
        return replace(self, levels=self.levels[names], observed=self.observed[names], targets=tuple(names))

    def until(self, period: pd.Period) -> Self:
        """Drop the rows after `period`.

        Fills and transforms stay as they were fitted on all rows, so this is no honest past origin.
        `History.at` gives those.
        """
        levels = self.levels.loc[:period]
        unfinished = levels.index.asi8 // 3 == (levels.index[-1].ordinal + 1) // 3
        levels = levels.mask(unfinished[:, None] & self.quarterly)
        readings = {name: one[: len(levels) + 1] for name, one in self.readings.items()}
        return replace(self, levels=levels, observed=self.observed.loc[:period], readings=readings)

    @cached_property
    def _usable(self) -> np.ndarray:
        observed = self.observed.to_numpy()
        rows = np.arange(len(observed))[:, None]
        before = np.maximum.accumulate(np.where(observed, rows, -1))
        after = np.minimum.accumulate(np.where(observed, rows, len(rows))[::-1])[::-1]
        usable = after - before - 1 <= SHORT_GAP
        usable[:, self.quarterly] = after[:, self.quarterly] - rows < 3
        return np.where(usable, self.working, np.nan)

    def _transform_history(self, working: np.ndarray) -> pd.DataFrame:
        values = np.full_like(working, np.nan)
        for transform, columns in self.by_transform(self.series).items():
            changes = transform.apply(working[:, columns], self.per_year)
            values[len(values) - len(changes) :, columns] = changes
        return self._like_levels(values)

    def _without_outliers(self, frame: pd.DataFrame) -> pd.DataFrame:
        if not self.outliers:
            return frame
        values = frame.to_numpy(copy=True)
        for column, name in enumerate(self.series):
            if rule := self.outliers.get(name):
                values[:, column] = rule.clean(values[:, column])
        return self._like_levels(values)

    def _like_levels(self, values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values, self.levels.index, self.levels.columns, copy=False)
