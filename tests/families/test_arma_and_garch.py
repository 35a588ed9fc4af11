import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.tsa.arima.model import ARIMA

from regimecast.errors import RegimecastError
from regimecast.stats.arma import ARMAProcess, RandomWalk
from regimecast.stats.garch import GARCHProcess
from regimecast.stats.intervals import bootstrap_intervals, monte_carlo_intervals

pytestmark = pytest.mark.filterwarnings("error")
CLUSTERED = GARCHProcess(offset=2.5, constant=0.05, arch=0.15, garch=0.8)


@pytest.fixture(scope="module")
def returns(reference_dir):
    prices = pd.read_csv(reference_dir / "data/SP500_daily_1977_2023.csv", index_col=0)["sp500"].dropna()
    returns = (100 * np.log(prices).diff())["2012-09-11":"2022-09-07"]
    assert len(returns) == 2514
    return returns


def test_the_articles_autoregression(returns):
    fitted = ARMAProcess.fit(returns, order=(1, 0)).parameters
    assert fitted == pytest.approx({"constant": 0.0467, "ar1": -0.1496, "variance": 1.151}, abs=5e-4)


def test_the_articles_garch(returns):
    fitted = GARCHProcess.fit(returns).parameters
    assert fitted == pytest.approx(
        {"offset": 0.080, "constant": 0.046, "arch": 0.22, "garch": 0.74}, abs=5e-3
    )


def test_the_articles_intervals(returns):
    process = ARMAProcess.fit(returns, order=(1, 0))
    ends = (["constant", "ar1"], ["lower", "upper"])
    simulated = monte_carlo_intervals(process, len(returns), n_draws=300)
    assert_allclose(simulated.loc[ends], [[0.0041, 0.0874], [-0.1909, -0.1120]], atol=0.01)
    # The article means the cube root of the sample for its blocks, but computes a third.
    resampled = bootstrap_intervals(process, returns, n_draws=300, block_length=838)
    assert_allclose(resampled.loc[ends], [[0.0327, 0.0626], [-0.2506, 0.0028]], atol=0.015)


@pytest.mark.parametrize(
    ("ar", "ma"), [((), ()), ((-0.8,), ()), ((), (0.5,)), ((0.8,), (0.2,)), ((0.5, 0.3), (-0.2, 0.4))]
)
def test_fit_and_forecast_agree_with_the_kalman_filter(ar, ma):
    values = ARMAProcess(0.5, ar, ma, 2.0).simulate(300, rng=1)[0]
    ours = ARMAProcess.fit(values, (len(ar), len(ma)))
    model = ARIMA(values, order=(len(ar), 0, len(ma)))
    at_ours = model.filter([ours.mean, *ours.ar, *ours.ma, ours.variance])
    assert at_ours.llf >= model.fit().llf - 1e-3
    mean, variance = ours.forecast(values, 8)
    assert_allclose(mean, at_ours.get_forecast(8).predicted_mean, atol=1e-6)
    assert_allclose(variance, at_ours.get_forecast(8).var_pred_mean, atol=1e-6)


@pytest.mark.parametrize(("ar", "ma"), [((), ()), ((0.6,), ()), ((), (0.7,)), ((0.9,), (-0.5,))])
def test_bic_finds_the_order(ar, ma):
    fitted = ARMAProcess.fit(ARMAProcess(1, ar, ma).simulate(2000)[0])
    assert fitted.ar == pytest.approx(ar, abs=0.07)
    assert fitted.ma == pytest.approx(ma, abs=0.07)


@pytest.mark.parametrize(
    ("ar", "ma", "variance"),
    [((0.8,), (0.2,), (1 + 2 * 0.8 * 0.2 + 0.2**2) / (1 - 0.8**2)), ((), (0.5, 0.5), 1.5)],
)
def test_simulated_arma_is_stationary_from_its_first_period(ar, ma, variance):
    paths = ARMAProcess(0.5, ar, ma, 2.0).simulate(2, n_paths=4000)
    assert paths[:, 0].mean() == pytest.approx(0.5 / (1 - sum(ar)), abs=0.15)
    assert paths[:, 0].var() == pytest.approx(2 * variance, rel=0.07)


