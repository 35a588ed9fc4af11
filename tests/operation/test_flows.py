"""The flows called from Python, month after month, on one shared server."""

import json
import shutil
import sys
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pytest
from mlflow import MlflowClient
from mlflow.pyfunc import get_model_dependencies
from operating import write_panel
from synthetic import synthetic_levels

from regimecast.errors import RegimecastError
from regimecast.evaluate import backtest as library
from regimecast.flows.backtest import backtest
from regimecast.flows.refresh import refresh
from regimecast.flows.reproduce import reproduce
from regimecast.flows.scenario import scenario
from regimecast.flows.tune import tune
from regimecast.models.registry import compared_models
from regimecast.prepare.history import History
from regimecast.publish.record import LiveRecord
from regimecast.refresh.analysis import Analysis
from regimecast.runtime.home import Home
from regimecast.runtime.progress import progress
from regimecast.runtime.session import using_own_server
from regimecast.settings.load import load_settings
from regimecast.sources.fetch import fetch
from regimecast.tasks import unchanged

pytestmark = pytest.mark.pipeline


@pytest.fixture
def mlflow(python_desk):
    """Made on first use, after a flow has created the store."""
    return lambda: MlflowClient(*[f"sqlite:///{python_desk.home}/mlflow.db"] * 2)


def published_ids(desk, name):
    return [one.run_id for one in LiveRecord(desk.home / "targets" / name / "record").publications()]


def children_of(client, outcome):
    experiment = client.get_run(outcome.run_id).info.experiment_id
    runs = client.search_runs([experiment], f"tags.`mlflow.parentRunId` = '{outcome.run_id}'")
    return {run.info.run_name: run for run in runs}


def test_any_change_makes_a_full_run_and_nothing_else_does(python_desk, mlflow, tmp_path, monkeypatch):
    config = write_panel(tmp_path, name="same")
    first = refresh(config)
    (tmp_path / "same.csv").touch()
    again = refresh(config, overrides=["schedule.cron=0 0 1 * *"])
    assert (first.unchanged, again.unchanged, again.run_id) == (False, True, first.run_id)

    revised = synthetic_levels(160, 3)
    revised.iloc[50, 0] *= 1.0001
    write_panel(tmp_path, name="same", levels=revised)
    assert "0 new values and 1 revision" in refresh(config).markdown()
    assert not refresh(config, overrides=["seed=1"]).unchanged
    monkeypatch.setattr(unchanged, "code_version", lambda: "the next release")
    last = refresh(config, overrides=["seed=1"])
    assert not last.unchanged
    mlflow().delete_run(last.run_id)
    assert not refresh(config, overrides=["seed=1"]).unchanged


def test_the_flow_gives_the_librarys_numbers_and_as_of_stays_off_the_record(python_desk, tmp_path):
    names = ["S&P 500", "S%P 500", "[red]a/../b"]
    levels = synthetic_levels(160, 3).set_axis(names, axis=1)
    past = refresh(write_panel(tmp_path, 160, "past", levels), "2018-04", overrides=["expost.in_sample=true"])
    expected = Analysis.run(load_settings(write_panel(tmp_path, 140, "cut", levels)))
    pd.testing.assert_frame_equal(
        pd.read_parquet(past.folder / "forecast.parquet"), expected.outlook.table, check_exact=True
    )
    assert not published_ids(python_desk, "past")
    assert "past" not in python_desk.champions()
    keys = python_desk.rows("mlflow", f"select key from latest_metrics where run_uuid = '{past.run_id}'")
    assert sum(key.startswith("expost_in_sample/msm/mae_by_series/") for key in keys) == 3
    assert "expost/msm/mae" not in keys
    assert "expost/drift/mae" in keys


def test_files_with_one_stem_keep_their_own_record_and_champion(python_desk, tmp_path):
    first, second = (refresh(write_panel(tmp_path / folder, name="twin")) for folder in "ab")
    champions = {name: run for name, run in python_desk.champions().items() if name.startswith("twin")}
    assert sorted(champions.values()) == sorted([first.run_id, second.run_id])
    assert all(published_ids(python_desk, name) == [run] for name, run in champions.items())


