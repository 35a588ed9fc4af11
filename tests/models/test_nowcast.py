"""The running month and quarterly series, on made-up economies whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from regimecast.models.ensemble import Ensemble
from regimecast.prepare.history import History
from regimecast.settings import Settings
from regimecast.sources.observations import Observations, RawSeries

pytestmark = pytest.mark.filterwarnings("error")
MONTHS = pd.period_range("2000-01", "2019-12", freq="M")
SETTINGS = Settings(prepare={"transform": "yoy_diff"})


def noise(size, seed):
    return np.random.default_rng(seed).normal(size=size)


def panel_of(**columns):
    def raw(values):
        dates = values.index.to_timestamp() if isinstance(values.index, pd.PeriodIndex) else values.index
        return RawSeries(dates.to_numpy("datetime64[D]"), values.to_numpy() - 1000)

    return History(Observations({name: raw(values) for name, values in columns.items()}), SETTINGS).latest


def paths_of(model, horizon=6):
    forecast = model.forecast(horizon, 1000, np.random.default_rng(0))
    values = forecast.values("level") + 1000
    return {
        name: pd.DataFrame(values[..., i], columns=forecast.periods) for i, name in enumerate(forecast.series)
    }


def paths(horizon=6, **columns):
    return paths_of(Ensemble(SETTINGS).fit(panel_of(**columns)), horizon)


def market(last_day, final_move=0.0):
    days = pd.bdate_range("2000-01-03", last_day)
    steps = 0.2 * noise(len(days), 0)
    steps[-1] = final_move
    return pd.Series(steps.cumsum(), days)


@pytest.mark.parametrize("last_day", ["2019-12-31", "2020-01-07", "2020-01-20"])
def test_a_market_price_starts_from_its_latest_value(last_day):
    low, high = (paths(price=market(last_day, move))["price"]["2020-02"].median() for move in (-1, 1))
    assert high - low == pytest.approx(2, rel=0.25)


def test_the_running_month_grows_more_certain_by_the_day():
    early, late = (paths(price=market(day))["price"]["2020-01"].std() for day in ("2019-12-31", "2020-01-22"))
    # The deviation of the mean of a month's walk, with 23 and with 7 of its days to come.
    assert early == pytest.approx(0.2 * (23 / 3) ** 0.5, rel=0.3)
    assert late < early / 3


def test_the_running_month_informs_the_series_that_depend_on_it_and_no_others():
    def january(shift):
        fuel = market("2020-01-20")
        fuel["2020":] += shift
        means = fuel[:"2019"].groupby(lambda day: day.to_period("M")).mean()
        prices = 0.5 * means + 0.15 * noise(240, 1).cumsum()
        got = paths(fuel=fuel, prices=prices, other=pd.Series(0.5 * noise(240, 2).cumsum(), MONTHS))
        return np.array([got[name]["2020-01"].median() for name in ("prices", "other")])

    assert_allclose(january(1) - january(-1), [1, 0], atol=0.2)


def economy(last_steps):
    """Output is twice the quarterly mean of one monthly series, and its last quarter is not out."""
    steps = noise(240, 0)
    steps[-3:] = last_steps
    jobs = pd.Series(steps.cumsum(), MONTHS)
    output = 2 * jobs.groupby(MONTHS.asfreq("Q")).mean() + 0.3 * noise(80, 1).cumsum()
    idle = {f"idle{seed}": pd.Series(noise(240, seed).cumsum(), MONTHS) for seed in range(2, 8)}
    return {"jobs": jobs, "output": output[:-1], **idle}, output.iloc[-1]


@pytest.mark.parametrize("last_steps", [-15, -2, 2])
def test_a_quarter_is_nowcast_from_its_months(last_steps):
    columns, truth = economy(last_steps)
    nowcast = paths(**columns)["output"]["2019-12"]
    assert nowcast.median() == pytest.approx(truth, abs=0.8 + 0.1 * abs(last_steps))
    assert nowcast.std() < 1


@pytest.mark.parametrize("horizon", [6, 7, 26])
def test_a_quarter_is_the_mean_of_its_months_on_every_path(horizon):
    got = paths(horizon, **economy(0)[0])
    quarter = got["jobs"].loc[:, "2020-04":"2020-06"].mean(axis=1)
    assert np.polyfit(quarter, got["output"]["2020-06"], 1)[0] == pytest.approx(2, rel=0.1)
    assert quarter.corr(got["output"]["2020-06"]) > 0.95


def test_updating_carries_new_months_into_the_quarter():
    columns, truth = economy(-2)
    model = Ensemble(SETTINGS).fit(panel_of(**economy(2)[0])).updated(panel_of(**columns))
    assert paths_of(model)["output"]["2019-12"].median() == pytest.approx(truth, abs=1)
