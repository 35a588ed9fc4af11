import numpy as np
import pandas as pd
import pytest
from statsmodels.discrete.discrete_model import Probit
from synthetic import history_of, synthetic_levels, synthetic_panel

from regimecast.evaluate.backtest import backtest
from regimecast.evaluate.chronology import NBER_CHECKED, chronology_for
from regimecast.evaluate.recession import probit_forecast, recession_by_horizon, recession_probabilities
from regimecast.markov.state_map import map_states
from regimecast.panel import Panel
from regimecast.refresh.outlook import forecast_outlook
from regimecast.settings import Settings

US = Settings(n_paths=20, models=[], recession={"dates": "nber", "yield_curve": ["s0", "s1"]})
NBER = chronology_for(synthetic_panel(), US)


def status(month, today):
    return NBER.known_at(pd.Period(today), np.array([pd.Period(month).ordinal]))[0]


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
    assert recession_probabilities(Panel.from_levels(levels), Settings()) == {}
    assert recession_probabilities(Panel.from_levels(levels["2003":"2008-11"]), US) == {}
    assert 0 < recession_probabilities(Panel.from_levels(levels["2003":"2008-12"]), US)["panel_probit"] < 1


def test_the_probability_grows_with_the_span():
    panel = synthetic_panel()
    chances = recession_by_horizon(panel, US)
    assert list(chances.index) == [3, 6, 9, 12]
    assert chances.is_monotonic_increasing
    assert chances[3] < chances[12] == recession_probabilities(panel, US)["panel_probit"]
    assert recession_by_horizon(panel, Settings()).empty


def test_the_backtest_scores_it_beside_the_yield_curve():
    settings = Settings(**US.model_dump() | {"backtest": {"start": "2006-12", "end": "2009-12", "step": 12}})
    result = backtest(history_of(synthetic_levels(400, 2)), settings)
    rows = result.recession.query("model == 'yield_curve_probit'")
    assert rows["outcome"].tolist() == [0, 1, 1, 0]
    brier = result.recession_scores()["brier"]
    assert set(brier.index) == {"panel_probit", "yield_curve_probit", "base_rate"}
    assert brier["yield_curve_probit"] == pytest.approx(((rows["probability"] - rows["outcome"]) ** 2).mean())


def test_months_before_the_list_begins_are_undated_and_not_expansion():
    assert np.isnan(status("1931-06", today="2020-01"))
    assert status("1944-06", today="2020-01") == 0


def test_a_misspelt_yield_curve_is_reported():
    settings = Settings(n_paths=20, models=[], recession={"dates": "nber", "yield_curve": ["s0", "S1"]})
    failures = forecast_outlook(map_states(synthetic_panel(), settings), settings).failures
    assert "names S1, which is not in the panel. Did you mean s1?" in failures["yield_curve_probit"]
