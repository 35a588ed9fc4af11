"""Settings for the source and for each series."""

from typing import Literal

from regimecast.settings.section import Section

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


class SeriesSettings(Section):
    """How one series is prepared."""

    transform: TransformName = "auto"
    """What is mapped, reported and scored. auto: yoy_log if always positive and not a rate, else yoy_diff."""


class PrepareSettings(Section):
    """Preparation that applies to the whole panel."""

    imputation: Literal["median", "em"] = "median"
    """How the map fills months in which a series has no value."""
