"""The name of each model. A model's file is imported only when it runs."""

from __future__ import annotations

from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from regimecast.errors import RegimecastError, suggest

if TYPE_CHECKING:
    from regimecast.markov.regime_model import RegimeModel
    from regimecast.models.forecaster import Forecaster
    from regimecast.settings import Settings

BUILT_IN = {
    "ensemble": "regimecast.models.ensemble:Ensemble",
    "regime": "regimecast.models.regime:Regime",
    "regime_no_map": "regimecast.models.projection:Projection",
    "projection": "regimecast.models.projection:Projection",
    "msm": "regimecast.models.msm:MSM",
    "no_change": "regimecast.models.no_change:NoChange",
    "drift": "regimecast.models.drift:Drift",
    "autoregression": "regimecast.models.autoregression:Autoregression",
    "hmix": "regimecast.models.hmix:Hmix",
    "dlm": "regimecast.models.dlm:DLM",
    "arma": "regimecast.models.arma:ARMA",
    "garch": "regimecast.models.garch:GARCH",
    "penalized": "regimecast.models.penalized:Penalized",
    "factor": "regimecast.models.factor:Factor",
    "bvar": "regimecast.models.bvar:BVAR",
}
ADDED = tuple(entry_points(group="regimecast.models"))
"""The forecasters that other installed packages offer."""
FORECASTERS = BUILT_IN | {entry.name: entry.value for entry in ADDED}
PUBLISHED = "ensemble"
CHAIN = "msm"
BENCHMARKS = ("no_change", "drift", "autoregression")
YARDSTICK = "drift"
"""The benchmark that headline comparisons use."""

REGIME_MODELS = {
    "chain": "regimecast.markov.first_order:FirstOrderChain",
    "vlmc": "regimecast.markov.regime_memory:RegimeVLMC",
    "covlmc": "regimecast.markov.regime_memory:RegimeCOVLMC",
    "persistence": "regimecast.markov.regime_model:Persistence",
    "long_run": "regimecast.markov.regime_model:LongRunFrequencies",
}
REGIME_BENCHMARKS = ("chain", "persistence", "long_run")


def compared_models(settings: Settings) -> tuple[str, ...]:
    """Every forecaster that a run compares, the published one first."""
    check_model_names(settings)
    return tuple(dict.fromkeys((PUBLISHED, *settings.models, *BENCHMARKS)))


def check_model_names(settings: Settings) -> None:
    _check_added_names()
    for key, names, known in (
        ("models", settings.models, list(FORECASTERS)),
        ("ensemble.members", settings.ensemble.members, [name for name in FORECASTERS if name != PUBLISHED]),
        ("tune.model", [settings.tune.model], list(FORECASTERS)),
        ("regime_models", settings.regime_models, list(REGIME_MODELS)),
    ):
        for name in names:
            if name not in known:
                raise RegimecastError(f"Settings: {key} cannot hold {name}. {suggest(name, known)}")


def _check_added_names() -> None:
    """One name for two models would put the scores of one on the record of the other."""
    names = [*BUILT_IN, *(entry.name for entry in ADDED)]
    for entry in ADDED:
        if names.count(entry.name) > 1:
            raise RegimecastError(
                f"{entry.value} is installed as the model {entry.name}, but that name is taken. "
                "Rename its entry point, and install it again."
            )


def make_forecaster(name: str, settings: Settings | None = None) -> Forecaster:
    """Return the unfitted forecaster of that name."""
    if name not in FORECASTERS:
        raise RegimecastError(f"There is no model {name}. {suggest(name, FORECASTERS)}")
    return resolve_name(FORECASTERS[name])(settings)


def make_regime_model(name: str, settings: Settings | None = None) -> RegimeModel:
    """Return the unfitted regime model of that name."""
    if name not in REGIME_MODELS:
        raise RegimecastError(f"There is no regime model {name}. {suggest(name, REGIME_MODELS)}")
    return resolve_name(REGIME_MODELS[name])(settings)
