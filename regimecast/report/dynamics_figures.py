"""Figures of how the economy has moved between the map's cells."""

from typing import Literal

import numpy as np

from regimecast.evaluate.chronology import Chronology
from regimecast.markov.repair import Repair
from regimecast.markov.state_map import StateMap
from regimecast.report import style
from regimecast.report.map_view import MapView
from regimecast.report.series import recession_shapes
from regimecast.report.style import Spec, chart, figure
from regimecast.report.wording import percent, regime_label, when
from regimecast.support.phrases import count, period_word

TRAIL = 6


@figure
def states_over_time(
    state_map: StateMap, chronology: Chronology | None = None, kind: Literal["line", "scatter"] = "line"
) -> Spec:
    """Each period's cell, as a line or as dots in their regime's colour, with recessions shaded."""
    states = state_map.states
    # A gap in the calendar breaks the line.
    calendar = state_map.panel.levels.loc[states.index[0] :].index
    x, cells = style.dates(calendar), states["cell"].reindex(calendar).to_numpy(float)
    if kind == "line":
        traces = [style.line(x, cells, "Cell", style.BLUE, 1.4, showlegend=False)]
    else:
        regimes = states["regime"].reindex(calendar).to_numpy(float)
        traces = [
            style.dots(
                x[regimes == regime],
                cells[regimes == regime],
                style.wrapped(regime_label(state_map, regime)),
                {"color": style.colour(regime), "size": 5},
            )
            for regime in state_map.regime_names
        ]
        if (unusual := states["anomaly"].reindex(calendar, fill_value=False).to_numpy()).any():
            ring = {"symbol": "circle-open", "color": style.INK, "size": 11}
            traces.append(style.dots(x[unusual], cells[unusual], "Unlike any other", ring))
    return chart(
        f"Cell by {period_word(state_map.panel)}{', in regime colours' * (kind != 'line')}",
        [trace | {"hovertemplate": "%{x}: cell %{y}<extra></extra>"} for trace in traces],
        300,
        showlegend=True,
        shapes=recession_shapes(chronology, calendar[0], calendar[-1]),
        xaxis=style.time_axis(state_map.panel.per_year),
        yaxis=style.axis("cell", zeroline=False),
    )


@figure
def transition_matrix(state_map: StateMap) -> Spec:
    """The observed chance of each move between cells."""
    transitions, ids = state_map.transitions, state_map.cells.index.to_numpy()
    trace = {
        "type": "heatmap",
        **{"x": ids, "y": ids, "z": np.where(transitions.counts > 0, transitions.matrix, np.nan)},
        **{"zmin": 0, "zmax": 1, "colorscale": style.colour_scale([*style.SEQUENTIAL[3:], style.INK])},
        "colorbar": style.colour_bar("chance") | {"tickformat": ".0%"},
        "hoverongaps": False,
        "hovertemplate": "From cell %{y} to cell %{x}: %{z:.0%}<extra></extra>",
    }
    y = style.axis("from cell", autorange="reversed", showgrid=False, showline=True, zeroline=False)
    return chart("Transition matrix", [trace], 460, xaxis=style.axis("to cell"), yaxis=y)


@figure
def flow_map(source: StateMap | MapView, self_moves: bool = True) -> Spec:
    """Circles for the chance of staying in each cell or, without self-moves, arrows for where it leads."""
    view, state_map = _unpack(source)
    traces = _backdrop(view)
    if self_moves:
        counts = state_map.transitions.counts
        stay = counts.diagonal() / np.maximum(counts.sum(axis=1), 1)
        largest = min(24, 130 / np.sqrt(len(stay)))
        marker = {
            "size": 2 + largest * np.sqrt(stay),
            "color": style.tint(style.BLUE, 0.7),
            "line": {"width": 0},
        }
        template = "<b>Stays with chance %{customdata:.0%}</b><br>%{hovertext}<extra></extra>"
        traces.append(view.centroids(view.top, False, marker=marker, customdata=stay, hovertemplate=template))
        return view.chart("Chance of staying in a cell", traces, 480)

    sources, targets, chances = _departures(state_map)
    likeliest = np.diff(sources, prepend=0) > 0
    # Arrows that ran the whole way would hide each other.
    lengths = chances[likeliest] * 0.8 * np.ptp(view.points, axis=0).max() / max(np.sqrt(len(view.top)), 8)
    traces += [
        view.arrows(sources[likeliest], targets[likeliest], "Likeliest move", style.BLUE, 1.3, lengths),
        view.arrows(sources, targets, "Every move, in full", style.MUTED, 0.6) | {"visible": "legendonly"},
    ]
    exits = np.full(len(view.top), "Never left", dtype=object)
    for source, target, chance in zip(
        sources[likeliest], targets[likeliest], chances[likeliest], strict=True
    ):
        exits[source - 1] = f"To cell {target} with chance {percent(chance)}"
    template = "<b>%{customdata}</b><br>%{hovertext}<extra></extra>"
    traces.append(view.centroids(view.top, False, customdata=exits, hovertemplate=template))
    return view.chart("Likeliest move on leaving a cell", traces, 480)


@figure
def time_animation(source: StateMap | MapView) -> Spec:
    """The economy's path through the map, a period a frame."""
    view, state_map = _unpack(source)
    cells = state_map.states["cell"]
    x, y = view.points[cells.to_numpy() - 1].round(3).T.tolist()
    stays = cells.groupby((cells != cells.shift()).cumsum()).cumcount() + 1
    frames = {
        f"{when(period)}: cell {cell} for {count(stay, view.row_word)}": [
            {"x": x[max(row - TRAIL, 0) : row + 1], "y": y[max(row - TRAIL, 0) : row + 1]},
            {"x": [x[row]], "y": [y[row]]},
        ]
        for row, (period, cell, stay) in enumerate(zip(cells.index, cells, stays, strict=True))
    }
    trail = style.line([], [], "Trail", style.tint(style.INK, 0.5)) | {"mode": "lines"}
    now = style.dots([], [], "Position", {"color": style.RED, "size": 15})
    return _animation(view, "The path, in time", [trail, now], frames, 0, 150)


