import pytest
from synthetic import history_of, synthetic_levels

from regimecast.errors import RegimecastError
from regimecast.evaluate.backtest import backtest
from regimecast.evaluate.promotion import compare_with_champion
from regimecast.evaluate.tuning import plan_trials, split_origins, tune
from regimecast.publish.outputs import write_tuning
from regimecast.settings import Settings
from regimecast.settings.load import load_settings, with_values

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
    assert tuning.winner.selection == tuning.table["selection_crps_ratio"].min()
    assert tuning.table["failure"].notna().tolist() == [False, False, False, True]

    write_tuning(tuning, tmp_path)
    assert load_settings(tmp_path / "tuned.yaml").hvt == tuning.winner.trial.settings.hvt


def test_the_default_grid_is_sampled_after_the_present_settings():
    settings = with_values(SETTINGS, {"tune": {"max_trials": 5}})
    trials = plan_trials(HISTORY, settings, split_origins(HISTORY, settings))
    assert trials[0].settings == settings
    assert len({str(trial.changes) for trial in trials}) == 6
    assert {"hvt.n_cells", "hvt.n_regimes", "msm.n_neighbours"} < set(trials[1].changes)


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
