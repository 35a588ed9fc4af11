import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.tsa.statespace.structural import UnobservedComponents

from regimecast.errors import RegimecastError
from regimecast.stats.dlm import DynamicLinearModel

pytestmark = pytest.mark.filterwarnings("error")
CONSTANT = DynamicLinearModel(observation_variance=4, level_variance=1.5)
LINEAR = DynamicLinearModel(observation_variance=2, level_variance=0.5, trend_variance=0.05)


def test_simulated_shocks_have_the_given_variances():
    path = LINEAR.simulate(10_000, start=[100, -1])
    shocks = [
        path["observation"] - path["level"],
        path["level"].diff() - path["trend"].shift(),
        path["trend"].diff(),
    ]
    assert [shock.var() for shock in shocks] == pytest.approx([2, 0.5, 0.05], rel=0.05)
    assert_allclose(DynamicLinearModel(0, 0, 0).simulate(3, [100, -1])["observation"], [99, 98, 97])


def test_a_jump_carries_forward():
    plain = CONSTANT.simulate(365, start=100)
    jumped = CONSTANT.simulate(365, start=100, jumps={100: lambda state: 2 * state})
    gap = (jumped - plain)["observation"]
    assert_allclose(gap[:100], 0)
    assert_allclose(gap[100:], plain["level"][100])


@pytest.mark.parametrize(
    ("model", "structure", "theirs"), [(CONSTANT, "constant", "llevel"), (LINEAR, "linear", "lltrend")]
)
def test_fit_recovers_the_variances_at_the_likelihoods_peak(model, structure, theirs):
    values = model.simulate(3000, start=100)["observation"].to_numpy()
    truth, fitted = (
        [variance for variance in vars(one).values() if variance is not None]
        for one in (model, DynamicLinearModel.fit(values, structure))
    )
    assert fitted == pytest.approx(truth, rel=0.35)
    oracle = UnobservedComponents(values, theirs, use_exact_diffuse=True)
    assert oracle.loglike(np.array(fitted)) >= oracle.fit(disp=False).llf - 0.02


def test_filter_is_the_textbook_recursion_and_steps_over_gaps():
    values = CONSTANT.simulate(30)["observation"]
    values[10] = np.nan
    level, variance, expected = values[0], 4.0, [values[0]]
    for value in values[1:]:
        variance += 1.5
        gain = 0 if np.isnan(value) else variance / (variance + 4)
        level, variance = level + gain * np.nan_to_num(value - level), (1 - gain) * variance
        expected.append(level)
    filtered = CONSTANT.filter(values)
    assert_allclose(filtered["level"], expected)
    assert_allclose(filtered["error"], values - pd.Series(expected).shift())
    mean, spread = CONSTANT.forecast(values, 3)
    assert_allclose(mean, level)
    assert_allclose(spread, variance + 4 + 1.5 * np.arange(1, 4), rtol=1e-6)


def test_a_state_is_unknown_until_enough_values_are_seen():
    filtered = LINEAR.filter([np.nan, 100, np.nan, 106])
    assert_allclose(filtered["level"], [np.nan, 100, np.nan, 106])
    assert_allclose(filtered["trend"], [np.nan, np.nan, np.nan, 3])
    assert_allclose(CONSTANT.filter([np.nan, 100, np.nan, 100])["level"], [np.nan, 100, 100, 100])


def test_a_smooth_trend_decomposes_by_penalized_least_squares():
    dates = pd.period_range("2000-01", periods=40, freq="M")
    values = LINEAR.simulate(40, start=[100, 1])["observation"].set_axis(dates)
    parts = DynamicLinearModel(20, 0, 1).decompose(values)
    bends = np.diff(np.eye(40), 2, axis=0)
    assert_allclose(parts["level"], np.linalg.solve(np.eye(40) + 20 * bends.T @ bends, values))
    assert_allclose(parts["trend"][:-1], np.diff(parts["level"]), atol=1e-8)
    pd.testing.assert_series_equal(parts["level"] + parts["noise"], values, check_names=False)


@pytest.mark.parametrize("unit", [1e-7, 1e7])
def test_forecasts_do_not_depend_on_units(unit):
    values = LINEAR.simulate(200, start=100)["observation"]
    mean, variance = DynamicLinearModel.fit(values).forecast(values, 5)
    scaled = DynamicLinearModel.fit(unit * values).forecast(unit * values, 5)
    assert_allclose(scaled, [unit * mean, unit**2 * variance], rtol=1e-2)


def test_a_straight_line_goes_on():
    assert_allclose(DynamicLinearModel.fit(range(9)).forecast(range(9), 2), [[9, 10], [0, 0]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: DynamicLinearModel(-1, 1), "0 or more"),
        (lambda: DynamicLinearModel.fit([1, np.nan, 2]), "needs 4 values, but has 2"),
        (lambda: DynamicLinearModel.fit(range(9), "cubic"), "Choose from constant, linear"),
        (lambda: CONSTANT.simulate(10, jumps={10: abs}), "periods 0 to 9"),
        (lambda: CONSTANT.forecast(range(9), 0), "horizon must be a whole number"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(RegimecastError, match=message):
        call()
