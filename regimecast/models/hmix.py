"""hmix as a forecaster: past blocks of steps, weighted by a hidden Markov model and smoothed by a mixture."""

import numpy as np

from regimecast.models.one_series import OneSeriesForecaster, Simulator, own_steps
from regimecast.models.shocks import check_history
from regimecast.panel import Panel
from regimecast.stats.hidden_blocks import HiddenBlocks
from regimecast.stats.mixture import Mixture
from regimecast.stats.support import Support


class Hmix(OneSeriesForecaster):
    """Each step follows its mixture, fitted on the working scale. Sampled blocks link the steps by rank."""

    def fit_series(self, panel: Panel, name: str) -> Simulator:
        check_history(panel, name)
        options, training_rng = self.settings.hmix, np.random.default_rng(self.settings.seed)
        blocks = HiddenBlocks.fit(
            own_steps(panel, name),
            options.block_length or self.settings.horizon,
            training_rng,
            **options.model_dump(exclude={"block_length"}),
        )
        released = panel.levels[name][panel.observed[name]].to_numpy()
        last, support, logged = released[-1], Support.of(released), panel.transforms[name].log

        def simulate(n_steps: int, n_paths: int, rng: np.random.Generator) -> np.ndarray:
            changes = blocks.sample_returns(n_steps, n_paths, rng).cumsum(axis=1)
            smooth = Mixture.fit(changes).even_sample(n_paths)
            np.put_along_axis(changes, changes.argsort(axis=0, kind="stable"), smooth, axis=0)
            # Held at zero, not redrawn: keeping only rising paths would lift a rate that rests on its floor.
            levels = support.nearest(last * np.exp(changes) if logged else last + changes)
            return (np.log(levels / last) if logged else levels - last).T

        return simulate
