"""Settings for the source and for each series."""

from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from regimecast.settings.section import Month, Section, split_names

TransformName = Literal[
    "auto",
    "adf",
    "fred_md",
    "yoy_log",
    "yoy_diff",
    "level",
    "diff",
    "diff2",
    "log",
    "log_diff",
    "log_diff2",
    "log_diff_annualised",
    "growth_diff",
]


class SourceSettings(Section):
    """Where the observations come from."""

    kind: Literal["sample", "file", "fred", "fred-md"] = "sample"
    """The shipped sample, your own files, the FRED API, or a FRED-MD file."""
    path: str | tuple[str, ...] | None = None
    """A file, a folder or a list of files; for fred-md also a URL."""
    start: Month | None = None
    """First month to use. Default: all there are."""
    day_first: bool | None = None
    """Whether 01/02/2024 is 1 February. Needed only where a file does not show it."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark. Needed only where a file does not show it."""
    vintages: bool = False
    """FRED: fetch every past release from ALFRED, so that backtests see the data as first published."""
    known_on: date | None = None
    """FRED: fetch the data as they stood on this day."""
    timeout: float = Field(default=30, gt=0, le=600)
    """Seconds to wait for one reply."""
    retries: int = Field(default=4, ge=0, le=10)
    """Further attempts after a passing fault, with a wait that doubles from one second."""

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path,) if isinstance(self.path, str) else self.path or ()

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if self.kind in ("file", "fred-md") and not self.path:
            raise ValueError(f"a {self.kind} source needs a path. Add source.path.")
        if self.kind in ("sample", "fred") and self.path:
            raise ValueError(
                f"a {self.kind} source reads no path. Set source.kind to file, or drop the path."
            )
        if self.kind != "fred" and (self.vintages or self.known_on):
            raise ValueError("vintages and known_on need kind: fred. For files, name a folder of vintages.")
        return self


class OutlierSettings(Section):
    """Values that models should not learn from. Outcomes and the last level are never changed."""

    rule: Literal["iqr", "sd", "none"] = "iqr"
    """Measure the distance from the median in interquartile ranges or standard deviations."""
    threshold: float | None = Field(default=None, gt=0)
    """The distance past which a value is an outlier. Default: 10 ranges, or 3 standard deviations."""
    replace: Literal["missing", "median"] = "missing"
    """What an outlier becomes."""


class SeriesSettings(Section):
    """How one series is prepared."""

    transform: TransformName = "auto"
    """What is mapped, reported and scored. auto: yoy_log if always positive and not a rate, else yoy_diff."""
    column: str | None = None
    """The source's column or FRED id. Default: the series' own name."""
    spread: tuple[str, str] | None = None
    """Derive the series as the first of two columns minus the second."""
    ratio: tuple[str, str] | None = None
    """Derive the series as the first of two columns over the second."""
    title: str | None = None
    """Shown in the report. Default: the source's."""
    units: str | None = None
    """Shown in the report. Percent marks the series as a rate. Default: the source's."""
    aggregate: Literal["mean", "last", "sum"] = "mean"
    """How daily or weekly values become a month's."""
    release_lag: int = Field(default=1, ge=0, le=12)
    """Months after a quarter's end at which a past origin knows its value."""
    predictor: bool = False
    """Informs the others, but is not forecast unless `targets` names it."""
    bounds: tuple[float | None, float | None] | None = None
    """The lowest and highest level that a forecast may take; null for none. Default: what the past shows."""
    seasonal: Literal["stl", "x13"] | None = None
    """Remove the seasonal pattern."""
    hp: Literal["trend", "cycle"] | None = None
    """Keep only this part of the Hodrick-Prescott filter."""
    outliers: OutlierSettings | None = None
    """Default: as in prepare.outliers."""

    @model_validator(mode="before")
    @classmethod
    def _accept_a_bare_transform(cls, values: Any) -> Any:
        return {"transform": values} if isinstance(values, str) else values

    @model_validator(mode="after")
    def _check_one_origin(self) -> Self:
        if sum(map(bool, (self.column, self.spread, self.ratio))) > 1:
            raise ValueError("column, spread and ratio exclude each other. Keep one.")
        low, high = self.bounds or (None, None)
        if low is not None and high is not None and low >= high:
            raise ValueError(f"bounds run from {low:g} to {high:g}. Put the lower one first.")
        return self

    def inputs(self, name: str) -> tuple[str, ...]:
        """The source's columns that the series called `name` is made from."""
        return self.spread or self.ratio or (self.column or name,)


def series_by_name(series: Any) -> Any:
    """Turn a list of names into a mapping, and names that YAML read as numbers into text."""
    series = split_names(series)
    if isinstance(series, list | tuple) and not any(isinstance(name, dict | list) for name in series):
        series = dict.fromkeys(series)
    return {str(name): how for name, how in series.items()} if isinstance(series, dict) else series


NamedSeries = Annotated[dict[str, SeriesSettings], BeforeValidator(series_by_name), Field(min_length=1)]
"""Settings by series name. A plain list of names will do."""


class PrepareSettings(Section):
    """Preparation that applies to the whole panel."""

    transform: TransformName = "auto"
    """The transform of every series that names none."""
    outliers: OutlierSettings | None = None
    """The outlier rule of every series that names none. Default: keep all values."""
    imputation: Literal["median", "em"] = "median"
    """How the map fills months in which a series has no value."""
