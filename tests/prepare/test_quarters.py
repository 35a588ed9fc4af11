"""Quarterly series in a monthly panel."""

import numpy as np
import pandas as pd
import pytest
from data_helpers import prepared
from synthetic import synthetic_levels

from regimecast.errors import RegimecastError
from regimecast.forecast import Forecast
from regimecast.markov.state_map import map_states
from regimecast.models.predictors import predictor_table
from regimecast.models.registry import BUILT_IN
from regimecast.models.run import forecast_with
from regimecast.panel import Panel
from regimecast.panel.transforms import TRANSFORMS
from regimecast.report.forecast_figures import fan_chart
from regimecast.scenarios.scenario import run_scenario
from regimecast.settings import Settings

GDP = synthetic_levels(80, 1, seed=1, freq="Q")["s0"]
MONTHLY = synthetic_levels(240, 2)
SETTINGS = Settings(n_paths=400)


def mixed(end="2019-11", gdp=GDP[:"2019Q3"], dated_by="start", as_of=None, **how):
    columns = {"gdp": gdp.asfreq("M", how=dated_by), **MONTHLY[:end]}
    return prepared(columns, as_of=as_of, series={"gdp": how, "s0": {}, "s1": {}})


@pytest.mark.parametrize("lag", [0, 1, 3])
@pytest.mark.parametrize("dated_by", ["start", "end"])
def test_a_quarter_stands_in_its_own_months_and_its_lag_decides_only_who_knew_it(lag, dated_by):
    history, release = mixed("2019-12", GDP, dated_by, release_lag=lag), pd.Period("2015-03") + lag
    panel = history.latest
    np.testing.assert_array_equal(panel.levels["gdp"], GDP.repeat(3))
    assert list(panel.observed["gdp"]) == [False, False, True] * 80
    assert not panel.filled.any(axis=None)
    assert history.at(panel.origin).levels.equals(panel.levels)
    for origin, last in ((release - 1, "2014-12"), (release, "2015-03")):
        for past in (history.at(origin), mixed("2019-12", GDP, as_of=str(origin), release_lag=lag).latest):
            assert past.levels["gdp"].dropna().equals(panel.levels["gdp"][:last])


def test_a_quarter_that_ends_after_the_origin_is_named():
    panel = mixed("2019-11", GDP).latest
    assert str(panel.levels["gdp"].last_valid_index()) == "2019-09"
    assert "gdp for 2019Q4 is not used, because the other series end before it does." in panel.notes
    assert not any("not used" in note for note in mixed("2019-12", GDP, as_of="2019-11").latest.notes)


def test_a_series_that_is_a_quarter_overdue_is_so_in_the_past_too():
    known = mixed(gdp=GDP[:"2019Q2"]).at(pd.Period("2015-11")).levels["gdp"]
    assert str(known.last_valid_index()) == "2015-06"


@pytest.mark.parametrize("window", [48, 49, 50])
def test_a_cut_inside_a_quarter_shows_nothing_of_it(window):
    history = mixed()
    levels = history.latest.levels["gdp"]
    assert history.latest.until(pd.Period("2015-05")).levels["gdp"].dropna().equals(levels[:"2015-03"])
    assert (
        history.at(pd.Period("2015-05"), window)
        .levels["gdp"]
        .dropna()
        .equals(levels[pd.Period("2015-06") - window : "2015-03"])
    )


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_a_transform_means_what_it_means_in_a_quarterly_panel(transform):
    panel = mixed(transform=transform).latest
    alone = Panel.from_levels(GDP.to_frame(), transform).outcomes["s0"]
    np.testing.assert_allclose(panel.outcomes["gdp"].dropna(), alone[:"2019Q3"].dropna())

    past = mixed("2018-11", GDP[:"2018Q3"], transform=transform).latest
    truth = Forecast(
        past, mixed("2019-12", GDP, transform=transform).latest.working["2018-10":].to_numpy()[None]
    )
    np.testing.assert_allclose(truth.to_frame().query("series == 'gdp'")["q50"], alone["2018Q4":])
    rebuilt = Forecast.from_transformed(past, truth.values())
    np.testing.assert_allclose(rebuilt.working, truth.working)


