"""The contract that every forecaster meets."""

from abc import ABC, abstractmethod
from typing import Self
from zlib import crc32

import numpy as np

from regimecast.forecast import Forecast
from regimecast.panel import Panel
from regimecast.settings import Settings


class Forecaster(ABC):
    """The constructor stores settings, `fit` learns from a panel alone, and `forecast` draws joint paths."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()

    @abstractmethod
    def fit(self, panel: Panel) -> Self:
        """Learn from a panel that may have late starters and a ragged edge."""

    @abstractmethod
    def forecast(self, horizon: int, n_paths: int, rng: np.random.Generator) -> Forecast:
        """Simulate the targets' unreleased periods and `horizon` periods after the origin."""

    def updated(self, panel: Panel) -> Self:
        """Return a copy that keeps what was learned but starts from newer data on the same series.

        This tells news from refitting. A model that cannot part the two learns afresh.
        """
        return type(self)(self.settings).fit(panel)


def generator_for(seed: int, model: str, panel: Panel) -> np.random.Generator:
    """Random numbers for one model at one origin, the same whatever else runs and in whatever order."""
    return np.random.default_rng([seed, crc32(model.encode()), panel.origin.year, panel.origin.month])
