"""Published forecasts, scored as their outcomes arrive."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from regimecast.evaluate.scores import crps_from_quantiles, outcomes_under
from regimecast.evaluate.summary import losses, summarise_with_skill
from regimecast.models.registry import BENCHMARKS
from regimecast.panel import Panel
from regimecast.panel.transforms import TRANSFORMS
from regimecast.settings import Settings
from regimecast.settings.load import restore_settings


@dataclass(frozen=True, eq=False)
class Publication:
    """One published forecast: the ensemble's and the benchmarks' rows, each with its `transform`."""

    run_id: str
    published_at: datetime
    snapshot_digest: str
    per_year: int
    stored_settings: dict[str, Any]
    table: pd.DataFrame

    @property
    def settings(self) -> Settings:
        """Read on use, so that a release that refuses them can still score the forecast."""
        return restore_settings(self.stored_settings)


@dataclass(frozen=True, eq=False)
class TrackRecord:
    """Published forecasts on the transformed scale, with `actual` and `crps` where the outcome is in."""

    table: pd.DataFrame

    @cached_property
    def losses(self) -> pd.DataFrame:
        return losses(self.table)

    def scores(self, *by: str) -> pd.DataFrame:
        """MAE, RMSE, CRPS, coverage and skill for each model, by "series" or "horizon" if asked."""
        return summarise_with_skill(self.losses, BENCHMARKS, by)


def score_publications(publications: list[Publication], truth: Panel) -> TrackRecord | None:
    """Only a series' first forecast from each origin counts, so running again cannot improve the record."""
    publications = [one for one in publications if one.per_year == truth.per_year]
    if not publications:
        return None
    table = pd.concat([one.table.assign(run_id=one.run_id) for one in publications])
    table = table[table["scale"] == "transformed"].drop(columns="scale")
    first_run = table.groupby(["origin", "series"])["run_id"].transform("first")
    table = table[table["run_id"] == first_run].reset_index(drop=True)

    table["actual"] = np.nan
    for name, rows in table.groupby("transform"):
        periods = pd.PeriodIndex(rows["date"], freq=truth.origin.freq)
        outcomes = outcomes_under(truth, dict.fromkeys(rows["series"], TRANSFORMS[name]), periods.unique())
        table.loc[rows.index, "actual"] = (
            outcomes.stack().reindex(pd.MultiIndex.from_arrays([periods, rows["series"]])).to_numpy()
        )
    return TrackRecord(table.assign(point=table["q50"], crps=crps_from_quantiles(table)))
