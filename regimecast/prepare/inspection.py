"""What `regimecast inspect` shows about each series."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy.stats import kruskal

from regimecast.panel import Panel
from regimecast.prepare.gaps import span
from regimecast.prepare.history import History
from regimecast.prepare.outliers import OutlierRule
from regimecast.prepare.stationarity import adf_pvalue, adf_transform, autocorrelations

SEASONAL_LEVEL = 0.001
_SEASONAL_YEARS = 20


def inspect_series(history: History, names: Collection[str] | None = None) -> pd.DataFrame:
    """Return a row for each series of the latest panel, or for those in `names`.

    `gaps` and `outliers` hold periods. Outliers are one-period changes, under the series' own rule or else
    ten interquartile ranges. `adf_p` tests the transformed values, `adf_rule` is the
    transform that the ADF rule would choose, and `seasonal_p` tests whether changes differ by season.
    """
    panel = history.latest
    rows = {}
    for recipe in history.recipes:
        name = recipe.name
        if names is not None and name not in names:
            continue
        stride = 3 if name in panel.release_lags else 1
        covered = span(panel.levels[name].to_numpy())
        observed = panel.observed[name].iloc[covered][::-stride][::-1]
        steps = panel.working[name][observed.index].diff().dropna()
        changes = panel.transformed[name][observed.index].dropna().to_numpy()
        levels = panel.levels[name][observed.index].to_numpy()
        rows[name] = {
            "frequency": recipe.frequency,
            "first": observed.index[0],
            "last": observed.index[-1],
            "gaps": tuple(panel.filled.index[panel.filled[name]]),
            "outliers": tuple(steps.index[panel.outliers.get(name, OutlierRule()).find(steps.to_numpy())]),
            "transform": panel.transforms[name].name,
            "adf_p": adf_pvalue(changes) if len(changes) >= 8 else np.nan,
            "adf_rule": adf_transform(levels, not recipe.takes_logs(levels, panel.per_year // stride)),
            "seasonal_p": _seasonal_pvalue(steps.iloc[-_SEASONAL_YEARS * panel.per_year // stride :]),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("series")


def correlogram(changes: np.ndarray, panel: Panel) -> pd.DataFrame:
    """Autocorrelations over two years, or one row of NaN if the values do not vary."""
    if len(changes) < 8 or np.ptp(changes) <= 1e-10 * np.abs(changes).max():
        return pd.DataFrame(np.nan, [1], ["acf", "pacf", "ljung_box", "p_value"])
    return autocorrelations(changes, 2 * panel.per_year)


def _seasonal_pvalue(steps: pd.Series) -> float:
    """The Kruskal-Wallis test, which a few huge changes do not sway."""
    if np.ptp(steps) <= 1e-10 * steps.abs().max():
        return 1.0
    return float(kruskal(*(season.to_numpy() for _, season in steps.groupby(steps.index.month))).pvalue)
