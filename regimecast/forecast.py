"""The forecast: joint sample paths, from which every published figure derives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, Self

import numpy as np
import pandas as pd

from regimecast.panel import Panel

Scale = Literal["transformed", "level"]
SCALES: tuple[Scale, ...] = ("transformed", "level")
QUANTILES = tuple(percent / 100 for percent in range(5, 100, 5))
QUANTILE_COLUMNS = [f"q{round(100 * level):02d}" for level in QUANTILES]


@dataclass(frozen=True, eq=False)
class Forecast:
    """Joint sample paths of a panel's targets.

    Attributes
    ----------
    panel : Panel
        What was known at the origin.
    working : ndarray of shape (n_paths, panel.n_nowcast + horizon, n_targets)
        Paths on the scale of `Panel.working`. The first `n_nowcast` steps lie at or before the origin;
        there, a series that is already released has its actual value on every path. A quarterly series is
        read in each quarter's last month.
    states : ndarray of shape (n_paths, horizon), optional
        Cell ids, where the model moves on the map.
    """

    panel: Panel
    working: np.ndarray
    states: np.ndarray | None = None

    @classmethod
    def from_transformed(cls, panel: Panel, values: np.ndarray, states: np.ndarray | None = None) -> Self:
        """Rebuild working paths from transformed ones of the same shape."""
        past, steps = _past(panel), values.transpose(1, 2, 0)
        working = np.empty(steps.shape)
        for transform, columns in panel.by_transform(panel.targets).items():
            working[:, columns] = transform.invert(steps[:, columns], past[:, columns], panel.per_year)
        return cls(panel, working.transpose(2, 0, 1), states)

    @property
    def origin(self) -> pd.Period:
        return self.panel.origin

    @property
    def series(self) -> tuple[str, ...]:
        return self.panel.targets

    @property
    def n_paths(self) -> int:
        return len(self.working)

    @property
    def horizon(self) -> int:
        return self.working.shape[1] - self.panel.n_nowcast

    @property
    def horizons(self) -> np.ndarray:
        """Periods after the origin for each step; nowcasts are 0 and below."""
        return np.arange(1 - self.panel.n_nowcast, self.horizon + 1)

    @property
    def periods(self) -> pd.PeriodIndex:
        return _calendar(self.origin, self.horizon, self.working.shape[1])[0]

    @property
    def unknown(self) -> np.ndarray:
        """Which of (step, target) is due and not yet released. Only these are shown and scored."""
        unreleased = self.horizons[:, None] > -self.panel.lags
        return (unreleased & self.panel.due(self.periods))[:, self.panel.target_columns]

    @property
    def paths(self) -> np.ndarray:
        """Transformed paths after the origin, of shape (n_paths, horizon, n_targets)."""
        return self.values()[:, self.panel.n_nowcast :]

    def values(self, scale: Scale = "transformed") -> np.ndarray:
        """Paths on a scale, nowcast steps included, in the shape of `working`.

        The level is NaN in a month for which a series is never published.
        """
        if scale == "transformed":
            return self._transformed
        levels, panel = self.held.copy(order="K"), self.panel
        levels[:, panel.skipped[self.periods.asi8 % panel.per_year][:, panel.target_columns]] = np.nan
        return np.exp(levels, out=levels, where=panel.logged[panel.target_columns])

    def ordered_rows(self, scale: Scale = "transformed") -> np.ndarray:
        """Each unreleased value's sample in rising order, a row for each of `row_labels`."""
        samples = self.values(scale).transpose(1, 2, 0)[self.unknown]
        samples.sort(axis=-1)
        return samples

    def quantiles(self, levels: Sequence[float] = QUANTILES, scale: Scale = "transformed") -> np.ndarray:
        """Quantiles of shape (n_steps, n_targets, n_levels), nowcast steps included."""
        return quantiles_of_ordered(np.sort(self.values(scale).transpose(1, 2, 0)), levels)

    def probability(
        self, event: Callable[[dict[str, pd.DataFrame]], Sequence[bool]], scale: Scale = "transformed"
    ) -> float:
        """Share of paths on which `event` holds. It gets a (path, period) table for each series.

        >>> forecast.probability(lambda paths: paths["UNRATE"].max(axis=1) > 5, "level")
        """
        values = self.values(scale)
        tables = {
            name: pd.DataFrame(values[..., i], columns=self.periods) for i, name in enumerate(self.series)
        }
        return float(np.mean(event(tables)))

    def to_frame(self, scale: Scale = "transformed") -> pd.DataFrame:
        """Mean and quantiles of each unreleased value, one a row."""
        ordered = self.ordered_rows(scale)
        quantiles = dict(zip(QUANTILE_COLUMNS, quantiles_of_ordered(ordered, QUANTILES).T, strict=True))
        return pd.DataFrame({**self.row_labels(), "scale": scale, "mean": ordered.mean(-1), **quantiles})

    def row_labels(self) -> dict[str, np.ndarray]:
        """Origin, horizon, date and series of each unreleased value. Dates are the starts of periods."""
        step, column = np.nonzero(self.unknown)
        dates = _calendar(self.origin, self.horizon, self.working.shape[1])[1]
        return {
            "origin": np.full(len(step), self.origin.start_time.to_datetime64()),
            "horizon": self.horizons[step],
            "date": dates[step],
            "series": np.array(self.series, dtype=object)[column],
        }

    @cached_property
    def held(self) -> np.ndarray:
        """The working paths, with each quarter's value in all of its months, as in the panel."""
        quarterly = self.panel.quarterly[self.panel.target_columns]
        if not quarterly.any():
            return self.working
        months, working = self.periods.asi8, self.working.copy(order="K")
        ends = np.minimum(months + 2 - months % 3, months[-1]) - months[0]
        working[..., quarterly] = working[..., quarterly][:, ends]
        return working

    @cached_property
    def _transformed(self) -> np.ndarray:
        past, steps = _past(self.panel), self.held.transpose(1, 2, 0)
        values, per_year = np.empty(steps.shape), self.panel.per_year
        # One series at a time, which keeps the work in the processor's cache.
        joined = np.empty((len(past) + len(steps), self.n_paths))
        for column, name in enumerate(self.series):
            transform = self.panel.transforms[name]
            joined[: len(past)], joined[len(past) :] = past[:, column], steps[:, column]
            values[:, column] = transform.apply(joined[len(past) - transform.lags(per_year)[-1] :], per_year)
        return values.transpose(2, 0, 1)


