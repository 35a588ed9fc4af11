import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from synthetic import ragged_panel, synthetic_levels, synthetic_panel

from regimecast import Panel, Settings
from regimecast.markov.state_map import map_states
from regimecast.models.msm import MSM
from regimecast.panel.transforms import TRANSFORMS


def forecast(model, horizon=6, n_paths=200):
    return model.forecast(horizon, n_paths, np.random.default_rng(0))


def test_horizon_one_is_one_move_and_frequencies_are_matrix_powers():
    model = MSM(Settings(hvt={"n_cells": 12})).fit(synthetic_panel())
    states, now = forecast(model, 4, 20_000).states, model.state_map_.states["cell"].iloc[-1]
    for step in range(4):
        exact = np.linalg.matrix_power(model.state_map_.repair().matrix, step + 1)[now - 1]
        assert_allclose(np.bincount(states[:, step] - 1, minlength=12) / 20_000, exact, atol=0.015)


@pytest.mark.parametrize("freq", ["M", "Q"])
@pytest.mark.parametrize("transform", TRANSFORMS)
def test_values_are_the_states_centroids_and_released_values_are_exact(transform, freq):
    panel = ragged_panel(transform, ("s3", "s0", "s1"), n_periods=80, freq=freq)
    result = forecast(model := MSM().fit(panel))
    centroids = model.state_map_.centroids[["s3", "s0", "s1"]].to_numpy()
    assert_allclose(result.paths, centroids[result.states - 1], atol=1e-9)
    released = ~result.unknown[:2]
    actual = panel.working[["s3", "s0", "s1"]].to_numpy()[-2:][released]
    assert (result.working[:, :2][:, released] == actual).all()
    assert (result.working[:, :2][:, ~released].std(axis=0) > 0).all()


def test_a_nowcast_follows_the_released_series():
    def nowcast(surprise):
        levels = synthetic_levels()
        levels["s0"] = levels["s1"] * np.exp(np.random.default_rng(0).normal(scale=0.001, size=240))
        levels.iloc[-1, :2] = np.nan, levels.iloc[-1, 1] * np.exp(surprise)
        return (
            forecast(MSM(Settings(hvt={"n_cells": 12})).fit(Panel.from_levels(levels)), n_paths=2000)
            .values()[:, 0, 0]
            .mean()
        )

    assert nowcast(0.02) - nowcast(-0.02) == pytest.approx(0.04, rel=0.2)


def test_repair_frees_the_paths():
    levels = synthetic_levels()
    levels.iloc[-1] *= 2
    panel = Panel.from_levels(levels)
    assert len(np.unique(forecast(MSM(Settings(msm={"repair": False})).fit(panel)).states)) == 1
    assert len(np.unique(forecast(MSM(Settings(msm={"n_neighbours": 1})).fit(panel)).states[:, 0])) == 1
    assert len(np.unique(forecast(MSM().fit(panel)).states)) > 5


def test_a_given_map_starts_from_its_state_at_the_origin():
    panel = synthetic_panel()
    later_map, origin = map_states(panel, Settings()), panel.origin - 24
    result = forecast(MSM().fit(panel.until(origin), later_map), n_paths=2000)
    moves = later_map.repair().matrix[later_map.states.loc[origin, "cell"] - 1]
    assert_array_equal(np.unique(result.states[:, 0]), np.flatnonzero(moves) + 1)


def test_the_articles_in_sample_error_is_near_rs(reference_dir):
    levels = pd.read_csv(reference_dir / "data/hvt/macro_eco_data_2024.csv", index_col=0)
    panel = Panel.from_levels(levels.set_axis(pd.PeriodIndex(levels.index, freq="M")))
    model = MSM().fit(panel.until(panel.origin - 24), map_states(panel, Settings(hvt={"n_cells": 76})))
    errors = np.median(forecast(model, 24, 500).paths, axis=0) - panel.transformed.to_numpy()[-24:]
    assert np.abs(errors).mean() < 0.13  # R: 0.115 to 0.130, by seed.
