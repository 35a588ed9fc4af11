import numpy as np
import pandas as pd
import pytest
from scipy import signal
from synthetic import history_of, synthetic_levels

from regimecast.errors import RegimecastError
from regimecast.evaluate.backtest import backtest
from regimecast.evaluate.promotion import compare_with_champion
from regimecast.evaluate.tuning import Split, Trial, TrialResult, Tuning, plan_trials, split_origins, tune
from regimecast.evaluate.tuning_grid import OWN_AXES, default_grid
from regimecast.models.run import forecast_with
from regimecast.prepare.history import History
from regimecast.publish.outputs import write_tuning
from regimecast.settings import Settings
from regimecast.settings.load import load_settings, with_values
from regimecast.sources.fetch import fetch

LEVELS = synthetic_levels(160, 2)
HISTORY = history_of(LEVELS)
SETTINGS = Settings(
    source={"kind": "file", "path": "/panel.csv"},
    n_paths=100,
    models=[],
    backtest={"start": "2013-12", "step": 12},
    tune={"model": "msm", "grid": {"hvt.n_cells": [3, 12, 2000]}},
)


def test_selection_never_sees_the_held_out_outcomes(tmp_path):
    tuning = tune(HISTORY, SETTINGS)
    altered = LEVELS.copy()
    altered.loc[tuning.split.holdout[0] + 1 :] *= 1.1
    other = tune(history_of(altered), SETTINGS)
    assert tuning.table["selection_crps_ratio"].equals(other.table["selection_crps_ratio"])
    assert tuning.winner.holdout != other.winner.holdout
    assert tuning.winner.trial.number == other.winner.trial.number
    assert tuning.table["failure"].notna().tolist() == [False, False, False, True]

    write_tuning(tuning, tmp_path)
    assert load_settings(tmp_path / "tuned.yaml").hvt == tuning.winner.trial.settings.hvt


def test_the_default_grid_is_sampled_after_the_present_settings():
    settings = with_values(SETTINGS, {"tune": {"model": "msm", "max_trials": 5}})
    trials = plan_trials(HISTORY, settings, split_origins(HISTORY, settings))
    assert trials[0].settings == settings
    assert len({trial.settings.model_dump_json() for trial in trials}) == len(trials) >= 5
    assert {"hvt.n_cells", "hvt.method", "msm.n_neighbours"} == set(trials[1].changes)


@pytest.mark.parametrize("model", ["ensemble", "msm", *OWN_AXES])
def test_every_default_axis_changes_the_paths(model):
    settings = Settings(n_paths=100, horizon=6, tune={"model": model})
    # Only real data have cells that need repair.
    history = History(fetch(demo := load_settings("demo")), demo) if model == "msm" else HISTORY
    panels = [history.at(history.latest.origin - back) for back in (60, 30, 0)]
    for key, values in default_grid(settings, panels[0]).items():
        tried = [settings, *(with_values(settings, {key: value}) for value in values)]
        paths = ({forecast_with(model, panel, one).working.tobytes() for one in tried} for panel in panels)
        assert any(len(distinct) > 1 for distinct in paths), key


def test_a_model_without_settings_needs_a_grid():
    with pytest.raises(RegimecastError, match="drift has no settings to search"):
        tune(HISTORY, with_values(SETTINGS, {"tune": {"model": "drift"}}))


def tuning_of(losses, overlap=4):
    """A search with these (trial, origin) losses."""
    origins = list(pd.period_range("2000-01", periods=len(losses[0]), freq="M"))
    results = [
        TrialResult(Trial(number, {}, SETTINGS), np.mean(row), 1.0, tuple(row))
        for number, row in enumerate(losses)
    ]
    return Tuning(Split(origins, origins, overlap), results)


def overlapping_noise(rng, n_trials, n_origins=40):
    return 1 + 0.05 * signal.lfilter(np.ones(4), 1, rng.normal(size=(n_trials, n_origins + 3)))[:, 3:]


def test_luck_seldom_replaces_the_present_settings():
    rng = np.random.default_rng(0)
    searches = [tuning_of(overlapping_noise(rng, 6)) for _ in range(200)]
    assert np.mean([one.ranked[0].trial.number > 0 for one in searches]) > 0.7
    assert np.mean([one.winner.trial.number > 0 for one in searches]) < 0.12
    lucky = next(one for one in searches if one.ranked[0] is not one.winner is one.results[0])
    assert "within noise" in lucky.verdict


def test_a_clear_gain_wins_but_not_on_a_few_origins():
    losses = overlapping_noise(np.random.default_rng(0), 4) - np.c_[[0, 0, 0.3, 0]]
    assert tuning_of(losses).verdict.startswith("Trial 2 wins: its gain is beyond noise")
    assert tuning_of(losses).table["winner"].tolist() == [False, False, True, False]
    assert "10 origins are too few" in tuning_of(losses[:, :10]).verdict


def test_equal_trials_leave_the_present_settings_and_failed_ones_give_way():
    assert tuning_of(np.ones((3, 40))).verdict == "The present settings stay: no trial did better."
    assert tuning_of(np.c_[[np.nan, 2, 1]]).verdict.startswith("Trial 2 wins: the present settings failed")


@pytest.mark.parametrize(
    ("grid", "message"), [({"horizon": [1]}, "cannot vary"), ({"hvt.cells": [5]}, "n_cells")]
)
def test_a_bad_grid_is_refused(grid, message):
    with pytest.raises(RegimecastError, match=message):
        tune(HISTORY, with_values(SETTINGS, {"tune.grid": grid}))


def test_only_settings_that_are_no_worse_replace_the_champion():
    worse = with_values(SETTINGS, {"ensemble.members": ["msm"], "hvt.n_cells": 3})
    for challenger, champion, expected in (
        (worse, SETTINGS, False),
        (SETTINGS, worse, True),
        (worse, worse, True),
    ):
        verdict = compare_with_champion(backtest(HISTORY, challenger), HISTORY.latest, HISTORY, champion)
        assert verdict.no_worse is expected
        assert "6 common origins" in verdict.reason
