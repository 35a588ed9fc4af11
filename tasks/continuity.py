"""What a refresh takes over from earlier ones. Losing their files costs a comparison, never the forecast."""

import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path

from regimecast.errors import RegimecastError
from regimecast.markov.state_map import StateMap
from regimecast.prepare.checks import check_data
from regimecast.prepare.history import History
from regimecast.publish.fitted import MAP, FittedModel
from regimecast.publish.record import LiveRecord
from regimecast.refresh.analysis import Analysis
from regimecast.refresh.changes import explain_changes
from regimecast.refresh.publications import Publication, standing
from regimecast.refresh.track_record import score_publications
from regimecast.sources.observations import Observations
from regimecast.sources.snapshots import load_snapshot
from regimecast.support.disk import NewerFormat
from regimecast.tasks.data import EARLIER_MODEL, FITTED, SNAPSHOT, Data, is_live
from regimecast.tasks.run import Run
from regimecast.tasks.step import step


@dataclass(frozen=True)
class Past:
    """A live target's publications, with the last that stands and its data."""

    publications: list[Publication] = field(default_factory=list)
    last: Publication | None = None
    observations: Observations | None = None


def live_record(run: Run) -> LiveRecord:
    return LiveRecord(run.target.folder("record"))


def read_past(run: Run, data: Data) -> Past:
    publications = live_record(run).publications() if is_live(run, data) else []
    if not (last := next(reversed(standing(publications)), None)):
        return Past(publications)
    try:
        return Past(publications, last, load_snapshot(run.target.run_folder(last.run_id) / SNAPSHOT))
    except RegimecastError as error:
        _note_no_comparison(run, last, error)
        return Past(publications, last)


@step("Check the data")
def check(run: Run, history: History, past: Past) -> History:
    return check_data(history, run.settings.checks, past.observations)


def load_if_sound(folder: Path) -> FittedModel | None:
    try:
        return FittedModel.load(folder)
    except NewerFormat:
        raise
    except (ValueError, KeyError, OSError):
        return None


def previous_map(run: Run, data: Data, past: Past) -> StateMap | None:
    """The map to match cells and regimes to. A copy joins the run's inputs.

    It is the last one on other data, so trying settings on today's data leaves no trace in today's ids.
    """
    earlier = [one for one in standing(past.publications) if one.snapshot_digest != data.snapshot.digest]
    if not earlier:
        return None
    folder = run.target.run_folder(earlier[-1].run_id) / FITTED
    if not (model := load_if_sound(folder)):
        run.notes.append(
            f"The last map, in {folder}, is damaged or gone, so cells and regimes are numbered anew."
        )
        return None
    (run.folder / EARLIER_MODEL).mkdir(parents=True)
    shutil.copy(folder / MAP, run.folder / EARLIER_MODEL)
    return model.state_map


@step("Compare with earlier forecasts")
def add_past(run: Run, past: Past, analysis: Analysis) -> Analysis:
    """Score the live record, and split the forecast's move since the last refresh."""
    history = analysis.history
    analysis = replace(
        analysis, record=score_publications(past.publications, analysis.panel, history.spliced)
    )
    if not (past.last and past.observations):
        return analysis
    try:
        changes = explain_changes(past.last, past.observations, history, analysis.outlook.published)
    except RegimecastError as error:
        _note_no_comparison(run, past.last, error)
        return analysis
    return replace(analysis, changes=changes)


def _note_no_comparison(run: Run, last: Publication, error: RegimecastError) -> None:
    cause = str(error).partition(". ")[0].rstrip(".")
    run.notes.append(f"{cause}. Nothing is therefore compared with run {last.run_id}.")
