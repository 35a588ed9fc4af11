"""Settings for a what-if forecast."""

from typing import Self

from pydantic import Field, model_validator

from regimecast.settings.section import Month, Section


class Assumption(Section):
    """What one series is assumed to do. Give one of level, change_pct, change and hold."""

    series: str
    by: Month | None = None
    """The month it is reached, or held through. Default: the end of the horizon."""
    level: float | None = None
    """The level in that month."""
    change_pct: float | None = Field(default=None, gt=-100)
    """Per cent above the latest level."""
    change: float | None = None
    """Units above the latest level."""
    hold: bool = False
    """Stays at the latest level in every month."""

    @model_validator(mode="after")
    def _check_one_kind(self) -> Self:
        if sum(value is not None for value in (self.level, self.change_pct, self.change)) + self.hold != 1:
            raise ValueError(f"give {self.series} exactly one of level, change_pct, change and hold.")
        return self


class Shock(Section):
    """A one-off jump on top of the baseline, which later months carry forward. Give change_pct or change."""

    series: str
    month: Month | None = None
    """When it happens. Default: the first forecast month."""
    change_pct: float | None = Field(default=None, gt=-100)
    """Per cent above the baseline."""
    change: float | None = None
    """Units above the baseline."""

    @model_validator(mode="after")
    def _check_one_kind(self) -> Self:
        if (self.change_pct is None) == (self.change is None):
            raise ValueError(f"give the shock to {self.series} either change_pct or change.")
        return self


class ScenarioSettings(Section):
    """Assumptions to condition the published forecast on."""

    assume: tuple[Assumption, ...] = ()
    """Assumed paths."""
    shocks: tuple[Shock, ...] = ()
    """One-off level shocks."""
    start_regime: int | None = Field(default=None, ge=1)
    """Number of the regime whose momentum the forecast starts with."""
