"""Calling a figure function validates it against Plotly's schema, which the page itself skips."""

import inspect
from itertools import pairwise

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
import shapely
from reporting import NAME

from regimecast import HVT, RegimecastError
from regimecast.evaluate.chronology import chronology_for
from regimecast.hvt.stability import stability
from regimecast.report import data_figures, dynamics_figures, forecast_figures, map_figures, record_figures
from regimecast.report.style import DIVERGING, figure

MODULES = (data_figures, dynamics_figures, forecast_figures, map_figures, record_figures)
FIGURES = {
    name: item for module in MODULES for name, item in vars(module).items() if isinstance(item, figure)
}


def trace(drawn, name):
    return next(one for one in drawn.data if one.name == name)


def polygons(one):
    points = np.column_stack([one.x, one.y])
    return [
        shapely.Polygon(ring[~np.isnan(ring[:, 0])])
        for ring in np.split(points, np.flatnonzero(np.isnan(one.x)))[:-1]
    ]


@pytest.fixture(scope="module")
def arguments(eventful, scenario):
    state_map, outlook = eventful.state_map, eventful.outlook
    return {
        **{
            name: getattr(eventful, name)
            for name in ("panel", "outlook", "state_map", "expost", "backtest", "changes")
        },
        **{
            "source": state_map,
            "scored": eventful.record,
            "forecast": outlook.published,
            "scenario": scenario,
        },
        **{"probabilities": outlook.regime_probabilities, "by_horizon": outlook.recession_by_horizon},
        **{"series": NAME, "feature": NAME, "cell": 2, "n_cells": 7, "repair": state_map.repair()},
        "chronology": chronology_for(eventful.panel, eventful.settings),
        "stability": stability(state_map.hvt, state_map.features),
    }


@pytest.mark.parametrize("name", FIGURES)
def test_every_figure_is_a_valid_plotly_figure(name, arguments):
    given = arguments | {"scenario_chart": {"series": "OIL"}, "box_plots": {"series": None}}.get(name, {})
    drawn = FIGURES[name](
        **{key: given[key] for key in inspect.signature(FIGURES[name]).parameters if key in given}
    )
    assert isinstance(drawn, go.Figure)
    assert drawn.layout.title.text
    assert any(len(one.y) for one in drawn.data)
    assert "<img" not in str(drawn.to_plotly_json())


@pytest.mark.parametrize("scale", ["transformed", "level"])
def test_a_fan_starts_at_the_last_release_and_shows_the_published_quantiles(demo, scale):
    drawn = forecast_figures.fan_chart(demo.outlook.published, "CORE_CPI", scale)
    rows = demo.outlook.table.query("model == 'ensemble' and series == 'CORE_CPI' and scale == @scale")
    expected = rows[["q10", "q50", "q90"]].to_numpy()
    expected = expected if scale == "level" else 100 * np.expm1(expected)
    median, actual = trace(drawn, "Median"), trace(drawn, "Actual")
    np.testing.assert_array_equal(median.x[1:], rows["date"])
    np.testing.assert_allclose(median.y[1:], expected[:, 1], rtol=1e-5)
    np.testing.assert_allclose(trace(drawn, "80%").y[1 : len(rows) + 1], expected[:, 0], rtol=1e-5)
    np.testing.assert_allclose(median.customdata[1:, 1], expected[:, 2], rtol=1e-5)
    assert median.y[0] == actual.y[actual.x == median.x[0]] == actual.y[~np.isnan(actual.y)][-1]


def test_simulation_lines_are_optional(demo):
    lines = trace(forecast_figures.fan_chart(demo.outlook.published, "OIL", n_lines=5), "Simulations")
    assert np.isnan(lines.y).sum() == 5
    without = forecast_figures.fan_chart(demo.outlook.published, "OIL", n_lines=0)
    assert "Simulations" not in [one.name for one in without.data]


def test_an_unknown_series_gets_a_suggestion(demo):
    with pytest.raises(RegimecastError, match="EQUITY"):
        forecast_figures.fan_chart(demo.outlook.published, "EQUITIES")


def test_the_parts_of_a_move_add_up_in_per_cent(eventful):
    drawn = forecast_figures.forecast_moves(eventful.changes, eventful.panel, NAME)
    rows = eventful.changes.moves.query("series == @NAME")
    whole = 100 * (np.exp(rows["current"]) - np.exp(rows["previous"]))
    np.testing.assert_allclose(sum(one.y for one in drawn.data if one.type == "bar"), whole)
    assert np.abs(trace(drawn, "Revisions").y).max() > 0.1


