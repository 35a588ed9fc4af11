"""Months for which a series is never published."""

import numpy as np
import pandas as pd
import pytest
from data_helpers import prepared
from synthetic import synthetic_levels

from regimecast.evaluate.backtest import backtest_origins
from regimecast.models.registry import BUILT_IN
from regimecast.models.run import forecast_with
from regimecast.publish.tables import calendar_years, hubverse_table, paths_table
from regimecast.report.forecast_figures import fan_chart
from regimecast.settings import Settings

LEVELS = synthetic_levels(240, 2)
SETTINGS = Settings(n_paths=200, horizon=14, models=[])


def without(months, end="2019-10", since=0, levels=LEVELS):
    levels = levels[:end].copy()
    levels.loc[levels.index.month.isin(months) & (levels.index.year >= since), "s0"] = np.nan
    return prepared(levels)


@pytest.mark.parametrize("end", ["2018-12", "2019-01", "2019-02", "2019-10"])
@pytest.mark.parametrize("months", [[1], [1, 2], [8]])
def test_no_table_or_chart_has_such_a_month(months, end):
    forecast = forecast_with("ensemble", without(months, end).latest, SETTINGS)
    skipped = forecast.periods.month.isin(months)
    assert (np.isnan(forecast.values("level")) == (skipped[:, None] & [True, False])).all()
    hub = hubverse_table(forecast).rename(columns={"target": "series", "target_date": "date"})
    for table in (forecast.to_frame("level"), paths_table(forecast), hub):
        assert table.notna().all(axis=None)
        shown = pd.DatetimeIndex(table.loc[table["series"] == "s0", "date"]).month
        assert set(shown) == set(range(1, 13)) - set(months)
    for trace in fan_chart(forecast, "s0", "level").data:
        assert not pd.DatetimeIndex(trace.x).month.isin(months).any()


def test_a_note_names_the_months_and_calls_nothing_filled():
    assert without([1, 2]).latest.notes == (
        "Never published for January and February, which forecasts and yearly figures leave out: s0.",
    )


def test_a_month_is_skipped_only_after_three_years_running():
    history = without([1], since=2016)
    assert [history.at(pd.Period(origin)).skipped[0, 0] for origin in ("2017-12", "2018-02")] == [False, True]
    assert history.latest.steps.loc["2015-01", "s0"] == pytest.approx(np.log(LEVELS["s0"]).diff()["2015-01"])


@pytest.mark.parametrize("length", [12, 24, 30, 40])
def test_one_long_gap_is_no_pattern(length):
    levels = LEVELS.copy()
    levels.iloc[-3 - length : -3, 0] = np.nan
    assert not prepared(levels).latest.skipped.any()


def test_the_change_across_it_is_learned_as_one_step():
    steps = without([1, 2]).latest.steps["s0"]["2015-01":"2015-04"]
    logs = np.log(LEVELS["s0"])
    np.testing.assert_allclose(steps, [0, 0, logs["2015-03"] - logs["2014-12"], logs.diff()["2015-04"]])


@pytest.mark.parametrize("model", sorted(set(BUILT_IN) - {"msm"}))
def test_every_model_keeps_the_yearly_growth(model):
    steady = LEVELS.assign(s0=np.exp(np.random.default_rng(0).normal(0.005, 0.002, 240).cumsum() + 5))
    forecast = forecast_with(model, without([1, 2], levels=steady).latest, SETTINGS)
    assert np.median(forecast.paths[:, 11, 0]) == pytest.approx(0.06, abs=0.015)


def test_a_backtest_does_not_score_it():
    table = backtest_origins(without([1]), SETTINGS, [pd.Period("2015-06")]).table
    assert set(table.query("series == 's0'")["date"].dt.month) == set(range(2, 13))
    assert table["crps"].notna().all()


def test_calendar_years_compare_the_months_that_are_published():
    forecast = forecast_with("drift", without([1], since=2010).latest, SETTINGS)
    table = calendar_years(forecast).set_index(["series", "year", "measure"])["q50"]
    paths, past = forecast.values("level")[..., 0], LEVELS["s0"]["2019-02":"2019-10"].sum()
    this_year, next_year = (past + paths[:, :2].sum(axis=1)) / 11, paths[:, 3:].mean(axis=1)
    assert table["s0", 2019, "average"] == pytest.approx(np.median(this_year))
    assert table["s0", 2020, "average_change"] == pytest.approx(100 * np.median(next_year / this_year - 1))
