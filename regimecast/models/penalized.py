"""Penalized regression of each target on the whole panel."""

from typing import Self

import pandas as pd

from regimecast.models.direct import DirectForecaster
from regimecast.panel import Panel
from regimecast.stats.lags import future_mean
from regimecast.stats.penalized import PenalizedRegression

OWN_WINDOWS = {12: (1, 3, 12), 4: (1, 4)}
STEPS_PER_WINDOW = 30
"""The history that each unpenalized term needs. Without it, the term is shrunk like any other."""


class Penalized(DirectForecaster):
    """The target's own recent mean steps enter unshrunk, so the panel has to add something to them.

    `regressions_[target][horizon]` holds each fitted regression.
    """

    def fit(self, panel: Panel) -> Self:
        self.regressions_: dict[str, dict[int, PenalizedRegression]] = {name: {} for name in panel.targets}
        return super().fit(panel)

    def regress(self, name: str, steps: pd.Series, horizon: int) -> tuple[float, pd.Series]:
        own = {
            f"{name}, mean of last {window}": steps.rolling(window, min_periods=1).mean()
            for window in OWN_WINDOWS[self.panel_.per_year]
        }
        table = pd.concat([self.predictors_, pd.DataFrame(own).fillna(steps.mean())], axis=1)
        regression = PenalizedRegression(
            **dict(self.settings.penalized),
            horizon=horizon,
            unpenalized=list(own)[: steps.count() // STEPS_PER_WINDOW],
        )
        regression.fit(table, future_mean(steps.to_numpy(), horizon))
        self.regressions_[name][horizon] = regression
        return regression.predict(table.iloc[-1:])[0], regression.cv_errors_
