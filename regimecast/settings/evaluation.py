"""Settings for scoring forecasts against outcomes."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from regimecast.settings.section import Month, Section


class ExPostSettings(Section):
    """One forecast over a held-out window."""

    origin: Month | None = None
    """Last month before the window. Default: one horizon before the end."""
    in_sample: bool = False
    """Fit the map and the chain on the window too, as the HVT article does. Flatters msm."""


class BacktestSettings(Section):
    """Forecasts from rolling origins."""

    start: Month | None = None
    """First origin. Default: 15 years before the last, or as early as the history allows."""
    end: Month | None = None
    """Last origin. Default: one horizon, at most a year, before the end."""
    step: int | None = Field(default=None, ge=1)
    """Periods between origins. Default: a quarter; a refresh widens it to bound its work."""
    window: int | None = Field(default=None, ge=20)
    """Periods of history that each fit sees. Default: all up to the origin."""

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.start and self.end and self.start > self.end:
            raise ValueError(f"start {self.start} is after end {self.end}. Swap them.")
        return self


class RecessionSettings(Section):
    """Recessions to shade and to forecast."""

    dates: Literal["auto", "nber", "none"] | tuple[tuple[Month, Month], ...] = "auto"
    """auto: NBER's for US sources, else none. Or your own list of [peak, trough] months."""
    yield_curve: str | tuple[str, str] = ("GS10", "TB3MS")
    """The term spread that warns of recessions: one series, or a long and a short rate."""

    def uses_nber(self, country: str | None) -> bool:
        return self.dates == "nber" or (self.dates == "auto" and country == "US")


class TuneSettings(Section):
    """The search that `regimecast tune` runs."""

    grid: dict[str, tuple[Any, ...]] | None = None
    """Values to try for each dotted setting. Default: the settings that move the model's forecast."""
    model: str = "ensemble"
    """The forecaster whose error decides."""
    max_trials: int = Field(default=12, ge=1, le=1000)
    """A larger grid is sampled at random."""
    holdout: float = Field(default=1 / 3, gt=0, lt=1)
    """Share of the latest origins kept out of the selection, for reporting."""
