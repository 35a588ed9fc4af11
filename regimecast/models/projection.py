"""Regresses the coming months' change straight on today's signals, and replays past runs of shocks."""

from typing import Self

import numpy as np

from regimecast.forecast import Forecast
from regimecast.models import priors
from regimecast.models.stepwise import StepwiseForecaster
from regimecast.panel import Panel
from regimecast.stats.averages import mean_of, without_nan
from regimecast.stats.shrinkage import shrunk_slopes

PULL_SHARE = 0.75
"""How much of the step model's pull from the panel's cycle the direct forecasts take over."""


class Projection(StepwiseForecaster):
    """Direct forecasts of the next four months (or quarter) and the next year, joined by the step model.

    Where `regime` iterates one step and draws each month anew, this one is fitted to the horizon and takes
    a year of shocks in their true order. They therefore err differently.
    """

    def fit(self, panel: Panel) -> Self:
        super().fit(panel)
        signals = self.start_.signals
        totals = np.pad(without_nan(signals.clipped).cumsum(axis=1), ((0, 0), (1, 0)))
        gaps = np.pad(np.isnan(signals.clipped).cumsum(axis=1), ((0, 0), (1, 0)))
        self.slopes_ = {}
        for span, prior in ((panel.per_year // 3, priors.MONTHS), (panel.per_year, priors.YEAR)):
            outcomes = (totals[:, span:] - totals[:, :-span]) / span - signals.drift[:, :-span]
            weights = np.where(
                gaps[:, span:] == gaps[:, :-span], signals.weights[:, : outcomes.shape[1]], np.nan
            )
            # Overlapping outcomes count once between them.
            weights = without_nan(weights / (span * mean_of(weights * outcomes**2) + 1e-6))
            self.slopes_[span] = shrunk_slopes(
                signals.terms[..., :-span],
                outcomes,
                weights,
                prior.typical,
                prior.penalties(signals.persistence),
                1.3,
            )
        return self

    def expected_changes(self, n_steps: int) -> np.ndarray:
        start, spans = self.start_, list(self.slopes_)
        changes = super().expected_changes(max(n_steps, spans[-1]))
        pulled = PULL_SHARE * self.pulled_changes(spans[-1])
        corrections = [
            span * (start.drift + np.vecdot(slopes, start.terms)) + pulled[:, span - 1] - changes[:, span - 1]
            for span, slopes in self.slopes_.items()
        ]
        shares = [np.interp(np.arange(1, n_steps + 1), [0, *spans], knots) for knots in np.eye(3)[1:]]
        return changes[:, :n_steps] + np.transpose(corrections) @ shares

    def forecast(self, horizon: int, n_paths: int, rng: np.random.Generator) -> Forecast:
        per_year, n_pool = self.start_.panel.per_year, len(self.pool_)
        n_steps = self.start_.news.shape[1] + horizon
        # Evenly spread starts: a random sample of a few hundred years would only add noise.
        evenly = (np.arange(n_paths) + rng.random()) * n_pool // n_paths
        starts = [rng.permutation(evenly.astype(int)) for _ in range(0, n_steps, per_year)]
        periods = (self.pool_[(starts[step // per_year] + step) % n_pool] for step in range(n_steps))
        return self.as_forecast(self.simulate(horizon, n_paths, rng, lambda _: next(periods)), horizon)
