"""Averages of scored rows. The ex-post window, the backtest and the live record all use them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

BANDS = {"coverage50": ("q25", "q75"), "coverage80": ("q10", "q90"), "coverage90": ("q05", "q95")}
ROUNDING = 1e-9
"""An error this small beside its outcome is none, and must not become the denominator of a skill."""


def losses(rows: pd.DataFrame) -> pd.DataFrame:
    """The keys, errors and band hits of each row that has an outcome and lies after its origin."""
    actual = rows["actual"]
    error = actual - rows["point"]
    table = rows[["model", "origin", "horizon", "series"]].assign(
        crps=rows["crps"].mask(rows["crps"] <= ROUNDING * actual.abs(), 0),
        mae=error.abs(),
        rmse=error**2,
        **{band: actual.between(rows[low], rows[high]) for band, (low, high) in BANDS.items()},
    )
    return table[rows["crps"].notna() & (rows["horizon"] >= 1)]


def summarise(row_losses: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """MAE, RMSE, CRPS, band coverage and the row count for each model, within series or horizons if asked."""
    groups = row_losses.groupby(["model", *by], observed=True, sort=False)
    table = groups[["mae", "rmse", "crps", *BANDS]].mean()
    return table.assign(rmse=np.sqrt(table["rmse"]), n=groups.size())


def skills(row_losses: pd.DataFrame, benchmarks: Sequence[str], by: Sequence[str] = ()) -> pd.DataFrame:
    """A column for each benchmark: one minus the geometric mean, over series, of CRPS relative to its own.

    It is free of units: 0.1 means errors a tenth smaller than the benchmark's on the typical series.
    """
    keys = list(dict.fromkeys([*by, "series"]))
    means = row_losses.groupby([*keys, "model"], observed=True, sort=False)["crps"].mean()
    bases = means.unstack().reindex(index=means.index.droplevel("model"), columns=benchmarks).to_numpy()
    # A series that the benchmark got exactly right has no ratio.
    ratios = means.to_numpy()[:, None] / np.where(bases > 0, bases, np.nan)
    logs = pd.DataFrame(np.log(ratios.clip(1e-3)), means.index, list(benchmarks))
    return 1 - np.exp(logs.groupby(["model", *by], observed=True, sort=False).mean())


def skill(row_losses: pd.DataFrame, benchmark: str) -> pd.Series:
    """Each model's overall skill against one benchmark."""
    return skills(row_losses, [benchmark])[benchmark]


def summarise_with_skill(
    row_losses: pd.DataFrame, benchmarks: Sequence[str], by: Sequence[str] = ()
) -> pd.DataFrame:
    """`summarise`, with a `skill_<benchmark>` column for each benchmark."""
    return summarise(row_losses, by).join(skills(row_losses, benchmarks, by).add_prefix("skill_"))
