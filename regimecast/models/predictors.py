"""The whole panel as a complete table of stationary predictors."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from regimecast.panel import Panel, SeriesInfo
from regimecast.panel.transforms import FRED_MD_CODES, TRANSFORMS, Transform
from regimecast.prepare.imputation import impute
from regimecast.prepare.outliers import OutlierRule

MIN_VALUES = 4


def predictor_table(panel: Panel, imputation: Literal["median", "em"] = "median") -> pd.DataFrame:
    """Return a row for each period, with each series' newest value as of then.

    A series that is published late is shifted by its lag, so the past rows are as stale as the last one.
    One that is over a year late, constant, or has barely begun is left out. Values more than ten
    interquartile ranges from the median are imputed like holes, as in FRED-MD.
    """
    transforms = {name: _stationary_transform(panel, name) for name in panel.series}
    with np.errstate(divide="ignore", invalid="ignore"):
        values = replace(panel, transforms=transforms).transformed.to_numpy()
    source_rows = np.arange(len(values))[:, None] - panel.lags
    # A quarter's value stands in all its months, but was not known before the last of them.
    source_rows -= panel.quarterly * ((source_rows + panel.levels.index[0].ordinal + 1) % 3)
    values = np.take_along_axis(values, source_rows.clip(0), axis=0)
    values[(source_rows < 0) | np.isinf(values)] = np.nan
    table = pd.DataFrame(
        np.apply_along_axis(OutlierRule().clean, 0, values), panel.levels.index, panel.series
    )
    usable = (panel.lags <= panel.per_year) & (table.count() >= MIN_VALUES) & (table.max() > table.min())
    return impute(table.loc[:, usable], imputation)


def _stationary_transform(panel: Panel, name: str) -> Transform:
    """FRED-MD's code where it applies, else the series' own transform, or its steps if that is yearly."""
    code, own = panel.info.get(name, SeriesInfo()).code, panel.transforms[name]
    if code in FRED_MD_CODES:
        coded = TRANSFORMS[FRED_MD_CODES[code]]
        if not coded.log or panel.levels[name].min() > 0:
            return coded
    return TRANSFORMS["log_diff" if own.log else "diff"] if own.yearly else own
