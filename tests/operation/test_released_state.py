"""What earlier releases stored still opens, and means what it meant."""

import shutil
from pathlib import Path

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
from operating import write_panel
from synthetic import synthetic_levels

from regimecast.flows.refresh import refresh
from regimecast.publish.record import LiveRecord
from regimecast.sources.snapshots import load_snapshot

RELEASES = sorted(path for path in (Path(__file__).parents[1] / "released").iterdir() if path.is_dir())
pytestmark = pytest.mark.parametrize("stored", RELEASES, ids=lambda path: path.name)
LEVELS = synthetic_levels(160, 3)[:140]


def run_of(stored):
    return next((stored / "runs").iterdir())


def test_the_snapshot_holds_its_data(stored):
    series = load_snapshot(run_of(stored) / "inputs/snapshot.parquet").series
    assert list(series) == list(LEVELS)
    np.testing.assert_allclose(np.transpose([one.values for one in series.values()]), LEVELS)


def test_the_model_gives_the_states_and_the_forecast_that_were_published(stored):
    model = mlflow.pyfunc.load_model(str(run_of(stored) / "model"))
    scored, states = (
        model.predict(np.log(LEVELS).diff(12).dropna()),
        pd.read_csv(run_of(stored) / "states.csv"),
    )
    np.testing.assert_array_equal(scored[["cell", "regime"]], states[["cell", "regime"]])

    published = LiveRecord(stored / "record").last().table.query("model == 'ensemble'")
    forecast = model.predict(pd.DataFrame(), params={"task": "forecast"})
    pd.testing.assert_frame_equal(forecast, published.drop(columns="transform"), rtol=1e-9)


@pytest.mark.pipeline
def test_the_next_refresh_continues_its_record(stored, python_desk, tmp_path):
    shutil.copytree(stored, python_desk.home / "targets/released")
    outcome = refresh(write_panel(tmp_path, 142, "released"), overrides=["name=released"])
    assert "6 new values and 0 revisions" in outcome.markdown()
    assert "numbered anew" not in outcome.markdown()
    scored = pd.read_parquet(outcome.folder / "track_record.parquet").dropna(subset="crps")
    assert set(scored["run_id"]) == {run_of(stored).name}
    shutil.rmtree(python_desk.home / "targets/released")
