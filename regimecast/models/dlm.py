"""A dynamic linear model of each series' (log) level."""

from functools import partial

import numpy as np

from regimecast.models.one_series import OneSeriesForecaster, Simulator
from regimecast.models.shocks import clipped_steps, linear_simulator
from regimecast.panel import Panel
from regimecast.stats.dlm import DynamicLinearModel


class DLM(OneSeriesForecaster):
    """Extends the filtered level and trend. An extreme step counts as a jump in the level, not as a trend."""

    def fit_series(self, panel: Panel, name: str) -> Simulator:
        steps, excess = (values[~np.isnan(values)] for values in clipped_steps(panel, name))
        levels = np.append(0, steps.cumsum()) - steps.sum()
        model = DynamicLinearModel.fit(levels, self.settings.dlm.structure)
        errors = model.filter(levels)["error"].to_numpy()[1:] + excess
        moments = partial(model.forecast, levels)
        return linear_simulator(moments, errors[~np.isnan(errors)], panel.per_year, doubt_mean=False)