@figure
def state_animation(source: StateMap | MapView) -> Spec:
    """Every observed move out of a cell, with its chance, a cell a frame. Self-moves are left out."""
    view, state_map = _unpack(source)
    sources, targets, chances = _departures(state_map)
    frames = {}
    for cell in view.top.tolist():
        own = sources == cell
        arrows = view.arrows(sources[own], targets[own], "", style.RED, 2)
        x, y = view.points[targets[own] - 1].T
        frames[f"From cell {cell}: {count(int(own.sum()), 'destination')}"] = [
            {"x": arrows["x"], "y": arrows["y"], "marker": {"size": arrows["marker"]["size"]}},
            {"x": x, "y": y, "text": [percent(chance) for chance in chances[own]]},
            {"x": view.points[[cell - 1], 0], "y": view.points[[cell - 1], 1]},
        ]
    moving = [
        view.arrows(sources[:0], targets[:0], "Moves", style.RED, 2),
        style.dots([], [], "Chances", {}) | {"mode": "text", "textposition": "top center"},
        style.dots([], [], "Cell", {"color": style.INK, "size": 9}),
    ]
    return _animation(
        view, "The moves, by cell", moving, frames, int(np.bincount(sources, minlength=2)[1:].argmax()), 700
    )


@figure
def cluster_map(source: StateMap | MapView, repair: Repair | None = None) -> Spec:
    """The regimes on the map, with each problem state outlined and its ways out."""
    view, _ = _unpack(source)
    traces = view.regime_tiles(view.top, 0.55)
    if repair and repair.problems:
        exits = np.array([(one.cell, neighbour) for one in repair.problems for neighbour in one.neighbours])
        outline = view.tiles(np.unique(exits[:, 0]), None, style.INK, 2.2)
        traces += [
            outline | {"name": "Problem state", "showlegend": True},
            view.arrows(exits[:, 0], exits[:, 1], "Way out", style.INK, 1),
        ]
    middles = view.cells.loc[view.top].groupby("regime")[["x", "y"]].median()
    numbers = style.dots(
        middles["x"].to_numpy(), middles["y"].to_numpy(), "", {}, showlegend=False, hoverinfo="skip"
    )
    numbers.update(
        mode="text", text=middles.index.to_numpy().astype(str), textfont={"size": 20, "weight": 700}
    )
    return view.chart("The regimes on the map", [*traces, view.centroids(view.top, False), numbers], 460)


def _unpack(source: StateMap | MapView) -> tuple[MapView, StateMap]:
    view = MapView.of(source)
    if view.state_map is None:
        raise TypeError("A bare HVT has no path through time. Pass a StateMap.")
    return view, view.state_map


def _backdrop(view: MapView) -> list[Spec]:
    return [trace | {"showlegend": False} for trace in view.regime_tiles(view.top, 0.2)]


def _departures(state_map: StateMap) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Source, target and chance of each move to another cell; by source, likeliest first."""
    moves = state_map.transitions.table(self_moves=False)
    moves = moves[moves["current_state"] != moves["next_state"]]
    moves = moves.sort_values(["current_state", "probability"], ascending=[True, False])
    return moves["current_state"].to_numpy(), moves["next_state"].to_numpy(), moves["probability"].to_numpy()


def _animation(
    view: MapView,
    title: str,
    moving: list[Spec],
    frames: dict[str, list[Spec]],
    first: int,
    milliseconds: int,
) -> Spec:
    """A still map under traces that each frame updates, with a slider and buttons."""

    def timing(duration: int) -> Spec:
        return {
            "mode": "immediate",
            "frame": {"duration": duration, "redraw": False},
            "transition": {"duration": 0},
        }

    still = [*_backdrop(view), view.centroids(view.top, False)]
    opening = list(frames.values())[first]
    traces = [
        trace | update | {"marker": trace.get("marker", {}) | update.get("marker", {}), "hoverinfo": "skip"}
        for trace, update in zip(moving, opening, strict=True)
    ]
    slider = {
        **{"active": first, "x": 0, "y": 0, "len": 1, "pad": {"t": 20}, "ticklen": 0, "minorticklen": 0},
        # The steps' labels would crowd under the rail; only the current one shows.
        "font": {"size": 1, "color": "rgba(0,0,0,0)"},
        "currentvalue": {"xanchor": "right", "font": {"size": 12, "color": style.INK}},
        "steps": [{"label": name, "method": "animate", "args": [[name], timing(0)]} for name in frames],
    }
    buttons = [
        {"label": "Play", "method": "animate", "args": [None, timing(milliseconds) | {"fromcurrent": True}]},
        {"label": "Pause", "method": "animate", "args": [[None], timing(0)]},
    ]
    menu = {"type": "buttons", "direction": "right", "showactive": False, "buttons": buttons}
    place = {"x": 0, "xanchor": "left", "y": 0, "yanchor": "top", "pad": {"t": 2}}
    spec = view.chart(
        title, [*still, *traces], 520, showlegend=False, sliders=[slider], updatemenus=[menu | place]
    )
    indices = list(range(len(still), len(still) + len(moving)))
    return spec | {
        "frames": [{"name": name, "data": data, "traces": indices} for name, data in frames.items()]
    }
