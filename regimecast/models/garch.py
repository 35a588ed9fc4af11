"""An ARMA model of each series' steps, whose errors follow GARCH(1,1)."""

import numpy as np
from scipy.linalg import toeplitz

from regimecast.models.arma import ARMA, fit_steps
from regimecast.models.one_series import Simulator, own_steps
from regimecast.models.shocks import clip_extremes, resample
from regimecast.panel import Panel
from regimecast.stats.garch import GARCHProcess

MIN_GARCH_STEPS = 100
"""With fewer, the fitted variance tends to die away along the paths, so the arma model's bands are used."""


class GARCH(ARMA):
    """The variance moves along each path, driven by resampled standardised errors."""

    def fit_series(self, panel: Panel, name: str) -> Simulator:
        if len(own_steps(panel, name)) < MIN_GARCH_STEPS:
            return super().fit_series(panel, name)
        process, steps, errors = fit_steps(panel, name, self.settings.arma.order)
        errors = clip_extremes(errors)
        volatility = GARCHProcess.fit(errors)
        variances = volatility.variances(errors)
        pool = (errors - volatility.offset) / np.sqrt(np.where(variances > 0, variances, 1))[:-1]
        # With a variance over 1, the paths' variance could grow without bound.
        pool /= pool.std() or 1

        def simulate(n_steps: int, n_paths: int, rng: np.random.Generator) -> np.ndarray:
            shocks = volatility.scale_shocks(resample(pool, (n_steps, n_paths), rng), variances[-1])
            response = np.tril(toeplitz(process.impulse_response(n_steps).cumsum()))
            return process.forecast(steps, n_steps)[0].cumsum()[:, None] + response @ shocks

        return simulate
