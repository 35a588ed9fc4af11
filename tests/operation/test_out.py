"""The folder that --out names."""

import errno
import os
import shutil
from itertools import count
from pathlib import Path

import pytest
from operating import write_panel

from regimecast.errors import RegimecastError
from regimecast.runtime.home import Home
from regimecast.runtime.state.files import write_state
from regimecast.runtime.state.out import MAIN_FILES, MANIFEST, copy_out, prepare_out


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.fixture
def deliver(tmp_path, out):
    """Stores a run whose files hold its number, and copies it out."""
    numbers = count(1)

    def call(*names, target="us", flow="refresh", inputs=(), home="home"):
        number, home = str(next(numbers)), Home(tmp_path / home)
        folder = home.folder("targets", target, "runs", number)
        write_state(home.folder("targets", target, "runs", number, "inputs") / "run.json", {"flow": flow})
        for name in names:
            (folder / name).write_text(number)
        return copy_out(folder, out, inputs, home, target, flow)

    return call


def content(out):
    return {path.name: path.read_text() for path in out.iterdir() if path.is_file() and path.name != MANIFEST}


@pytest.mark.parametrize("written_by_us", [False, True])
def test_a_users_file_or_edit_is_never_replaced(deliver, out, written_by_us):
    deliver("a.csv", *["b.xlsx"] * written_by_us)
    (out / "b.xlsx").write_text("mine")
    with pytest.raises(RegimecastError, match=r"replace b\.xlsx in .*Move it away.*safe in"):
        deliver("a.csv", "b.xlsx")
    assert content(out) == {"a.csv": "1", "b.xlsx": "mine"}


def test_stale_files_go_and_the_users_stay(deliver, out):
    deliver("a.csv", "changes.csv", "edited.csv")
    for name in ("edited.csv", "notes.txt"):
        (out / name).write_text("mine")
    assert deliver("a.csv") == ["changes.csv"]
    assert content(out) == {"a.csv": "2", "edited.csv": "mine", "notes.txt": "mine"}


def test_other_commands_files_stay_until_another_target_comes(deliver, out):
    deliver("a.csv")
    deliver("scenario.csv", flow="scenario")
    deliver("trials.csv", "tuned.yaml", flow="tune")
    assert deliver("a.csv") == []
    assert deliver("a.csv", target="other", inputs=[out / "trials.csv"]) == ["scenario.csv"]
    assert content(out) == {"a.csv": "5", "trials.csv": "3", "tuned.yaml": "3"}


@pytest.mark.parametrize("lost", ["the list, as after release 0.1", "the state folder"])
def test_our_files_are_still_known_without(deliver, out, lost):
    deliver("a.csv", "changes.csv")
    if "list" in lost:
        (out / MANIFEST).unlink()
    deliver("a.csv", home="home" if "list" in lost else "new")
    assert content(out) == {"a.csv": "2"}


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (Path.mkdir, "the folder report.html"),
        (Path.touch, "report.html"),
        (lambda path: path.symlink_to("nowhere"), "report.html"),
    ],
)
def test_what_is_in_the_way_is_named_before_any_work(out, tmp_path, make, words):
    make(out / "report.html")
    with pytest.raises(RegimecastError, match=f"replace {words} in"):
        prepare_out(out, Home(tmp_path / "home"), "refresh")
    assert prepare_out(out, Home(tmp_path / "home"), "tune") == out


def test_a_published_run_cannot_be_the_folder(tmp_path):
    with pytest.raises(RegimecastError, match="among the published runs"):
        prepare_out(tmp_path / "targets/us/runs/1", Home(tmp_path), "refresh")


@pytest.mark.parametrize(("number", "remedy"), [(errno.ENOSPC, "Free some"), (errno.EACCES, "Close any")])
def test_all_old_files_stay_when_a_copy_fails(deliver, out, monkeypatch, number, remedy):
    deliver("a.csv", "b.csv", "changes.csv")

    def copy_until_refused(source, destination):
        destination.write_text("half")
        if source.name == "b.csv":
            raise OSError(number, os.strerror(number))

    monkeypatch.setattr(shutil, "copyfile", copy_until_refused)
    with pytest.raises(RegimecastError, match=f"{os.strerror(number)}. {remedy}"):
        deliver("a.csv", "b.csv")
    assert content(out) == dict.fromkeys(("a.csv", "b.csv", "changes.csv"), "1")


def test_an_input_is_never_overwritten(deliver, out):
    deliver("a.csv", "b.csv")
    with pytest.raises(RegimecastError, match=r"alter .*b\.csv"):
        deliver("a.csv", "b.csv", inputs=[out / "b.csv"])
    assert content(out) == {"a.csv": "1", "b.csv": "1"}


@pytest.mark.pipeline
def test_the_flows_share_a_folder(python_desk, tmp_path, out):
    from regimecast.flows.backtest import backtest
    from regimecast.flows.refresh import refresh
    from regimecast.flows.scenario import scenario
    from regimecast.flows.tune import tune

    config = write_panel(tmp_path, name="first")
    outcomes = {
        "refresh": refresh(config, out=out),
        "backtest": backtest(config, start="2017-01", out=out),
        "tune": tune(config, max_trials=1, out=out),
        "scenario": scenario(config, ["s0 held"], out=out),
    }
    assert all({*MAIN_FILES[flow]} <= {*outcome.files} for flow, outcome in outcomes.items())
    assert (out / "report.html").exists()
    last = backtest(write_panel(tmp_path, name="second"), start="2017-01", out=out)
    assert {path.name for path in out.iterdir()} == {*last.files, "tuned.yaml", MANIFEST}
    assert "report.html" in last.summary[-1]
