"""What the penalized regression and the factor model make of the predictors."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from regimecast.report import style
from regimecast.report.style import BLUE, FAINT, MUTED, ORANGE, Spec, axis, chart, figure, short
from regimecast.report.wording import headline_series
from regimecast.support.phrases import period_word

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from regimecast.models.forecaster import Forecaster
    from regimecast.panel import Panel
    from regimecast.stats.factors import Factors
    from regimecast.stats.penalized import PenalizedRegression

MOST_TARGETS, MOST_PATHS, MOST_NAMED_PATHS, MOST_COMPONENTS, MOST_LOADINGS = 2, 60, 6, 20, 24
Namer = Callable[[Any], str]


@figure
def coefficient_path(regression: PenalizedRegression, name_of: Namer = str) -> Spec:
    """Each penalized coefficient as the penalty weakens, times its predictor's standard deviation."""
    effects = (regression.path_ * regression.scales_).drop(columns=list(regression.unpenalized))
    # The leading predictors are named and, if they are few, those that enter first.
    entrants = effects.ne(0).sum().nlargest(MOST_NAMED_PATHS).index
    named = list(dict.fromkeys([*regression.leading_predictors().index, *entrants]))[:MOST_NAMED_PATHS]
    others = effects.drop(columns=named).abs().max().nlargest(MOST_PATHS).index

    def trace(label: Any, shade: str, width: float) -> Spec:
        x, y = effects.index.to_numpy(), effects[label].to_numpy()
        hover = f"{short(name_of(label), 60)}: %{{y:.3~g}}<extra></extra>"
        name = short(name_of(label), 24)
        return style.line(x, y, name, shade, width, showlegend=label in named, hovertemplate=hover)

    traces = [trace(label, style.tint(FAINT, 0.6), 1) for label in others]
    traces += [trace(label, style.colour(number), 2) for number, label in enumerate(named, 1)]
    title = "Coefficients as the penalty weakens"
    return _by_penalty(title, traces, regression, axis("effect of one standard deviation", tickformat=".2~g"))


@figure
def cross_validation_curve(regression: PenalizedRegression) -> Spec:
    """The folds' mean squared error at each penalty, relative to the least, with one standard error."""
    curve = regression.cv_curve_ / (regression.cv_curve_["error"].min() or 1)
    x, (error, spread) = curve.index.to_numpy(), curve.to_numpy().T
    traces = [
        style.band(x, error - spread, error + spread, "One standard error", style.tint(BLUE, 0.15)),
        style.line(x, error, "Mean of the folds", BLUE, hovertemplate="%{y:.3f} at %{x:.2~g}<extra></extra>"),
    ]
    title = "Cross-validation error at each penalty"
    return _by_penalty(title, traces, regression, axis("squared error, where the least is 1"))


@figure
def leading_predictors(
    regression: PenalizedRegression, name_of: Namer = str, multiplier: float = 1, unit: str = "change"
) -> Spec:
    """The ten largest effects of one standard deviation. `multiplier` converts the target to `unit`."""
    effects = multiplier * regression.leading_predictors()["effect"]
    names = [name_of(label) for label in effects.index]
    title = "Effect of a rise of one standard deviation"
    if not names:
        note = {"text": "Cross-validation kept no predictor.", "showarrow": False, "font": {"color": MUTED}}
        hidden = {"visible": False}
        return chart(title, [], 160, annotations=[note], xaxis=hidden, yaxis=hidden)
    bars = style.bars(
        effects.to_numpy(),
        np.arange(len(names)),
        "Effect",
        np.where(effects > 0, ORANGE, BLUE).tolist(),
        orientation="h",
        hovertext=[style.plain(name) for name in names],
        hovertemplate="%{hovertext}: %{x:+.3~g}<extra></extra>",
    )
    xaxis = axis(f"{unit} per standard deviation", zeroline=True, showgrid=True)
    return chart(title, [bars], 140 + 24 * len(names), xaxis=xaxis, yaxis=style.label_axis(names))


