import numpy as np
import pandas as pd
import pytest
from synthetic import synthetic_levels, synthetic_panel

from regimecast import Panel, Settings
from regimecast.hvt.diagnostics import projection_quality
from regimecast.markov.continuation import continue_map
from regimecast.markov.state_map import load_state_map, map_states, save_state_map
from regimecast.prepare.history import History
from regimecast.sources.fetch import fetch

DEFAULT = Settings()


def kept(before, after, column):
    old, new = before.states[column].align(after.states[column], join="inner")
    return (old == new).mean()


def places(state_map):
    return state_map.states.join(state_map.cells[["x", "y"]], on="cell")[["x", "y"]]


def assert_recognisable(before, after, cells=0.9):
    assert kept(before, after, "cell") >= cells
    assert kept(before, after, "regime") >= 0.9
    assert ((places(after) - places(before)) ** 2).mean().sum() < 0.1 * places(before).var().sum()


def squares(state_map):
    return (state_map.hvt.transform(state_map.features).min(axis=1) ** 2).sum()


def test_unchanged_data_give_the_same_map():
    first = map_states(panel := synthetic_panel(), DEFAULT)
    second = continue_map(first, panel, DEFAULT)
    pd.testing.assert_frame_equal(second.states, first.states)
    assert (second.regime_names, second.notes) == (first.regime_names, ())


def test_last_months_orientation_and_numbers_win_over_a_fresh_fits():
    levels = synthetic_levels()
    mirrored = map_states(Panel.from_levels(1 / levels), DEFAULT)
    panel = Panel.from_levels(levels)
    assert kept(mirrored, map_states(panel, DEFAULT), "cell") < 0.2
    assert_recognisable(mirrored, continue_map(mirrored, panel, DEFAULT), cells=1)


def test_years_of_continuation_stay_as_good_as_a_fresh_map():
    panel = synthetic_panel()
    state_map, regimes_kept = map_states(panel.until(panel.origin - 120), DEFAULT), []
    for origin in panel.levels.index[-120::2]:
        previous, state_map = state_map, continue_map(state_map, now := panel.until(origin), DEFAULT)
        assert kept(previous, state_map, "cell") > 0.85
        assert squares(state_map) < 1.1 * squares(map_states(now, DEFAULT))
        regimes_kept.append(kept(previous, state_map, "regime"))
    fresh = map_states(now, DEFAULT)
    assert np.mean(regimes_kept) > 0.97
    assert len(state_map.cells) == len(fresh.cells)
    assert projection_quality(state_map.hvt)["stress"] < 1.34 * projection_quality(fresh.hvt)["stress"]


@pytest.mark.parametrize("n_cells", [37, 44])
def test_a_changed_cell_count(n_cells):
    before = map_states(panel := synthetic_panel(), Settings(hvt={"n_cells": 40}))
    after = continue_map(before, panel, Settings(hvt={"n_cells": n_cells}))
    assert set(after.states["cell"]) == set(range(1, n_cells + 1))
    assert_recognisable(before, after, cells=0.8)


@pytest.mark.parametrize("columns", [slice(0, 11), slice(0, 13), slice(11, None, -1)])
def test_series_dropped_added_or_reordered(columns):
    levels = synthetic_levels(n_series=13)
    before = map_states(Panel.from_levels(levels.iloc[:, :12]), DEFAULT)
    assert_recognisable(
        before, continue_map(before, Panel.from_levels(levels.iloc[:, columns]), DEFAULT), 0.8
    )


@pytest.mark.parametrize(
    "hvt",
    [{"n_regimes": 3}, {"depth": 2}, {"n_factors": 2}, {"method": "kmedoids"}, {"projection": "tsne"}],
    ids=str,
)
def test_other_settings_continue_too(hvt):
    panel, settings = synthetic_panel(), Settings(hvt={"n_cells": 20, **hvt})
    before = map_states(panel.until(panel.origin - 1), settings)
    after = continue_map(before, panel, settings)
    assert_recognisable(before, after)
    assert after.n_regimes == before.n_regimes


def test_a_new_state_of_the_economy_founds_a_cell_and_a_regime():
    levels, settings = synthetic_levels(), Settings(hvt={"n_cells": 50})
    levels.iloc[-1] *= [0.5, 1.6, 0.5, 1]
    before = map_states(Panel.from_levels(levels[:-1]), settings)
    after = continue_map(before, Panel.from_levels(levels), settings)
    now = after.states.iloc[-1]
    assert after.cells.loc[now["cell"], "n"] == 1
    assert now["regime"] == before.n_regimes + 1
    assert any(f"Regime {now['regime']} is new" in note for note in after.notes)
    assert_recognisable(before, after, cells=0.8)


@pytest.mark.parametrize(
    ("panel", "hvt", "reason"),
    [
        (synthetic_panel(n_series=2), {}, "series changed"),
        (synthetic_panel(freq="Q"), {}, "periods changed"),
        (synthetic_panel(), {"n_cells": 10}, "number of cells changed"),
        (synthetic_panel(), {"n_factors": 2}, "hvt.n_factors changed"),
    ],
)
def test_too_great_a_change_gives_a_fresh_map(panel, hvt, reason):
    settings = Settings(hvt=hvt)
    after = continue_map(map_states(synthetic_panel(), DEFAULT), panel, settings)
    assert after.states is map_states(panel, settings).states
    assert reason in after.notes[0]


def test_other_data_under_the_same_names_give_a_fresh_map():
    after = continue_map(map_states(synthetic_panel(), DEFAULT), synthetic_panel(seed=1), DEFAULT)
    assert "drawn afresh" in after.notes[0]


def test_six_fred_md_vintages(reference_dir, tmp_path):
    maps = []
    for vintage in pd.period_range("2025-09", "2026-02", freq="M"):
        settings = Settings(source={"kind": "fred-md", "path": f"{reference_dir}/data/fred-md/{vintage}.csv"})
        panel = History(fetch(settings), settings).latest
        if maps:
            maps.append(continue_map(load_state_map(tmp_path / "map.json", panel), panel, settings))
        else:
            maps.append(map_states(panel, settings))
        save_state_map(maps[-1], tmp_path / "map.json")
    assert_recognisable(maps[0], maps[-1], cells=0.95)
    assert all(later.regime_names == maps[0].regime_names for later in maps)
