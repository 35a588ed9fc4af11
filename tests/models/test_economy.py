"""The whole-economy model on series whose behaviour is known."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from synthetic import ragged_panel, synthetic_levels, synthetic_panel

from regimecast.errors import RegimecastError
from regimecast.markov.state_map import map_states
from regimecast.models.registry import make_forecaster
from regimecast.models.run import forecast_with
from regimecast.panel import Panel
from regimecast.settings import Settings

pytestmark = pytest.mark.filterwarnings("error")
each_model = pytest.mark.parametrize("name", ["regime", "projection"])


def panel_of(*columns, transform="yoy_diff", targets=None):
    index = pd.period_range(end="2019-12", periods=len(columns[0]), freq="M")
    return Panel.from_levels(pd.DataFrame(np.transpose(columns), index).add_prefix("s"), transform, targets)


def paths(name, panel, **settings):
    return forecast_with(name, panel, Settings(**settings)).working


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


@each_model
def test_a_random_walk_gets_about_its_true_law(name):
    walks = noise(12, 400).cumsum(axis=1)
    changes = paths(name, panel_of(*np.exp(walks / 100), transform="yoy_log")) * 100 - walks[:, -1]
    assert changes[:, 0].std(axis=0).mean() == pytest.approx(1, rel=0.15)
    assert changes[:, -1].std(axis=0).mean() == pytest.approx(12**0.5, rel=0.2)
    assert np.abs(changes[:, -1].mean(axis=0)).mean() < 0.4 * 12**0.5


@each_model
def test_noise_around_a_line_is_not_taken_for_a_new_level(name):
    line = 0.3 * np.arange(312)
    values = [line[:300] + np.r_[noise(299), last] for last in (-2.5, 2.5)]
    low, high = (paths(name, panel_of(one))[:, :, 0] - line[300:] for one in values)
    assert np.abs((low + high).mean(axis=0) / 2).mean() < 0.75
    assert np.abs((high - low).mean(axis=0) / 2).mean() < 1
    assert high[:, -1].std() < 2.5


@each_model
def test_seasons_continue_in_phase_from_a_late_release(name):
    seasons = np.resize(10 * noise(12, seed=1), 187)
    values = 100 + seasons[:163] + 0.2 * noise(163).cumsum()
    late = np.r_[values[:-2], np.nan, np.nan]
    ahead = paths(name, panel_of(late, noise(163, seed=2).cumsum()), horizon=24)[:, :, 0]
    assert_allclose(ahead.mean(axis=0), late[-3] - seasons[160] + seasons[161:], atol=2.5)


@each_model
def test_a_predictor_that_leads_moves_the_target(name):
    cycle = pd.Series(noise(500)).ewm(alpha=0.15).mean().to_numpy() * 4
    target = (np.r_[0, 0, 0, cycle[:-3]] + noise(500, seed=1)).cumsum() - 500
    moved = [cycle + np.r_[np.zeros(497), [push] * 3] for push in (-2, 2)]
    low, high = (paths(name, panel_of(target, one.cumsum(), targets=("s0",)))[:, 3].mean() for one in moved)
    assert high - low > 1


@each_model
def test_a_collapse_is_not_extrapolated(name):
    levels = synthetic_levels()
    levels.iloc[-1] *= 0.75
    ahead = np.median(paths(name, Panel.from_levels(levels))[:, -1], axis=0)
    assert (ahead > np.log(levels.iloc[-1]) + np.log(0.75) / 2).all()
    assert (ahead < np.log(levels.iloc[-2]) + 0.1).all()


@each_model
def test_bands_follow_recent_volatility(name):
    sizes = np.resize(np.repeat([1.0, 5.0], 30), 300)
    rough, calm = (
        paths(name, panel_of((noise(300) * one).cumsum()))[:, 0].std() for one in (sizes, 6 - sizes)
    )
    assert rough > 1.7 * calm


@each_model
def test_a_rate_that_has_fallen_to_zero_stays_near_it_but_a_trend_crosses(name):
    rate = 5 + 0.1 * noise(200).cumsum()
    rate[-8:] = np.linspace(rate[-9], 0.05, 8)
    low, middle = np.quantile(paths(name, panel_of(rate))[:, -1], [0.1, 0.5])
    assert low > -0.5
    assert middle > -0.05
    falling = np.arange(200.0, 0, -1) + 0.1 * noise(200)
    assert paths(name, panel_of(falling))[:, -1].mean() == pytest.approx(-11, abs=1)


@each_model
def test_paths_keep_the_dependence_between_series(name):
    common, own = noise(300), 0.3 * noise(2, 300, seed=1)
    first = paths(name, panel_of((common + own[0]).cumsum(), (own[1] - common).cumsum()))[:, 0]
    assert np.corrcoef(first.T)[0, 1] < -0.8


@each_model
@pytest.mark.parametrize("surprise", [-3, 3])
def test_a_released_series_informs_its_late_twin(name, surprise):
    common = np.r_[noise(299), surprise]
    early, late = (common + 0.3 * noise(2, 300, seed=1)).cumsum(axis=1) - 100
    late[-1] = np.nan
    nowcast = paths(name, panel_of(early, late))[:, 0, 1] - late[-2]
    assert nowcast.mean() == pytest.approx(surprise, abs=1)
    assert 0.2 < nowcast.std() < 0.7


@each_model
def test_the_first_move_of_a_peg_is_no_news_about_late_series(name):
    walks = noise(3, 200).cumsum(axis=1)
    walks[:, -1] = np.nan
    nowcast = paths(name, panel_of(np.r_[np.ones(199), 50], *walks))[:, 0, 1:]
    assert_allclose(nowcast.mean(axis=0), walks[:, -2], atol=1)


@each_model
def test_a_series_a_year_late_does_not_hold_the_others_back(name):
    walks = noise(2, 300).cumsum(axis=1) - 100
    walks[1, -12:] = np.nan
    spread = paths(name, panel_of(*walks)).std(axis=0)
    assert spread[12, 0] == pytest.approx(1, rel=0.3)
    assert spread[12, 1] == pytest.approx(13**0.5, rel=0.35)


@each_model
def test_late_starts_and_long_gaps_do_not_narrow_the_bands(name):
    full = panel_of(*noise(3, 400).cumsum(axis=1) - 100)
    levels, observed = full.levels.copy(), full.observed.copy()
    levels.iloc[:340, 0] = np.nan
    observed.iloc[:340, 0] = observed.iloc[100:350, 1] = False
    spread = paths(name, Panel(levels, observed, full.transforms, full.targets))[:, 0].std(axis=0)
    assert_allclose(spread, 1, rtol=0.4)


@each_model
def test_constants_lines_and_pegs_stay_where_they_are(name):
    peg = np.r_[3 + 0.1 * noise(120).cumsum(), np.full(80, 2.0)]
    ahead = paths(name, panel_of(np.full(200, 7.0), np.arange(200) * 0.1, peg, noise(200).cumsum()))[:, -1]
    assert_allclose(np.quantile(ahead[:, :2], [0.05, 0.95], axis=0), [[7, 21.1]] * 2, atol=1e-3)
    low, high = np.quantile(ahead[:, 2], [0.1, 0.9])
    assert 1.8 < low <= 2 <= high < 2.2


@each_model
def test_ten_years_ahead_nothing_explodes(name):
    steps = 1e-3 * (1.02 ** np.arange(200) + 0.05 * noise(200))
    ahead = paths(name, panel_of(np.exp(steps.cumsum()), transform="yoy_log"), horizon=120)
    assert np.abs(np.diff(np.median(ahead, axis=0), axis=0)).max() < 2 * steps[-1]


@each_model
def test_units_do_not_matter(name):
    walks = noise(3, 200).cumsum(axis=1)
    assert_allclose(paths(name, panel_of(*walks * 1e9)) / 1e9, paths(name, panel_of(*walks)), atol=1e-5)


@each_model
def test_updating_moves_the_start_and_keeps_what_was_learned(name):
    panel = synthetic_panel()
    model = make_forecaster(name).fit(earlier := panel.until(panel.origin - 12))
    updated = model.updated(panel)
    kept, refitted, old = (
        one.forecast(12, 200, np.random.default_rng(0))
        for one in (updated, make_forecaster(name).fit(panel), model)
    )
    assert (kept.origin, old.origin) == (panel.origin, earlier.origin)
    assert updated.economy_.dynamics is model.economy_.dynamics
    assert not np.allclose(kept.working, refitted.working)
    assert_allclose(kept.working[:, 0].mean(axis=0), refitted.working[:, 0].mean(axis=0), atol=0.004)


def test_too_short_a_target_is_named():
    with pytest.raises(RegimecastError, match="s1 has 5 changes up to 2019-12"):
        paths("projection", panel_of(noise(99), np.r_[[np.nan] * 93, noise(6)]))


def test_state_paths_are_the_cells_of_the_simulated_values():
    panel, settings = (
        ragged_panel({"s0": "yoy_log", "s1": "diff2", "s2": "level", "s3": "yoy_diff"}),
        Settings(),
    )
    forecast = forecast_with("regime", panel, settings)
    assert_array_equal(forecast.states, map_states(panel, settings).locate(forecast.paths))


def test_the_map_can_be_turned_off():
    panel = synthetic_panel()
    off, without = (
        make_forecaster(name, Settings(regime={"use_map": use_map}))
        .fit(panel)
        .forecast(3, 20, np.random.default_rng(0))
        for name, use_map in (("regime", False), ("regime_no_map", True))
    )
    assert off.states is None
    assert_array_equal(off.working, without.working)


def test_the_map_brings_back_the_shocks_that_followed_similar_states():
    """Two series move together while a third is high, and against each other while it is low."""
    state = np.resize(np.repeat([-1.0, 1.0], 100), 800)
    common = noise(800)
    columns = [state + 0.02 * noise(800, seed=seed) for seed in range(1, 5)]
    panel = panel_of(common.cumsum(), (common * state).cumsum(), *columns, transform="level")
    with_map, without = (
        np.corrcoef(paths(name, panel)[:, 0, :2].T)[0, 1] for name in ("regime", "regime_no_map")
    )
    assert with_map > without + 0.3


def test_series_that_stay_together_are_closer_after_a_year_than_after_a_month():
    common, own = noise(500).cumsum(), 0.8 * noise(2, 500, seed=1)
    ahead = paths("projection", panel_of(*(common + own - 500)))
    month, year = (np.corrcoef(ahead[:, step].T)[0, 1] for step in (0, 11))
    assert month < 0.75 < 0.85 < year


def test_a_shock_carries_into_a_series_that_follows_it():
    steps = noise(600)
    follower = pd.Series(steps).ewm(alpha=0.3).mean().shift(fill_value=0) + 0.3 * noise(600, seed=1)
    ahead = paths("projection", panel_of(steps.cumsum() - 500, follower.cumsum() - 500))
    at_once, later = (np.corrcoef(ahead[:, 0, 0], ahead[:, step, 1])[0, 1] for step in (0, 5))
    assert abs(at_once) < 0.15 < 0.25 < later
