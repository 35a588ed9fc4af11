"""The sections of a scenario's page."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from regimecast.forecast import SCALES, Scale
from regimecast.report import forecast_figures as figures
from regimecast.report.blocks import Cell, Plot, Section, Table, series_cell
from regimecast.report.wording import unit_of, usual_scale, when
from regimecast.scenarios.scenario import Scenario


def scenario_sections(scenario: Scenario) -> Iterator[Section]:
    panel = scenario.baseline.panel
    names, end = _most_moved_first(scenario), when(scenario.baseline.periods[-1], full=True)
    yield Section("What is assumed", scenario.assumptions)
    head: list[Cell] = ["Series", "Latest", "Baseline", "Scenario", "Difference"]
    rows = [_row(scenario, name, usual_scale(panel, name)) for name in names]
    yield Section(
        "What goes with it",
        [
            "The baseline is the published forecast. Lines are medians, and bands hold 80% of the "
            "simulated futures."
        ],
        [
            Table(f"Medians for {end}, each over its 80% range; the most moved first", head, rows),
            *(
                Plot.by_series(panel, names, partial(figures.scenario_chart.spec, scenario, scale=scale))
                for scale in SCALES
            ),
        ],
    )
    plots = [
        Plot([figures.regime_probabilities.spec(probabilities, scenario.state_map, side.title())])
        for side, probabilities in scenario.regime_probabilities.items()
    ]
    if plots:
        yield Section("Regimes", ["The share of simulated futures in each regime."], plots)
    if panel.notes:
        yield Section("Notes on the data", panel.notes)


def _most_moved_first(scenario: Scenario) -> list[str]:
    """The targets by their largest shift, in the baseline's standard deviations at the last horizon."""
    before, after = scenario.baseline.working, scenario.conditional.working
    spread = before[:, -1].std(axis=0)
    shifts = np.abs(after.mean(axis=0) - before.mean(axis=0)).max(axis=0) / np.where(spread > 0, spread, 1)
    return [scenario.baseline.series[column] for column in np.argsort(-shifts, kind="stable")]


def _row(scenario: Scenario, name: str, scale: Scale) -> list[Cell]:
    panel = scenario.baseline.panel
    unit = unit_of(panel, name, scale)
    x, paths = figures.shown_paths(scenario.baseline, name, scale)
    before, after = map(
        figures.fan_quantiles, (paths, figures.shown_paths(scenario.conditional, name, scale)[1])
    )
    end = pd.Period(x[-1], panel.origin.freq)
    return [
        series_cell(panel, name, unit.label + f", in {when(end)}" * (end < scenario.baseline.periods[-1])),
        unit.shown(before[0.5][0]),
        *((unit.shown(fan[0.5][-1]), unit.between(fan[0.1][-1], fan[0.9][-1])) for fan in (before, after)),
        unit.gap(after[0.5][-1] - before[0.5][-1], signed=True),
    ]
