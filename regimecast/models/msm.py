"""The Monte Carlo chain over the map's cells, whose centroids are its forecasts."""

from typing import Self

import numpy as np

from regimecast.forecast import Forecast
from regimecast.markov.simulation import simulate
from regimecast.markov.state_map import StateMap, map_states
from regimecast.models.forecaster import Forecaster
from regimecast.panel import Panel
from regimecast.stats.conditioning import condition


class MSM(Forecaster):
    """Moves from the origin's cell as the economy has moved before. Horizon 1 is one move."""

    def fit(self, panel: Panel, state_map: StateMap | None = None) -> Self:
        """Fit the map, or take one. A map that has seen periods after the origin makes this in-sample."""
        self.panel_, self.state_map_ = panel, state_map or map_states(panel, self.settings)
        if self.settings.msm.repair:
            self.matrix_ = self.state_map_.repair(self.settings.msm.n_neighbours).matrix
        else:
            self.matrix_ = self.state_map_.transitions.matrix
        self.centroids_ = self.state_map_.centroids[list(panel.targets)].to_numpy()
        return self

    def forecast(self, horizon: int, n_paths: int, rng: np.random.Generator) -> Forecast:
        panel = self.panel_
        states = simulate(self.matrix_, self._cell(periods_ago=0), horizon, n_paths, rng)
        values = self.centroids_[states - 1]
        if not panel.n_nowcast:
            return Forecast.from_transformed(panel, values, states)

        released = panel.working.to_numpy()[-panel.n_nowcast :, panel.target_columns]
        nowcast = condition(self._recent_paths(n_paths, rng), Forecast(panel, released[None]).values()[0])
        forecast = Forecast.from_transformed(panel, np.concatenate([nowcast, values], axis=1), states)
        # The way through the transform and back costs the last digits.
        np.copyto(forecast.working[:, : panel.n_nowcast], released, where=~np.isnan(released))
        return forecast

    def _cell(self, periods_ago: int) -> int:
        cells = self.state_map_.states["cell"]
        return cells.iloc[max(cells.index.searchsorted(self.panel_.origin - periods_ago, "right") - 1, 0)]

    def _recent_paths(self, n_paths: int, rng: np.random.Generator) -> np.ndarray:
        """Transformed paths through the ragged edge, from the last period with every target released."""
        n_steps, state_map = self.panel_.n_nowcast, self.state_map_
        states = simulate(self.matrix_, self._cell(periods_ago=n_steps), n_steps, n_paths, rng)
        # A few centroids alone are perfectly correlated, and regression on them would run wild.
        features = state_map.features[list(self.panel_.targets)].to_numpy()
        within_cells = features - self.centroids_[state_map.states["cell"] - 1]
        return self.centroids_[states - 1] + rng.choice(within_cells, states.shape)
