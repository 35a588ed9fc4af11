"""What must hold on every published path: each series' limits, and each spread's or ratio's definition."""

from dataclasses import replace

import numpy as np

from regimecast.forecast import Forecast
from regimecast.models.economy.limits import working_limits
from regimecast.panel import Panel


def with_parts(panel: Panel) -> Panel:
    """The panel with the parts of its derived targets as further targets."""
    parts = (part for name in panel.targets if name in panel.derived for part in panel.derived[name].parts)
    targets = tuple(dict.fromkeys((*panel.targets, *parts)))
    return panel if targets == panel.targets else replace(panel, targets=targets)


def made_coherent(forecast: Forecast) -> Forecast:
    """Bring unreleased values within their limits, and compute each derived series whose parts are there."""
    panel, names = forecast.panel, forecast.series
    low, high = working_limits(panel)[:, panel.target_columns]
    working = forecast.working.copy(order="K")
    unreleased = forecast.horizons[:, None] > -panel.lags[panel.target_columns]
    np.clip(working, np.where(unreleased, low, -np.inf), np.where(unreleased, high, np.inf), out=working)

    def level(name: str) -> np.ndarray:
        values = working[..., names.index(name)]
        return np.exp(values) if panel.transforms[name].log else values

    for name, how in panel.derived.items():
        if {name, *how.parts} <= set(names):
            first, second = map(level, how.parts)
            with np.errstate(divide="ignore", invalid="ignore"):
                values = first / second if how.is_ratio else first - second
                values = np.log(values) if panel.transforms[name].log else values
            # Where a part's zero leaves it undefined, the series keeps its own path.
            column = names.index(name)
            np.copyto(working[..., column], values, where=np.isfinite(values) & unreleased[:, column])
    return replace(forecast, working=working)
