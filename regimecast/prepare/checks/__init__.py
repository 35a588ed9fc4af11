"""Checks on the data that a forecast is about to be published from.

`History` builds a panel from any data that it can use. Whoever publishes calls `check_data` first.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from regimecast.errors import RegimecastError, suggest
from regimecast.prepare.checks.dates import find_wrong_dates
from regimecast.prepare.checks.finding import Column, Finding
from regimecast.prepare.checks.jumps import find_jumps
from regimecast.prepare.checks.placeholders import find_placeholders
from regimecast.prepare.checks.units import find_new_units
from regimecast.prepare.history import History
from regimecast.settings.checks import EVERY_SERIES, CheckSettings
from regimecast.sources.observations import Observations
from regimecast.support.phrases import list_names

_MOST_SHOWN = 3


class FailedChecks(RegimecastError):
    """The data are in doubt, and the user has not answered for them."""


def check_data(history: History, answers: CheckSettings, published: Observations | None = None) -> History:
    """Refuse doubtful data. Otherwise return the history, with a note on each doubt that is settled.

    `published` holds the data of the last publication, if there is one.
    """
    known = [*history.observations.series, EVERY_SERIES]
    for name in answers.accept:
        if name not in known:
            raise RegimecastError(f"checks.accept names {name}, which is no column. {suggest(name, known)}")
    findings, notes = find_doubts(history), []
    for finding, announced in _new_units(history, published) if published else ():
        if announced:
            notes.append(f"{finding.problem} Its publisher has changed its units.")
        else:
            findings.append(finding)
    if unanswered := [finding for finding in findings if not finding.is_accepted(answers)]:
        raise FailedChecks(_message(unanswered))
    return history.with_notes([*(f"Accepted as right: {one.problem}" for one in findings), *notes])


def find_doubts(history: History, today: date | None = None) -> list[Finding]:
    """All that the data themselves put in doubt, the likeliest cause first."""
    columns, origin = _columns(history), history.latest.origin
    return [
        *find_wrong_dates(columns, origin.asfreq("M", "start").ordinal, today or date.today()),
        *find_placeholders(columns),
        *find_jumps(columns),
    ]


def _columns(history: History) -> list[Column]:
    """The columns that the panel is made from."""
    parts = {part.column: part for recipe in history.recipes for part in recipe.inputs}
    raw = {name: history.layout.raw(part) for name, part in parts.items()}
    return [Column(name, parts[name].frequency, one.dates, one.values) for name, one in raw.items()]


def _new_units(history: History, published: Observations) -> Iterator[tuple[Finding, bool]]:
    """Each column in new units, and whether that is its publisher's doing.

    It is if the stated units changed too. FRED-MD states none, and rescales a few of its series in most
    years, so there only a series that the user has named is in doubt.
    """
    named = {part.column for recipe in history.recipes if recipe.named for part in recipe.inputs}
    for column in _columns(history):
        new, old = history.observations.series[column.name], published.series.get(column.name)
        # Both as the source gave them, since the stored data hold no splices.
        unspliced = replace(column, dates=new.known_on().dates, values=new.known_on().values)
        if old and (finding := find_new_units(unspliced, old.known_on())):
            restated = bool(new.info.units and old.info.units) and new.info.units != old.info.units
            yield finding, restated or (new.info.code is not None and column.name not in named)


def _message(findings: list[Finding]) -> str:
    first, *others = findings
    shown = [first.problem, first.remedy(), "To keep an answer for later runs, put it in the config."]
    # Placeholders and wrong dates are jumps as well, which would only repeat the cause.
    others = [one for one in others if not (one.month == first.month and {*one.series} <= {*first.series})]
    if others:
        places = (f"{list_names(one.series, _MOST_SHOWN)} in {one.period}" for one in others)
        shown.append(f"Also in doubt: {list_names(places)}.")
    return f"The data failed a check, so nothing is published. {' '.join(shown)}"
