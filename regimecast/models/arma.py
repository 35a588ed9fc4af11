"""An ARMA model of each series' steps."""

import numpy as np

from regimecast.errors import RegimecastError
from regimecast.models.one_series import OneSeriesForecaster, Simulator
from regimecast.models.shocks import clipped_steps, linear_simulator
from regimecast.panel import Panel
from regimecast.stats.arma import ARMAProcess


class ARMA(OneSeriesForecaster):
    """ARIMA(p, 1, q) with drift on the (log) levels. Order [0, 0] is a random walk."""

    def fit_series(self, panel: Panel, name: str) -> Simulator:
        process, steps, errors = fit_steps(panel, name, self.settings.arma.order)

        def moments(n_steps: int) -> tuple[np.ndarray, np.ndarray]:
            response = process.impulse_response(n_steps).cumsum()
            return process.forecast(steps, n_steps)[0].cumsum(), np.cumsum(response**2)

        return linear_simulator(moments, errors, panel.per_year)


def fit_steps(
    panel: Panel, name: str, order: tuple[int, int] | None
) -> tuple[ARMAProcess, np.ndarray, np.ndarray]:
    """Return the process of a target's clipped steps, those steps, and the errors on the real ones."""
    steps, excess = (values[~np.isnan(values)] for values in clipped_steps(panel, name))
    try:
        process = ARMAProcess.fit(steps, order)
    except RegimecastError as error:
        raise RegimecastError(f"{name} up to {panel.origin}: {error} Or lower arma.order.") from None
    # Errors in the fitted sample understate new ones, by Akaike's final prediction error.
    n_terms = 1 + len(process.ar) + len(process.ma)
    optimism = np.sqrt((len(steps) + n_terms) / (len(steps) - n_terms))
    return process, steps, optimism * process.residuals(steps) + excess
