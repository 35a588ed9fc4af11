"""Settings for the published forecast and for the model at its heart."""

from pydantic import Field

from regimecast.settings.section import Names, Section


class RegimeSettings(Section):
    """The forecaster that simulates monthly steps through the map."""

    use_map: bool = True
    """Let each path's place on the map shape its next step."""


class EnsembleSettings(Section):
    """The published combination."""

    members: Names = Field(default=("projection",), min_length=1)
    """Forecasters to combine."""
    record_years: int = Field(default=0, ge=0, le=30)
    """Years before the origin whose errors set the weights. Each refits the members. 0: equal weights."""
