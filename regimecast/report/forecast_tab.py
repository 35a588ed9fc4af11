"""The Forecast tab."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from regimecast.evaluate.recession import CURVE_MODEL, NOW, PATHS_MODEL, YEAR
from regimecast.evaluate.recession_paths import recession_odds
from regimecast.forecast import SCALES, Forecast
from regimecast.models.registry import PUBLISHED
from regimecast.panel import Panel
from regimecast.publish.tables import calendar_years
from regimecast.refresh.analysis import Analysis
from regimecast.refresh.changes import Changes
from regimecast.report import forecast_figures as figures
from regimecast.report.blocks import Cell, Plot, Section, Table, series_cell
from regimecast.report.predictor_figures import predictor_figures
from regimecast.report.style import chart
from regimecast.report.wording import (
    MISSING,
    Unit,
    chance,
    leading_first,
    model_name,
    unit_of,
    units_of,
    when,
)
from regimecast.support.phrases import count, period_word

MEASURES = {"average": "average", "average_change": "change in the average", "q4_over_q4": "Q4 over Q4"}


def forecast_tab(analysis: Analysis) -> Iterator[Section]:
    panel, outlook, state_map = analysis.panel, analysis.outlook, analysis.state_map
    forecast, names = outlook.published, leading_first(panel, panel.targets)
    yield Section(
        f"The next {count(forecast.horizon, period_word(panel))}",
        [
            f"The line is the median of {forecast.n_paths:,} simulated futures, and the bands hold 50%, 80% "
            "and 90% of them. Click Simulations in a legend to see single paths.",
            "A series that is released late is forecast from its own last value." * (panel.n_nowcast > 0),
        ],
        [
            Plot.by_series(panel, names, partial(figures.fan_chart.spec, forecast, scale=scale))
            for scale in SCALES
        ],
    )
    if analysis.changes:
        yield _changes(analysis.changes, panel, names, state_map.notes)
    if table := _calendar_table(forecast, names):
        text = "Medians, each over its 80% range. Released periods count at their actual values."
        yield Section("Calendar years", [text], [table])
    yield _regimes(analysis)
    if outlook.state_paths is not None:
        text = (
            "The cell chain moves between the map's cells at the frequencies seen in the past. It shows "
            "where history has led from here. It is a separate model from the published forecast."
        )
        yield Section(
            "Cells", [text], [Plot([figures.state_forecast.spec(outlook, state_map)], width="full")]
        )
    for name, model in outlook.models.items():
        if name in ("penalized", "factor") and (drawn := predictor_figures(model)):
            specs = [figure.to_plotly_json() for figure in drawn.values()]
            for spec, caption in zip(specs, drawn, strict=True):
                spec["layout"].pop("template", None)
                spec["layout"]["title"] = chart(caption, [])["layout"]["title"]
            text = "What this model leans on, fitted to all the data. A leading predictor is not a cause."
            yield Section(f"Predictors: {model_name(name).lower()}", [text], [Plot([spec]) for spec in specs])


def _regimes(analysis: Analysis) -> Section:
    outlook = analysis.outlook
    text = [
        "Each simulated future is placed on the map, and the bars show the share in each regime."
        if outlook.regime_model == PUBLISHED
        else "Not every series on the map is forecast, so these chances come from past moves between regimes."
    ]
    regimes = figures.regime_probabilities.spec(outlook.regime_probabilities, analysis.state_map)
    if not outlook.recession:
        return Section("Regimes", text, [Plot([regimes], width="full")])
    recession = figures.recession_probabilities.spec(outlook.recession_by_horizon)
    rows: list[list[Cell]] = [
        [model_name(name), chance(odds[NOW]), chance(odds[YEAR])] for name, odds in outlook.recession.items()
    ]
    note = "The first is published. The others are yardsticks that do not use the simulated futures."
    table = Table(
        "Chance of recession, by model",
        ["Model", "Now", "Within 12 months"],
        rows,
        note,
        marked=[0],
        width="half",
    )
    return Section(
        "Regimes and recession",
        [*text, _recession_account(analysis)],
        [Plot([regimes]), Plot([recession]), table],
    )


def _recession_account(analysis: Analysis) -> str:
    """What the published chances mean, and how they stand to the paths."""
    outlook, panel, settings = analysis.outlook, analysis.panel, analysis.settings
    meaning = (
        f"“Now” is the chance that {when(panel.origin, full=True)} will be dated as in recession, and "
        "“within” that some later month will. A recession need not have two falling quarters of GDP."
    )
    if outlook.recession_model != PATHS_MODEL:
        return (
            f"{meaning} The forecast is too short or covers too few series to tell, so these chances come "
            "from the latest data on all series, and need not agree with the simulated futures."
        )
    source = (
        f"{meaning} These chances are read from the simulated futures, by their likeness to past recessions"
    )
    if CURVE_MODEL not in outlook.recession:
        return f"{source}. The panel has no yield curve to add its warning."
    alone = chance(recession_odds(outlook.published, settings, use_curve=False)[YEAR])
    return (
        f"{source} and by the yield curve a year earlier. "
        f"Without the curve, they give {alone} within 12 months."
    )


def _calendar_table(forecast: Forecast, names: list[str]) -> Table | None:
    panel, years = forecast.panel, calendar_years(forecast)
    columns = [(year, measure) for year in sorted(set(years["year"])) for measure in MEASURES]
    if not columns:
        return None
    cells: dict[tuple[str, int, str], Cell] = {}
    for name, year, measure, kind, low, median, high in years.itertuples(index=False):
        unit = unit_of(panel, name, "level")
        if kind != "level":
            unit = Unit("", "%" if kind == "per cent" else " pts" * bool(unit.suffix), is_change=True)
        span = unit.between(low, high) * (unit.shown(low) != unit.shown(high))
        if low == high:
            span = "partly filled" if _rests_on_a_fill(panel, name, year, measure) else "actual"
        cells[name, year, measure] = (unit.shown(median), span) if np.isfinite(median) else MISSING
    head: list[Cell] = ["Series", *((str(year), MEASURES[measure]) for year, measure in columns)]
    rows = [
        [
            series_cell(panel, name, units_of(panel, name)),
            *(cells[name, *column] for column in columns),
        ]
        for name in names
    ]
    return Table("Annual averages and changes", head, rows)


def _rests_on_a_fill(panel: Panel, name: str, year: int, measure: str) -> bool:
    periods = panel.levels.index
    used = periods.year.isin([year] if measure == "average" else [year - 1, year])
    if measure == "q4_over_q4":
        used &= periods.quarter == 4
    return bool(panel.filled[name][used].any())


def _changes(changes: Changes, panel: Panel, names: list[str], map_notes: tuple[str, ...]) -> Section:
    text = [
        f"The last forecast was published on {changes.previous.published_at:%Y-%m-%d}, from data to "
        f"{when(changes.previous_origin, full=True)}. Since then the source has added "
        f"{count(len(changes.new_values), 'value')} and revised {len(changes.revised_values):,}.",
        " ".join(map_notes),
    ]
    shared = set(changes.moves["series"])
    if not (names := [name for name in names if name in shared]):
        return Section(
            "What changed since the last refresh", [*text, "The two forecasts have nothing to compare."]
        )
    rows = []
    for name in names:
        moves, unit = figures.shown_moves(changes, panel, name), unit_of(panel, name)
        rows.append(
            [
                series_cell(panel, name, unit.label),
                when(pd.Period(moves["date"][-1], panel.origin.freq)),
                *(unit.shown(moves[key][-1]) for key in ("previous", "current")),
                *(unit.gap(moves[part][-1], signed=True) for part in figures.MOVE_PARTS),
            ]
        )
    head = ["Series", "For", "Then", "Now", *figures.MOVE_PARTS.values()]
    note = "The three parts add up to the move. Refitting includes any change in settings or code."
    return Section(
        "What changed since the last refresh",
        text,
        [
            Table("The median forecast, then and now", head, rows, note),
            Plot.by_series(
                panel, names, lambda name: figures.forecast_moves.spec(changes, panel, name), width="full"
            ),
        ],
    )
