"""hmix as a forecaster: past blocks of steps, weighted by a hidden Markov model and smoothed by a mixture."""

import numpy as np

from regimecast.models.one_series import OneSeriesForecaster, Simulator, own_steps
from regimecast.panel import Panel
from regimecast.stats.hidden_blocks import HiddenBlocks
from regimecast.stats.mixture import Mixture
from regimecast.stats.support import Support


class Hmix(OneSeriesForecaster):
    """Each step follows its mixture, fitted on the working scale. The sampled blocks link the steps by rank."""

    def fit_series(self, panel: Panel, name: str) -> Simulator:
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
            paths = blocks.sample_levels(last, logged, support, n_steps, n_paths, rng)
            if logged:
                smooth = support.nearest(np.exp(Mixture.fit(np.log(paths)).even_sample(n_paths)))
            else:
                smooth = Mixture.fit(paths, support).even_sample(n_paths)
            np.put_along_axis(paths, paths.argsort(axis=0, kind="stable"), smooth, axis=0)
            return (np.log(paths / last) if logged else paths - last).T

        return simulate
