from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from reporting import TITLE, analyse, words_of
from synthetic import synthetic_levels

from regimecast import Analysis, load_settings
from regimecast.evaluate.result import Backtest
from regimecast.report.answers import closest_periods
from regimecast.report.page import write_report
from regimecast.report.trust import trust_answer
from regimecast.scenarios.scenario import CAVEAT
from regimecast.sources.fred import NOTICE


def first_screen(path):
    return words_of(path).split("Forecast Record Map Dynamics Data")[0]


def test_the_first_screen_answers_in_real_units(demo, pages):
    words = first_screen(pages["demo"])
    rows = demo.outlook.table.query("model == 'ensemble' and horizon == 12 and scale == 'level'").set_index(
        "series"
    )
    past = demo.backtest.table.query("model == 'ensemble' and horizon == 12 and series == 'AAA'")
    miss = (past["actual"] - past["q50"]).abs().mean()
    low, median, high = rows.loc["AAA", ["q10", "q50", "q90"]]
    assert f"Aaa corporate bond yield 4.02% {median:.2f}% {low:.2f} to {high:.2f}% {miss:.2f} pts" in words
    assert "Core consumer prices % change on a year earlier +2.2% Nov 2018" in words
    assert demo.state_map.regime_names[demo.state_map.states["regime"].iloc[-1]] in words.lower()
    assert f"Recession within 12 months: {demo.outlook.recession_probability:.0%}" in words
    assert "historical sample data" in words
    assert demo.backtest.basis in words
    assert pages["demo"].stat().st_size < 8e6


def test_the_closest_period_is_the_nearest_that_is_not_recent(demo):
    features = demo.state_map.features
    scores = (features - features.mean()) / features.std()
    found = closest_periods(demo.state_map)
    assert found.index[0] == ((scores - scores.iloc[-1]) ** 2).sum(axis=1)[:-24].idxmin()
    assert found.is_monotonic_increasing
    assert np.diff(np.sort(found.index.asi8)).min() >= 24


def with_errors(analysis, **factors):
    """An analysis in which each model's past CRPS is the random walk's times a factor and a little noise."""
    table = analysis.backtest.table
    base = table[table["model"] == "drift"]
    rng = np.random.default_rng(0)
    copies = [
        base.assign(
            model=name,
            crps=base["crps"]
            * rng.uniform(0.99, 1.01, len(base))
            * (factor(base) if callable(factor) else factor),
        )
        for name, factor in {"no_change": 2, "autoregression": 1.5, **factors}.items()
    ]
    table = pd.concat([base, *copies], ignore_index=True)
    return replace(
        analysis, backtest=replace(analysis.backtest, table=table, models=tuple(table["model"].unique()))
    )


@pytest.mark.parametrize(
    ("factors", "verdict", "evidence"),
    [
        ({"ensemble": 0.8}, "It has beaten simple benchmarks", "20% smaller than those of a random walk"),
        ({"ensemble": 1.1}, "It has not beaten a random walk", "10% larger than those of a random walk"),
        ({"ensemble": 0.8, "autoregression": 0.4}, "not all", "100% larger than those of an autoregression"),
        (
            {"ensemble": lambda rows: np.where(rows["series"] == "OIL", 0.1, 1.05)},
            "some series only",
            "1 of 7 series",
        ),
        (
            {"ensemble": lambda rows: np.where(rows["origin"].dt.month == 6, 0.2, 1.4)},
            "not clearly",
            "could be chance",
        ),
    ],
)
def test_the_verdict_follows_the_record(demo, factors, verdict, evidence):
    answer = trust_answer(with_errors(demo, **factors))
    assert verdict in answer[0]
    assert evidence in answer[1]


@pytest.mark.parametrize(
    ("factor", "words"), [(0.9, "10% smaller than those of the same"), (1, "adds no accuracy")]
)
def test_what_the_map_adds_is_stated_where_measured(demo, tmp_path, factor, words):
    write_report(with_errors(demo, ensemble=1, regime=factor, regime_no_map=1), tmp_path / "report.html")
    assert words in words_of(tmp_path / "report.html")


def test_a_later_refresh_shows_its_changes_record_failures_and_fills(pages):
    words = words_of(pages["eventful"])
    for expected in (
        "Since the last refresh, the",
        "What changed since the last refresh",
        "has added 11 values and revised 1.",
        "Live, over 1 published forecast with outcomes",
        "Live record (replay)",
        "In a replay of old data, over 1 published forecast",
        "1 publication was withdrawn",
        "Its record is too short to judge",
        "Cell chain without repair (in-sample)",
        "GARCH This forecast It did not converge.",
        "Predictors: penalized regression",
        "Predictors: factor model",
        "The source lacks 1 value",
        "by your own dates",
        "predictor only",
        "Data digest abc123",
        TITLE,
    ):
        assert expected in words
    assert not any(
        text in words_of(pages["demo"])
        for text in ("Live record", "in-sample)", "are in-sample", "last refresh", "FRED®")
    )


