"""Figures that set past forecasts against what happened."""

from functools import lru_cache

import numpy as np
import pandas as pd

from regimecast.evaluate.chronology import Chronology
from regimecast.evaluate.expost import ExPost
from regimecast.evaluate.result import Backtest
from regimecast.models.registry import CHAIN, PUBLISHED, YARDSTICK
from regimecast.panel import Panel
from regimecast.refresh.track_record import TrackRecord
from regimecast.report import style
from regimecast.report.forecast_figures import central_state_lines
from regimecast.report.series import history_traces, recession_shapes
from regimecast.report.style import Spec, chart, figure, line
from regimecast.report.wording import model_name, unit_of, when
from regimecast.support.phrases import period_word

Scored = Backtest | ExPost | TrackRecord
_DRAWN = (PUBLISHED, CHAIN, YARDSTICK)
_LOOKS = {
    PUBLISHED: (style.BLUE, 2.6, "solid"),
    CHAIN: (style.ORANGE, 1.8, "dot"),
    YARDSTICK: (style.MUTED, 1.5, "dash"),
}
_COLUMNS = ("origin", "horizon", "date", "actual", "point", "q10", "q50", "q90", "studentized")


@lru_cache(maxsize=3)
def rows_by_series(scored: Scored) -> dict[tuple[str, str], dict[str, np.ndarray]]:
    """Columns by (model, series). One pass, because filtering once a series would take quadratic time."""
    table = scored.table[scored.table["model"].isin(_DRAWN) & scored.table["q50"].notna()]
    columns = {name: table[name].to_numpy() for name in _COLUMNS if name in table}
    return {
        key: {name: values[rows] for name, values in columns.items()}
        for key, rows in table.groupby(["model", "series"], sort=False).indices.items()
    }


@figure
def expost_chart(expost: ExPost, panel: Panel, series: str) -> Spec:
    """The forecasts of a held-out window, over what happened."""
    unit, traces = unit_of(panel, series), []
    for model in _DRAWN:
        if rows := rows_by_series(expost).get((model, series)):
            x, low, point, high = rows["date"], *(unit.convert(rows[key]) for key in ("q10", "point", "q90"))
            if model == PUBLISHED:
                traces.append(style.band(x, low, high, "80% range", style.tint(style.BLUE, 0.16)))
            name = model_name(model, expost.is_in_sample(model))
            traces.append(line(x, point, name, *_LOOKS[model], hovertemplate=style.hover(unit)))
    origin = expost.origin.ordinal - panel.levels.index[0].ordinal
    rows_shown = slice(max(origin - 2 * panel.per_year, 0), origin + int(expost.table["horizon"].max()) + 1)
    return chart(
        f"{panel.title(series)}, as forecast from {when(expost.origin)}",
        [*traces, *history_traces(panel, series, "transformed", rows_shown)],
        360,
        hovermode="x unified",
        xaxis=style.time_axis(panel.per_year),
        yaxis=style.value_axis(unit),
    )


@figure
def studentized_residuals(expost: ExPost, panel: Panel, series: str) -> Spec:
    """Outcome minus forecast over the residuals' own standard deviation, with lines at plus and minus 1."""
    traces = [
        line(rows["date"], rows["studentized"], model_name(model, expost.is_in_sample(model)), *_LOOKS[model])
        | {"mode": "lines+markers"}
        for model in (PUBLISHED, CHAIN)
        if (rows := rows_by_series(expost).get((model, series)))
    ]
    return chart(
        f"{panel.title(series)}: studentized residuals",
        traces,
        360,
        hovermode="x unified",
        showlegend=True,
        shapes=[style.rule(-1), style.rule(1)],
        xaxis=style.time_axis(panel.per_year),
        yaxis=style.axis("standard deviations", hoverformat="+.2f", rangemode="tozero"),
    )


@figure
def expost_states(expost: ExPost, panel: Panel) -> Spec:
    """The cell chain's forecast of the held-out window's cells, beside the actual ones."""
    states, traces = expost.states, []
    if len(states):
        actual = line(style.dates(states.index), states["actual"].to_numpy(float), "Actual", style.INK)
        traces = [*central_state_lines(states), actual | {"mode": "lines+markers"}]
    title = f"Cells as forecast from {when(expost.origin)}{' (in-sample)' * expost.in_sample}"
    layout: Spec = {"xaxis": style.time_axis(panel.per_year), "yaxis": style.axis("cell")}
    return chart(title, traces, hovermode="x unified", **layout)


@figure
def past_forecasts(scored: Backtest | TrackRecord, panel: Panel, series: str) -> Spec:
    """Each past median forecast as a line that leaves the outcome at its origin."""
    unit, traces, first = unit_of(panel, series), [], 0
    if rows := rows_by_series(scored).get((PUBLISHED, series)):
        breaks = np.flatnonzero(np.diff(rows["origin"])) + 1
        x, y = np.insert(rows["date"], breaks, rows["date"][breaks]), np.insert(rows["q50"], breaks, np.nan)
        hairs = line(x, unit.convert(y), "Past forecasts", style.BLUE, 1.6, hovertemplate=style.hover(unit))
        # A forecast of one period has no length as a line.
        traces.append(hairs | {"mode": "lines" if rows["horizon"].max() > 1 else "markers"})
        first = int(np.searchsorted(style.dates(panel.levels.index), rows["origin"].min())) - panel.per_year
    return chart(
        f"{panel.title(series)}: past forecasts over the outcome",
        [*history_traces(panel, series, "transformed", slice(max(first, 0), None)), *traces],
        360,
        hovermode="x",
        xaxis=style.time_axis(panel.per_year),
        yaxis=style.value_axis(unit),
    )


