"""Settings for the econometric model families."""

from regimecast.settings.section import Section


class DLMSettings(Section):
    """The dynamic linear model."""


class ARMASettings(Section):
    """The ARMA model of monthly steps."""


class PenalizedSettings(Section):
    """Penalized regression on the whole panel."""


class FactorSettings(Section):
    """The factor-augmented autoregression."""
