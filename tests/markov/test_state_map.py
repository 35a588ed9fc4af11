from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from synthetic import ragged_panel, synthetic_levels, synthetic_panel

from regimecast import Panel, RegimecastError, Settings
from regimecast.markov.regime_names import name_regimes
from regimecast.markov.state_map import load_state_map, map_states, save_state_map
from regimecast.panel import SeriesInfo


def mapped(panel, **hvt):
    return map_states(panel, Settings(hvt=hvt))


def test_the_map_is_remembered_for_the_same_panel_and_settings():
    panel = synthetic_panel()
    assert mapped(panel) is map_states(panel, Settings(horizon=3))
    assert len(mapped(panel).cells) == 228 // 4
    assert len(mapped(panel, n_cells=9).cells) == 9


def test_the_ragged_edge_is_carried_forward_and_a_late_start_filled():
    panel = ragged_panel()
    features, known = mapped(panel).features, panel.transformed
    assert features.index[-1] == panel.origin
    assert (features["s0"].iloc[-3:] == known["s0"].iloc[-3]).all()
    assert features["s2"].iloc[0] == pytest.approx(known["s2"].median())


def test_periods_with_little_known_are_left_out_and_not_bridged():
    panel = synthetic_panel()
    observed = panel.observed.copy()
    observed.iloc[100:112, 1:] = False
    state_map = mapped(replace(panel, observed=observed))
    assert len(state_map.states) == 228 - 24
    assert state_map.transitions.counts.sum() == 228 - 24 - 2


def test_the_strangest_period_is_an_anomaly_though_it_has_its_own_cell():
    levels = synthetic_levels()
    levels.iloc[-1] *= 2
    states = mapped(Panel.from_levels(levels)).states
    assert states["quant_error"].iloc[-1] == pytest.approx(0)
    assert states["anomaly"].iloc[-1]
    assert states["anomaly"].mean() < 0.02


def test_a_given_anomaly_threshold_applies_to_the_error():
    states = mapped(synthetic_panel(), anomaly_threshold=0.2).states
    assert_array_equal(states["anomaly"], states["quant_error"] > 0.2)


@pytest.mark.parametrize("hvt", [{}, {"n_factors": 2}, {"depth": 2, "n_cells": 6}, {"method": "kmedians"}])
def test_locate_agrees_with_the_states(hvt):
    state_map = mapped(synthetic_panel(), **hvt)
    located = state_map.locate(state_map.features.to_numpy().reshape(2, -1, 4))
    assert_array_equal(located, state_map.states["cell"].to_numpy().reshape(2, -1))
    assert_array_equal(state_map.locate(state_map.centroids.to_numpy()), state_map.cells.index)
    assert state_map.cells["n"].sum() == 228


def test_locate_uses_the_known_series_alone():
    state_map = mapped(synthetic_panel())
    values = state_map.features.to_numpy(copy=True)
    values[np.random.default_rng(0).random(values.shape) < 0.25] = np.nan
    values = values[~np.isnan(values).all(axis=1)]
    gaps = (values[:, None] - state_map.centroids.to_numpy()) / state_map.features.std().to_numpy()
    assert_array_equal(state_map.locate(values), np.nansum(gaps**2, axis=2).argmin(axis=1) + 1)
    assert state_map.locate(np.full(4, np.nan)) == state_map.locate(state_map.features.mean().to_numpy())


@pytest.mark.parametrize(
    ("n_periods", "hvt", "message"),
    [
        (60, {"n_cells": 76}, "hvt.n_cells is 76, but only 48 periods up to 2019-12"),
        (1000, {"n_cells": 999}, "the default would be 200"),
        (15, {}, "Only 3 periods up to 2019-12"),
        (60, {"n_factors": 5}, "Lower it to the 4 series"),
    ],
)
def test_too_little_data(n_periods, hvt, message):
    with pytest.raises(RegimecastError, match=message):
        mapped(synthetic_panel(n_periods=n_periods), **hvt)


