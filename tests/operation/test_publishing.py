"""The gate, trials, withdrawals and the registry, wired together. Their rules have quick tests."""

import pandas as pd
import pytest
from mlflow import MlflowClient
from operating import webhook, write_panel
from prefect import get_client
from prefect.deployments.runner import RunnerDeployment
from prefect.flow_engine import run_flow
from reporting import words_of
from synthetic import synthetic_levels

from regimecast.cli import main
from regimecast.errors import RegimecastError
from regimecast.flows.refresh import refresh
from regimecast.flows.reproduce import reproduce
from regimecast.flows.withdraw import withdraw
from regimecast.publish.record import LiveRecord

pytestmark = pytest.mark.pipeline


def record_of(desk, name):
    return [one.run_id for one in LiveRecord(desk.home / "targets" / name / "record").publications()]


def client_of(desk):
    return MlflowClient(*[f"sqlite:///{desk.home}/mlflow.db"] * 2)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_bad_month_is_stopped_and_one_let_through_is_withdrawn(python_desk, tmp_path, monkeypatch, capsys):
    config, out = write_panel(tmp_path, name="gate"), tmp_path / "out"
    first = refresh(config, out=out)
    before = python_desk.published(), contents(out)
    slipped = synthetic_levels(160, 3)
    slipped.iloc[140, 0] *= 1000
    write_panel(tmp_path, 141, "gate", slipped)
    with webhook() as (url, messages), pytest.raises(RegimecastError, match=r"s0 goes from .* in 2018-05"):
        monkeypatch.setenv("REGIMECAST_WEBHOOK_URL", url)
        refresh(config, out=out)
    monkeypatch.delenv("REGIMECAST_WEBHOOK_URL")
    assert ["checks.accept.s0=2018-05" in message["text"] for message in messages] == [True]
    assert (python_desk.published(), contents(out)) == before
    assert python_desk.champions()["gate"] == first.run_id

    accepting = ["checks.accept.s0=2018-05"]
    bad = refresh(config, overrides=accepting)
    assert python_desk.champions()["gate"] == bad.run_id
    before = python_desk.published()
    main(["withdraw", bad.run_id, "--reason", "Thousands, <b>not</b> millions"])
    assert "version 1 is the champion again" in capsys.readouterr().out
    assert (python_desk.champions()["gate"], python_desk.published()) == (first.run_id, before)
    assert "Thousands" in withdraw(bad.run_id, "Again").markdown()

    twin = refresh(config, overrides=accepting, out=out)
    assert "which was withdrawn" in twin.markdown()
    assert (
        contents(out)["forecast.csv"]
        == (python_desk.home / f"targets/gate/runs/{first.run_id}/forecast.csv").read_bytes()
    )
    for run_id, words in ((twin.run_id, "published nothing"), ("*", "no finished run")):
        with pytest.raises(RegimecastError, match=words):
            withdraw(run_id)

    corrected, last = (refresh(write_panel(tmp_path, n_months, "gate")) for n_months in (141, 142))
    assert record_of(python_desk, "gate") == [one.run_id for one in (first, bad, corrected, last)]
    scored = pd.read_parquet(last.folder / "track_record.parquet")
    assert set(scored["run_id"]) == {first.run_id, corrected.run_id}
    words = words_of(last.folder / "report.html")
    assert "1 publication was withdrawn" in words
    assert "Thousands, <b>not</b> millions" in words


def test_a_changed_form_makes_a_trial(python_desk, tmp_path):
    config, out = write_panel(tmp_path, name="form"), tmp_path / "out"
    defaults = {"target": str(config), "out": str(out)}
    deployment_id = RunnerDeployment.from_flow(refresh, "form", parameters=defaults).apply()

    def launch(tags=(), **form):
        with get_client(sync_client=True) as client:
            flow_run = client.create_flow_run_from_deployment(deployment_id, parameters=form, tags=tags)
        return run_flow(refresh, flow_run, flow_run.parameters)

    real = launch(horizon=3)
    before = contents(out)
    trial = launch(overrides=["seed=1"])
    assert "It changes seed for this run only" in trial.markdown()
    assert "This is a trial" in words_of(trial.folder / "report.html")
    assert "This is a trial" in refresh(config, horizon=1).markdown()
    assert (record_of(python_desk, "form"), contents(out)) == ([real.run_id], before)
    assert len(client_of(python_desk).search_model_versions("name = 'form'")) == 1
    assert launch().unchanged

    published = launch(overrides=["seed=1"], publish=True)
    assert record_of(python_desk, "form") == [real.run_id, published.run_id]
    assert "common origins" in published.markdown()
    # A missed run takes its schedule's own parameters, which are no one-off.
    assert launch(["catch-up"], overrides=["seed=1"]).run_id == published.run_id


def test_what_is_changed_in_mlflow_is_respected(python_desk, tmp_path):
    first, second = (refresh(write_panel(tmp_path, n_months, "edited")) for n_months in (140, 141))
    config, mlflow = tmp_path / "edited.yaml", client_of(python_desk)
    experiment = mlflow.get_run(first.run_id).info.experiment_id
    mlflow.rename_experiment(experiment, "Our outlook")
    mlflow.set_registered_model_alias("edited", "champion", "1")
    again = refresh(config)
    assert again.unchanged
    assert "version 2 is not the champion: version 1 is, chosen by hand" in again.markdown()
    assert "is the champion" not in again.markdown()

    mlflow.delete_model_version("edited", "2")
    third = refresh(config)
    assert "It replaces version 1, which was made champion by hand" in third.markdown()
    assert python_desk.champions()["edited"] == third.run_id
    assert mlflow.get_run(third.run_id).info.experiment_id == experiment
    assert reproduce(second.run_id).folder == second.folder
