"""The files of each kind of run, written into a folder. docs/outputs.md describes them."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from regimecast.evaluate.backtest import Backtest
from regimecast.evaluate.tuning import Tuning
from regimecast.markov.state_map import StateMap
from regimecast.models.registry import PUBLISHED
from regimecast.panel import SeriesInfo
from regimecast.publish.metrics import backtest_metrics, refresh_metrics
from regimecast.publish.spreadsheets import write_csv, write_workbook
from regimecast.publish.tables import calendar_years, hubverse_table, paths_table
from regimecast.refresh.analysis import Analysis
from regimecast.scenarios.scenario import CAVEAT, Scenario

FORMAT_VERSION = 1


def write_refresh(analysis: Analysis, folder: Path) -> dict[str, Any]:
    """Write every file but the report and the workbook, and return the content of metrics.json."""
    outlook = analysis.outlook
    _write_forecast(outlook.table, folder)
    _write_parquet(paths_table(outlook.published), folder / "paths.parquet")
    _write_parquet(hubverse_table(outlook.published), folder / "hubverse.parquet")
    _write_map(analysis.state_map, folder)
    write_csv(_regime_rows(analysis), folder / "regime_probabilities.csv")
    write_csv(_dated(outlook.states), folder / "state_forecast.csv")
    write_csv(
        analysis.expost.table.assign(
            in_sample=analysis.expost.table["model"].map(analysis.expost.is_in_sample)
        ),
        folder / "expost.csv",
    )
    _write_backtest_rows(analysis.backtest, folder)
    if analysis.changes:
        write_csv(analysis.changes.moves, folder / "changes.csv")
    if analysis.record:
        _write_parquet(analysis.record.table, folder / "track_record.parquet")
    return _write_metrics(refresh_metrics(analysis), folder)


def write_forecast_workbook(analysis: Analysis, path: Path) -> None:
    panel, table = analysis.panel, analysis.outlook.table
    published = table[table["model"] == PUBLISHED].drop(columns="model")
    series = [
        (
            name,
            panel.title(name),
            panel.info.get(name, SeriesInfo()).units,
            panel.transforms[name].description,
        )
        for name in panel.targets
    ]
    facts = {"Forecast": analysis.settings.name, "Data to": str(panel.origin), **analysis.provenance}
    sheets = {
        "Calendar years": calendar_years(analysis.outlook.published),
        "Changes": published[published["scale"] == "transformed"].drop(columns="scale"),
        "Levels": published[published["scale"] == "level"].drop(columns="scale"),
        "Regimes": _regime_rows(analysis),
        "Record": analysis.backtest.leaderboard.reset_index(),
        "Series": pd.DataFrame(series, columns=["series", "title", "units of Levels", "meaning of Changes"]),
        "About": pd.DataFrame(
            [*facts.items(), *(("Note", note) for note in panel.notes)], columns=["item", "value"]
        ),
    }
    write_workbook(sheets, path)


def write_backtest(backtest: Backtest, folder: Path) -> dict[str, Any]:
    """Write the rows, the tests and the PIT histograms, and return the content of metrics.json."""
    _write_backtest_rows(backtest, folder)
    tests = [backtest.diebold_mariano(by) for by in (None, "horizon", "series")]
    columns = ["model", "benchmark", "series", "horizon", "statistic", "pvalue"]
    write_csv(pd.concat(tests)[columns].astype({"horizon": "Int64"}), folder / "diebold_mariano.csv")
    shares = pd.concat(
        [
            backtest.pit_histogram(*by)
            .rename_axis(columns="upper_edge")
            .stack()
            .rename("share")
            .reset_index()
            for by in ((), ("horizon",), ("series",))
        ]
    )
    write_csv(
        shares[["model", "series", "horizon", "upper_edge", "share"]].astype({"horizon": "Int64"}),
        folder / "pit.csv",
    )
    write_csv(backtest.scores("series", "horizon").reset_index(), folder / "scores.csv")
    write_csv(backtest.regime_scores("horizon").reset_index(), folder / "regime_scores.csv")
    write_csv(backtest.recession, folder / "recession.csv")
    return _write_metrics(backtest_metrics(backtest), folder)


def write_tuning(tuning: Tuning, folder: Path) -> None:
    write_csv(tuning.table, folder / "trials.csv")
    (folder / "tuned.yaml").write_text(tuning.winner_yaml(), encoding="utf-8")


def write_scenario(scenario: Scenario, folder: Path) -> None:
    _write_forecast(scenario.table, folder, "scenario")
    _write_parquet(paths_table(scenario.conditional), folder / "scenario_paths.parquet")
    (folder / "scenario.txt").write_text(
        "\n".join([*scenario.assumptions, *scenario.warnings, CAVEAT, ""]), encoding="utf-8"
    )


def _write_forecast(table: pd.DataFrame, folder: Path, stem: str = "forecast") -> None:
    _write_parquet(table, folder / f"{stem}.parquet")
    write_csv(table, folder / f"{stem}.csv")


def _write_backtest_rows(backtest: Backtest, folder: Path) -> None:
    _write_parquet(backtest.table, folder / "backtest.parquet")
    write_csv(backtest.leaderboard.reset_index(), folder / "leaderboard.csv")


def _write_map(state_map: StateMap, folder: Path) -> None:
    states = _dated(state_map.states[["cell", "regime", "quant_error", "anomaly", "radius"]])
    write_csv(states, folder / "states.csv")
    cells = state_map.cells.assign(regime_name=state_map.cells["regime"].map(state_map.regime_names))
    write_csv(
        cells.join(state_map.centroids.add_prefix("centroid_")).reset_index(names="cell"),
        folder / "cells.csv",
    )
    write_csv(state_map.transitions.table(self_moves=True), folder / "transitions.csv")
    write_csv(state_map.transitions.table(self_moves=False), folder / "transitions_no_self.csv")


def _regime_rows(analysis: Analysis) -> pd.DataFrame:
    rows = analysis.outlook.regime_probabilities.to_timestamp().stack().rename("probability").reset_index()
    rows.insert(2, "regime_name", rows["regime"].map(analysis.state_map.regime_names))
    return rows


def _dated(table: pd.DataFrame) -> pd.DataFrame:
    return (table.to_timestamp() if len(table) else table).reset_index(names="date")


def _write_parquet(table: pd.DataFrame, path: Path) -> None:
    table = table.copy(deep=False)
    table.attrs = {"format_version": FORMAT_VERSION}
    # Measured values never repeat, and trying to list them takes most of the time.
    table.to_parquet(path, index=False, use_dictionary=list(table.select_dtypes(exclude=float)))


def _write_metrics(metrics: dict[str, Any], folder: Path) -> dict[str, Any]:
    metrics = {"format_version": FORMAT_VERSION, **metrics}
    (folder / "metrics.json").write_text(json.dumps(metrics, indent=1, allow_nan=False), encoding="utf-8")
    return metrics
