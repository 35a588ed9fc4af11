"""One series' past, as the forecast, record and data figures draw it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from regimecast.errors import RegimecastError, suggest
from regimecast.evaluate.chronology import Chronology
from regimecast.forecast import Scale
from regimecast.panel import Panel
from regimecast.report.style import INK, MUTED, RED, WHITE, Spec, dates, dots, hover, line, tint
from regimecast.report.wording import unit_of


def position_of(name: str, names: Sequence[str]) -> int:
    if name not in names:
        raise RegimecastError(f"There is no {name} to draw. {suggest(str(name), list(map(str, names)))}")
    return names.index(name)


def shown_history(panel: Panel, name: str, scale: Scale = "transformed") -> tuple[np.ndarray, np.ndarray]:
    """A series in its shown unit, NaN where none is due, and which of the values rest on a filled one."""
    column = position_of(name, panel.series)
    if scale == "level":
        values, observed = panel.levels.to_numpy()[:, column], panel.observed.to_numpy()[:, column]
    else:
        outcomes = panel.outcomes.to_numpy()[:, column]
        observed = ~np.isnan(outcomes)
        values = np.where(observed, outcomes, panel.transformed.to_numpy()[:, column])
    values = np.where(_has_value(panel, column), values, np.nan)
    return unit_of(panel, name, scale).convert(values), ~observed & ~np.isnan(values)


def history_traces(panel: Panel, name: str, scale: Scale, rows: slice) -> list[Spec]:
    """The outcome as a line, with a ring on each filled value."""
    due = _has_value(panel, position_of(name, panel.series))[rows]
    x, values, filled = (
        array[rows][due] for array in (dates(panel.levels.index), *shown_history(panel, name, scale))
    )
    template = hover(unit_of(panel, name, scale))
    traces = [line(x, values, "Actual", INK, 1.6, hovertemplate=template)]
    if filled.any():
        ring = {"color": WHITE, "size": 7, "line": {"color": RED, "width": 1.5}}
        traces.append(dots(x[filled], values[filled], "Filled", ring, hovertemplate=template))
    return traces


def _has_value(panel: Panel, column: int) -> np.ndarray:
    return panel.due(panel.levels.index)[:, column] | panel.observed.to_numpy()[:, column]


def recession_shapes(chronology: Chronology | None, first: pd.Period, last: pd.Period) -> list[Spec]:
    """A grey bar behind each recession between two periods."""
    return [
        {
            "type": "rect",
            "yref": "paper",
            **{"x0": str(np.datetime64(start, "M")), "x1": str(np.datetime64(stop, "M")), "y0": 0, "y1": 1},
            "fillcolor": tint(MUTED, 0.16),
            "line": {"width": 0},
            "layer": "below",
            "name": "Recession",
            "showlegend": position == 0,
        }
        for position, (start, stop) in enumerate(recession_spans(chronology, first, last))
    ]


def recession_spans(
    chronology: Chronology | None, first: pd.Period, last: pd.Period
) -> list[tuple[int, int]]:
    """Each recession's first month and the month after its last, as ordinals, cut to two periods."""
    low, high = first.asfreq("M", "start").ordinal, last.asfreq("M", "end").ordinal + 1
    spans = [
        (max(one.peak.ordinal + 1, low), min(one.trough.ordinal + 1, high))
        for one in (chronology.recessions if chronology else ())
    ]
    return [(start, stop) for start, stop in spans if start < stop]
