"""Published forecasts, scored as their outcomes arrive."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from regimecast.evaluate.scores import crps_from_quantiles, outcomes_under
from regimecast.evaluate.summary import losses, summarise_with_skill
from regimecast.models.registry import BENCHMARKS
from regimecast.panel import Panel
from regimecast.panel.transforms import TRANSFORMS
from regimecast.prepare.checks.jumps import LEAST_CHANGE
from regimecast.prepare.checks.units import UNITS_FACTOR
from regimecast.refresh.publications import Publication, is_replay


@dataclass(frozen=True, eq=False)
class TrackRecord:
    """The forecasts that count, on the transformed scale, with `actual` and `crps` where the outcome is in.

    Rows marked `replay` were published when outcomes were known. No score mixes them with the others.
    """

    table: pd.DataFrame
    withdrawn: tuple[Publication, ...] = ()

    @cached_property
    def is_replay(self) -> bool:
        """Whether the scores are the replays', which they are until there is a live forecast."""
        return bool(len(self.table) and self.table["replay"].all())

    @cached_property
    def losses(self) -> pd.DataFrame:
        return losses(self.table[self.table["replay"] == self.is_replay])

    def scores(self, *by: str) -> pd.DataFrame:
        """MAE, RMSE, CRPS, coverage and skill for each model, by "series" or "horizon" if asked."""
        return summarise_with_skill(self.losses, BENCHMARKS, by)

    def parts(self) -> list["TrackRecord"]:
        """The live forecasts and the replays, as far as there are any."""
        return [replace(self, table=rows) for _, rows in self.table.groupby("replay")]


def score_publications(
    publications: Sequence[Publication], truth: Panel, spliced: Collection[str] = ()
) -> TrackRecord | None:
    """Score the first standing forecast for each origin, series and horizon, which a rerun cannot improve.

    `publications` are in the order of publication. `spliced` names the series with a declared break.
    """
    publications = [one for one in publications if one.per_year == truth.per_year]
    if not publications:
        return None
    table = pd.concat(
        one.rows_for(truth)
        .loc[lambda rows, one=one: (rows["scale"] == "transformed") & (one.withdrawal is None)]
        .drop(columns="scale")
        .assign(
            run_id=one.run_id,
            replay=is_replay(one.origin, one.published_at.date(), publications[:place]),
            factor=lambda rows, one=one: rows["series"].map(_changes_of_units(one, truth, spliced)),
        )
        for place, one in enumerate(publications)
    )
    first_run = table.groupby(["origin", "series", "horizon"])["run_id"].transform("first")
    table = table[table["run_id"] == first_run].sort_values("origin", kind="stable", ignore_index=True)

    factors = table.pop("factor").astype(float).fillna(1)
    table["actual"] = np.nan
    for name, rows in table.groupby("transform"):
        kind, periods = TRANSFORMS[name], pd.PeriodIndex(rows["date"], freq=truth.origin.freq)
        outcomes = outcomes_under(truth, dict.fromkeys(rows["series"], kind), periods.unique())
        actual = outcomes.stack().reindex(pd.MultiIndex.from_arrays([periods, rows["series"]])).to_numpy()
        table.loc[rows.index, "actual"] = _in_old_units(actual, name, factors[rows.index].to_numpy())
    table = table.assign(point=table["q50"], crps=crps_from_quantiles(table))
    return TrackRecord(table, tuple(one for one in publications if one.withdrawal))


def sizes_at(panel: Panel, origin: pd.Period) -> pd.Series:
    """Each series' median absolute level in the year to `origin`, where that is above zero."""
    sizes = panel.levels.loc[origin - panel.per_year + 1 : origin].abs().median()
    return sizes[sizes > 0]


def _changes_of_units(publication: Publication, truth: Panel, spliced: Collection[str]) -> pd.Series:
    """Today's units over the publication's, for the series in which that is no mere revision."""
    factors = (sizes_at(truth, publication.origin) / pd.Series(publication.sizes, dtype=float)).dropna()
    least = np.where(factors.index.isin(spliced), 1 + LEAST_CHANGE, UNITS_FACTOR)
    return factors[np.maximum(factors, 1 / factors) >= least]


def _in_old_units(outcomes: np.ndarray, transform: str, factors: np.ndarray) -> np.ndarray:
    if transform == "log":
        return outcomes - np.log(factors)
    return outcomes if TRANSFORMS[transform].log or transform == "growth_diff" else outcomes / factors
