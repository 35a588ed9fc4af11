import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from synthetic import history_of, ragged_panel, synthetic_levels

from regimecast.errors import RegimecastError
from regimecast.markov.state_map import map_states
from regimecast.models.run import forecast_with
from regimecast.panel import Panel
from regimecast.scenarios.scenario import run_scenario
from regimecast.settings import Settings

PANEL = ragged_panel()
LATEST = PANEL.levels.ffill().iloc[-1]


def scenario_of(panel=PANEL, **scenario):
    settings = Settings(n_paths=500, scenario=scenario)
    return run_scenario(map_states(panel, settings), settings)


def test_an_assumed_path_is_met_and_related_series_follow():
    scenario = scenario_of(assume=[{"series": "s3", "change_pct": 4, "by": "2020-06"}])
    june = scenario.baseline.periods.get_loc("2020-06")
    assert_allclose(scenario.conditional.values("level")[:, june, 3], 1.04 * LATEST["s3"])
    assert (scenario.conditional.working - scenario.baseline.working)[:, june].mean(axis=0).min() > 0
    assert scenario.conditional.working[:, june + 1, 3].std() > 0
    assert_array_equal(
        scenario.baseline.working, forecast_with("ensemble", PANEL, Settings(n_paths=500)).working
    )
    assert scenario.assumptions == ("s3 moves by +4% from its latest level by 2020-06.",)
    assert not scenario.warnings
    assert_allclose(scenario.regime_probabilities["scenario"].sum(axis=1), 1)


def test_a_held_series_stays_put_from_its_last_release_and_released_values_stay():
    scenario = scenario_of(assume=[{"series": "s0", "hold": True}])
    assert_allclose(scenario.conditional.values("level")[..., 0], LATEST["s0"])
    assert_allclose(scenario.conditional.working[:, :2, 3], scenario.baseline.working[:, :2, 3])


def test_a_shock_carries_forward_and_leaves_earlier_months_alone():
    scenario = scenario_of(shocks=[{"series": "s3", "change_pct": -2, "month": "2020-03"}])
    ratio = scenario.conditional.values("level") / scenario.baseline.values("level")
    march = scenario.baseline.periods.get_loc("2020-03")
    assert_allclose(ratio[:, :march], 1)
    assert_allclose(ratio[:, march:, 3], 0.98)
    assert ratio[:, march:, :3].mean() < 1


def test_a_booming_starting_regime_lifts_the_forecast():
    state_map = map_states(PANEL, Settings())
    growth = state_map.features.mean(axis=1).groupby(state_map.states["regime"]).mean()
    boom, bust = (scenario_of(start_regime=int(regime)) for regime in (growth.idxmax(), growth.idxmin()))
    lift = (boom.conditional.working - bust.conditional.working).mean(axis=(0, 2))
    assert lift[-1] > lift[PANEL.n_nowcast + 2] > 0


def test_a_predictor_can_be_assumed():
    scenario = scenario_of(ragged_panel(targets=("s0",)), assume=[{"series": "s3", "level": 150}])
    assert_allclose(scenario.conditional.values("level")[:, -1, 1], 150)


def test_a_far_fetched_assumption_is_called_so():
    (warning,) = scenario_of(assume=[{"series": "s3", "change_pct": 90, "by": "2020-02"}]).warnings
    assert "s3 has never moved like this in 2 months" in warning


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ({}, "is empty"),
        ({"assume": [{"series": "S3", "hold": True}]}, "Did you mean s3"),
        ({"assume": [{"series": "s3", "level": -1}]}, "positive level"),
        ({"assume": [{"series": "s3", "level": 1, "by": "2019-12"}]}, "from 2020-01 to 2020-12"),
        ({"assume": [{"series": "s3", "hold": True}, {"series": "s3", "change": 1}]}, "disagree"),
        ({"start_regime": 19}, "no regime 19"),
    ],
)
def test_impossible_scenarios_are_refused(scenario, message):
    with pytest.raises(RegimecastError, match=message):
        scenario_of(**scenario)


@pytest.mark.parametrize("later", ["2020-02", "2020-05"])
def test_each_of_two_shocks_has_the_size_asked_for(later):
    shocks = [
        {"series": "s3", "change_pct": -1, "month": later},
        {"series": "s2", "change_pct": 1, "month": "2020-02"},
    ]
    both, first = scenario_of(shocks=shocks), scenario_of(shocks=shocks[1:])
    levels = both.conditional.values("level")
    february, step = map(both.baseline.periods.get_loc, ("2020-02", later))
    assert_allclose((levels / both.baseline.values("level"))[:, february:, 2], 1.01)
    before = both.baseline if later == "2020-02" else first.conditional
    assert_allclose((levels / before.values("level"))[:, step:, 3], 0.99)


def twins():
    """s1 keeps within a tenth of a per cent of s0."""
    levels = synthetic_levels()
    levels["s1"] = levels["s0"] * (levels["s1"] / levels["s3"]) ** 0.02
    return Panel.from_levels(levels)


def test_assumptions_that_are_far_fetched_only_together_are_called_so():
    up, down = {"series": "s0", "change_pct": 4}, {"series": "s1", "change_pct": 0}
    assert not scenario_of(twins(), assume=[up]).warnings
    assert not scenario_of(twins(), assume=[down]).warnings
    assert not scenario_of(twins(), assume=[up, up | {"series": "s1"}]).warnings
    (warning,) = scenario_of(twins(), assume=[up, down]).warnings
    assert "moves of s0 and s1 have never come with the others" in warning


def test_a_result_far_from_the_baseline_is_called_so():
    levels = synthetic_levels()
    levels.loc["2008-01":"2009-06"] *= np.exp(-0.15 * np.arange(1, 19))[:, None]
    levels.loc["2009-07":] *= np.exp(-2.7)
    panel = Panel.from_levels(levels)
    slump = map_states(panel, Settings()).states.loc["2009-03", "regime"]
    scenario = scenario_of(panel, start_regime=int(slump))
    (warning,) = scenario.warnings
    medians = np.median(scenario.conditional.working[:, -1], axis=0)
    far = medians < np.quantile(scenario.baseline.working[:, -1], 0.005, axis=0)
    assert warning.startswith("The scenario takes s") and "far outside" in warning
    assert [name in warning for name in panel.series] == list(far)


def test_a_series_cannot_be_both_held_and_shocked():
    with pytest.raises(RegimecastError, match="s3 is both held and shocked in 2020-01"):
        scenario_of(assume=[{"series": "s3", "hold": True}], shocks=[{"series": "s3", "change": 1}])


def test_a_scenario_keeps_spreads_and_bounds():
    series = {"s0": {}, "s1": {"bounds": [None, LATEST["s1"] * 1.05]}, "gap": {"spread": ["s0", "s1"]}}
    panel = history_of(synthetic_levels(), Settings(series=series)).latest
    assume = [{"series": "s0", "change_pct": 10, "by": month} for month in ("2020-06", "2020-12")]
    first, second, gap = scenario_of(panel, assume=assume).conditional.values("level").T
    assert_allclose(gap, first - second)
    assert second.max() == pytest.approx(LATEST["s1"] * 1.05)
