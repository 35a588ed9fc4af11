"""Simulates monthly steps from today's actual values, moving through the map of states."""

from dataclasses import replace
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from regimecast.forecast import Forecast
from regimecast.markov.state_map import StateMap, map_states
from regimecast.models.stepwise import StepwiseForecaster
from regimecast.panel import Panel

REACH = 0.3
"""The mean squared distance in z-scores over which two cells' kinship falls by a factor of e."""
ANYWHERE = 60.0
"""What the draw from all periods counts for, in periods spent in the path's own cell."""


class Regime(StepwiseForecaster):
    """Places each path on the map at every step, and favours the shocks that followed cells near its own."""

    @property
    def uses_map(self) -> bool:
        return self.settings.regime.use_map

    def fit(self, panel: Panel) -> Self:
        super().fit(panel)
        if self.uses_map:
            self.map_ = map_states(panel, self.settings)
            self.chances_ = _chances(self.map_, self.pool_)
        return self

    def forecast(self, horizon: int, n_paths: int, rng: np.random.Generator) -> Forecast:
        pool = self.pool_
        if not self.uses_map:
            return self.as_forecast(
                self.simulate(horizon, n_paths, rng, lambda _: rng.choice(pool, n_paths)), horizon
            )

        # Cell c's chances add up from c to c + 1, so one search serves paths in any cell.
        ladder, visited = self.chances_.cumsum(), []

        def draw(working: np.ndarray) -> np.ndarray:
            visited.append(self._locate(working))
            return pool[ladder.searchsorted(visited[-1] - 1 + rng.random(n_paths)) % len(pool)]

        working = self.simulate(horizon, n_paths, rng, draw)
        return self.as_forecast(working, horizon, np.transpose([*visited, self._locate(working)][-horizon:]))

    def _locate(self, working: np.ndarray) -> np.ndarray:
        """Each path's cell in the last period of (period, series, path) working values."""
        panel = self.start_.panel
        values = np.empty(working.shape[1:])
        for transform, columns in panel.by_transform(panel.series).items():
            # Only the periods that the transform reads, as if they were a year apart.
            inputs = [working[-1 - lag, columns] for lag in reversed(transform.lags(panel.per_year))]
            per_year = 1 if transform.yearly else panel.per_year // transform.stride
            values[columns] = replace(transform, stride=1).apply(np.array(inputs), per_year)[0]
        return self.map_.locate(values.T)


class RegimeWithoutMap(Regime):
    """The same model with every past period equally likely, to show what the map adds."""

    @property
    def uses_map(self) -> bool:
        return False


def _chances(state_map: StateMap, pool: np.ndarray) -> np.ndarray:
    """The chance of drawing each pooled period's shocks from each cell, (n_cells, n_pool)."""
    centroids = state_map.hvt.space_.z_scores(state_map.centroids.to_numpy())
    kinship = np.exp(-cdist(centroids, centroids, "sqeuclidean") / centroids.shape[1] / REACH)
    cells = state_map.states["cell"].reindex(state_map.panel.levels.index, fill_value=0).to_numpy()
    before = cells[pool - 1]
    weights = kinship[:, before - 1] * (before > 0) + ANYWHERE / len(pool)
    return weights / weights.sum(axis=1, keepdims=True)