@figure
def scree(factors: Factors) -> Spec:
    """The share of the predictors' variance in each leading principal component."""
    shares = factors.explained_.head(max(MOST_COMPONENTS, factors.n_factors_))
    x, y, kept = shares.index.to_numpy(), shares.to_numpy(), factors.n_factors_
    traces = [
        style.bars(x[:kept], y[:kept], "Kept", BLUE),
        style.bars(x[kept:], y[kept:], "Left out", FAINT),
        style.line(x, y.cumsum(), "Cumulative", ORANGE),
    ]
    xaxis = axis("principal component", dtick=1 + len(x) // 12)
    yaxis = axis("share of the variance", tickformat=".0%", hoverformat=".1%")
    return chart("Variance explained", traces, xaxis=xaxis, yaxis=yaxis, barmode="overlay")


@figure
def loadings(factors: Factors, name_of: Namer = str) -> Spec:
    """Each factor's correlation with the predictors that load most on any of them."""
    table = factors.loadings_
    each = max(1, MOST_LOADINGS // max(factors.n_factors_, 1))
    rows = dict.fromkeys(label for name in table for label in table[name].abs().nlargest(each).index)
    names = [name_of(label) for label in rows]
    heat = {
        "type": "heatmap",
        "x": list(table.columns),
        "z": table.loc[list(rows)].to_numpy(),
        "hovertext": [[style.plain(name)] * factors.n_factors_ for name in names],
        "hovertemplate": "%{hovertext} and %{x}: %{z:.2f}<extra></extra>",
        "zmin": -1,
        "zmax": 1,
        "colorscale": style.colour_scale(style.DIVERGING),
        "colorbar": style.colour_bar("correlation"),
    }
    return chart("What each factor follows", [heat], 170 + 18 * len(names), yaxis=style.label_axis(names))


def predictor_figures(forecaster: Forecaster) -> dict[str, go.Figure]:
    """Figures by caption for a fitted `penalized` or `factor` forecaster's first targets; none for others."""
    from regimecast.models.factor import Factor
    from regimecast.models.penalized import Penalized

    figures: dict[str, go.Figure] = {}
    if not isinstance(forecaster, Factor | Penalized) or forecaster.predictors_.empty:
        return figures
    panel = forecaster.panel_
    for name in headline_series(panel, MOST_TARGETS):
        horizons = list(forecaster.regressions_[name])
        for horizon in dict.fromkeys([horizons[0], horizons[-1]]):
            subject = _subject(panel, name, horizon)
            if isinstance(forecaster, Penalized):
                regression = forecaster.regressions_[name][horizon]
                logged = panel.transforms[name].log
                unit = "points of yearly growth" if logged else "yearly change"
                figures[f"Leading predictors of {subject}"] = leading_predictors(
                    regression, panel.title, panel.per_year * (100 if logged else 1), unit
                )
                figures[f"Coefficient path for {subject}"] = coefficient_path(regression, panel.title)
                figures[f"Cross-validation for {subject}"] = cross_validation_curve(regression)
            else:
                # Principal components are the same for every target and horizon, so their captions coincide.
                factors = forecaster.regressions_[name][horizon].factors_
                figures["Scree plot"] = scree(factors)
                suffix = f" for {subject}" if factors.method == "pls" else ""
                figures[f"Factor loadings{suffix}"] = loadings(factors, panel.title)
    return figures


def _subject(panel: Panel, name: str, horizon: int) -> str:
    return f"{panel.title(name)}, {horizon} {period_word(panel)}{'s' * (horizon > 1)} ahead"


def _by_penalty(title: str, traces: list[Spec], regression: PenalizedRegression, yaxis: Spec) -> Spec:
    xaxis = axis("penalty, from strong to weak; dashes mark the one chosen", type="log", autorange="reversed")
    shapes = [style.rule(regression.penalty_, "x")]
    return chart(title, traces, 380, xaxis={**xaxis, "dtick": 1}, yaxis=yaxis, shapes=shapes)
