"""One look for every figure, and the helpers that figure files share.

A figure is written as a plain dictionary (a `Spec`). Called by a user it becomes a validated Plotly
figure; the page takes the dictionary, because validating hundreds of figures would take many seconds.
"""

from __future__ import annotations

import functools
import html
import inspect
import textwrap
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Generic, ParamSpec

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from regimecast.report.wording import Unit

Spec = dict[str, Any]
P = ParamSpec("P")

INK, MUTED, FAINT, RULE, WHITE = "#1f2933", "#5f6b76", "#aab3bb", "#e6e9ec", "#ffffff"
BLUE, ORANGE, GREEN, PURPLE, SKY, RED = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, "#332288", RED, "#661100", "#ddcc77", "#882255", SKY)
"""Okabe and Ito's colours, with some of Tol's: they stay apart under red-green colour blindness."""
DIVERGING = (
    "#2f74b3",
    "#5b9bc9",
    "#9cc5df",
    "#d3e5f0",
    "#f6f5f2",
    "#fde0bb",
    "#f9bd78",
    "#ec953d",
    "#cf6a12",
)
SEQUENTIAL = (
    "#f4f8fc",
    "#e0ecf6",
    "#c9ddf0",
    "#abcde5",
    "#88b8da",
    "#66a2cf",
    "#478bc2",
    "#2f74b3",
    "#1b5c9e",
)
FONT = '-apple-system, BlinkMacSystemFont, "Segoe UI", Roboto, Arial, sans-serif'

_AXIS = {
    "automargin": True,
    "ticklabelstandoff": 4,
    "gridcolor": RULE,
    "linecolor": FAINT,
    "zerolinecolor": FAINT,
    "zerolinewidth": 1,
    "tickfont": {"color": MUTED},
    "title": {"font": {"size": 12, "color": MUTED}, "standoff": 8},
}
TEMPLATE: Spec = {
    "layout": {
        "font": {"family": FONT, "size": 12, "color": INK},
        "title": {"x": 0, "xref": "paper", "y": 0.98, "yanchor": "top", "font": {"size": 15}},
        "colorway": list(PALETTE),
        "paper_bgcolor": WHITE,
        "plot_bgcolor": WHITE,
        "xaxis": {**_AXIS, "showgrid": False, "showline": True, "zeroline": False},
        "yaxis": _AXIS,
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1.01,
            "yanchor": "bottom",
            "traceorder": "normal",
            "maxheight": 400,
        },
        "hoverlabel": {"bgcolor": WHITE, "bordercolor": FAINT, "font": {"color": INK}, "align": "left"},
        "margin": {"l": 8, "r": 12, "t": 80, "b": 8},
    }
}


class figure(Generic[P]):
    """Makes a function that returns a `Spec` return a Plotly figure. `.spec` is the original."""

    def __init__(self, spec: Callable[P, Spec]) -> None:
        functools.update_wrapper(self, spec)
        self.spec = spec
        self.__signature__ = inspect.signature(spec).replace(return_annotation="plotly.graph_objects.Figure")

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> go.Figure:
        return to_figure(self.spec(*args, **kwargs))


def to_figure(spec: Spec) -> go.Figure:
    import plotly.graph_objects as go

    return go.Figure({**spec, "layout": {"template": TEMPLATE, **spec["layout"]}})


def chart(title: str, traces: Iterable[Spec], height: int = 340, **layout: Any) -> Spec:
    """A figure. Nested settings are nested dictionaries: Plotly's underscore shorthand does not apply."""
    return {"data": list(traces), "layout": {"title": {"text": plain(title)}, "height": height, **layout}}


def plain(text: object) -> str:
    """Text that Plotly shows as it is, and never reads as a tag, a template field or TeX."""
    return html.escape(str(text), quote=False).replace("{", "&#123;").replace("$", "&#36;")


def short(text: object, most: int = 28) -> str:
    """`plain` text that fits beside an axis."""
    text = str(text)
    return plain(text if len(text) <= most else text[: most - 1].rstrip(" ,:") + "…")


