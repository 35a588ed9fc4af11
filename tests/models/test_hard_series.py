"""Kinds of series that real economies produce, from a plain file with default settings."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from synthetic import history_of, synthetic_levels

from regimecast.errors import RegimecastError
from regimecast.forecast import QUANTILES
from regimecast.models.run import forecast_with
from regimecast.panel import Panel
from regimecast.settings import Settings
from regimecast.settings.load import load_settings
from regimecast.stats.proper_scores import pinball

pytestmark = pytest.mark.filterwarnings("error")
N = 240


def noise(seed=0, n=N):
    return np.random.default_rng(seed).normal(size=n)


def growing(n=N, size=0.004):
    return 100 * np.exp((0.003 + size * noise(7, n)).cumsum())


def published(table, **settings):
    settings = Settings(**settings)
    forecast = forecast_with("ensemble", history_of(table, settings).latest, settings)
    return dict(zip(forecast.series, forecast.values("level").transpose(2, 0, 1), strict=True))


def paths(values, **settings):
    return published(synthetic_levels(len(values), 3).assign(x=values), **settings)["x"]


@pytest.mark.parametrize(
    "values",
    [
        growing(N + 12) * np.tile([1, 1, 1, 1, 1, 1, 1, 0.3, 1, 1, 1, 3], 21),
        growing(N + 12).reshape(21, 12).cumsum(axis=1).ravel(),
        np.repeat(1.05 ** np.arange(22), 12)[3 : N + 15],
    ],
    ids=["a dead August and a triple December", "totals for the year to date", "a rise each October"],
)
def test_a_season_of_any_size_is_foreseen(values):
    assert_allclose(np.median(paths(values[:N]), axis=0), values[N:], rtol=0.05)


@pytest.mark.parametrize("factor", [0.001, 0.6, 3])
@pytest.mark.parametrize("months_ago", [1, 4])
def test_a_lone_change_of_level_is_there_to_stay(factor, months_ago):
    values = growing()
    values[-months_ago:] *= factor
    assert 0 < np.median(paths(values)[:, -1]) / values[-1] - 1 < 0.08


def test_a_peg_that_has_just_broken_gets_wide_bands_around_its_new_level():
    low, middle, high = np.quantile(paths(np.r_[np.full(N - 1, 3.0), 5])[:, 2], [0.1, 0.5, 0.9])
    assert middle == pytest.approx(5, rel=0.05)
    assert high / low > 1.05


@pytest.mark.parametrize("last_rate", [0.4, 0.01], ids=["rising", "stabilised"])
def test_very_high_inflation_never_turns_into_deflation(last_rate):
    rates = np.r_[np.full(N - 42, 0.01), np.geomspace(0.02, 0.4, 30), np.geomspace(0.4, last_rate, 12)]
    logs = np.log(paths(np.exp((rates * np.exp(0.2 * noise())).cumsum()), horizon=60))
    assert np.median(logs[:, 12:] - logs[:, :-12], axis=0).min() > 0


@pytest.mark.parametrize("whole", [1, 100])
def test_a_share_stays_under_its_whole_but_an_index_passes_it(whole):
    share = whole / (1 + np.exp(-np.linspace(-1, 4.5, N) + 0.05 * noise()))
    assert paths(share, horizon=36).max() <= whole
    index = growing() / growing().max() * 0.995 * whole
    assert np.median(paths(index)[:, -1]) > whole


def test_counts_and_unemployment_are_never_negative():
    assert paths(np.random.default_rng(0).poisson(1.5, N)).min() >= 0
    unemployment = np.linspace(12, 2.5, N) + 0.2 * noise()
    assert paths(unemployment, horizon=120, prepare={"transform": "yoy_diff"}).min() >= 0


@pytest.mark.parametrize("members", [["projection"], ["drift", "autoregression"]])
def test_bounds_hold_on_every_path(members):
    values = growing()
    bounds = [values[-1] - 1, values[-1] + 2]
    got = paths(values, series={"x": {"bounds": bounds}}, ensemble={"members": members})
    assert_allclose([got.min(), got.max()], bounds)


def test_empty_bounds_lift_the_floor_that_the_past_shows():
    values = np.abs(noise().cumsum()) + 0.1
    values[-6:] = 0.1
    lowest = [
        paths(values, series={"x": {"transform": "yoy_diff", "bounds": bounds}}).min()
        for bounds in (None, [None, None])
    ]
    assert lowest[1] < lowest[0] == 0


def test_bounds_in_the_wrong_order_are_refused():
    with pytest.raises(RegimecastError, match="lower one first"):
        load_settings("demo", ["series.OIL.bounds=[5, 1]"])


@pytest.mark.parametrize("targets", [None, ["s0", "gap", "ratio"]])
def test_spreads_and_ratios_follow_from_their_parts_on_every_path(targets):
    levels = synthetic_levels(n_series=2)
    levels.iloc[-1, 1] = np.nan
    series = {"s0": {}, "s1": {}, "gap": {"spread": ["s0", "s1"]}, "ratio": {"ratio": ["s0", "s1"]}}
    got = published(levels, series=series, targets=targets)
    assert_allclose(got["ratio"], got["s0"] / (got["s0"] - got["gap"]))
    assert targets or np.allclose(got["gap"], got["s0"] - got["s1"])


@pytest.mark.parametrize(
    "values",
    [
        noise(n=300),
        lfilter([1], [1, 0.8], noise(n=300)),
        10 * np.sin(np.arange(300) * 2 * np.pi / 5) + 0.3 * noise(n=300),
        np.arange(300) ** 2 / 100 + 0.01 * noise(n=300),
        lfilter([1], [1, -0.95], noise(n=300)).cumsum().cumsum(),
    ],
    ids=["white noise", "zigzag", "five-month cycle", "parabola", "filtered trend"],
)
def test_no_benchmark_is_much_better(values):
    levels = pd.DataFrame({"x": values - 1e4}, pd.period_range(end="2019-12", periods=300, freq="M"))
    panel, rows = Panel.from_levels(levels, "yoy_diff"), range(220, 288, 9)
    actual = np.array([panel.outcomes.iloc[row + 1 : row + 13] for row in rows])

    def loss(name):
        past = (forecast_with(name, panel.until(levels.index[row]), Settings(n_paths=200)) for row in rows)
        return pinball(np.array([one.quantiles() for one in past]), actual, QUANTILES).mean()

    assert loss("ensemble") < 1.5 * min(map(loss, ("no_change", "drift", "autoregression")))
