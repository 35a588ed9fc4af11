"""The Data tab."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from regimecast.evaluate.chronology import Chronology
from regimecast.forecast import SCALES
from regimecast.panel import Panel
from regimecast.refresh.analysis import Analysis
from regimecast.report import data_figures as figures
from regimecast.report.blocks import Cell, Plot, Section, Table, series_cell
from regimecast.report.wording import MISSING, leading_first, spells, unit_of, when
from regimecast.support.phrases import count, list_names, period_word

BOXES = 16


def data_tab(analysis: Analysis, chronology: Chronology | None) -> Iterator[Section]:
    panel = analysis.panel
    names = leading_first(panel, panel.series)
    n_predictors = len(names) - len(panel.targets)
    text = (
        f"{len(names)} {period_word(panel)}ly series, from {when(panel.levels.index[0], full=True)} to "
        f"{when(panel.origin, full=True)}."
    )
    text += f" Of these, {n_predictors} only help to forecast the others." * (n_predictors > 0)
    blocks = [_summary(panel, names)]
    if panel.notes:
        blocks.insert(0, Table("Notes on the data", [], [[note] for note in panel.notes]))
    yield Section("The series", [text], blocks)

    groups = [names[start : start + BOXES] for start in range(0, len(names), BOXES)]
    labels = [f"{group[0]} to {group[-1]}" for group in groups]
    yield Section(
        "History and spread",
        [],
        [
            *(
                Plot.by_series(
                    panel,
                    names,
                    partial(figures.series_plot.spec, panel, scale=scale, chronology=chronology),
                )
                for scale in SCALES
            ),
            Plot.by_series(panel, names, lambda name: figures.histogram.spec(panel, name)),
            Plot([figures.box_plots.spec(panel, group) for group in groups], "", "half", "Group", labels),
            *[
                Plot(
                    [figures.correlations.spec(panel)],
                    "Of the transformed series. Point at a square to see its pair.",
                    "full",
                )
            ]
            * (len(names) > 1),
        ],
    )
    yield _filled(panel, names)
    facts = {
        "Source": analysis.history.observations.description,
        "Data to": when(panel.origin, full=True),
        "Past data in the backtest": analysis.backtest.basis,
        "Seed": str(analysis.settings.seed),
        **analysis.provenance,
    }
    yield Section(
        "Provenance",
        [],
        [Table("Where these results came from", [], [row for row in facts.items() if row[1]], n_text=2)],
    )


def _summary(panel: Panel, names: list[str]) -> Table:
    rows, observed, index = [], panel.observed.to_numpy(), panel.levels.index
    for name in names:
        unit, values = unit_of(panel, name), figures.known_values(panel, name)
        seen = np.flatnonzero(observed[:, panel.series.index(name)])
        statistics = [MISSING] * 6
        if len(values):
            shown = (values[-1], values.mean(), values.min(), np.median(values), values.max())
            statistics = [
                *map(unit.shown, shown),
                unit.gap(values.std(ddof=1) if len(values) > 1 else np.nan),
            ]
        role = "" if name in panel.targets else "predictor only"
        identity = (name, ", ".join(filter(None, [panel.transforms[name].name, role])))
        rows.append(
            [
                series_cell(panel, name, unit.label),
                identity,
                when(index[seen[0]]),
                when(index[seen[-1]]),
                *statistics,
            ]
        )
    head: list[Cell] = [
        "Series",
        "Name",
        "From",
        "To",
        "Latest",
        "Mean",
        "Lowest",
        "Median",
        "Highest",
        "Std. dev.",
    ]
    return Table("Summary of the transformed series", head, rows, n_text=2)


def _filled(panel: Panel, names: list[str]) -> Section:
    filled, index = panel.filled.to_numpy(), panel.levels.index
    rows = []
    for name in names:
        column = panel.series.index(name)
        if len(where := np.flatnonzero(filled[:, column])):
            latest = unit_of(panel, name, "level").shown(panel.levels.iat[where[-1], column])
            periods = list_names(spells(index[where]), most=4)
            rows.append(
                [
                    series_cell(panel, name, name * (panel.title(name) != name)),
                    periods,
                    str(len(where)),
                    latest,
                ]
            )
    if not rows:
        return Section("Filled values", ["None: every value shown was observed."])
    text = (
        f"The source lacks {count(int(filled.sum()), 'value')} between observed ones. The stand-ins are "
        "ringed in the figures, and never scored as outcomes."
    )
    return Section(
        "Filled values",
        [text],
        [
            Table(
                "Where values were filled",
                ["Series", "Periods", "Count", "Latest filled level"],
                rows,
                n_text=2,
            )
        ],
    )
