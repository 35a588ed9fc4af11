"""A factor-augmented autoregression of each target."""

from typing import Self

import numpy as np
import pandas as pd

from regimecast.models.direct import DirectForecaster
from regimecast.panel import Panel
from regimecast.stats.factor_autoregression import FactorAutoregression
from regimecast.stats.factors import Factors


class Factor(DirectForecaster):
    """Up to a year of own lags, and the factors of the whole panel that add to them.

    `regressions_[target][horizon]` holds each fitted regression.
    """

    def fit(self, panel: Panel) -> Self:
        self.regressions_: dict[str, dict[int, FactorAutoregression]] = {name: {} for name in panel.targets}
        self._shared: dict[int, tuple[Factors, np.ndarray]] = {}
        return super().fit(panel)

    def regress(self, name: str, steps: pd.Series, horizon: int) -> tuple[float, pd.Series]:
        options = self.settings.factor
        factors = Factors(options.method, options.count, options.variance)
        regression = FactorAutoregression(factors, options.selection, horizon, self.panel_.per_year)
        self.regressions_[name][horizon] = regression.fit(self.predictors_, steps, self._shared)
        return regression.forecast_, regression.cv_errors_
