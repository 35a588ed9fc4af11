"""Settings for the published forecast and for the model at its heart."""

from regimecast.settings.section import Section


class RegimeSettings(Section):
    """The forecaster that simulates monthly steps through the map."""

    use_map: bool = True
    """Let each path's place on the map shape its next step."""


class EnsembleSettings(Section):
    """The published combination."""

    members: tuple[str, ...] = ("regime", "autoregression")
    """Forecasters to combine."""
