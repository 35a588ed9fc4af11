"""Benchmark: a random walk with drift on the (log) levels."""

import numpy as np

from regimecast.models.one_series import OneSeriesForecaster, Simulator, own_steps
from regimecast.panel import Panel


class Drift(OneSeriesForecaster):
    """Adds up steps drawn from the series' own history, whose mean is the drift."""

    def fit_series(self, panel: Panel, name: str) -> Simulator:
        steps = own_steps(panel, name)

        def simulate(n_steps: int, n_paths: int, rng: np.random.Generator) -> np.ndarray:
            return rng.choice(steps, (n_steps, n_paths)).cumsum(axis=0)

        return simulate
