"""Getting a run's data, and keeping its inputs so that it can be rebuilt."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from regimecast.runtime.state.files import write_state
from regimecast.runtime.tracking.version import code_version
from regimecast.sources.fetch import fetch
from regimecast.sources.observations import Observations
from regimecast.sources.snapshots import Snapshot, save_snapshot
from regimecast.tasks.run import Run
from regimecast.tasks.step import step
from regimecast.tasks.vintage import admit_vintage

INPUTS = "inputs/run.json"
SNAPSHOT = "inputs/snapshot.parquet"
EARLIER_MODEL = "inputs/earlier"
FITTED = "model/data/fitted"


@dataclass(frozen=True)
class Data:
    observations: Observations
    snapshot: Snapshot


@step("Fetch the data")
def fetch_data(run: Run) -> Data:
    """The source retries by itself, as only it knows which faults pass."""
    observations = fetch(run.settings)
    if observations.vintage:
        admit_vintage(run.target, run.settings.source.paths[0], observations.vintage)
        run.notes.append(f"Data: {observations.description}.")
    return Data(observations, save_snapshot(observations, run.target.folder("snapshots")))


def is_live(run: Run, data: Data) -> bool:
    """Whether the forecast is made before its outcomes can be known."""
    return not (run.as_of or data.observations.historical)


def keep_inputs(run: Run, data: Data) -> None:
    (run.folder / INPUTS).parent.mkdir()
    shutil.copyfile(data.snapshot.path, run.folder / SNAPSHOT)
    facts = {
        "flow": run.flow,
        "as_of": run.as_of,
        "snapshot": data.snapshot.path.name,
        "code_version": code_version(),
        "settings": run.settings.model_dump(mode="json", exclude_unset=True),
    }
    write_state(run.folder / INPUTS, facts)


def input_files(run: Run) -> list[Path]:
    """The user's own files that the run reads."""
    paths = run.settings.source.path or ()
    return [Path(path) for path in (run.argument, *([paths] if isinstance(paths, str) else paths))]
