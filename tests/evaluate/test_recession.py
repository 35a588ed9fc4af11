from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from statsmodels.discrete.discrete_model import Probit
from synthetic import history_of, ragged_panel, synthetic_levels, synthetic_panel

from regimecast.evaluate.backtest import backtest
from regimecast.evaluate.chronology import chronology_for
from regimecast.evaluate.recession import probit_forecast, recession_probabilities
from regimecast.evaluate.recession_paths import recession_chances, recession_odds
from regimecast.forecast import Forecast
from regimecast.markov.state_map import map_states
from regimecast.models.run import forecast_with
from regimecast.panel import Panel
from regimecast.panel.nber import BUILT_IN
from regimecast.prepare.history import History
from regimecast.prepare.yield_curve import term_spread
from regimecast.refresh.outlook import forecast_outlook
from regimecast.settings import Settings
from regimecast.settings.load import with_values
from regimecast.sources.fetch import fetch

NBER_CHECKED = pd.Period(BUILT_IN.checked)
US = Settings(n_paths=20, models=[], recession={"dates": "nber", "yield_curve": ["s0", "s1"]})
NBER = chronology_for(synthetic_panel(), US)


def status(month, today):
    return NBER.known_at(pd.Period(today), np.array([pd.Period(month).ordinal]))[0]


def slumping_panel(freq="M"):
    """Output grows by 0.3% a month and falls by 0.6% in the NBER's recessions, beside a series of noise."""
    months, rng = pd.period_range("1960-01", "2019-12", freq="M"), np.random.default_rng(0)
    steps = rng.normal(0, 0.001, (len(months), 2))
    steps[:, 0] += np.where(NBER.known_at(NBER_CHECKED, months.asi8), -0.006, 0.003)
    levels = pd.DataFrame(100 * np.exp(steps.cumsum(axis=0)), months, ["output", "noise"])
    return Panel.from_levels(levels.groupby(months.asfreq(freq)).last())


def paths_of(panel, *monthly_growth):
    """A path for each list of twelve monthly growth rates of output."""
    stride = 12 // panel.per_year
    working = np.tile(
        panel.working.to_numpy()[-1, panel.target_columns], (len(monthly_growth), panel.per_year, 1)
    )
    working[..., 0] += np.cumsum(monthly_growth, axis=1)[:, stride - 1 :: stride]
    return Forecast(panel, working)


GROWING, FALLING_LATE = [0.003] * 12, [0.003] * 6 + [-0.006] * 6


def test_the_dates_match_freds_indicator(reference_dir):
    usrec = pd.read_csv(reference_dir / "data/USREC.csv", index_col=0, parse_dates=True)["USREC"].to_period(
        "M"
    )
    known = usrec[: NBER_CHECKED - 12]
    assert (NBER.known_at(NBER_CHECKED, known.index.asi8) == known).all()


def test_a_recession_is_unknown_until_it_is_announced():
    assert np.isnan(status("2008-01", today="2008-11"))
    assert status("2008-01", today="2008-12") == 1
    assert np.isnan(status("2009-03", today="2010-08"))
    assert (status("2009-03", today="2010-09"), status("2009-08", today="2010-09")) == (1, 0)
    assert np.isnan(status("2030-01", today="2035-01"))


def test_the_event_is_any_of_the_next_twelve_months():
    periods = pd.PeriodIndex(["2006-12", "2007-01", "2009-05", "2009-06"], freq="M")
    assert NBER.follows(periods, pd.Period("2015-01")).tolist() == [0, 1, 1, 0]


def test_the_probit_is_statsmodels():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(300, 2))
    labels = np.append(inputs[:-1] @ [1, -0.5] + rng.normal(size=299) > 0.5, np.nan)
    design = np.column_stack([np.ones(300), inputs])
    expected = Probit(labels[:-1], design[:-1]).fit(disp=False).predict(design[-1:])[0]
    assert probit_forecast(inputs, labels, np.zeros(2)) == pytest.approx(expected, abs=1e-4)


def test_no_probability_without_dates_or_before_the_first_announcement():
    levels = synthetic_levels()
    assert recession_probabilities(Panel.from_levels(levels), None, Settings()) == {}
    early, later = (Panel.from_levels(levels["2003":end]) for end in ("2008-11", "2008-12"))
    assert recession_probabilities(early, None, US) == {}
    assert recession_odds(forecast_with("ensemble", early, US), US).empty
    odds = recession_probabilities(later, forecast_with("ensemble", later, US), US)
    assert list(odds) == ["paths", "panel_probit", "yield_curve_probit", "base_rate"]
    assert all(0 < chance < 1 for model in odds.values() for chance in model.values())


@pytest.mark.parametrize("freq", ["M", "Q"])
def test_the_odds_are_the_share_of_paths_that_slump(freq):
    forecast = paths_of(slumping_panel(freq), GROWING, GROWING, GROWING, FALLING_LATE)
    odds = recession_odds(forecast, US)
    assert odds[[0, 6, 12]].tolist() == pytest.approx([0, 0, 0.25], abs=0.03)
    assert (recession_chances(forecast, US)[:, -1] > 0.5).tolist() == [False, False, False, True]


