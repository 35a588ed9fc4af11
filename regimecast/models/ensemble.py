"""The published forecast: a weighted combination of other forecasters' joint paths."""

import logging
from copy import copy
from typing import Self

import numpy as np

from regimecast.errors import RegimecastError, reason_for
from regimecast.forecast import Forecast
from regimecast.models.coherence import made_coherent, with_parts
from regimecast.models.forecaster import Forecaster
from regimecast.models.registry import make_forecaster
from regimecast.models.run import attempt_each
from regimecast.panel import Panel
from regimecast.settings import Settings
from regimecast.settings.ensemble import RegimeSettings
from regimecast.stats.proper_scores import crps_of_ordered

FEWEST_PATHS = 100
"""Enough to measure a member's centre and spread, or its past error."""
FEWEST_YEARS = 3
"""Of each target, before a past origin."""
MAX_POWER = 10

log = logging.getLogger(__name__)


class Ensemble(Forecaster):
    """Each member supplies its weight's share of the paths, moved to the weighted mean centre and spread.

    Unlike plain pooling, this does not widen the bands where members disagree, and unlike averaging paths
    it does not narrow them. Every path keeps its member's dependence across periods and series.

    Attributes
    ----------
    members_ : dict
        The fitted members, by name.
    weights_ : dict
        Their weights, which add up to 1.
    failures_ : dict
        Why each member that could not be fitted was left out. Each is also logged as a warning.
    """

    def fit(self, panel: Panel) -> Self:
        self.panel_, panel = panel, with_parts(panel)
        self.wide_panel_ = panel
        self.members_: dict[str, Forecaster] = {}
        self.failures_: dict[str, str] = {}
        for name in self.settings.ensemble.members:
            try:
                self.members_[name] = make_forecaster(name, self.settings).fit(panel)
            except Exception as error:
                self.failures_[name] = reason_for(error)
        _report(self.failures_, panel, survivors=len(self.members_))
        weights = learn_weights(list(self.members_), panel, self.settings)
        self.weights_ = dict(zip(self.members_, weights.tolist(), strict=True))
        return self

    def updated(self, panel: Panel) -> Self:
        model = copy(self)
        model.panel_, panel = panel, with_parts(panel)
        model.wide_panel_ = panel
        model.members_ = {name: member.updated(panel) for name, member in self.members_.items()}
        return model

    def forecast(self, horizon: int, n_paths: int, rng: np.random.Generator) -> Forecast:
        weights = self.weights_
        while True:
            shares = np.array(list(weights.values())) / sum(weights.values())
            counts = np.diff(np.rint(shares.cumsum() * n_paths).astype(int), prepend=0)
            samples, failures = [], {}
            for name, count in zip(weights, counts, strict=True):
                try:
                    samples.append(self._sample(name, horizon, max(count, FEWEST_PATHS), rng))
                except Exception as error:
                    failures[name] = reason_for(error)
            if not failures:
                break
            _report(failures, self.panel_, survivors=len(samples))
            weights = {name: weight for name, weight in weights.items() if name not in failures}
        working = combine(samples, shares, counts).take(rng.permutation(n_paths), axis=-1)
        wide = made_coherent(Forecast(self.wide_panel_, working.transpose(2, 0, 1))).working
        return Forecast(
            self.panel_, wide[:, -(self.panel_.n_nowcast + horizon) :, : len(self.panel_.targets)]
        )

    def _sample(self, name: str, horizon: int, n_paths: int, rng: np.random.Generator) -> np.ndarray:
        working = self.members_[name].forecast(horizon, n_paths, rng).working
        if not np.isfinite(working).all():
            raise RegimecastError("Its paths are not finite.")
        return working.transpose(1, 2, 0)


def combine(samples: list[np.ndarray], weights: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Join `counts` paths of each (step, series, path) sample, at their weighted mean centre and spread."""
    if len(samples) == 1:
        return samples[0][..., : counts[0]]
    # Measured from one path, so that a value on which all paths agree comes back exactly.
    base = samples[0][..., :1]
    samples = [sample - base for sample in samples]
    centres = np.array([sample.mean(axis=-1, keepdims=True) for sample in samples])
    for sample, own_centre in zip(samples, centres, strict=True):
        sample -= own_centre
    spreads = np.array([np.abs(sample).mean(axis=-1, keepdims=True) for sample in samples])
    stretches = np.tensordot(weights, spreads, axes=1) / np.where(spreads > 0, spreads, np.inf)
    parts = [
        sample[..., :count] * stretch
        for sample, count, stretch in zip(samples, counts, stretches, strict=True)
    ]
    return np.concatenate(parts, axis=-1) + (base + np.tensordot(weights, centres, axes=1))


def learn_weights(names: list[str], panel: Panel, settings: Settings) -> np.ndarray:
    """Weights from the errors of the last `ensemble.record_years`, each year forecast from its eve.

    A weight is a power of the member's inverse CRPS, as a geometric mean over the targets. The power grows
    with the years, so that a short record tells only a clearly worse member apart. A year in which a member
    fails is not counted.
    """
    # A map for each past origin would cost more than all the rest, and hardly changes `regime`'s error.
    replay = settings.model_copy(
        update={"horizon": panel.per_year, "n_paths": FEWEST_PATHS, "regime": RegimeSettings(use_map=False)}
    )
    actuals = np.where(panel.observed, panel.working, np.nan)[:, panel.target_columns]
    losses = []
    for years in range(1, settings.ensemble.record_years + 1 if len(names) > 1 else 0):
        end = max(len(actuals) - years * panel.per_year, 0)
        if (~np.isnan(actuals[:end])).sum(axis=0).min() < FEWEST_YEARS * panel.per_year:
            break
        attempts = attempt_each(names, panel.until(panel.levels.index[end - 1]), replay)
        year = [_loss(one.forecast, actuals[end : end + panel.per_year]) for one in attempts if one.forecast]
        if len(year) == len(names):
            losses.append(year)
    totals = np.sum(losses, axis=0) if losses else np.zeros((len(names), 0))
    totals = totals[:, (totals > 0).all(axis=0)]
    if not totals.size:
        return np.full(len(names), 1 / len(names))
    log_losses = np.log(totals).mean(axis=1)
    weights = np.exp(min(2 * len(losses), MAX_POWER) * (log_losses.min() - log_losses))
    return weights / weights.sum()


def _loss(forecast: Forecast, actuals: np.ndarray) -> np.ndarray:
    """Each target's CRPS on the working scale, summed over the periods that were observed."""
    ordered = np.sort(forecast.working[:, forecast.panel.n_nowcast :].transpose(1, 2, 0))
    return np.nansum(crps_of_ordered(ordered, actuals), axis=0)


def _report(failures: dict[str, str], panel: Panel, survivors: int) -> None:
    if not survivors:
        reasons = " ".join(dict.fromkeys(failures.values()))
        raise RegimecastError(f"Every member of the ensemble failed ({', '.join(failures)}). {reasons}")
    for name, reason in failures.items():
        log.warning("The ensemble at %s leaves out %s. %s", panel.origin, name, reason)
