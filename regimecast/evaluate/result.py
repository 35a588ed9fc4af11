"""A backtest's rows, and the comparisons drawn from them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from regimecast.evaluate.scores import SCORE_COLUMNS
from regimecast.evaluate.significance import CONFIDENCE, confidence_set_pvalues, diebold_mariano
from regimecast.evaluate.summary import losses, summarise_with_skill
from regimecast.models.registry import BENCHMARKS, YARDSTICK

TABLES = {
    "table": ["model", "origin", "vintage", "horizon", "date", "series", *SCORE_COLUMNS, "failure"],
    "energy": ["model", "origin", "horizon", "energy"],
    "regimes": ["model", "origin", "horizon", "brier", "failure"],
    "recession": ["model", "origin", "probability", "outcome", "probability_now", "outcome_now"],
}
_TEXT_COLUMNS = ("model", "vintage", "series", "failure")
Rows = dict[str, Any]
"""Some rows of one of `TABLES`: by column, an array or one value for all. An absent column is empty."""


@dataclass(frozen=True, eq=False)
class Backtest:
    """Out-of-sample results. Every comparison uses only the origins that the models have in common.

    Attributes
    ----------
    table : DataFrame
        The rows of backtest.parquet.
    energy, regimes, recession : DataFrame
        Joint, regime and recession scores by model and origin; `TABLES` lists their columns.
    basis : str
        Whether the panels were true vintages or today's data under publication lags.
    """

    table: pd.DataFrame
    energy: pd.DataFrame
    regimes: pd.DataFrame
    recession: pd.DataFrame
    models: tuple[str, ...]
    basis: str
    per_year: int

    @classmethod
    def from_rows(
        cls, parts: Mapping[str, Sequence[Rows]], models: tuple[str, ...], basis: str, per_year: int
    ) -> Self:
        """Join the pieces of each of `TABLES`."""
        tables = {name: _in_order(_join(parts[name], columns)) for name, columns in TABLES.items()}
        return cls(**tables, models=models, basis=basis, per_year=per_year)

    @classmethod
    def concat(cls, chunks: Sequence[Self]) -> Self:
        """Join the backtests of different origins, given in any order."""
        tables: dict[str, Any] = {}
        for name in TABLES:
            if pieces := [piece for chunk in chunks if len(piece := getattr(chunk, name))]:
                pieces.sort(key=lambda piece: piece["origin"].iloc[0])
                tables[name] = _in_order(pd.concat(pieces, ignore_index=True))
        return replace(chunks[0], **tables)

    @cached_property
    def origins(self) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(self.table["origin"].unique())

    @cached_property
    def common_origins(self) -> pd.DatetimeIndex:
        """Origins where no model failed. A model that failed at all of them is not counted."""
        return _common_origins(self.table)

    @cached_property
    def failures(self) -> pd.DataFrame:
        """Model, origin and reason for each failure."""
        failed = [
            table.loc[table["failure"].notna(), ["model", "origin", "failure"]]
            for table in (self.table, self.regimes)
        ]
        return pd.concat(failed).drop_duplicates(ignore_index=True)

    @cached_property
    def losses(self) -> pd.DataFrame:
        rows = losses(self.table)
        return rows[rows["origin"].isin(self.common_origins)].astype(
            {"model": "category", "series": "category"}
        )

    @cached_property
    def losses_by_origin(self) -> pd.DataFrame:
        """Unit-free CRPS as an (origin, model) table."""
        means = self._scaled_losses.groupby(["origin", "model"], observed=True)["crps"].mean()
        return means.unstack().rename(columns=str)

    def scores(self, *by: str) -> pd.DataFrame:
        """MAE, RMSE, CRPS, coverage and `skill_<benchmark>` for each model, by "series" or "horizon"."""
        table = summarise_with_skill(self.losses, BENCHMARKS, by)
        if "series" not in by:
            joint = self.energy[self.energy["origin"].isin(self.common_origins)]
            table["energy"] = joint.groupby(["model", *by])["energy"].mean()
        return table

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """`scores` for each model, best first, with the tests against `YARDSTICK` and the failure count."""
        board = self.scores()
        board = board.set_axis(board.index.astype(str)).reindex(self.models)
        overlap = self._overlap(self.table["horizon"].max())
        tests = self.diebold_mariano()
        board["dm_pvalue"] = tests[tests["benchmark"] == YARDSTICK].set_index("model")["pvalue"]
        board["mcs_pvalue"] = confidence_set_pvalues(self.losses_by_origin, overlap)
        board["in_confidence_set"] = (
            (board["mcs_pvalue"] > 1 - CONFIDENCE).astype("boolean").mask(board["mcs_pvalue"].isna())
        )
        board["failures"] = self.failures["model"].value_counts().reindex(board.index, fill_value=0)
        return board.sort_values(f"skill_{YARDSTICK}", ascending=False, kind="stable").rename_axis("model")

    def diebold_mariano(self, by: str | None = None) -> pd.DataFrame:
        """Each model against each benchmark on unit-free CRPS, overall or by "series" or "horizon"."""
        rows, keys = [], [by] if by else []
        table = (
            self._scaled_losses.groupby([*keys, "origin", "model"], observed=True)["crps"].mean().unstack()
        )
        longest = self.table["horizon"].max()
        for key, group in table.groupby(level=by, observed=True) if by else [(None, table)]:
            overlap = self._overlap(key if key and by == "horizon" else longest)
            loss = dict(zip(group.columns, group.to_numpy().T, strict=True))
            for benchmark in (name for name in BENCHMARKS if name in loss):
                for model in (name for name in loss if name != benchmark):
                    rows.append(
                        (
                            model,
                            benchmark,
                            *([key] if by else []),
                            *diebold_mariano(loss[model], loss[benchmark], overlap),
                        )
                    )
        return pd.DataFrame(rows, columns=["model", "benchmark", *keys, "statistic", "pvalue"])

    def pit_histogram(self, *by: str, bins: int = 10) -> pd.DataFrame:
        """Share of outcomes in each slice of the forecast distribution; flat when calibrated.

        A row for each model (by "series" or "horizon" if asked), a column for each slice's upper edge.
        """
        rows = self.losses
        slices = np.minimum(self.table["pit"][rows.index] * bins, bins - 1).astype(int)
        counts = slices.groupby([rows[key] for key in ("model", *by)], observed=True).value_counts(
            normalize=True
        )
        return (
            counts.unstack(fill_value=0)
            .reindex(columns=range(bins), fill_value=0)
            .set_axis(np.arange(1, bins + 1) / bins, axis=1)
        )

    def regime_scores(self, *by: str) -> pd.DataFrame:
        """Each regime model's Brier score and skill over two benchmarks, by "horizon" if asked."""
        rows = self.regimes[self.regimes["origin"].isin(_common_origins(self.regimes))]
        for name in ("persistence", "long_run"):
            base = rows.loc[rows["model"] == name, ["origin", "horizon", "brier"]]
            rows = rows.merge(base.rename(columns={"brier": name}), on=["origin", "horizon"])
        means = (
            rows.groupby(["model", *by], sort=False)[["brier", "persistence", "long_run"]]
            .mean()
            .astype(float)
        )
        skills = {
            f"skill_{name}": 1 - means["brier"] / means[name].where(means[name] > 0)
            for name in ("persistence", "long_run")
        }
        return means[["brier"]].assign(**skills)

    def recession_scores(self) -> pd.DataFrame:
        """Each model's Brier score, the origins scored, and how many saw a recession within a year.

        `brier_now` scores the chance of a recession at the origin itself, at the same origins.
        """
        rows = self.recession.dropna(subset="outcome")
        rows = rows[rows.groupby("origin")["model"].transform("size") == rows["model"].nunique()]
        groups = rows.assign(
            brier=(rows["probability"] - rows["outcome"]) ** 2,
            brier_now=(rows["probability_now"] - rows["outcome_now"]) ** 2,
        ).groupby("model", sort=False)
        return groups.agg(
            brier=("brier", "mean"),
            n=("brier", "size"),
            n_recession=("outcome", "sum"),
            brier_now=("brier_now", "mean"),
        )

    @cached_property
    def _scaled_losses(self) -> pd.DataFrame:
        """CRPS in units of the yardstick's mean CRPS on the same series, so that series can be added up."""
        rows = self.losses
        unit = (
            rows["crps"]
            .where(rows["model"] == YARDSTICK)
            .groupby(rows["series"], observed=True)
            .transform("mean")
        )
        return rows.assign(crps=rows["crps"] / unit)[unit > 0]

    def _overlap(self, horizon: int) -> int:
        """How many origins in a row share some of the outcomes up to a horizon."""
        months = np.diff(self.origins.year * 12 + self.origins.month)
        return math.ceil(horizon * (12 // self.per_year) / months.min()) if len(months) else 1


def _common_origins(rows: pd.DataFrame) -> pd.DatetimeIndex:
    failed = rows["failure"].notna()
    ever_worked = rows["model"].isin(rows.loc[~failed, "model"].unique())
    return pd.DatetimeIndex(rows.loc[~failed, "origin"].unique()).difference(
        rows.loc[failed & ever_worked, "origin"].unique()
    )


def _join(pieces: Sequence[Rows], columns: Sequence[str]) -> pd.DataFrame:
    """Building a DataFrame for each piece would take as long as scoring it."""
    if not pieces:
        return pd.DataFrame(columns=columns)
    sizes = [np.broadcast(*piece.values()).size for piece in pieces]
    table = {}
    for name in columns:
        kind = object if name in _TEXT_COLUMNS else None
        values = np.concatenate(
            [np.full(size, piece.get(name, np.nan), kind) for piece, size in zip(pieces, sizes, strict=True)]
        )
        table[name] = pd.array(values, "str") if kind else values
    return pd.DataFrame(table)


def _in_order(table: pd.DataFrame) -> pd.DataFrame:
    if table["origin"].is_monotonic_increasing:
        return table
    return table.sort_values("origin", kind="stable", ignore_index=True)