def test_a_recession_under_way_is_seen_before_it_is_announced():
    panel = slumping_panel().until(pd.Period("2008-06"))
    assert recession_odds(paths_of(panel, GROWING), US)[0] > 0.9


def test_dates_announced_after_the_origin_change_nothing():
    forecast = paths_of(slumping_panel().until(pd.Period("2008-06")), GROWING, FALLING_LATE)
    older = replace(BUILT_IN, cycles=BUILT_IN.cycles[:-2])
    unaware = Forecast(replace(forecast.panel, nber=older), forecast.working)
    pd.testing.assert_series_equal(recession_odds(forecast, US), recession_odds(unaware, US))


def test_the_curve_warns_of_the_month_a_year_later():
    levels = slumping_panel().levels[["noise"]]
    slump = NBER.known_at(NBER_CHECKED, levels.index.asi8 + 12)
    slump[-12:] = np.arange(1, 13) == 5
    panel = Panel.from_levels(levels.assign(curve=1 - 2 * slump), "yoy_diff", ("noise",))
    settings = with_values(US, {"recession.yield_curve": "curve"})
    forecast = paths_of(panel, [0] * 12)
    assert np.flatnonzero(recession_chances(forecast, settings)[0] > 0.5).tolist() == [5]
    assert recession_odds(forecast, settings, use_curve=False)[12] < 0.3


def test_the_published_odds_are_those_of_the_published_paths():
    outlook = forecast_outlook(map_states(ragged_panel(), US), US)
    chances = outlook.recession_by_horizon
    assert outlook.recession_model == "paths"
    assert chances.to_dict() == recession_odds(outlook.published, US)[[0, 3, 6, 9, 12]].to_dict()
    assert (outlook.recession_now, outlook.recession_probability) == (chances[0], chances[12])
    assert chances.iloc[1:].is_monotonic_increasing


@pytest.mark.parametrize(("targets", "horizon"), [(("s0",), 12), (None, 6)])
def test_the_probit_on_all_series_is_published_where_the_paths_cannot_tell(targets, horizon):
    settings = with_values(US, {"horizon": horizon})
    outlook = forecast_outlook(map_states(synthetic_panel(targets=targets), settings), settings)
    chances = outlook.recession_by_horizon
    assert (outlook.recession_model, list(chances.index)) == ("panel_probit", [0, 3, 6, 9, 12])
    assert chances.iloc[1:].is_monotonic_increasing
    assert chances[3] < chances[12]


def test_the_backtest_scores_it_beside_the_yield_curve():
    settings = Settings(**US.model_dump() | {"backtest": {"start": "2006-12", "end": "2009-12", "step": 12}})
    result = backtest(history_of(synthetic_levels(400, 2)), settings)
    rows, scores = result.recession.query("model == 'paths'"), result.recession_scores()
    assert (rows["outcome"].tolist(), rows["outcome_now"].tolist()) == ([0, 1, 1, 0], [0, 0, 1, 0])
    assert list(scores.index) == ["paths", "panel_probit", "yield_curve_probit", "base_rate"]
    assert scores.loc["paths", "brier"] == pytest.approx(((rows["probability"] - [0, 1, 1, 0]) ** 2).mean())
    assert scores.loc["paths", "brier_now"] == pytest.approx(
        ((rows["probability_now"] - [0, 0, 1, 0]) ** 2).mean()
    )


def test_us_data_show_the_recession_of_2008_while_it_runs(reference_dir):
    source = {"kind": "fred-md", "path": str(reference_dir / "data/fred-md/2026-02.csv")}
    settings = Settings(source=source, series="UNRATE,PAYEMS,INDPRO,HOUST,GS10,TB3MS", n_paths=50)
    history = History(fetch(settings), settings)
    before, early, late = (
        recession_odds(forecast_with("ensemble", history.at(origin), settings), settings)[0]
        for origin in ("2005-06", "2008-06", "2009-03")
    )
    assert before < 0.05 and early > 0.5 and late > 0.95


def test_months_before_the_list_begins_are_undated_and_not_expansion():
    assert np.isnan(status("1931-06", today="2020-01"))
    assert status("1944-06", today="2020-01") == 0


@pytest.mark.parametrize(
    "series",
    [
        {"slope": {"spread": ["s0", "s1"]}},
        {"upside_down": {"spread": ["s1", "s0"]}},
        {"long": {"column": "s0"}, "short": {"column": "s1"}},
        {"s0": {}, "slope": {"spread": ["s0", "s1"]}},
    ],
)
def test_the_curve_is_found_however_it_is_defined(series):
    levels, settings = synthetic_levels(), with_values(US, {"series": {"s2": {}, **series}})
    panel = history_of(levels, settings).latest
    np.testing.assert_allclose(term_spread(panel, settings), levels["s0"] - levels["s1"])
    assert not any("yield curve" in note for note in panel.notes)


@pytest.mark.parametrize(
    ("curve", "words"),
    [
        ({"yield_curve": ["s0", "S1"]}, "names S1, which is not in the panel. Did you mean s1?"),
        ({}, "names GS10"),
    ],
)
def test_a_missing_yield_curve_is_reported(curve, words):
    panel = history_of(synthetic_levels(), Settings(recession={"dates": "nber", **curve})).latest
    assert any(words in note for note in panel.notes)
