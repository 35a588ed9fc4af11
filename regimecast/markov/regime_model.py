"""Models of the regime sequence: their contract, and the three that every other is scored beside."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
import pandas as pd

from regimecast.panel import Panel
from regimecast.settings import Settings


class RegimeModel(ABC):
    """Forecasts which regime the economy will be in."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()

    def fit(self, regimes: pd.Series, n_regimes: int, panel: Panel) -> Self:
        """Learn from regime numbers (1 to `n_regimes`) on a PeriodIndex that may have gaps.

        The panel ends at the same origin and offers covariates.
        """
        self.regimes_, self.n_regimes_ = regimes, n_regimes
        self.frequencies_ = np.bincount(regimes - 1, minlength=n_regimes) / len(regimes)
        return self

    @abstractmethod
    def probabilities(self, horizon: int, rng: np.random.Generator) -> np.ndarray:
        """Return P(regime at t+h | data through t) for h = 1..horizon, of shape (horizon, n_regimes)."""


class Persistence(RegimeModel):
    """Today's regime lasts."""

    def probabilities(self, horizon: int, rng: np.random.Generator) -> np.ndarray:
        return np.tile(np.eye(self.n_regimes_)[self.regimes_.iloc[-1] - 1], (horizon, 1))


class LongRunFrequencies(RegimeModel):
    """Each regime is as likely as it has been common."""

    def probabilities(self, horizon: int, rng: np.random.Generator) -> np.ndarray:
        return np.tile(self.frequencies_, (horizon, 1))