def test_the_champion_scores_and_forecasts_in_a_clean_process(python_desk, tmp_path):
    outcome = refresh(write_panel(tmp_path, name="served"))
    (tmp_path / "served.csv").unlink()
    script = f"""
import mlflow, numpy as np, pandas as pd
from synthetic import synthetic_levels
mlflow.set_tracking_uri("sqlite:///{python_desk.home}/mlflow.db")
model = mlflow.pyfunc.load_model("models:/served@champion")
assert model.metadata.signature.inputs.input_names() == ["s0", "s1", "s2"]
model.predict(np.log(synthetic_levels(160, 3)[:140]).diff(12).dropna()).to_csv("{tmp_path}/scored.csv")
model.predict(pd.DataFrame(), params={{"task": "forecast"}}).to_parquet("{tmp_path}/forecast.parquet")
"""
    python_desk.run("-c", script, program=[sys.executable], PYTHONPATH=":".join(sys.path))
    states, scored = pd.read_csv(outcome.folder / "states.csv"), pd.read_csv(tmp_path / "scored.csv")
    pd.testing.assert_frame_equal(scored[["cell", "regime"]], states[["cell", "regime"]])
    published = pd.read_parquet(outcome.folder / "forecast.parquet").query("model == 'ensemble'")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "forecast.parquet"), published)
    pins = Path(get_model_dependencies(str(outcome.folder / "model"))).read_text().split()
    assert f"numpy=={version('numpy')}" in pins
    assert not any(pin.startswith("regimecast") for pin in pins)
    suffixes = {path.suffix for path in (outcome.folder / "model").rglob("*")}
    assert suffixes <= {"", ".json", ".parquet", ".txt", ".whl", ".yaml"}


def test_reproduce_rebuilds_a_continued_map_and_notices_altered_numbers(python_desk, tmp_path):
    refresh(write_panel(tmp_path, 134, "again"))
    outcome = refresh(write_panel(tmp_path, 140, "again"))
    (tmp_path / "again.csv").unlink()
    stored = python_desk.home / "artifacts/again" / outcome.run_id / "artifacts"
    (stored / "inputs/snapshot.parquet").write_bytes(b"damaged")
    assert "tables agree" in reproduce(outcome.run_id, tmp_path / "out").markdown()
    assert (tmp_path / "out/states.csv").read_bytes() == (outcome.folder / "states.csv").read_bytes()

    table = pd.read_parquet(stored / "forecast.parquet")
    table.assign(q50=table["q50"] + 1e-6).to_parquet(stored / "forecast.parquet")
    with pytest.raises(RegimecastError, match=r"not reproduced: forecast\.parquet came"):
        reproduce(outcome.run_id)
    with pytest.raises(RegimecastError, match="MLflow has no run"):
        reproduce("0" * 32)


def test_damaged_snapshots_cost_only_the_comparison(python_desk, tmp_path):
    config = write_panel(tmp_path, name="damaged")
    first = refresh(config)
    for path in [*python_desk.home.glob("*s/damaged/**/*.parquet")]:
        if path.parent.name in ("snapshots", "inputs", "fitted"):
            path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(RegimecastError, match="Every copy of the snapshot"):
        reproduce(first.run_id)
    second = refresh(config)
    assert "is damaged" in second.markdown()
    assert published_ids(python_desk, "damaged") == [first.run_id, second.run_id]
    assert python_desk.champions()["damaged"] == second.run_id
    assert "tables agree" in reproduce(first.run_id).markdown()


def test_backtest_logs_a_child_for_each_model(python_desk, mlflow, tmp_path):
    config = write_panel(tmp_path, name="compared")
    outcome = backtest(config, start="2015-01", step=5)
    settings = load_settings(config, ["backtest.start=2015-01", "backtest.step=5"])
    expected = library.backtest(History(fetch(settings), settings), settings)
    pd.testing.assert_frame_equal(
        pd.read_parquet(outcome.folder / "backtest.parquet"), expected.table, check_exact=True
    )

    children = children_of(mlflow(), outcome)
    assert children.keys() == set(compared_models(settings))
    for model, child in children.items():
        assert child.info.status == "FINISHED"
        assert child.data.metrics["crps"] == expected.leaderboard.loc[model, "crps"]
        assert [one.step for one in mlflow().get_metric_history(child.info.run_id, "mae_by_horizon")] == [
            1,
            2,
            3,
        ]
    assert "tables agree" in reproduce(children["drift"].info.run_id).markdown()


def test_a_model_that_always_fails_gets_a_failed_child_with_the_reason(
    python_desk, mlflow, tmp_path, monkeypatch
):
    monkeypatch.setattr("regimecast.models.msm.MSM.fit", lambda *_: 1 / 0)
    monkeypatch.setattr("regimecast.runtime.servers.pool.n_cores", lambda: 1)
    outcome = backtest(write_panel(tmp_path, name="failing"))
    children = children_of(mlflow(), outcome)
    assert (children["msm"].info.status, children["drift"].info.status) == ("FAILED", "FINISHED")
    assert "ZeroDivisionError" in children["msm"].data.tags["failure"]
    assert "msm failed" in outcome.markdown()