def test_filled_values_are_marked_where_they_enter_a_change(eventful):
    gap = eventful.panel.origin - 19
    for scale, periods in (("level", [gap]), ("transformed", [gap, gap + 12])):
        rings = trace(data_figures.series_plot(eventful.panel, NAME, scale), "Filled")
        assert pd.PeriodIndex(rings.x, freq="M").tolist() == periods


def test_recessions_are_shaded_from_after_the_peak_through_the_trough(demo):
    drawn = dynamics_figures.states_over_time(demo.state_map, chronology_for(demo.panel, demo.settings))
    spans = [(shape.x0, shape.x1) for shape in drawn.layout.shapes]
    assert spans == [("1990-08", "1991-04"), ("2001-04", "2001-12"), ("2008-01", "2009-07")]


def test_past_forecasts_are_separate_lines(demo):
    hairs = trace(record_figures.past_forecasts(demo.backtest, demo.panel, "AAA"), "Past forecasts")
    rows = demo.backtest.table.query("model == 'ensemble' and series == 'AAA'")
    assert np.isnan(hairs.y).sum() == len(demo.backtest.origins) - 1
    np.testing.assert_array_equal(hairs.y[~np.isnan(hairs.y)], rows["q50"])


def test_only_the_chain_is_labelled_in_sample(eventful):
    names = [one.name for one in record_figures.expost_chart(eventful.expost, eventful.panel, "s1").data]
    assert [name for name in names if "in-sample" in name] == ["Cell chain (in-sample)"]


def test_a_bare_hvt_is_drawn_with_children_inside_their_parents():
    hvt = HVT(n_cells=5, depth=2, quant_error=0.3).fit(np.random.default_rng(0).normal(size=(300, 3)))
    drawn = map_figures.tessellation(hvt)
    tiles = [tile for one in drawn.data if one.fill for tile in polygons(one)]
    parents, ids = polygons(drawn.data[-3]), drawn.data[-1]
    assert list(drawn.data[-2].text) == list("12345")
    assert len(parents) == 5 < len(tiles) == len(ids.text)
    for cell, x, y in zip(ids.text, ids.x, ids.y, strict=True):
        (tile,) = (tile for tile in tiles if tile.contains(shapely.Point(x, y)))
        assert parents[(hvt.cells_.loc[int(cell), "parent"] or int(cell)) - 1].buffer(1e-9).contains(tile)
    for draw in (map_figures.heat_map, map_figures.surface, map_figures.z_score_profile):
        assert draw(hvt, 1).data
    for draw in (
        map_figures.heat_map,
        map_figures.line_view,
        map_figures.dendrogram,
        map_figures.cell_errors,
    ):
        assert draw(hvt).data


def test_a_heat_map_shades_each_cell_by_its_own_value(demo):
    drawn = map_figures.heat_map(demo.state_map, "OIL")
    for cell, shade in (
        (demo.state_map.centroids["OIL"].idxmax(), DIVERGING[-1]),
        (demo.state_map.centroids["OIL"].abs().idxmin(), DIVERGING[4]),
    ):
        point = shapely.Point(demo.state_map.cells.loc[cell, ["x", "y"]])
        assert [
            one.fillcolor for one in drawn.data[:-1] if any(tile.contains(point) for tile in polygons(one))
        ] == [shade]


def test_a_profile_has_lines_at_1_65(demo):
    drawn, features = map_figures.z_score_profile(demo.state_map, 3), demo.state_map.features
    assert [shape.x0 for shape in drawn.layout.shapes] == [-1.65, 1.65]
    own = features[demo.state_map.states["cell"] == 3].mean()
    np.testing.assert_allclose(drawn.data[0].x, (own - features.mean()) / features.std(), atol=0.02)


def test_flow_maps_and_animations_follow_the_observed_moves(eventful):
    state_map = eventful.state_map
    cells = state_map.states["cell"].to_numpy()
    stay = [(cells[1:][cells[:-1] == cell] == cell).mean() for cell in state_map.cells.index]
    np.testing.assert_allclose(dynamics_figures.flow_map(state_map).data[-1].customdata, stay)
    moves = {(a, b) for a, b in pairwise(cells) if a != b}
    every = trace(dynamics_figures.flow_map(state_map, self_moves=False), "Every move, in full")
    assert len(every.x) == 3 * len(moves)
    assert sum(
        len(frame.data[1].text) for frame in dynamics_figures.state_animation(state_map).frames
    ) == len(moves)
    places = [frame.data[1].x[0] for frame in dynamics_figures.time_animation(state_map).frames]
    np.testing.assert_allclose(places, state_map.cells.loc[cells, "x"], atol=1e-3)
