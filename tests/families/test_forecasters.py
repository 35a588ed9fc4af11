from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from synthetic import ragged_panel, synthetic_levels, synthetic_panel

from regimecast.errors import RegimecastError
from regimecast.models.predictors import predictor_table
from regimecast.models.registry import make_forecaster
from regimecast.models.shocks import linear_simulator
from regimecast.panel import Panel, SeriesInfo
from regimecast.settings import Settings
from regimecast.stats.arma import ARMAProcess
from regimecast.stats.garch import GARCHProcess

pytestmark = pytest.mark.filterwarnings("error")
FAMILIES = ["dlm", "arma", "garch", "penalized", "factor"]
every_family = pytest.mark.parametrize("name", FAMILIES)
wide_families = pytest.mark.parametrize("name", ["penalized", "factor"])


def panel_of_steps(**steps):
    """The first series is the target."""
    table = pd.DataFrame(steps).cumsum()
    table.index = pd.period_range(end="2019-12", periods=len(table), freq="M")
    return Panel.from_levels(table, "yoy_diff", (table.columns[0],))


def changes(name, panel, horizon=12, n_paths=2000, **settings):
    """Paths of the first target's change since its last release."""
    model = make_forecaster(name, Settings(**settings)).fit(panel)
    paths = model.forecast(horizon, n_paths, np.random.default_rng(0)).working[..., 0]
    return paths - panel.working[panel.targets[0]].dropna().iloc[-1]


def test_paths_have_the_mean_and_the_growth_in_variance_asked_for():
    rng, variance = np.random.default_rng(0), np.array([1, 3, 3.5, 9])
    simulate = linear_simulator(
        lambda n: (np.arange(n), 7 * variance), rng.choice([-2.0, 2.0], 900), 12, False
    )
    paths = simulate(4, 20_000, rng)
    assert_allclose(paths.mean(axis=1), np.arange(4), atol=0.15)
    assert_allclose(paths.var(axis=1), 4 * variance, rtol=0.05)


@every_family
def test_bands_are_as_wide_as_the_true_laws(name):
    truth, steps = ARMAProcess(0.1, (0.5,)), ARMAProcess(0.1, (0.5,)).simulate(600, n_paths=4)
    deviation = np.sqrt(np.cumsum(truth.impulse_response(12).cumsum() ** 2))
    widths = [
        np.ptp(np.quantile(changes(name, panel_of_steps(y=own)), [0.1, 0.9], axis=0), axis=0) for own in steps
    ]
    ratios = np.mean(widths, axis=0) / (2.563 * deviation)
    # The DLM has no term for steps that revert, and takes them for a fast-moving trend.
    assert_allclose(ratios[: 2 if name == "dlm" else 12], 1, atol=0.2)


@every_family
def test_bands_follow_the_recent_scale(name):
    steps = np.random.default_rng(0).normal(size=400) * np.repeat([5, 1], 200)
    calm, rough = (changes(name, panel_of_steps(y=order))[:, 0].std() for order in (steps, steps[::-1]))
    assert calm < 1.8 and rough > 3.5


@every_family
def test_a_collapse_in_the_last_month_is_not_extrapolated(name):
    steps = ARMAProcess(0.1, (0.7,)).simulate(300)[0]
    steps[-1] = -150
    assert np.abs(np.median(changes(name, panel_of_steps(y=steps)), axis=0)).max() < 75


@every_family
@pytest.mark.parametrize(("n_periods", "freq"), [(36, "M"), (12, "Q")])
def test_three_ragged_years_and_the_longest_horizon(name, n_periods, freq):
    panel = ragged_panel(n_periods=n_periods, n_series=3, freq=freq)
    forecast = make_forecaster(name).fit(panel).forecast(120, 200, np.random.default_rng(0))
    low, high = np.quantile(
        forecast.working[:, -1] - panel.working.ffill().to_numpy()[-1], [0.1, 0.9], axis=0
    )
    assert (low > -15).all() and (high > low + 0.01).all() and (high < 15).all()


@every_family
def test_a_straight_line_and_a_pegged_rate(name):
    assert_allclose(changes(name, panel_of_steps(y=np.ones(60)), 3, 20), [[1, 2, 3]] * 20, atol=1e-6)
    pegged = np.zeros(120)
    pegged[[30, 31, 100]] = 0.25, 0.5, -0.25
    paths = changes(name, panel_of_steps(y=pegged))[:, -1]
    assert abs(np.median(paths)) < 0.3 and 0 < paths.std() < 3


@every_family
def test_a_long_gap_and_a_dead_target(name):
    panel = synthetic_panel(n_periods=150, n_series=2, targets=("s0",))
    levels, observed = panel.levels.copy(), panel.observed.copy()
    levels.iloc[-30:, 0], observed.iloc[-30:, 0], observed.iloc[40:80, 0] = np.nan, False, False
    paths = changes(name, replace(panel, levels=levels, observed=observed), n_paths=100)
    assert paths.shape == (100, 42) and np.abs(paths).max() < 3


@wide_families
def test_a_target_that_resumes_after_half_of_its_history(name):
    panel = synthetic_panel(n_periods=200, n_series=2, targets=("s0",))
    observed = panel.observed.copy()
    observed.iloc[90:-4, 0] = False
    assert 0.003 < changes(name, replace(panel, observed=observed))[:, 0].std() < 0.02