def forecast_table(model: str, forecast: Forecast) -> pd.DataFrame:
    """One model's rows of forecast.parquet."""
    table = pd.concat([forecast.to_frame(scale) for scale in SCALES], ignore_index=True)
    table.insert(0, "model", model)
    return table


def quantiles_of_ordered(ordered: np.ndarray, levels: Sequence[float]) -> np.ndarray:
    """Interpolated quantiles of samples sorted along the last axis, which `np.quantile` would sort again."""
    position = np.asarray(levels) * (ordered.shape[-1] - 1)
    below = np.floor(position).astype(int)
    low, high = ordered[..., below], ordered[..., np.ceil(position).astype(int)]
    return low + (position - below) * (high - low)


@lru_cache(maxsize=8)
def _calendar(origin: pd.Period, horizon: int, n_steps: int) -> tuple[pd.PeriodIndex, np.ndarray]:
    """The steps' periods and their first days, which all models of an origin share."""
    periods = pd.period_range(end=origin + horizon, periods=n_steps)
    return periods, periods.to_timestamp().to_numpy()


def _past(panel: Panel) -> np.ndarray:
    """The targets' working values in the year before the first step, as (period, target, 1)."""
    end = len(panel.levels) - panel.n_nowcast
    return panel.working.to_numpy()[max(end - panel.per_year, 0) : end, panel.target_columns, None]