def test_a_random_walk_spreads_in_step_with_time_and_is_recovered():
    walk = RandomWalk(drift=0.5, variance=4, start=100)
    ends = walk.simulate(25, n_paths=4000)[:, -1]
    assert (ends.mean(), ends.var()) == pytest.approx((112.5, 100), rel=0.06)
    assert vars(RandomWalk.fit([1, 2, 5, 7])) == pytest.approx({"drift": 2, "variance": 2 / 3, "start": 7})


def test_a_random_walk_needs_memory_for_its_own_periods_alone():
    tracemalloc.start()
    paths = RandomWalk().simulate(12, n_paths=5000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * paths.nbytes


def test_a_lone_coefficient_is_one_lag():
    assert ARMAProcess(1, ar=0.8, ma=[0.2]) == ARMAProcess(1, (0.8,), (0.2,))


def test_garch_is_recovered_from_its_own_path():
    fitted = GARCHProcess.fit(CLUSTERED.simulate(20_000)[0])
    assert fitted.parameters == pytest.approx(CLUSTERED.parameters, abs=0.02)


def test_garch_variances_follow_the_recursion():
    values = CLUSTERED.simulate(30)[0]
    variances = CLUSTERED.variances(values)
    assert_allclose(variances[1:], 0.05 + 0.15 * (values - 2.5) ** 2 + 0.8 * variances[:-1])


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_fits_do_not_depend_on_units(unit):
    values = CLUSTERED.simulate(500)[0]
    assert GARCHProcess.fit(unit * values).arch == pytest.approx(GARCHProcess.fit(values).arch, abs=1e-3)
    assert_allclose(ARMAProcess.fit(unit * values, (1, 0)).ar, ARMAProcess.fit(values, (1, 0)).ar, atol=1e-4)


def test_monte_carlo_interval_has_the_textbook_width():
    slope = monte_carlo_intervals(ARMAProcess(0, (0.6,)), 400, n_draws=300, level=0.8).loc["ar1"]
    assert slope["upper"] - slope["lower"] == pytest.approx(2 * 1.2816 * (0.64 / 400) ** 0.5, rel=0.15)


def test_blocks_keep_dependence_that_single_draws_destroy():
    values = ARMAProcess(0, (0.7,)).simulate(1000)[0]
    process = ARMAProcess.fit(values, (1, 0))
    assert bootstrap_intervals(process, values, n_draws=40).loc["ar1", "lower"] > 0.5
    assert bootstrap_intervals(process, values, n_draws=40, block_length=1).loc["ar1", "upper"] < 0.15


def test_a_random_walk_is_bootstrapped_in_steps():
    levels = RandomWalk(0.5, 4).simulate(400)[0]
    table = bootstrap_intervals(RandomWalk.fit(levels), levels, n_draws=300)
    assert table.loc["drift", "upper"] - table.loc["drift", "lower"] == pytest.approx(3.92 * 0.1, rel=0.25)


def test_garch_intervals_hold_the_truth():
    values = CLUSTERED.simulate(1500)[0]
    for table in (
        monte_carlo_intervals(CLUSTERED, 1500, n_draws=25),
        bootstrap_intervals(CLUSTERED, values, n_draws=25, block_length=100),
    ):
        assert table["estimate"].between(table["lower"], table["upper"]).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ARMAProcess.fit([1, 2, np.nan, 4, 5]), "nan at position 2"),
        (lambda: ARMAProcess.fit([1, 2, 3, 4], (2, 1)), "needs 9 values, but has 4"),
        (lambda: ARMAProcess.fit(np.ones((9, 2))), "one series"),
        (lambda: ARMAProcess.fit(np.arange(30), (1, 0, 1)), r"Give \(p, q\)"),
        (lambda: ARMAProcess.fit(np.arange(30), 1), r"Give \(p, q\)"),
        (lambda: ARMAProcess(ar=(1.0,)), "not stationary"),
        (lambda: ARMAProcess(ma=(2.0,)).forecast(np.arange(30), 1), "not invertible"),
        (
            lambda: RandomWalk.fit(pd.Series([3, 2, 1], pd.date_range("2000", periods=3)[::-1])),
            "newest first",
        ),
        (lambda: GARCHProcess(arch=0.5, garch=0.5), "under 1"),
        (lambda: GARCHProcess.fit(list("abcde")), "numbers only"),
        (lambda: monte_carlo_intervals(RandomWalk(), 50, level=95), "level 95"),
        (lambda: bootstrap_intervals(ARMAProcess(), np.arange(9), block_length=9), "Use 1 to 8"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(RegimecastError, match=message):
        call()