@pytest.mark.parametrize("freq", ["M", "Q"])
def test_a_saved_map_comes_back_whole(tmp_path, freq):
    state_map = mapped(ragged_panel(freq=freq))
    save_state_map(state_map, tmp_path / "map.json")
    loaded = load_state_map(tmp_path / "map.json", synthetic_panel(n_series=2))
    for table in ("features", "states", "cells", "centroids"):
        pd.testing.assert_frame_equal(getattr(loaded, table), getattr(state_map, table), check_exact=True)
    assert loaded.regime_names == state_map.regime_names
    assert_allclose(loaded.repair().matrix, state_map.repair().matrix)
    assert_array_equal(loaded.locate(state_map.features.to_numpy()), state_map.states["cell"])


def names(titles, rows, transforms="yoy_log", earlier=None):
    """Name regimes of ten periods each, whose values are `rows`."""
    panel = synthetic_panel(transforms, n_series=len(titles))
    panel = replace(panel, info=dict(zip(panel.series, map(SeriesInfo, titles), strict=True)))
    features = pd.DataFrame(np.repeat(rows, 10, axis=0), columns=panel.series)
    return name_regimes(panel, features, pd.Series(np.repeat(np.arange(len(rows)) + 1, 10)), earlier)


TITLES = ["Consumer Price Index for All Urban Consumers: All Items", "Unemployment Rate"]
QUADRANTS = [[0.08, -1], [0.01, 1], [0.08, 0.9], [0.01, -0.9], [0.045, 0]]


def test_names_come_from_titles_and_z_scores():
    assert names(TITLES, QUADRANTS) == {
        1: "falling unemployment, high inflation",
        2: "rising unemployment, low inflation",
        3: "high inflation, rising unemployment",
        4: "low inflation, falling unemployment",
        5: "near average",
    }


def test_a_name_lasts_only_while_it_is_true():
    found = names(
        TITLES, QUADRANTS, earlier={1: "high inflation", 2: "high inflation", 3: "fast-rising unemployment"}
    )
    assert found[3] == "fast-rising unemployment"
    assert (found[1], found[2]) == ("high inflation", "rising unemployment, low inflation")


@pytest.mark.parametrize(
    ("title", "transform", "values", "expected"),
    [
        ("Widget sales", "level", [1, 3], ["low Widget sales", "high Widget sales"]),
        ("Widget sales", "yoy_log", [1, 3], ["slowly rising Widget sales", "fast-rising Widget sales"]),
        ("Core CPI", "yoy_log", [-1, 3], ["falling consumer prices", "high inflation"]),
        ("Consumer sentiment", "diff", [-1, 1], ["falling consumer sentiment"]),
        ("Swiss francs per dollar", "diff", [-1, 1], ["falling Swiss francs per dollar"]),
        ("GS10 minus Treasury bill", "diff", [-1, 1], ["falling GS10 minus Treasury bill"]),
    ],
)
def test_words_fit_the_transform(title, transform, values, expected):
    assert list(names([title], np.c_[values], transform).values())[: len(expected)] == expected


def test_a_pegged_rate_is_neither_rising_nor_falling():
    assert names(["Federal Funds Rate"], [[-2], [0]], "yoy_diff")[2] == "steady policy rate"
    assert names(["Federal Funds Rate"], [[2], [0]], "yoy_diff")[2] == "steady policy rate"


def test_rounding_noise_names_no_regime():
    assert names(["A", "B"], [[-1, 0.3], [0, 0.1 + 0.2], [1, 0.3]])[2] == "near average"


def test_a_twin_series_adds_nothing_to_a_name():
    assert names(["A", "B"], [[-1, -1], [1, 1]])[2] == "rising A"


def test_names_are_distinct_even_for_one_series():
    state_map = mapped(synthetic_panel(n_series=1), n_regimes=8)
    assert len(set(state_map.regime_names.values())) == state_map.n_regimes == 8
