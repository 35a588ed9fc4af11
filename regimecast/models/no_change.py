"""Benchmark: the transformed value stays where it is."""

import numpy as np

from regimecast.models.one_series import OneSeriesForecaster, Simulator
from regimecast.panel import Panel


class NoChange(OneSeriesForecaster):
    """A driftless random walk on the transformed values. Mirrored paths keep its centre on the last one."""

    simulates_changes = False

    def fit_series(self, panel: Panel, name: str) -> Simulator:
        transform, per_year = panel.transforms[name], panel.per_year
        column = panel.series.index(name)
        working = panel.working.to_numpy()[:, column]
        working = working[~np.isnan(working)]
        latest = transform.apply(working, per_year)[-1]
        moves = np.diff(panel.transformed.to_numpy()[:, column])
        moves = moves[~np.isnan(moves)]

        def simulate(n_steps: int, n_paths: int, rng: np.random.Generator) -> np.ndarray:
            walk = rng.choice(moves, (n_steps, n_paths // 2)).cumsum(axis=0)
            walk = np.hstack([walk, -walk, np.zeros((n_steps, n_paths % 2))])
            return transform.invert(latest + walk, working[:, None], per_year)

        return simulate
