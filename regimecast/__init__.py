"""Monthly macro forecasts on a map of the economy's states."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that the command line starts without NumPy or scikit-learn.
_EXPORTS = {
    "Analysis": "regimecast.refresh.analysis",
    "COVLMC": "regimecast.markov.variable_length.covlmc",
    "Forecast": "regimecast.forecast",
    "HVT": "regimecast.hvt.estimator",
    "HiddenMixture": "regimecast.stats.hidden_mixture",
    "Panel": "regimecast.panel",
    "RegimecastError": "regimecast.errors",
    "Settings": "regimecast.settings",
    "VLMC": "regimecast.markov.variable_length.vlmc",
    "load_settings": "regimecast.settings.load",
    "make_forecaster": "regimecast.models.registry",
}

__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'regimecast' has no attribute {name!r}")
    return getattr(import_module(_EXPORTS[name]), name)


def __dir__() -> list[str]:
    return __all__
