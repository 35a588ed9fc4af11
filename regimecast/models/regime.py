"""The whole-economy model, with paths that move through the map of states."""

from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from regimecast.forecast import Forecast
from regimecast.markov.state_map import StateMap, map_states
from regimecast.models.projection import Projection
from regimecast.panel import Panel


class Regime(Projection):
    """Places each path on the map at every step, and favours the errors that followed cells near its own."""

    def fit(self, panel: Panel) -> Self:
        super().fit(panel)
        if self.settings.regime.use_map:
            self.map_ = map_states(panel, self.settings)
            self.chances_ = _chances(self.map_, self.economy_.chances())
        return self

    def forecast(self, horizon: int, n_paths: int, rng: np.random.Generator) -> Forecast:
        if not self.settings.regime.use_map:
            return super().forecast(horizon, n_paths, rng)

        # Cell c's chances add up from c to c + 1, so one search serves paths in any cell.
        ladder, monthly = self.chances_.cumsum(), self.economy_.signals.panel.series

        def draw(working: np.ndarray) -> np.ndarray:
            cells = self._locate(working, monthly)
            return ladder.searchsorted(cells - 1 + rng.random(len(cells))) % self.chances_.shape[1]

        working = self.simulate(horizon, n_paths, rng, draw)
        stops = range(len(working) - horizon + 1, len(working) + 1)
        states = [self._locate(working[:stop], self.panel_.series) for stop in stops]
        return self.as_forecast(working, horizon, np.transpose(states))

    def _locate(self, working: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
        """Each path's cell in the last period of these series' (period, series, path) working values."""
        panel = self.panel_
        values = np.full((len(panel.series), working.shape[-1]), np.nan)
        places = panel.levels.columns.get_indexer(names)
        for transform, columns in panel.by_transform(names).items():
            inputs = working[-1 - transform.lags(panel.per_year)[-1] :, columns]
            values[places[columns]] = transform.apply(inputs, panel.per_year)[-1]
        return self.map_.locate(values.T)


def _chances(state_map: StateMap, anywhere: np.ndarray) -> np.ndarray:
    """The chance of drawing each past period's errors from each cell, (n_cells, n_periods).

    Half of the draws ignore the map. The others follow the kinship of the cells, which falls by a factor of e
    over the usual squared distance from a cell to the nearest tenth of the others.
    """
    centroids = state_map.hvt.space_.z_scores(state_map.centroids.to_numpy())
    distances = cdist(centroids, centroids, "sqeuclidean")
    kinship = np.exp(-distances / (np.quantile(distances[distances > 0], 0.1) if distances.any() else 1))
    cells = state_map.states["cell"].reindex(state_map.panel.levels.index, fill_value=0).to_numpy()
    before = np.r_[0, cells[:-1]]
    near = (kinship[:, before - 1] * (before > 0) + 1e-12) * anywhere
    return (near / near.sum(axis=1, keepdims=True) + anywhere) / 2