def test_a_missing_quarter_is_filled_but_not_learned_from():
    panel = mixed(gdp=GDP[:"2019Q3"].drop(pd.Period("2010Q2"))).latest
    assert list(panel.filled.index[panel.filled["gdp"]].astype(str)) == ["2010-06"]
    assert panel.steps["gdp"]["2010-04":"2010-09"].isna().all()
    step = np.log(GDP["2010Q4"] / GDP["2010Q3"])
    np.testing.assert_allclose(panel.steps["gdp"]["2010-10":"2010-12"], [0, 0, step])


def test_an_outlier_rule_judges_quarters_and_not_the_zeros_between_them():
    gdp = GDP[:"2019Q3"] * np.where(GDP.index[:-1].year >= 2010, 3, 1)
    steps = mixed(gdp=gdp, outliers={"rule": "iqr"}).latest.steps["gdp"]["2000-04":"2019-09"]
    assert str(steps.index[steps.isna()][-1]) == "2010-03"
    assert steps[2::3].isna().sum() == 1


def test_a_predictor_is_not_known_before_its_quarter_ends():
    changed = GDP[:"2019Q3"] * np.where(GDP.index[:-1] == pd.Period("2015Q2"), 1.01, 1)
    before, after = (predictor_table(mixed("2019-09", gdp).latest)["gdp"] for gdp in (GDP[:-1], changed))
    assert str((before != after)["2001":].idxmax()) == "2015-06"


@pytest.mark.parametrize("model", BUILT_IN)
def test_every_model_forecasts_quarters(model):
    forecast = forecast_with(model, mixed(transform="log_diff").latest, SETTINGS)
    rows = forecast.to_frame().query("series == 'gdp'")
    assert list(rows["date"].dt.strftime("%Y-%m")) == ["2019-12", "2020-03", "2020-06", "2020-09"]
    growth = np.log(GDP).diff()
    usual = growth.quantile(0.9) - growth.quantile(0.1)
    # The cell chain knows only centroids, and seldom leaves its cell in one move.
    assert 0.3 * (model != "msm") < (rows["q90"] - rows["q10"]).iloc[0] / usual < 2
    assert rows["q50"].between(growth.min(), growth.max()).all()
    levels = forecast.values("level")[:, :12, 0].reshape(-1, 4, 3)
    assert (levels == levels[..., 2:]).all()


def test_no_change_repeats_the_last_quarters_growth():
    forecast = forecast_with("no_change", mixed(transform="log_diff_annualised").latest, SETTINGS)
    medians = forecast.to_frame().query("series == 'gdp'")["q50"]
    np.testing.assert_allclose(medians, 4 * np.log(GDP["2019Q3"] / GDP["2019Q2"]))


def test_a_chart_has_a_point_a_quarter():
    figure = fan_chart(forecast_with("drift", mixed().latest, SETTINGS), "gdp", "level")
    median, actual = (next(one for one in figure.data if one.name == name) for name in ("Median", "Actual"))
    assert [str(day)[:7] for day in median.x[:2]] == ["2019-09", "2019-12"]
    np.testing.assert_allclose([median.y[0], *actual.y[-2:]], GDP.iloc[[-2, -3, -2]], rtol=1e-5)


@pytest.mark.parametrize(("by", "month"), [("2020Q2", "2020-06"), ("2020-04", "2020-06"), (None, "2020-09")])
def test_a_scenario_pins_the_quarter_that_it_names(by, month):
    settings = Settings(n_paths=100, scenario={"assume": [{"series": "gdp", "level": 120, "by": by}]})
    scenario = run_scenario(map_states(mixed().latest, settings), settings)
    row = scenario.conditional.to_frame("level").set_index(["series", "date"]).loc["gdp", f"{month}-01"]
    assert (row["q05"], row["q95"]) == pytest.approx((120, 120))


def test_a_scenario_on_a_quarter_beyond_the_horizon_is_refused():
    settings = Settings(n_paths=100, horizon=2, scenario={"assume": [{"series": "gdp", "hold": True}]})
    with pytest.raises(RegimecastError, match="gdp has no value due by 2019-11"):
        run_scenario(map_states(mixed("2019-09").latest, settings), settings)
