"""The report: one HTML file that needs no network and no other file."""

from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path

import jinja2
from markupsafe import Markup

from regimecast.evaluate.chronology import chronology_for
from regimecast.panel import Panel
from regimecast.refresh.analysis import Analysis
from regimecast.report.answers import answer
from regimecast.report.blocks import Plot, Section
from regimecast.report.data_tab import data_tab
from regimecast.report.dynamics_tab import dynamics_tab
from regimecast.report.forecast_tab import forecast_tab
from regimecast.report.map_tab import map_tab
from regimecast.report.map_view import MapView
from regimecast.report.payload import pack
from regimecast.report.record_tab import record_tab
from regimecast.report.scenario_page import scenario_sections
from regimecast.report.wording import when
from regimecast.scenarios.scenario import CAVEAT, Scenario
from regimecast.sources.fred import NOTICE
from regimecast.sources.sample import NOTE as HISTORICAL
from regimecast.support.phrases import count, period_word

FIRST_NOTES = 2
TRIAL = "This is a trial, not the published forecast. It enters no record."


def write_report(analysis: Analysis, path: str | Path) -> None:
    """Write a refresh's report."""
    panel = analysis.panel
    chronology, view = chronology_for(panel, analysis.settings), MapView(analysis.state_map)
    tabs = {
        "Forecast": forecast_tab(analysis),
        "Record": record_tab(analysis, chronology),
        "Map": map_tab(analysis.state_map, view),
        "Dynamics": dynamics_tab(analysis, view, chronology),
        "Data": data_tab(analysis, chronology),
    }
    notices = [TRIAL] * analysis.trial + [HISTORICAL] * (HISTORICAL in panel.notes)
    notes = [note for note in panel.notes if note not in (*notices, NOTICE)]
    # Late starts and releases are routine, so other notes go first.
    notes.sort(key=lambda note: note.startswith(("Released", "Starting")))
    if len(notes) > FIRST_NOTES:
        notes[FIRST_NOTES:] = [f"The Data tab has {count(len(notes) - FIRST_NOTES, 'more note')}."]
    title = f"Economic outlook, {when(panel.origin, full=True)}"
    subtitle = f"{analysis.settings.name} · {_extent(panel)}"
    answers = answer(analysis, chronology)
    _write(path, panel, tabs, title=title, subtitle=subtitle, notices=notices, notes=notes, answers=answers)


def write_scenario_report(scenario: Scenario, path: str | Path) -> None:
    """Write the page that sets a scenario against its baseline."""
    panel = scenario.baseline.panel
    title = f"Scenario, from {when(panel.origin, full=True)}"
    notices = [*[HISTORICAL] * (HISTORICAL in panel.notes), CAVEAT, *scenario.warnings]
    tabs = {"Scenario": scenario_sections(scenario)}
    _write(path, panel, tabs, title=title, subtitle=_extent(panel), notices=notices)


def _extent(panel: Panel) -> str:
    first, last = when(panel.levels.index[0]), when(panel.origin)
    return f"{len(panel.series)} {period_word(panel)}ly series, {first} to {last}"


def _write(path: str | Path, panel: Panel, tabs: Mapping[str, Iterable[Section]], **header: object) -> None:
    sections = {name: list(tab) for name, tab in tabs.items()}
    plots = [
        block
        for tab in sections.values()
        for section in tab
        for block in section.blocks
        if isinstance(block, Plot)
    ]
    page = _template().render(
        **header,
        tabs=sections,
        fred_notice=NOTICE * (NOTICE in panel.notes),
        figures=Markup(pack(plots)),
        styles=_asset("report.css"),
        script=_asset("report.js"),
    )
    # As text, plotly.js would be copied several times over at four bytes a character.
    before, after = page.encode().split(b"<plotly>")
    library = files("plotly").joinpath("package_data/plotly.min.js").read_bytes()
    Path(path).write_bytes(b"".join([before, library, after]))


@cache
def _template() -> jinja2.Template:
    loader = jinja2.PackageLoader("regimecast.report", "")
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True).get_template("page.html")


def _asset(name: str) -> Markup:
    return Markup(files(__package__).joinpath(name).read_text(encoding="utf-8"))
