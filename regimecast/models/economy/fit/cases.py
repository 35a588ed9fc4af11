"""Forecasting problems to learn from: random panels of FRED-MD's series, at every month."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from regimecast.errors import RegimecastError
from regimecast.panel import Panel
from regimecast.panel.transforms import FRED_MD_CODES, TRANSFORMS
from regimecast.settings.load import load_settings
from regimecast.sources.fetch import fetch

YEARS_OF_HISTORY = (4, 8, 15, 25, 35, 50)
N_SERIES = (4, 20)
SHARE_DISGUISED = 0.15
"""Of the series get added noise, and as many another form; of the panels are made quarterly.

Users' data are often noisier than those of the US, and policy rates move in steps.
"""


@dataclass(frozen=True)
class Case:
    panel: Panel
    changes: np.ndarray
    """Of the working values over the next year, (n_series, per_year); NaN where unknown."""


@dataclass(frozen=True)
class Archive:
    levels: pd.DataFrame
    logged: np.ndarray
    """Whether FRED-MD's code takes logs."""

    @classmethod
    def read(cls, path: Path) -> Self:
        observations = fetch(load_settings(path))
        codes = [series.info.code for series in observations.series.values()]
        if None in codes:
            raise RegimecastError(
                f"{path} has no row of transformation codes. Use a FRED-MD file as published."
            )
        logged = np.array([TRANSFORMS[FRED_MD_CODES[code or 1]].log for code in codes])
        return cls(observations.to_frame().to_period("M").resample("M").asfreq(), logged)

    def origins(self, last_outcome: pd.Period) -> pd.PeriodIndex:
        """Those whose year ahead ends by `last_outcome`."""
        return pd.period_range(self.levels.index[0] + 12 * min(YEARS_OF_HISTORY), last_outcome - 12)

    def case(self, origin: pd.Period, number: int) -> Case:
        """The same for equal arguments, and unaffected by data more than a year after the origin."""
        rng = np.random.default_rng([origin.year, origin.month, number])
        stop = origin.ordinal - self.levels.index[0].ordinal + 1
        levels = self.levels.to_numpy()[max(stop - 12 * rng.choice(YEARS_OF_HISTORY), 0) : stop + 12].T
        is_usable = ~np.isnan(levels[:, -12 * (min(YEARS_OF_HISTORY) + 1) : -12]).any(axis=1)
        rows = rng.permutation(np.flatnonzero(is_usable))[: rng.integers(N_SERIES[0], N_SERIES[1] + 1)]
        forms, values, logged = zip(
            *(_disguise(levels[row], self.logged[row], rng) for row in rows), strict=True
        )
        working, per_year = np.array(values), 12
        if rng.random() < SHARE_DISGUISED and working.shape[1] > 12 * min(YEARS_OF_HISTORY) * 2:
            working, per_year = working[:, working.shape[1] % 3 :].reshape(len(rows), -1, 3).mean(axis=-1), 4

        names = [f"{name}{form}" for name, form in zip(self.levels.columns[rows], forms, strict=True)]
        past = working[:, :-per_year].T.copy()
        np.exp(past, out=past, where=logged)
        index = pd.period_range(end=origin, periods=len(past), freq="M" if per_year == 12 else "Q")
        table = pd.DataFrame(past, index, names)
        if (np.diff(np.isnan(past).astype(int), axis=0) > 0).any():
            table = table.interpolate(limit_area="inside")
        transforms = {name: "yoy_log" if log else "yoy_diff" for name, log in zip(names, logged, strict=True)}
        return Case(
            Panel.from_levels(table, transforms), working[:, -per_year:] - working[:, [-per_year - 1]]
        )


def _disguise(levels: np.ndarray, logged: bool, rng: np.random.Generator) -> tuple[str, np.ndarray, bool]:
    """The name of a form, the series' working values in it, and whether they are logs."""
    positive, chance = np.nanmin(levels[:-12]) > 0, rng.random() / SHARE_DISGUISED
    form = ", logged" if positive and not logged and chance < 1 else ""
    logged = positive and (logged or bool(form))
    values = np.log(np.where(levels > 0, levels, np.nan)) if logged else levels
    step = np.nanmean(np.abs(np.diff(values[:-12]))) * rng.uniform(0.5, 2)
    if 1 <= chance < 2:
        return ", noisy", values + rng.normal(0, step, len(values)), logged
    if 2 <= chance < 4 and not logged and step:
        return ", in steps", np.round(values / step) * step, logged
    return form, values, logged
