"""Pictures of a map. Each takes a fitted HVT of any table, or a StateMap."""

import numpy as np
from scipy.cluster.hierarchy import leaves_list
from scipy.optimize import linear_sum_assignment

from regimecast.errors import RegimecastError
from regimecast.hvt.stability import Stability
from regimecast.report import style
from regimecast.report.map_view import Mapped, MapView
from regimecast.report.style import Spec, chart, figure
from regimecast.report.wording import when

Z_LINE = 1.65
MOST_BARS = 20
PATH_YEARS = 2


@figure
def tessellation(source: Mapped) -> Spec:
    """The cells with their ids, children inside their parents, and for a StateMap the recent path."""
    view = MapView.of(source)
    traces = [*view.regime_tiles(view.leaves, 0.3), *view.parent_edges()]
    if view.state_map:
        recent = view.state_map.states["cell"].iloc[-PATH_YEARS * view.state_map.panel.per_year - 1 :]
        x, y = view.points[recent.to_numpy() - 1].T
        path = style.line(x, y, f"Path since {when(recent.index[0])}", style.tint(style.INK, 0.45), 2)
        now = {"size": 22, "color": style.WHITE, "line": {"color": style.INK, "width": 2.5}}
        traces += [
            trace | {"hoverinfo": "skip"}
            for trace in (path, style.dots(x[-1:], y[-1:], when(recent.index[-1]), now))
        ]
    if len(split := np.setdiff1d(view.top, view.leaves)):
        bold = {"size": 15, "weight": 700, "color": style.INK}
        traces.append(view.centroids(split, textfont=bold))
    return view.chart("The map and its cells", [*traces, view.centroids(view.leaves)], 680)


@figure
def heat_map(source: Mapped, feature: str | None = None) -> Spec:
    """The cells shaded by a feature's value at their centroids or, without one, by their size."""
    view = MapView.of(source)
    values, title, unit = view.values(feature)
    values = values[view.leaves - 1]
    # One extreme cell, such as April 2020, would otherwise wash out all the others.
    low, high = np.quantile(values, [0.02, 0.98]).tolist()
    shades = style.SEQUENTIAL
    if low < 0 < high:
        shades, high = style.DIVERGING, max(high, -low)
        low = -high
    high = high if high > low else low + 1
    classes = ((values - low) / (high - low) * len(shades)).clip(0, len(shades) - 1).astype(int)
    traces = [view.tiles(view.leaves[classes == rank], shades[rank]) for rank in np.unique(classes)]
    steps = [[(rank + end) / len(shades), shade] for rank, shade in enumerate(shades) for end in (0, 1)]
    marker = {"color": values, "cmin": low, "cmax": high, "colorscale": steps, "size": 4}
    centroids = view.centroids(
        view.leaves,
        ids=False,
        marker=marker
        | {"colorbar": style.colour_bar(unit.label), "line": {"color": style.MUTED, "width": 0.5}},
        hovertemplate=f"<b>{style.hover(unit, 'marker.color')}</b><br>%{{hovertext}}<extra></extra>",
    )
    return view.chart(title, [*traces, *view.parent_edges(), centroids], 460)


@figure
def surface(source: Mapped, feature: str | None = None) -> Spec:
    """A feature, or the cells' size, as a smoothed landscape over the map."""
    view = MapView.of(source)
    values, title, unit = view.values(feature)
    x, y, weights = view.smoother
    heights = weights @ values[view.leaves - 1]
    # Smoothed values need no more than 8 bits, which keeps a page with hundreds of surfaces small.
    step = 2 ** np.floor(np.log2(np.ptp(heights) / 256 or 1))
    trace = {
        "type": "surface",
        **{"x": x, "y": y, "z": (heights / step).round() * step},
        "colorscale": style.colour_scale(style.SEQUENTIAL[1:]),
        "showscale": False,
        "hovertemplate": f"About %{{z:,.2~r}}{unit.suffix}<extra></extra>",
    }
    floor = {"title": {"text": ""}, "showticklabels": False, "zeroline": False, "gridcolor": style.RULE}
    scene = {
        **{
            "xaxis": floor,
            "yaxis": floor,
            "zaxis": floor | {"showticklabels": True, "ticksuffix": unit.suffix},
        },
        "aspectratio": {"x": 1, "y": 1, "z": 0.6},
        "camera": {"eye": {"x": -0.6, "y": -1.5, "z": 0.95}, "center": {"x": 0, "y": 0, "z": -0.15}},
    }
    return chart(f"{title}, as a surface", [trace], 460, scene=scene)


@figure
def line_view(source: Mapped) -> Spec:
    """The first level's cells along the one-dimensional layout that orders their ids."""
    view = MapView.of(source)
    position, sizes = view.cells["position"].to_numpy(), view.cells["n"].to_numpy()
    regimes, traces = view.regimes[view.top - 1], []
    for regime in np.unique(regimes).tolist():
        rows, marker = np.flatnonzero(regimes == regime), {"color": style.colour(regime), "size": 8}
        dots = style.dots(position[rows], sizes[rows], f"Regime {regime}", marker, hovertext=view.hover[rows])
        traces.append(dots | {"hovertemplate": "%{hovertext}<extra></extra>"})
    y = style.axis(f"{view.row_word}s in the cell", rangemode="tozero")
    return chart("The cells in one dimension", traces, xaxis=style.axis("position on the line"), yaxis=y)