def test_fred_data_carry_the_notice(eventful, tmp_path, monkeypatch):
    monkeypatch.setattr(eventful.history, "latest", replace(eventful.panel, notes=(NOTICE,)))
    write_report(eventful, tmp_path / "report.html")
    assert first_screen(tmp_path / "report.html").count(NOTICE) == 1


def test_a_scenario_page_warns_and_compares(scenario, pages):
    words = words_of(pages["scenario"])
    assert scenario.warnings
    assert "historical sample data" in words.split("What is assumed")[0]
    assert "Difference Crude oil" in words
    assert all(text in words for text in (CAVEAT, *scenario.assumptions, *scenario.warnings))
    medians = scenario.table.query("series == 'BAA' and horizon == 12 and scale == 'level'")["q50"]
    assert f"{abs(medians.diff().iloc[-1]):.2f} pts" in words


@pytest.mark.parametrize(
    ("shape", "settings", "expected"),
    [
        ({"n_series": 1}, {}, "1 monthly series"),
        ({"freq": "Q", "n_periods": 60}, {"horizon": 6}, "The next 6 quarters"),
        ({}, {"models": [], "horizon": 1}, "The next 1 month"),
        ({}, {"horizon": 30, "prepare.transform": "log_diff2"}, "change in the growth rate"),
        ({"n_periods": 38}, {}, "too short to judge"),
    ],
)
def test_unusual_panels_get_a_whole_report(tmp_path, shape, settings, expected):
    analysis = analyse(
        tmp_path / "panel.csv", synthetic_levels(**{"n_periods": 80, "n_series": 2} | shape), settings
    )
    write_report(analysis, tmp_path / "report.html")
    words = words_of(tmp_path / "report.html")
    assert expected in words
    assert "Recession" not in words
    assert not {"nan", "nan%", "none", "inf", "nat"} & set(words.replace("None", "").lower().split())


def test_a_backtest_in_which_everything_failed_is_reported(eventful, tmp_path):
    backtest = eventful.backtest
    scores = dict.fromkeys(backtest.table.select_dtypes(float), np.nan)
    rows = dict(backtest.table.assign(**scores, failure="Too short.").items())
    parts = {"table": [rows], "energy": [], "regimes": [], "recession": []}
    failed = Backtest.from_rows(parts, backtest.models, backtest.basis, 12)
    write_report(replace(eventful, backtest=failed), tmp_path / "report.html")
    words = words_of(tmp_path / "report.html")
    assert "It is untested" in words
    assert "Too short." in words


def test_a_whole_fred_md_vintage_stays_small_and_leads_with_familiar_series(reference_dir, tmp_path):
    settings = load_settings(reference_dir / "data/fred-md/2025-11.csv", ["n_paths=50", "backtest.step=90"])
    write_report(Analysis.run(settings), tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 8e6
    assert "Unemployment rate" in first_screen(tmp_path / "report.html")


def test_a_quarterly_target_in_a_monthly_panel_has_a_record(tmp_path):
    levels = synthetic_levels(150, 2)
    levels.loc[levels.index.month % 3 != 1, "s0"] = np.nan
    analysis = analyse(tmp_path / "panel.csv", levels, {"targets": ["s0"]})
    rows = analysis.backtest.table.query("model == 'ensemble' and horizon == 12")
    miss = 100 * (np.expm1(rows["actual"]) - np.expm1(rows["point"])).abs().mean()
    write_report(analysis, tmp_path / "report.html")
    assert f"{miss:.2f} pts" in words_of(tmp_path / "report.html")


def test_a_finished_year_with_a_filled_month_is_not_called_actual(tmp_path):
    levels = synthetic_levels(90, 3)
    levels.loc["2019-10", "s0"] = levels.loc["2019-12", "s2"] = np.nan
    write_report(analyse(tmp_path / "panel.csv", levels), tmp_path / "report.html")
    table = words_of(tmp_path / "report.html").split("Annual averages and changes")[1].split("s2")[0]
    filled, whole = table.split("s1")
    assert (filled.count("partly filled"), filled.count("actual"), whole.count("actual")) == (3, 0, 3)