def wrapped(text: str) -> str:
    """`plain` text in lines that fit a legend on a phone."""
    return "<br>".join(map(plain, textwrap.wrap(text, 48)))


def colour(number: int) -> str:
    """The colour of a regime or other group, numbered from 1."""
    return PALETTE[(number - 1) % len(PALETTE)]


def tint(hex_colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(hex_colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def colour_scale(colours: Sequence[str]) -> list[list[Any]]:
    return [[position / (len(colours) - 1), shade] for position, shade in enumerate(colours)]


def line(x: Any, y: Any, name: str, shade: str, width: float = 2, dash: str = "solid", **more: Any) -> Spec:
    """A line; a lone point is drawn as a dot. `name` must be `plain` already."""
    style = {"color": shade, "width": width, "dash": dash}
    mode = "lines" if len(x) > 1 else "markers"
    return {"type": "scatter", "mode": mode, "x": x, "y": y, "name": name, "line": style, **more}


def dots(x: Any, y: Any, name: str, marker: Spec, **more: Any) -> Spec:
    return {"type": "scatter", "mode": "markers", "x": x, "y": y, "name": name, "marker": marker, **more}


def bars(x: Any, y: Any, name: str, shade: Any, **more: Any) -> Spec:
    return {"type": "bar", "x": x, "y": y, "name": name, "marker": {"color": shade}, **more}


def hover(unit: Unit, field: str = "y") -> str:
    """The part of a hover template that shows a value in a unit."""
    digits = f".{unit.decimals}f" if unit.suffix else ",.6~r"
    return f"%{{{field}:{'+' * unit.is_change}{digits}}}{unit.suffix}"


def value_axis(unit: Unit) -> Spec:
    return {"title": {"text": short(unit.label, 44)}, "ticksuffix": "%" * (unit.suffix == "%")}


def band(x: np.ndarray, low: np.ndarray, high: np.ndarray, name: str, fill: str, **more: Any) -> Spec:
    """The area between two lines."""
    outline = np.concatenate([x, x[::-1]]), np.concatenate([low, high[::-1]])
    return line(*outline, name, fill, 0, fill="toself", fillcolor=fill, hoverinfo="skip", **more)


def rule(value: float, axis: str = "y", shade: str = MUTED, dash: str = "dash") -> Spec:
    """A reference line across the plot, at a value on one axis."""
    other = "x" if axis == "y" else "y"
    ends = {f"{axis}0": value, f"{axis}1": value, f"{other}0": 0, f"{other}1": 1}
    return {
        "type": "line",
        f"{other}ref": "paper",
        "line": {"color": shade, "width": 1, "dash": dash},
        **ends,
    }


def axis(title: str, **more: Any) -> Spec:
    return {"title": {"text": plain(title)}, **more}


def label_axis(labels: Sequence[object], most: int = 28, **more: Any) -> Spec:
    """A y axis labelled at 0, 1, 2... from the top. Unlike categories, equal labels stay apart."""
    ticks = {"tickvals": list(range(len(labels))), "ticktext": [short(label, most) for label in labels]}
    return {**ticks, "range": [len(labels) - 0.4, -0.6], "showgrid": False, "zeroline": False, **more}


def colour_bar(title: str) -> Spec:
    heading = {"text": short(title, 44), "side": "right", "font": {"size": 12, "color": MUTED}}
    return {"title": heading, "thickness": 10, "len": 0.75, "outlinewidth": 0, "xpad": 2}


def time_axis(per_year: int, **more: Any) -> Spec:
    return {"type": "date", "hoverformat": "%b %Y" if per_year == 12 else "%Y Q%q", **more}


def dates(periods: pd.PeriodIndex) -> np.ndarray:
    """The first day of each period."""
    months = periods.asi8 if periods.freqstr == "M" else periods.asfreq("M", "start").asi8
    return months.astype("datetime64[M]").astype("datetime64[D]")
