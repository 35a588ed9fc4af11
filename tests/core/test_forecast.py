import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from synthetic import history_of, ragged_panel, synthetic_levels

from regimecast.forecast import QUANTILES, Forecast
from regimecast.models.run import forecast_with
from regimecast.settings import Settings
from regimecast.stats.conditioning import condition


@pytest.fixture(scope="module")
def forecast():
    return forecast_with("drift", ragged_panel(), Settings(horizon=18, n_paths=201))


def test_yearly_changes_use_the_known_past_then_the_path_itself(forecast):
    path = pd.DataFrame(forecast.values("level")[7], forecast.periods, forecast.series)
    joined = forecast.panel.levels.combine_first(path)
    assert_allclose(forecast.values()[7], np.log(joined).diff(12).loc[forecast.periods], atol=1e-12)
    assert_allclose(Forecast.from_transformed(forecast.panel, forecast.values()).working, forecast.working)


def test_quantiles_are_numpys(forecast):
    expected = np.quantile(forecast.values("level"), QUANTILES, axis=0).transpose(1, 2, 0)
    assert_allclose(forecast.quantiles(scale="level"), expected)


def test_only_unreleased_series_have_nowcast_rows(forecast):
    rows = forecast.to_frame().query("horizon <= 0")
    assert list(zip(rows["series"], rows["horizon"], rows["date"].astype(str), strict=True)) == [
        ("s0", -1, "2019-11-01"),
        ("s0", 0, "2019-12-01"),
        ("s1", 0, "2019-12-01"),
    ]


def test_probability_counts_paths(forecast):
    median = np.median(forecast.paths[:, -1, 3])
    assert forecast.probability(lambda paths: paths["s3"]["2021-06"] > median) == pytest.approx(100 / 201)


def test_conditioning_gives_the_gaussian_conditional():
    covariance = np.array([[1.0, 0.6, -0.8], [0.6, 4.0, 0.0], [-0.8, 0.0, 1.0]])
    paths = np.random.default_rng(0).multivariate_normal([1, 2, 3], covariance, (40_000, 1))
    moved = condition(paths, np.array([[4.0, np.nan, np.nan]]))[:, 0]
    assert (moved[:, 0] == 4).all()
    assert_allclose(moved[:, 1:].mean(axis=0), [2 + 0.6 * 3, 3 - 0.8 * 3], atol=0.06)
    assert_allclose(
        np.cov(moved[:, 1:].T), covariance[1:, 1:] - np.outer([0.6, -0.8], [0.6, -0.8]), atol=0.06
    )


def test_conditioning_a_walk_on_its_end_gives_a_brownian_bridge():
    walks = np.random.default_rng(0).normal(size=(20_000, 10, 1)).cumsum(axis=1)
    assumed = np.full((10, 1), np.nan)
    assumed[-1] = 20
    bridge, steps = condition(walks, assumed)[..., 0], np.arange(1, 11)
    assert_allclose(bridge.mean(axis=0), 2 * steps, atol=0.2)
    assert_allclose(bridge.var(axis=0), steps * (10 - steps) / 10, atol=0.1)


def test_many_conditions_leave_an_unrelated_series_uncertain():
    paths = np.random.default_rng(0).normal(size=(200, 1, 201))
    assumed = np.append(np.ones(200), np.nan)[None]
    assert condition(paths, assumed)[:, 0, -1].std() > 0.6


def test_no_change_does_not_learn_calm_from_the_line_through_a_long_gap():
    levels = synthetic_levels(300, 1)
    levels.iloc[60:240] = np.nan
    paths = forecast_with("no_change", history_of(levels).latest, Settings(n_paths=4000)).paths
    assert paths[:, 0].std() == pytest.approx(np.log(levels["s0"]).diff(12).diff().std(), rel=0.05)
