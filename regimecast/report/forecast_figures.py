"""Figures of the future: fan charts, probabilities, states, scenarios, and why the forecast moved."""

import numpy as np
import pandas as pd

from regimecast.forecast import Forecast, Scale, quantiles_of_ordered
from regimecast.markov.state_map import StateMap
from regimecast.panel import Panel
from regimecast.refresh.changes import Changes
from regimecast.refresh.outlook import Outlook
from regimecast.report import style
from regimecast.report.series import history_traces, position_of, shown_history
from regimecast.report.style import Spec, bars, chart, dates, figure, line
from regimecast.report.wording import regime_label, unit_of
from regimecast.scenarios.scenario import Scenario
from regimecast.support.phrases import period_word

YEARS_SHOWN = 5
LEVELS = (0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95)
MOVE_PARTS = {"revisions": "Revisions", "new_observations": "New observations", "refitting": "Refitting"}


def shown_paths(forecast: Forecast, series: str, scale: Scale) -> tuple[np.ndarray, np.ndarray]:
    """Dates, and (step, path) values in the shown unit, from the series' last release onwards."""
    column, panel = position_of(series, forecast.series), forecast.panel
    unknown = forecast.unknown[:, column]
    if scale == "level":
        paths = forecast.working[:, unknown, column].T
        paths = np.exp(paths) if panel.transforms[series].log else paths
    else:
        paths = unit_of(panel, series).convert(forecast.values()[:, unknown, column].T)
    last = -1 - panel.lags[panel.target_columns[column]]
    x = np.append(dates(panel.levels.index)[last], dates(forecast.periods)[unknown])
    return x, np.vstack([np.full(forecast.n_paths, shown_history(panel, series, scale)[0][last]), paths])


def fan_quantiles(paths: np.ndarray) -> dict[float, np.ndarray]:
    return dict(zip(LEVELS, quantiles_of_ordered(np.sort(paths), LEVELS).T, strict=True))


@figure
def fan_chart(forecast: Forecast, series: str, scale: Scale = "transformed", n_lines: int = 12) -> Spec:
    """A series' recent past, and its median forecast in 50%, 80% and 90% bands.

    A click in the legend shows `n_lines` of the simulated paths.
    """
    x, paths = shown_paths(forecast, series, scale)
    quantiles = fan_quantiles(paths)
    traces = [
        style.band(x, quantiles[low], quantiles[high], f"{high - low:.0%}", style.tint(style.BLUE, opacity))
        for low, high, opacity in ((0.05, 0.95, 0.1), (0.1, 0.9, 0.16), (0.25, 0.75, 0.24))
    ]
    if n_lines:
        chosen = paths[:, np.linspace(0, forecast.n_paths - 1, n_lines).astype(int)]
        y = np.vstack([chosen, np.full(n_lines, np.nan)]).T.ravel()
        lines = line(np.tile(np.append(x, x[-1]), n_lines), y, "Simulations", style.ORANGE, 0.8)
        traces.append({**lines, "visible": "legendonly", "hoverinfo": "skip"})
    traces.append(_median(forecast, series, scale, x, quantiles, "Median", style.BLUE))
    return _over_history(forecast, series, scale, traces)


@figure
def scenario_chart(scenario: Scenario, series: str, scale: Scale = "transformed") -> Spec:
    """A series' median and 80% band under a scenario, beside the baseline's."""
    traces = []
    for name, forecast, shade in (
        ("Baseline", scenario.baseline, style.BLUE),
        ("Scenario", scenario.conditional, style.RED),
    ):
        x, paths = shown_paths(forecast, series, scale)
        quantiles = fan_quantiles(paths)
        area = style.band(x, quantiles[0.1], quantiles[0.9], name, style.tint(shade, 0.15), showlegend=False)
        median = _median(forecast, series, scale, x, quantiles, name, shade)
        median["line"]["dash"] = "dash" if name == "Baseline" else "solid"
        traces += [{**trace, "legendgroup": name} for trace in (area, median)]
    return _over_history(scenario.baseline, series, scale, traces)


@figure
def regime_probabilities(probabilities: pd.DataFrame, state_map: StateMap, label: str = "") -> Spec:
    """The chance of each regime in each period ahead, from a (period, regime) table."""
    x, panel = dates(probabilities.index), state_map.panel
    traces = [
        bars(
            x,
            chances.to_numpy(),
            style.wrapped(regime_label(state_map, regime)),
            style.colour(regime),
            hovertemplate="%{fullData.name}<br>%{x}: %{y:.0%}<extra></extra>",
        )
        for regime, chances in probabilities.items()
    ]
    return chart(
        f"{label}: chance of each regime" if label else f"Chance of each regime, by {period_word(panel)}",
        traces,
        320,
        barmode="stack",
        bargap=0.12,
        xaxis=style.time_axis(panel.per_year),
        yaxis={"tickformat": ".0%", "range": [0, 1]},
    )


