"""What a refresh takes over from earlier ones. Losing them costs a comparison, never the new forecast."""

import shutil
from dataclasses import replace
from pathlib import Path

from regimecast.errors import RegimecastError
from regimecast.markov.state_map import StateMap
from regimecast.publish.fitted import FittedModel
from regimecast.publish.record import LiveRecord
from regimecast.refresh.analysis import Analysis
from regimecast.refresh.changes import explain_changes
from regimecast.sources.snapshots import load_snapshot
from regimecast.support.disk import NewerFormat
from regimecast.tasks.data import EARLIER_MODEL, FITTED, SNAPSHOT, Data, is_live
from regimecast.tasks.run import Run
from regimecast.tasks.step import step


def live_record(run: Run) -> LiveRecord:
    return LiveRecord(run.target.folder("record"))


def load_if_sound(folder: Path) -> FittedModel | None:
    try:
        return FittedModel.load(folder)
    except NewerFormat:
        raise
    except (ValueError, KeyError, OSError):
        return None


def earlier_run_id(run: Run, data: Data) -> str | None:
    """The last refresh on other data. Trying settings on today's data thus leaves no trace in today's ids."""
    last = run.target.latest("latest") if is_live(run, data) else {}
    return last.get("earlier_run_id" if last.get("data_digest") == data.snapshot.digest else "run_id")


def previous_map(run: Run, data: Data) -> StateMap | None:
    """The map to match cells and regimes to. A copy joins the run's inputs."""
    if not (run_id := earlier_run_id(run, data)):
        return None
    folder = run.target.run_folder(run_id) / FITTED
    if not (model := load_if_sound(folder)):
        run.notes.append(
            f"The last map, in {folder}, is damaged or gone, so cells and regimes are numbered anew."
        )
        return None
    shutil.copytree(folder, run.folder / EARLIER_MODEL)
    return model.state_map


@step("Compare with earlier forecasts")
def add_past(run: Run, data: Data, analysis: Analysis) -> Analysis:
    """Score the live record, and split the forecast's move since the last refresh."""
    record = live_record(run)
    if not is_live(run, data) or not (last := record.last()):
        return analysis
    analysis = replace(analysis, record=record.score(analysis.panel))
    try:
        before = load_snapshot(run.target.run_folder(last.run_id) / SNAPSHOT)
        return replace(
            analysis, changes=explain_changes(last, before, analysis.history, analysis.outlook.published)
        )
    except RegimecastError as error:
        cause = str(error).partition(". ")[0].rstrip(".")
        run.notes.append(f"{cause}. Changes since run {last.run_id} are therefore not shown.")
        return analysis
