"""From one series' observations up to an origin to its levels and its transform."""

import numpy as np
import pandas as pd

from regimecast.errors import RegimecastError
from regimecast.panel.transforms import FRED_MD_CODES, TRANSFORMS, Transform
from regimecast.prepare.decomposition import hp_filter, stl_adjust, x13_adjust
from regimecast.prepare.gaps import bridge, span
from regimecast.prepare.recipes import Recipe
from regimecast.prepare.stationarity import adf_transform


def fit_quarters(recipe: Recipe, values: np.ndarray, index: pd.PeriodIndex) -> tuple[np.ndarray, Transform]:
    """Fit a quarterly series that stands at its quarters' last months, and give it all three months."""
    first_end = 2 - index[0].ordinal % 3
    quarters, transform = fit_series(recipe, values[first_end::3], index[first_end::3].asfreq("Q"))
    return np.append(quarters.repeat(3), [np.nan] * 2)[2 - first_end :][: len(values)], transform


def fit_series(recipe: Recipe, values: np.ndarray, index: pd.PeriodIndex) -> tuple[np.ndarray, Transform]:
    """Fill, adjust and filter a series and choose its transform, from `values` alone."""
    how = recipe.how
    name: str = FRED_MD_CODES[recipe.info.code or 1] if how.transform == "fred_md" else how.transform
    log = TRANSFORMS[name].log if name in TRANSFORMS else False
    if name not in TRANSFORMS or how.hp == "cycle":
        log = recipe.takes_logs(values, 12 if index.freqstr == "M" else 4)
    elif log:
        _check_domain(recipe.name, name, values, index)

    levels = bridge(values, log)
    if how.seasonal or how.hp:
        levels = _decompose(recipe, levels, index, log)
    if name == "auto":
        name = "level" if how.hp == "cycle" else "yoy_log" if log else "yoy_diff"
    elif name == "adf":
        name = adf_transform(levels[span(levels)], is_rate=not log)
    _check_domain(recipe.name, name, levels, index)
    return levels, TRANSFORMS[name]


def _decompose(recipe: Recipe, levels: np.ndarray, index: pd.PeriodIndex, log: bool) -> np.ndarray:
    rows = span(levels)
    series = pd.Series(levels[rows], index[rows], name=recipe.name)
    if recipe.how.seasonal:
        series = (stl_adjust if recipe.how.seasonal == "stl" else x13_adjust)(series, log)
    if recipe.how.hp:
        trend, cycle = hp_filter(series, log)
        series = trend if recipe.how.hp == "trend" else cycle
    result = np.full(len(levels), np.nan)
    result[rows] = series
    return result


def _check_domain(series: str, transform: str, values: np.ndarray, index: pd.PeriodIndex) -> None:
    if TRANSFORMS[transform].log:
        outside, needs = values <= 0, "takes logs"
    elif transform == "growth_diff":
        outside, needs = values == 0, "divides by it"
    else:
        return
    if outside.any():
        row = outside.argmax()
        raise RegimecastError(
            f"{series} is {values[row]:g} in {index[row]}, but {transform} {needs}. "
            "Correct the value, or use the transform yoy_diff."
        )