@figure
def z_score_profile(source: Mapped, cell: int) -> Spec:
    """How far a cell's centroid lies from each feature's mean; of many features, the 20 furthest."""
    view = MapView.of(source)
    if not 1 <= cell <= len(view.cells):
        raise RegimecastError(f"There is no cell {cell}. Choose one from 1 to {len(view.cells)}.")
    scores = view.z_scores[cell - 1]
    shown = np.argsort(-np.abs(scores))[:MOST_BARS] if len(scores) > MOST_BARS else np.arange(len(scores))
    scores, titles = scores[shown], [view.titles[column] for column in shown]
    reach = max(2.2, 1.1 * float(np.abs(scores).max()))
    trace = style.bars(
        scores,
        np.arange(len(shown)),
        "z-score",
        np.where(np.abs(scores) > Z_LINE, style.ORANGE, style.SKY),
        orientation="h",
        hovertext=[style.plain(title) for title in titles],
        hovertemplate="%{hovertext}: %{x:+.2f}<extra></extra>",
    )
    return chart(
        f"Profile of cell {cell}",
        [trace],
        max(340, 80 + 20 * len(shown)),
        shapes=[style.rule(-Z_LINE, "x"), style.rule(Z_LINE, "x")],
        xaxis=style.axis("z-score", range=[-reach, reach], zeroline=True),
        yaxis=style.label_axis(titles),
    )


@figure
def cell_errors(source: Mapped) -> Spec:
    """Each deepest cell's quantization error, against the threshold."""
    view = MapView.of(source)
    errors, threshold = view.cells["quant_error"].to_numpy()[view.leaves - 1], view.hvt.quant_error
    shades = np.where(errors < threshold, style.SKY, style.ORANGE)
    template = "Cell %{x}: %{y:.3f}<extra></extra>"
    return chart(
        "Quantization error of each cell",
        [style.bars(view.leaves, errors, "Error", shades, hovertemplate=template)],
        shapes=[style.rule(threshold)],
        xaxis=style.axis("cell"),
        yaxis=style.axis("error"),
    )


@figure
def dendrogram(source: Mapped) -> Spec:
    """Ward's tree of the first level's cells, with each regime's branches in its colour."""
    view = MapView.of(source)
    tree = view.hvt.linkage()
    order = leaves_list(tree)
    places, heights = np.argsort(order).tolist(), [0.0] * len(order)
    regimes = view.regimes[view.top - 1].tolist()
    branches: dict[int, list[tuple[float, float]]] = {}
    for (left, right), height in zip(tree[:, :2].astype(int), tree[:, 2], strict=True):
        regimes.append(regimes[left] if regimes[left] == regimes[right] else 0)
        x, y = places[left], places[right]
        corners = [(x, heights[left]), (x, height), (y, height), (y, heights[right]), (np.nan, np.nan)]
        branches.setdefault(regimes[-1], []).extend(corners)
        places.append((x + y) / 2)
        heights.append(height)
    traces = [
        style.line(
            np.array(corners)[:, 0],
            np.array(corners)[:, 1],
            f"Regime {regime}",
            style.colour(regime) if regime else style.FAINT,
            1.4,
        )
        | {"hoverinfo": "skip", "showlegend": regime > 0}
        for regime, corners in sorted(branches.items())
    ]
    traces.append(view.centroids(order + 1, ids=False, x=np.arange(len(order)), y=np.zeros(len(order))))
    x = style.axis("cells", showticklabels=False, showline=False)
    return chart("How the cells join into regimes", traces, 460, xaxis=x, yaxis=style.axis("Ward distance"))


@figure
def stability_map(stability: Stability, n_cells: int) -> Spec:
    """One of the aligned maps, each regime in the colour of the chosen map's that it overlaps most."""
    chosen, view = stability.maps[stability.n_cells], MapView(stability.maps[n_cells])
    own = view.regimes[view.top - 1]
    theirs = chosen.score_rows(view.hvt.centroids_.loc[view.top], level=1)["regime"].to_numpy()
    overlap = np.zeros((own.max(), max(own.max(), theirs.max())))
    np.add.at(overlap, (own - 1, theirs - 1), view.cells["n"].to_numpy()[view.top - 1])
    colours = (linear_sum_assignment(overlap, maximize=True)[1] + 1).tolist()
    traces = [
        *view.regime_tiles(view.top, 0.45, colours),
        view.centroids(view.top, ids=False, marker={"size": 1.5, "color": style.MUTED}),
    ]
    return view.chart(
        f"{n_cells} cells{' (chosen)' * (n_cells == stability.n_cells)}", traces, 220, showlegend=False
    )