@pytest.mark.parametrize("name", [*FAMILIES, "hmix"])
def test_too_short_a_target_is_named(name):
    with pytest.raises(RegimecastError, match="s0 has 4 changes up to 2019-12, but 6 are needed"):
        make_forecaster(name).fit(synthetic_panel(n_periods=5))


def test_dlm_structure_decides_whether_a_trend_goes_on():
    panel = panel_of_steps(y=np.random.default_rng(0).normal(np.repeat([-1, 1], 100), 0.3))
    assert changes("dlm", panel)[:, -1].mean() == pytest.approx(12, abs=3)
    assert changes("dlm", panel, dlm={"structure": "constant"})[:, -1].mean() == pytest.approx(0, abs=0.5)


@pytest.mark.parametrize("name", ["arma", "garch"])
def test_order_zero_is_a_random_walk(name):
    steps = ARMAProcess(0, (0.8,)).simulate(500)[0]
    steps[-3:] = 2, 3, 4
    panel = panel_of_steps(y=steps)
    assert changes(name, panel)[:, 0].mean() == pytest.approx(3.2, abs=0.3)
    assert changes(name, panel, arma={"order": (0, 0)})[:, 0].mean() == pytest.approx(steps.mean(), abs=0.3)


def test_garch_widens_after_large_steps_and_calms_down():
    steps = GARCHProcess(0, 0.2, 0.3, 0.5).simulate(800)[0]
    steps[-2:] = 4, -4
    spread = np.diff(changes("garch", panel_of_steps(y=steps), 30), prepend=0).std(axis=0)
    assert spread[0] > 2 and spread[-1] < 1.4


@wide_families
@pytest.mark.parametrize("late", [False, True])
def test_the_panels_newest_values_inform_the_forecast(name, late):
    """The target follows a common factor a month later, or at once but is published a month later."""
    rng = np.random.default_rng(0)
    common = np.append(rng.normal(size=239), 2)
    target = (common if late else np.roll(common, 1)) + rng.normal(0, 0.2, 240)
    target[-1] = np.nan if late else target[-1]
    others = {f"x{i}": common + rng.normal(0, 0.3, 240) for i in range(8)}
    first = changes(name, panel_of_steps(y=target, **others))[:, 0]
    assert first.mean() == pytest.approx(2, abs=0.35) and first.std() < 0.4


@wide_families
def test_momentum_builds_up_over_the_year_and_then_fades_to_the_usual_step(name):
    truth = ARMAProcess(0.1, (0.9,))
    steps = truth.simulate(3000)[0]
    steps[-12:] = np.linspace(1, 7, 12)
    mean = changes(name, panel_of_steps(y=steps), 120).mean(axis=0)
    assert_allclose(mean[:12], truth.forecast(steps, 12)[0].cumsum(), rtol=0.15)
    assert mean[12] - mean[11] > 2.5
    assert (mean[-1] - mean[-25]) / 24 == pytest.approx(steps.mean(), abs=0.2)


@wide_families
def test_useless_predictors_do_not_narrow_the_band(name):
    steps = np.random.default_rng(0).normal(size=(101, 90))
    panel = panel_of_steps(**{f"x{i}": column for i, column in enumerate(steps)})
    assert changes(name, panel, factor={"method": "pls", "count": 3})[:, 0].std() > 0.8


def test_settings_reach_the_regressions():
    panel = synthetic_panel(targets=("s1",))
    settings = Settings(
        penalized={"kind": "ridge", "cv": "kfold", "n_folds": 3, "rule": "one_se"},
        factor={"method": "pls", "count": 2, "selection": "cv"},
    )
    ridge, factor = (
        make_forecaster(name, settings).fit(panel).regressions_["s1"] for name in ("penalized", "factor")
    )
    assert list(ridge) == list(factor) == [1, 3, 6, 12]
    assert ridge[12].coef_.all() and (ridge[12].horizon, ridge[12].rule) == (12, "one_se")
    assert len(ridge[1].cv_errors_) == 238
    assert (factor[3].factors_.method, factor[3].factors_.n_factors_, factor[3].selection) == ("pls", 2, "cv")


def test_predictors_use_codes_and_the_newest_release():
    levels = synthetic_levels(n_series=6)
    levels.iloc[-2:, 0] = levels.iloc[-13:, 3] = levels.iloc[:100, 5] = np.nan
    levels["s2"] -= 110
    levels.iloc[200:, 4] *= 2
    transforms = dict.fromkeys(levels, "yoy_log") | {"s2": "yoy_diff"}
    info = {"s0": SeriesInfo(code=6), "s1": SeriesInfo(code=1), "s2": SeriesInfo(code=5)}
    table = predictor_table(replace(Panel.from_levels(levels, transforms), info=info))
    assert list(table) == ["s0", "s1", "s2", "s4", "s5"]
    assert_allclose(table["s0"][4:], np.log(levels["s0"]).diff().diff().shift(2)[4:])
    assert_allclose(table["s1"], levels["s1"])
    assert_allclose(table["s2"][1:], levels["s2"].diff()[1:])
    assert table["s4"].max() < 0.1
    assert_allclose(table["s5"][:101], np.log(levels["s5"]).diff().median())
