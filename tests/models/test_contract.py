"""What every forecaster and every model of the regimes must do."""

from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from synthetic import history_of, ragged_panel, synthetic_levels, synthetic_panel

from regimecast.evaluate.regimes import regimes_of_model
from regimecast.markov.state_map import map_states
from regimecast.models.registry import FORECASTERS, REGIME_MODELS, make_forecaster
from regimecast.models.run import forecast_with
from regimecast.panel import Panel
from regimecast.panel.transforms import TRANSFORMS
from regimecast.settings import Settings

SETTINGS = Settings(n_paths=100)
SMALL = {"n_periods": 120, "n_series": 3}
ORIGIN = pd.Period("2017-06", "M")

every_forecaster = pytest.mark.parametrize("name", FORECASTERS)
every_regime_model = pytest.mark.parametrize("name", REGIME_MODELS)
pytestmark = pytest.mark.filterwarnings("error")


def assert_sound(forecast, horizon):
    panel = forecast.panel
    assert forecast.paths.shape == (SETTINGS.n_paths, horizon, len(panel.targets))
    assert np.isfinite(forecast.values()).all()
    spread = forecast.working.std(axis=0)
    assert (spread[-1] > 0).all()
    released = ~forecast.unknown[: panel.n_nowcast]
    actual = panel.working.to_numpy()[len(panel.levels) - panel.n_nowcast :, panel.target_columns]
    for path in forecast.working[[0, -1]]:
        assert_allclose(path[: panel.n_nowcast][released], actual[released])


def test_later_months_cannot_change_the_panel_which_is_all_that_a_model_sees():
    levels = synthetic_levels(**SMALL)
    levels.loc["2017-05":"2017-06", "s1"] = np.nan  # A gap that a later value could fill.
    altered = levels.copy()
    altered.loc[ORIGIN + 1 :] = -3 * altered.loc[ORIGIN + 1 :] + 7  # Also changes the automatic transform.
    honest, other = (history_of(table).at(ORIGIN) for table in (levels, altered))
    for field in fields(Panel):
        first, second = getattr(honest, field.name), getattr(other, field.name)
        assert first.equals(second) if isinstance(first, pd.DataFrame) else first == second


@every_forecaster
def test_equal_seeds_give_equal_paths_and_others_do_not(name):
    first, again = (forecast_with(name, ragged_panel(**SMALL), SETTINGS) for _ in range(2))
    assert_array_equal(first.working, again.working)
    model = make_forecaster(name, SETTINGS).fit(first.panel)
    one, two, one_again = (model.forecast(12, 100, np.random.default_rng(seed)).working for seed in (1, 2, 1))
    assert not np.array_equal(one, two)
    assert_array_equal(one, one_again)


@every_forecaster
def test_inputs_are_untouched(name):
    panel, pristine = ragged_panel(**SMALL), ragged_panel(**SMALL)
    forecast_with(name, panel, SETTINGS)
    for view in ("levels", "observed", "working", "steps", "transformed", "outcomes"):
        pd.testing.assert_frame_equal(getattr(panel, view), getattr(pristine, view))


@every_forecaster
def test_every_transform_works_beyond_a_year(name):
    transforms = {f"s{i}": transform for i, transform in enumerate(TRANSFORMS)}
    panel = ragged_panel(transforms, n_periods=120, n_series=len(transforms))
    assert_sound(forecast_with(name, panel, Settings(n_paths=100, horizon=30)), 30)


@every_forecaster
def test_unreleased_values_are_uncertain_and_near_the_last_release(name):
    forecast = forecast_with(name, ragged_panel(**SMALL), SETTINGS)
    assert_sound(forecast, 12)
    assert list(forecast.horizons[:3]) == [-1, 0, 1]
    nowcast = forecast.values("level")[:, 1, 0]
    assert nowcast.std() > 0
    assert np.median(nowcast) == pytest.approx(forecast.panel.levels["s0"].dropna().iloc[-1], rel=0.1)


@every_forecaster
@pytest.mark.parametrize(
    "panel",
    [
        ragged_panel(n_periods=80, n_series=3, freq="Q"),
        synthetic_panel(n_periods=120, n_series=1),
        synthetic_panel(n_periods=48, n_series=3),
        ragged_panel(targets=("s2", "s1"), **SMALL),
        Panel.from_levels(synthetic_levels(**SMALL) - 110, "yoy_diff"),
    ],
    ids=["quarterly", "one series", "four years", "with a predictor", "negative"],
)
def test_unusual_panels(name, panel):
    assert_sound(forecast_with(name, panel, SETTINGS), 12)


@every_forecaster
def test_updating_with_the_same_data_changes_nothing(name):
    panel = ragged_panel(**SMALL)
    model = make_forecaster(name, SETTINGS).fit(panel)
    before, after = (one.forecast(6, 50, np.random.default_rng(0)) for one in (model, model.updated(panel)))
    assert_allclose(before.working, after.working)


@every_regime_model
@pytest.mark.parametrize("freq", ["M", "Q"])
def test_regime_probabilities_are_repeatable_distributions(name, freq):
    state_map = map_states(ragged_panel(freq=freq, **SMALL), SETTINGS)
    states = state_map.states.copy()
    probabilities = regimes_of_model(name, state_map, SETTINGS)
    assert probabilities.shape == (12, state_map.n_regimes)
    assert probabilities.min() >= 0
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(probabilities, regimes_of_model(name, state_map, SETTINGS))
    pd.testing.assert_frame_equal(states, state_map.states)
