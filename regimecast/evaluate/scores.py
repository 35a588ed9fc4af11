"""Scores of one forecast against what happened."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from regimecast.evaluate.summary import ROUNDING
from regimecast.forecast import QUANTILE_COLUMNS, QUANTILES, Forecast, quantiles_of_ordered
from regimecast.panel import Panel
from regimecast.panel.transforms import Transform
from regimecast.stats.proper_scores import crps_of_ordered, energy_score, pinball

SCORE_COLUMNS = ["actual", "mean", "crps", *QUANTILE_COLUMNS, "point", "pit"]


def outcomes_under(
    truth: Panel, transforms: Mapping[str, Transform], periods: pd.PeriodIndex
) -> pd.DataFrame:
    """What happened to some series in some periods, under the given transforms; NaN where unknown."""
    other = {name: kind for name, kind in transforms.items() if truth.transforms.get(name, kind) != kind}
    if other:
        truth = replace(truth, transforms={**truth.transforms, **other})
    # A series that later went negative has no outcome under a log.
    with np.errstate(invalid="ignore", divide="ignore"):
        return truth.outcomes.reindex(index=periods, columns=list(transforms))


def in_transforms_of(truth: Panel, forecast: Forecast) -> Forecast:
    """Restate a forecast whose automatic transforms, chosen at its origin, are not today's."""
    panel = forecast.panel
    transforms = {
        **panel.transforms,
        **{name: truth.transforms[name] for name in forecast.series if name in truth.series},
    }
    if transforms == panel.transforms:
        return forecast
    working = forecast.working.copy(order="K")
    np.exp(working, out=working, where=panel.logged[panel.target_columns])
    panel = replace(panel, transforms=transforms)
    np.log(working, out=working, where=panel.logged[panel.target_columns])
    return Forecast(panel, working, forecast.states)


def actuals_for(forecast: Forecast, truth: Panel) -> np.ndarray:
    """Outcomes of shape (n_steps, n_targets), on the forecast's transformed scale."""
    transforms = {name: forecast.panel.transforms[name] for name in forecast.series}
    return outcomes_under(truth, transforms, forecast.periods).to_numpy()


def score_rows(forecast: Forecast, actuals: np.ndarray, mae_metric: str) -> dict[str, np.ndarray]:
    """Labels and `SCORE_COLUMNS` for each unreleased value. Scores are NaN where the outcome is."""
    ordered, actual = forecast.ordered_rows(), actuals[forecast.unknown]
    quantiles = dict(zip(QUANTILE_COLUMNS, quantiles_of_ordered(ordered, QUANTILES).T, strict=True))
    centres = {"mean": ordered.mean(axis=1), "median": quantiles["q50"]}
    # Ties count half, so that a forecast with atoms is not read as biased.
    below = _n_leading(ordered < actual[:, None]) + _n_leading(ordered <= actual[:, None])
    return {
        **forecast.row_labels(),
        "actual": actual,
        "mean": centres["mean"],
        "crps": crps_of_ordered(ordered, actual),
        **quantiles,
        "point": modes(ordered) if mae_metric == "mode" else centres[mae_metric],
        "pit": np.where(np.isnan(actual), np.nan, below / (2 * forecast.n_paths)),
    }


def _n_leading(flags: np.ndarray) -> np.ndarray:
    """Each row's count of flags that all come first. Finding their end is much faster than adding them up."""
    return np.where(flags[:, -1], flags.shape[1], flags.argmin(axis=1))


def modes(ordered: np.ndarray) -> np.ndarray:
    """Each sorted row's most frequent value or, if values hardly repeat, its densest fifth's middle."""
    n = ordered.shape[1]
    value, count = stats.mode(ordered.round(10), axis=1)
    width = n // 5
    start = (ordered[:, width:] - ordered[:, : n - width]).argmin(axis=1)
    return np.where(count > max(n // 50, 2), value, ordered[np.arange(len(ordered)), start + width // 2])


def energy_scores(forecast: Forecast, actuals: np.ndarray) -> np.ndarray:
    """The joint score at each horizon from 1, in standard deviations of the values known at the origin.

    A series without an outcome is left out of that horizon, and one that has never varied of all.
    """
    panel = forecast.panel
    actuals = actuals[panel.n_nowcast :]
    known = panel.target_spreads > ROUNDING * np.abs(actuals)
    weights = known / np.where(known, panel.target_spreads, 1)
    pairing = np.random.default_rng(0).permutation(forecast.n_paths)
    # A horizon at a time, which keeps the work in the processor's cache.
    scores = [
        energy_score((paths - actual[:, None]) * weight[:, None], pairing) if weight.any() else np.nan
        for paths, actual, weight in zip(
            forecast.paths.transpose(1, 2, 0), np.nan_to_num(actuals), weights, strict=True
        )
    ]
    return np.array(scores)


def crps_from_quantiles(table: pd.DataFrame) -> np.ndarray:
    """CRPS of rows that kept only their quantiles, by the trapezoid rule."""
    losses = pinball(table[QUANTILE_COLUMNS].to_numpy(), table["actual"].to_numpy(), QUANTILES)
    return 2 * losses.sum(axis=1) / (len(QUANTILES) + 1)
