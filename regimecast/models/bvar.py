"""A Bayesian VAR of all the series' (log) levels."""

from typing import Self

import numpy as np

from regimecast.errors import RegimecastError
from regimecast.forecast import Forecast
from regimecast.models.forecaster import Forecaster
from regimecast.panel import Panel
from regimecast.stats.bvar import BayesianVAR

MAX_SERIES = 60
"""Time grows with the cube of the count."""


class BVAR(Forecaster):
    """A year of lags and one more. `var_` is the fitted `BayesianVAR`."""

    def fit(self, panel: Panel) -> Self:
        if len(panel.series) > MAX_SERIES:
            raise RegimecastError(
                f"bvar takes up to {MAX_SERIES} series, and these data have {len(panel.series)}. "
                "Choose fewer under `series`, or use `factor` or `penalized`."
            )
        self.panel_, steps = panel, panel.steps.to_numpy()[1:]
        n_lags = max(1, min(panel.per_year + 1, (len(steps) - panel.lags.max()) // 4))
        self.var_ = BayesianVAR(n_lags, panel.per_year).fit(steps)
        return self

    def forecast(self, horizon: int, n_paths: int, rng: np.random.Generator) -> Forecast:
        panel = self.panel_
        n_steps, columns = panel.n_nowcast + horizon, panel.target_columns
        steps = self.var_.simulate(horizon, n_paths, rng)[:, -n_steps:, columns]
        unknown = np.arange(1 - panel.n_nowcast, horizon + 1)[:, None] > -panel.lags[columns]
        released = panel.working.iloc[:, columns].ffill().to_numpy()
        start = released[np.minimum(np.arange(n_steps) - panel.n_nowcast, -1)]
        return Forecast(panel, start + (steps * unknown).cumsum(axis=1))