@figure
def skill_by_horizon(backtest: Backtest) -> Spec:
    """How much smaller each model's CRPS was than that of the random walk with drift."""
    skill = _scores_by_horizon(backtest)[f"skill_{YARDSTICK}"].drop(YARDSTICK, level=0, errors="ignore")
    # A model that loses by far would flatten the others, so it waits in the legend.
    floor = min(-0.5, skill[PUBLISHED].min()) if PUBLISHED in skill else -np.inf
    traces = [
        trace | {"visible": "legendonly" if (trace["y"] < floor).any() else True}
        for trace in _model_lines(skill)
    ]
    y = style.axis("skill over the random walk", tickformat=".0%", hoverformat=".1%", rangemode="tozero")
    return _by_horizon("Skill by horizon", traces, backtest, y)


@figure
def coverage_by_horizon(backtest: Backtest, model: str = PUBLISHED) -> Spec:
    """The share of outcomes inside each band, against the share that it promises."""
    scores = _scores_by_horizon(backtest)
    scores = scores[scores.index.get_level_values(0) == model].droplevel(0)
    bands = {90: style.GREEN, 80: style.BLUE, 50: style.ORANGE}
    traces = [
        line(scores.index.to_numpy(), scores[f"coverage{width}"].to_numpy(float), f"{width}% range", shade)
        for width, shade in bands.items()
    ]
    y = style.axis("outcomes inside the range", tickformat=".0%", range=[0, 1.02])
    spec = _by_horizon(f"{model_name(model)}: how often the ranges held", traces, backtest, y)
    spec["layout"]["shapes"] = [style.rule(width / 100, shade=shade) for width, shade in bands.items()]
    return spec


@figure
def pit_histogram(backtest: Backtest, model: str = PUBLISHED) -> Spec:
    """Where outcomes fell in the forecast distribution. Level bars mean that it was calibrated."""
    shares = _pit(backtest).reindex([model]).iloc[0]
    width = 1 / len(shares)
    x, template = shares.index.to_numpy(float) - width / 2, "%{y:.1%} of outcomes<extra></extra>"
    return chart(
        f"{model_name(model)}: where the outcomes fell",
        [style.bars(x, shares.to_numpy(float), "Outcomes", style.SKY, hovertemplate=template)],
        bargap=0.06,
        shapes=[style.rule(width, shade=style.INK)],
        xaxis=style.axis("percentile of the forecast", tickformat=".0%", range=[0, 1]),
        yaxis=style.axis("share of outcomes", tickformat=".0%"),
    )


@figure
def regime_brier(backtest: Backtest) -> Spec:
    """The Brier score of each model's regime probabilities, by horizon."""
    y = style.axis("Brier score (lower is better)", hoverformat=".3f", rangemode="tozero")
    traces = _model_lines(backtest.regime_scores("horizon")["brier"])
    return _by_horizon("Regime probabilities, scored by horizon", traces, backtest, y)


@figure
def past_recession_probabilities(backtest: Backtest, chronology: Chronology | None = None) -> Spec:
    """What each model said at each past origin about a recession within 12 months."""
    origins = pd.PeriodIndex(backtest.recession["origin"], freq="M")
    return chart(
        "Past chances of recession within 12 months",
        _model_lines(backtest.recession.set_index(["model", "origin"])["probability"]),
        hovermode="x unified",
        shapes=recession_shapes(chronology, origins.min(), origins.max() + 12) if len(origins) else [],
        xaxis=style.time_axis(backtest.per_year),
        yaxis={"tickformat": ".0%", "range": [0, 1.02]},
    )


@lru_cache(maxsize=1)
def _scores_by_horizon(backtest: Backtest) -> pd.DataFrame:
    return backtest.scores("horizon").sort_index(level=1, sort_remaining=False)


@lru_cache(maxsize=1)
def _pit(backtest: Backtest) -> pd.DataFrame:
    return backtest.pit_histogram()


def _model_lines(values: pd.Series) -> list[Spec]:
    """A line for each model in the first level of the index. Dashes tell them apart where colours do not."""
    dashes = ("solid", "dash", "dot", "dashdot")
    return [
        line(
            own.index.get_level_values(1).to_numpy(),
            own.to_numpy(float),
            model_name(model),
            style.colour(position + 1),
            1.8 if position else 2.6,
            dashes[position % len(dashes)],
        )
        for position, (model, own) in enumerate(values.groupby(level=0, observed=True, sort=False))
    ]


def _by_horizon(title: str, traces: list[Spec], backtest: Backtest, y: Spec) -> Spec:
    tick = -(-int(backtest.table["horizon"].max()) // 12)
    x = style.axis(f"{period_word(backtest)}s ahead", tickformat="d", dtick=tick)
    return chart(title, traces, hovermode="x unified", showlegend=True, xaxis=x, yaxis=y)
