"""Run named forecasters on one panel, so that one that fails spares the others."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from regimecast.errors import RegimecastError, reason_for
from regimecast.forecast import Forecast
from regimecast.models.forecaster import Forecaster, generator_for
from regimecast.models.registry import make_forecaster
from regimecast.panel import Panel
from regimecast.settings import Settings


@dataclass(frozen=True)
class Attempt:
    """A model's forecast, or the reason why it has none."""

    name: str
    model: Forecaster | None = None
    forecast: Forecast | None = None
    failure: str | None = None


def draw(name: str, model: Forecaster, panel: Panel) -> Forecast:
    """The forecast of a fitted model under its settings' horizon, path count and seed."""
    settings = model.settings
    forecast = model.forecast(settings.horizon, settings.n_paths, generator_for(settings.seed, name, panel))
    with np.errstate(divide="ignore", invalid="ignore"):
        finite = np.isfinite(forecast.working).all() and np.isfinite(forecast.values()).all()
    if not finite:
        raise RegimecastError(f"{name} gave paths that are not finite. Check the data, or leave it out.")
    return forecast


def forecast_with(name: str, panel: Panel, settings: Settings) -> Forecast:
    """Fit the named model and return the forecast that a refresh would give for it."""
    return draw(name, make_forecaster(name, settings).fit(panel), panel)


def attempt_each(names: Iterable[str], panel: Panel, settings: Settings) -> Iterator[Attempt]:
    for name in names:
        try:
            model = make_forecaster(name, settings).fit(panel)
            yield Attempt(name, model, draw(name, model, panel))
        except Exception as error:
            yield Attempt(name, failure=reason_for(error))
