"""The report: one HTML file that needs nothing else."""

from html import escape
from pathlib import Path

from regimecast.analysis import Analysis
from regimecast.scenario import CAVEAT, Scenario


def write_report(analysis: Analysis, path: str | Path) -> None:
    """Write a refresh's report."""
    _write(path, analysis.settings.name, analysis.panel.notes, analysis.backtest.leaderboard.to_html())


def write_scenario_report(scenario: Scenario, path: str | Path) -> None:
    """Write the page that sets a scenario against its baseline."""
    _write(path, "Scenario", (*scenario.assumptions, *scenario.warnings, CAVEAT), scenario.table.to_html())


def _write(path: str | Path, title: str, notes: tuple[str, ...], table: str) -> None:
    text = "".join(f"<p>{escape(note)}</p>" for note in notes)
    page = f'<!doctype html><meta charset="utf-8"><h1>{escape(title)}</h1>{text}{table}'
    Path(path).write_text(page, encoding="utf-8")
