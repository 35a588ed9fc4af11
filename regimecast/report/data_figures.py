"""Figures of the data themselves."""

from collections.abc import Sequence

import numpy as np

from regimecast.evaluate.chronology import Chronology
from regimecast.forecast import Scale
from regimecast.panel import Panel
from regimecast.report import style
from regimecast.report.series import history_traces, recession_shapes, shown_history
from regimecast.report.style import Spec, chart, figure
from regimecast.report.wording import unit_of
from regimecast.support.phrases import period_word

BINS = 36
MOST_LABELS = 30


def known_values(panel: Panel, series: str) -> np.ndarray:
    """A series' transformed values in their shown unit, without the filled and the missing ones."""
    values, filled = shown_history(panel, series)
    return values[np.isfinite(values) & ~filled]


@figure
def series_plot(
    panel: Panel, series: str, scale: Scale = "transformed", chronology: Chronology | None = None
) -> Spec:
    """A series' whole history, with filled values ringed and recessions shaded."""
    return chart(
        f"{panel.title(series)}{', level' * (scale == 'level')}",
        history_traces(panel, series, scale, slice(None)),
        320,
        hovermode="x unified",
        showlegend=True,
        shapes=recession_shapes(chronology, panel.levels.index[0], panel.origin),
        xaxis=style.time_axis(panel.per_year),
        yaxis=style.value_axis(unit_of(panel, series, scale)),
    )


@figure
def histogram(panel: Panel, series: str) -> Spec:
    """The distribution of a series' transformed values, with a line at the latest."""
    values, unit = known_values(panel, series), unit_of(panel, series)
    # Single precision, because NumPy refuses to bin a range that is only rounding noise.
    counts, edges = np.histogram(values.astype(np.float32).astype(float), BINS)
    template = f"Near {style.hover(unit, 'x')}: %{{y}}<extra></extra>"
    latest = {"name": "Latest", "showlegend": True}
    return chart(
        f"{panel.title(series)}: distribution",
        [
            style.bars(
                (edges[1:] + edges[:-1]) / 2, counts, "", style.SKY, hovertemplate=template, showlegend=False
            )
        ],
        bargap=0.06,
        showlegend=True,
        shapes=[style.rule(value, "x", style.INK) | latest for value in values[-1:].tolist()],
        xaxis=style.value_axis(unit),
        yaxis=style.axis(f"{period_word(panel)}s"),
    )


@figure
def box_plots(panel: Panel, series: Sequence[str] | None = None) -> Spec:
    """Quartiles, whiskers at 1.5 times their range, and the values beyond, as z-scores."""
    names = [name for name in series or panel.series if len(known_values(panel, name))]
    boxes, beyond = np.empty((len(names), 5)), [np.empty((0, 2))]
    for row, name in enumerate(names):
        values = known_values(panel, name)
        scores = (values - values.mean()) / (values.std() or 1)
        lower, median, upper = np.quantile(scores, [0.25, 0.5, 0.75])
        inside = np.abs(scores - (lower + upper) / 2) <= 2 * (upper - lower)
        boxes[row] = (
            scores[inside].min(initial=lower),
            lower,
            median,
            upper,
            scores[inside].max(initial=upper),
        )
        far = np.unique(scores[~inside].round(2))
        beyond.append(np.column_stack([far, np.full(len(far), row)]))
    box = {
        **{"type": "box", "orientation": "h", "y": np.arange(len(names)), "name": "", "hoverinfo": "x"},
        **dict(zip(("lowerfence", "q1", "median", "q3", "upperfence"), boxes.T, strict=True)),
        **{"line": {"color": style.BLUE, "width": 1.2}, "fillcolor": style.tint(style.SKY, 0.35)},
    }
    x, y = np.concatenate(beyond).T
    marker = {"color": style.tint(style.MUTED, 0.5), "size": 3}
    return chart(
        "Spread of each series",
        [box, style.dots(x, y, "", marker, hoverinfo="x")],
        max(340, 80 + 20 * len(names)),
        showlegend=False,
        xaxis=style.axis("z-score", hoverformat="+.2f"),
        yaxis=style.label_axis([panel.title(name) for name in names]),
    )


@figure
def correlations(panel: Panel) -> Spec:
    """Correlations of the transformed series, each pair over the periods that it shares."""
    names = [style.plain(name) for name in panel.series]
    trace = {
        **{"type": "heatmap", "x": names, "y": names, "z": panel.outcomes.corr().to_numpy().round(2)},
        **{"zmin": -1, "zmax": 1, "colorscale": style.colour_scale(style.DIVERGING)},
        "colorbar": style.colour_bar("correlation"),
        "texttemplate": "%{z:.2f}" * (len(names) <= 12),
        "hovertemplate": "%{y} and %{x}: %{z:.2f}<extra></extra>",
    }
    ticks = {
        "tickvals": list(range(len(names))),
        "ticktext": [style.short(name, 16) for name in panel.series],
    }
    labels = {
        "type": "category",
        "showline": False,
        "ticks": "",
        "showgrid": False,
        **(ticks if len(names) <= MOST_LABELS else {"showticklabels": False}),
    }
    height = 440 if len(names) <= 12 else 680
    return chart("Correlations", [trace], height, xaxis=labels, yaxis=labels | {"autorange": "reversed"})