def test_tune_logs_each_trial_and_writes_a_usable_winner(python_desk, mlflow, tmp_path):
    grid = {"ensemble.members": [["regime", "autoregression"], ["no_change"]]}
    settings = {"ensemble": {"members": ["msm"]}, "backtest": {"step": 3}, "tune": {"grid": grid}}
    outcome = tune(write_panel(tmp_path, name="tuned", **settings))
    children = children_of(mlflow(), outcome)
    assert children.keys() == {"trial 0", "trial 1", "trial 2"}
    best = min(children, key=lambda name: children[name].data.metrics["selection_crps_ratio"])
    assert (best, children[best].data.params["winner"]) == ("trial 1", "True")
    assert load_settings(outcome.folder / "tuned.yaml").ensemble.members == ("regime", "autoregression")


def test_a_scenario_meets_its_assumption_and_publishes_nothing(python_desk, tmp_path):
    outcome = scenario(write_panel(tmp_path, name="whatif"), ["s0 up 50% by June"], ["s1 down 1%"])
    rows = pd.read_parquet(outcome.folder / "scenario.parquet")
    june = rows.query("model == 'scenario' and series == 's0' and scale == 'level' and horizon == 2")
    assert june["q50"].item() == pytest.approx(1.5 * synthetic_levels(160, 3)["s0"].iloc[139])
    assert all(words in outcome.markdown() for words in ("Baseline", "Warning", "not a causal effect"))
    assert "scenario.html" in outcome.files
    assert not published_ids(python_desk, "whatif")
    assert "tables agree" in reproduce(outcome.run_id).markdown()


def test_a_run_that_fails_is_failed_in_both_stores(python_desk, tmp_path):
    with pytest.raises(RegimecastError, match="n_cells"):
        refresh(write_panel(tmp_path, name="broken", hvt={"n_cells": 500}))
    assert python_desk.rows("mlflow", "select status from runs order by start_time")[-1] == "FAILED"
    assert python_desk.rows("prefect", "select state_type from flow_run order by start_time")[-1] == "FAILED"
    assert not python_desk.open_runs()


def test_a_failure_while_tidying_up_spares_a_finished_run(python_desk, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("regimecast.tasks.run.wait_for_records", lambda: 1 / 0)
    monkeypatch.setattr("regimecast.runtime.session.drain_queues", lambda _: 1 / 0)
    (python_desk.home / "running/damaged").mkdir(parents=True)
    (python_desk.home / "running/damaged/run.json").write_text("{")
    monkeypatch.setattr(progress, "handlers", [caplog.handler])
    monkeypatch.setattr(progress, "propagate", False)
    with using_own_server(Home(python_desk.home), python_desk.server.address):
        outcome = backtest(write_panel(tmp_path, name="untidy"), start="2017-01")
    shutil.rmtree(python_desk.home / "running/damaged")
    assert "backtest.parquet" in outcome.files
    states = python_desk.rows("prefect", "select state_type from flow_run order by start_time")
    assert states[-1] == "COMPLETED"
    assert sum(message.startswith("Could not") for message in caplog.messages) == 3


@pytest.mark.slow
def test_six_fred_md_vintages_as_six_months(python_desk, mlflow, reference_dir, tmp_path):
    targets = ["CPIAUCSL", "INDPRO", "PAYEMS", "UNRATE", "GS10"]
    config = tmp_path / "replay.yaml"
    settings = {"source": {"kind": "fred-md", "path": "current.csv"}, "targets": targets}
    config.write_text(json.dumps(settings | {"n_paths": 100, "backtest": {"step": 120}}))
    outcomes = []
    for month in pd.period_range("2025-09", "2026-02", freq="M"):
        shutil.copyfile(reference_dir / f"data/fred-md/{month}.csv", tmp_path / "current.csv")
        outcomes.append(refresh(config))
        assert python_desk.champions()["replay"] == outcomes[-1].run_id
    assert published_ids(python_desk, "replay") == [outcome.run_id for outcome in outcomes]

    for before, after in pairwise(outcomes):
        old, new = (pd.read_csv(one.folder / "states.csv", index_col="date") for one in (before, after))
        assert (old["regime"] == new["regime"].reindex(old.index)).mean() > 0.9
        assert (old["cell"] == new["cell"].reindex(old.index)).mean() > 0.7
        moves = pd.read_csv(after.folder / "changes.csv")
        parts = moves[["new_observations", "revisions", "refitting"]]
        assert parts.sum(axis=1).to_numpy() == pytest.approx(
            (moves["current"] - moves["previous"]).to_numpy()
        )
        assert "Since the last refresh" in after.markdown()
    assert parts.abs().sum().gt(0).all()

    last = outcomes[-1]
    scored = pd.read_parquet(last.folder / "track_record.parquet").dropna(subset="crps")
    assert scored["origin"].nunique() >= 4
    assert mlflow().get_run(last.run_id).data.metrics["live/ensemble/n"] > 30
    assert "Live record" in last.markdown()
