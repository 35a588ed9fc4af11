"""The published forecast: a combination of other forecasters."""

from typing import Self

import numpy as np

from regimecast.forecast import Forecast
from regimecast.models.forecaster import Forecaster
from regimecast.models.registry import make_forecaster
from regimecast.panel import Panel


class Ensemble(Forecaster):
    """Pools the members' paths."""

    def fit(self, panel: Panel) -> Self:
        self.panel_ = panel
        self.members_ = [make_forecaster(n, self.settings).fit(panel) for n in self.settings.ensemble.members]
        return self

    def forecast(self, horizon: int, n_paths: int, rng: np.random.Generator) -> Forecast:
        paths = np.stack([member.forecast(horizon, n_paths, rng).working for member in self.members_])
        return Forecast(self.panel_, paths[np.arange(n_paths) % len(paths), np.arange(n_paths)])
