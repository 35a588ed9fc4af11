"""What a source yields: raw values at their own frequency, with past releases where it has them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from regimecast.panel import SeriesInfo
from regimecast.panel.nber import NberDates


@dataclass(frozen=True, eq=False)
class RawSeries:
    """One series. Without `published`, each date appears once and no value is missing.

    Attributes
    ----------
    dates : ndarray of datetime64[D]
        In rising order.
    published : ndarray of datetime64[D], optional
        The day from which each row held. A date then has a row for each revision, oldest first,
        and NaN withdraws it.
    archived : bool
        The rows hold every release since the first, as in ALFRED. Otherwise the series is known
        only on the days in `published`.
    """

    dates: np.ndarray
    values: np.ndarray
    info: SeriesInfo = field(default_factory=SeriesInfo)
    published: np.ndarray | None = None
    archived: bool = False

    @classmethod
    def from_vintages(cls, vintages: Sequence[tuple[np.datetime64, "RawSeries"]]) -> Self:
        """Keep what changed between copies of a series, each paired with the day of its release."""
        days, copies = zip(*sorted(vintages, key=lambda pair: pair[0]), strict=True)
        dates = np.unique(np.concatenate([copy.dates for copy in copies]))
        grid = np.full((len(dates), len(copies)), np.nan)
        for column, copy in enumerate(copies):
            grid[np.searchsorted(dates, copy.dates), column] = copy.values
        before = np.column_stack([np.full(len(dates), np.nan), grid[:, :-1]])
        changed = (grid != before) & ~(np.isnan(grid) & np.isnan(before))
        changed[:1] = True  # Every release leaves a row, so that its day is on record.
        rows, columns = np.nonzero(changed)
        return cls(dates[rows], grid[changed], copies[-1].info, np.array(days, "datetime64[D]")[columns])

    @cached_property
    def releases(self) -> np.ndarray:
        """The distinct days in `published`."""
        return np.array([], "datetime64[D]") if self.published is None else np.unique(self.published)

    def release_in(self, first: np.datetime64, last: np.datetime64) -> np.datetime64 | None:
        """The newest release that is known to have been current on a day from `first` to `last`."""
        earlier = self.releases[self.releases <= last]
        return earlier[-1] if len(earlier) and (self.archived or earlier[-1] >= first) else None

    def known_on(self, day: np.datetime64 | None = None) -> "RawSeries":
        """One value a date, as it stood on `day`. Default: in the newest release."""
        if self.published is None:
            return self
        known = self if day is None else self.published_by(day)
        newest = np.ones(len(known.dates), bool)
        newest[:-1] = known.dates[1:] != known.dates[:-1]
        newest &= ~np.isnan(known.values)
        return RawSeries(known.dates[newest], known.values[newest], self.info)

    def published_by(self, day: np.datetime64) -> Self:
        return self if self.published is None else self.where(self.published <= day)

    def where(self, keep: np.ndarray) -> Self:
        published = None if self.published is None else self.published[keep]
        return replace(self, dates=self.dates[keep], values=self.values[keep], published=published)

    def to_pandas(self) -> pd.Series:
        """The newest values, by date."""
        newest = self.known_on()
        return pd.Series(newest.values, pd.DatetimeIndex(newest.dates, name="date"))


@dataclass(frozen=True, eq=False)
class Observations:
    """Everything that one fetch returned."""

    series: Mapping[str, RawSeries]
    description: str = ""
    """Where the data came from, in one line."""
    notes: tuple[str, ...] = ()
    country: str | None = None
    historical: bool = False
    """The data are a sample that ends years ago."""
    vintage: str | None = None
    """The month of a downloaded FRED-MD file, as YYYY-MM. A snapshot keeps it only in `description`."""
    passed_over: tuple[str, ...] = ()
    """The parts of files that hold no series, for `inspect`. A snapshot does not keep them."""
    nber: NberDates | None = None
    """The recession dates, if FRED brought them up to date."""

    def to_frame(self) -> pd.DataFrame:
        """The newest values, with a row for each date and a column for each series."""
        return pd.DataFrame({name: series.to_pandas() for name, series in self.series.items()})


def first_conflict(dates: np.ndarray, values: np.ndarray) -> int | None:
    """In values sorted by date, the first that the next one contradicts."""
    clashes = np.flatnonzero((dates[1:] == dates[:-1]) & (values[1:] != values[:-1]))
    return int(clashes[0]) if len(clashes) else None