@figure
def recession_probabilities(by_horizon: pd.Series) -> Spec:
    """The chance of recession now, at 0, and at some time within each number of months ahead."""
    x = np.array([f"Within {months}" if months else "Now" for months in by_horizon.index])
    y, template = by_horizon.to_numpy(), "%{x}: %{y:.0%}<extra></extra>"
    return chart(
        "Chance of recession, by horizon",
        [
            bars(
                x,
                y,
                "Recession",
                style.BLUE,
                hovertemplate=template,
                texttemplate="%{y:.0%}",
                textposition="outside",
            )
        ],
        380,
        xaxis=style.axis("months", type="category"),
        yaxis={"tickformat": ".0%", "range": [0, 1.06]},
    )


@figure
def state_forecast(outlook: Outlook, state_map: StateMap) -> Spec:
    """The cell chain's mean, median and mode cell, over dots that show each cell's chance."""
    past = state_map.states["cell"].iloc[-2 * state_map.panel.per_year :]
    traces = [line(dates(past.index), past.to_numpy(), "Actual", style.INK, 1.6)]
    if (paths := outlook.state_paths) is not None:
        counts = np.array([np.bincount(step, minlength=paths.max() + 1) for step in paths.T]) / len(paths)
        step, cell = np.nonzero(counts >= 0.005)
        marker = {"color": style.tint(style.MUTED, 0.3), "size": 2 + 20 * np.sqrt(counts[step, cell])}
        traces.append(
            style.dots(
                dates(outlook.states.index)[step],
                cell,
                "Chance",
                {**marker, "line": {"width": 0}},
                customdata=counts[step, cell],
                hovertemplate="%{x}, cell %{y}: %{customdata:.0%}<extra></extra>",
            )
        )
        traces += central_state_lines(outlook.states)
    return chart(
        "Forecast cell", traces, xaxis=style.time_axis(state_map.panel.per_year), yaxis=style.axis("cell")
    )


def central_state_lines(states: pd.DataFrame) -> list[Spec]:
    looks = (("median", style.BLUE, "solid"), ("mean", style.ORANGE, "dash"), ("mode", style.GREEN, "dot"))
    x = dates(states.index)
    return [
        line(x, states[name].to_numpy(float), name.title(), shade, 2, dash) for name, shade, dash in looks
    ]


def shown_moves(changes: Changes, panel: Panel, series: str) -> dict[str, np.ndarray]:
    """One series' moves in its shown unit. The parts still add up to `current` minus `previous`."""
    rows = changes.moves[changes.moves["series"] == series]
    stages = unit_of(panel, series).convert(rows[["previous", *MOVE_PARTS]].to_numpy().cumsum(axis=1)).T
    parts = dict(zip(MOVE_PARTS, np.diff(stages, axis=0), strict=True))
    return {"date": rows["date"].to_numpy(), "previous": stages[0], "current": stages[-1], **parts}


@figure
def forecast_moves(changes: Changes, panel: Panel, series: str) -> Spec:
    """How far a series' median forecast moved since the last refresh, and why."""
    moves, unit = shown_moves(changes, panel, series), unit_of(panel, series)
    shades = (style.ORANGE, style.BLUE, style.FAINT)
    traces = [
        bars(moves["date"], moves[part], name, shade)
        for (part, name), shade in zip(MOVE_PARTS.items(), shades, strict=True)
    ]
    total = moves["current"] - moves["previous"]
    traces.append(style.dots(moves["date"], total, "Whole move", {"color": style.INK, "symbol": "diamond"}))
    return chart(
        f"{panel.title(series)}: move in the median forecast",
        traces,
        barmode="relative",
        hovermode="x unified",
        xaxis=style.time_axis(panel.per_year),
        yaxis=style.axis("points" if unit.suffix else unit.label, hoverformat="+,.3~r"),
    )


def _median(
    forecast: Forecast,
    series: str,
    scale: Scale,
    x: np.ndarray,
    quantiles: dict[float, np.ndarray],
    name: str,
    shade: str,
) -> Spec:
    unit = unit_of(forecast.panel, series, scale)
    low, high = (style.hover(unit, f"customdata[{end}]") for end in (0, 1))
    return line(
        x,
        quantiles[0.5],
        name,
        shade,
        2.4,
        customdata=np.column_stack([quantiles[0.1], quantiles[0.9]]),
        hovertemplate=f"{style.hover(unit)}<br>80%: {low} to {high}",
    )


def _over_history(forecast: Forecast, series: str, scale: Scale, traces: list[Spec]) -> Spec:
    panel = forecast.panel
    rows = slice(-max(YEARS_SHOWN * panel.per_year, 2 * len(forecast.periods)), None)
    return chart(
        f"{panel.title(series)}{', level' * (scale == 'level')}",
        [*traces, *history_traces(panel, series, scale, rows)],
        380,
        hovermode="x unified",
        xaxis=style.time_axis(panel.per_year),
        yaxis=style.value_axis(unit_of(panel, series, scale)),
    )
