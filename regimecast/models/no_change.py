"""Benchmark: the transformed value stays where it is."""

import numpy as np

from regimecast.models.one_series import OneSeriesForecaster, Simulator
from regimecast.panel import Panel


class NoChange(OneSeriesForecaster):
    """A driftless random walk on the transformed values. Mirrored paths keep its centre on the last one."""

    simulates_changes = False

    def fit_series(self, panel: Panel, name: str) -> Simulator:
        transform, per_year = panel.transforms[name], panel.per_year
        working = panel.working.to_numpy()[:, panel.series.index(name)]
        working = working[~np.isnan(working)]
        values = transform.apply(working, per_year)
        moves = np.diff(values)

        def simulate(n_steps: int, n_paths: int, rng: np.random.Generator) -> np.ndarray:
            walk = rng.choice(moves, (n_steps, n_paths // 2)).cumsum(axis=0)
            walk = np.hstack([walk, -walk, np.zeros((n_steps, n_paths % 2))])
            return transform.invert(values[-1] + walk, working[:, None], per_year)

        return simulate
