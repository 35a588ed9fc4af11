"""Real processes, killed, crowded, starved and moved."""

import resource
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from operating import eventually, free_port, message_of, run_id_in, wait_for_line, webhook, write_panel

from regimecast.publish.record import LiveRecord

pytestmark = [pytest.mark.pipeline, pytest.mark.slow]

STAGES = ["tasks.tracking:keep_inputs", "publish.record:LiveRecord.add", "runtime.state.out:shutil.copyfile"]
"""A refresh is killed just after each of these returns: before, during and after its publication."""

KILLER = """
import os, pkgutil, signal, sys
import regimecast.flows.refresh, regimecast.tasks.publishing, regimecast.tasks.analysis
from regimecast.cli import main

def run_until(stage):
    owner, name = ("regimecast." + stage.replace(":", ".")).rsplit(".", 1)
    function = getattr(pkgutil.resolve_name(owner), name)

    def fatal(*arguments, **keywords):
        result = function(*arguments, **keywords)
        if name != "copyfile" or ".partial" in str(result):
            os.kill(os.getpid(), signal.SIGKILL)
        return result

    setattr(pkgutil.resolve_name(owner), name, fatal)
    main(["refresh", "panel.yaml", "--out", "out"])
    sys.exit()

for line in sys.stdin:
    if not os.fork():
        run_until(line.strip())
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""
"""Forks a refresh for each stage that it is sent, which saves repeating the imports."""


def assert_sound(desk, published):
    """What was published is still there, every run's folder is whole, and the champion's run finished."""
    now = desk.published()
    assert published.items() <= now.items()
    for folder in desk.home.glob("targets/panel/runs/*"):
        assert (folder / "model/MLmodel").exists()
        assert (folder / "report.html").read_text().strip().endswith(">")
    finished = desk.rows("mlflow", "select run_uuid from runs where status = 'FINISHED'")
    assert desk.champions()["panel"] in finished
    assert all(
        one.run_id in finished for one in LiveRecord(desk.home / "targets/panel/record").publications()
    )
    return now


def assert_recovers(desk):
    run_id = run_id_in(desk.run("refresh", "panel.yaml"))
    assert desk.champions()["panel"] == run_id
    assert not desk.open_runs()
    assert not desk.processes()


def test_sigkill_before_during_and_after_publishing(desk):
    published = desk.published()
    write_panel(desk.folder, 141)
    (desk.folder / "out").mkdir()
    last_month = Path(
        shutil.copy(next(desk.home.glob("targets/panel/runs/*/backtest.parquet")), desk.folder / "out")
    )
    before = last_month.stat().st_mtime_ns
    with webhook() as (url, messages):
        desk.extra = {"REGIMECAST_WEBHOOK_URL": url}
        killer = desk.start("-c", KILLER, program=[sys.executable], PREFECT_LOGGING_LEVEL="CRITICAL")
        for stage in STAGES:
            print(stage, file=killer.stdin, flush=True)
            assert killer.stdout.readline() == f"{-signal.SIGKILL}\n", stage
            eventually(lambda: {process.pid for process in desk.processes()} == {killer.pid}, 15)
            published = assert_sound(desk, published)
        killer.communicate()
        assert last_month.stat().st_mtime_ns == before
        assert_recovers(desk)
    states = desk.rows("prefect", "select state_type from flow_run order by start_time")
    assert states == ["COMPLETED", *["CRASHED"] * len(STAGES), "COMPLETED"]
    assert len(messages) == len(STAGES)
    assert "KILLED" in desk.rows("mlflow", "select status from runs")


def test_two_refreshes_at_once_after_a_first_start_was_killed(new_desk):
    desk = new_desk
    write_panel(desk.folder)
    process = desk.start("refresh", "panel.yaml")
    eventually(lambda: list(desk.home.glob("prefect/prefect.db*")))
    desk.clear()
    process.communicate()

    both = [desk.start("refresh", "panel.yaml") for _ in range(2)]
    results = [process.communicate(timeout=300) for process in both]
    assert [process.returncode for process in both] == [0, 0], results
    assert sorted("Nothing has changed" in output for output, _ in results) == [False, True]
    assert desk.rows("mlflow", "select status from runs") == ["FINISHED"]
    assert desk.rows("prefect", "select state_type from flow_run") == ["COMPLETED"] * 2
    assert not desk.open_runs()
    assert not desk.processes()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_backtest_closes_its_own_runs(desk, number):
    process = desk.start("backtest", "panel.yaml", "--set", "backtest.step=1", "--set", "n_paths=100000")
    wait_for_line(process.stderr, "Backtest")
    eventually(lambda: "Backtest" in desk.open_runs())
    eventually(lambda: any("LokyProcess" in " ".join(one.cmdline()) for one in desk.processes()))
    process.send_signal(number)
    _, errors = process.communicate(timeout=60)
    assert process.returncode != 0
    assert "Traceback" not in errors
    desk.assert_no_process_is_left()
    assert not desk.open_runs()
    assert desk.rows("mlflow", "select status from runs order by start_time")[-1] == "KILLED"


def test_a_server_that_dies_mid_run_gives_a_message(desk):
    published = desk.published()
    write_panel(desk.folder, 141)
    process = desk.start("refresh", "panel.yaml", PREFECT_CLIENT_MAX_RETRIES="0")
    wait_for_line(process.stderr, "Prepare the panel")
    next(one for one in desk.processes() if "regimecast.runtime.servers.host" in one.cmdline()).kill()
    assert "Prefect server stopped" in message_of(process)
    assert_sound(desk, published)
    assert_recovers(desk)


@pytest.fixture
def fill_disk(desk):
    """Puts the state folder on a small disk of its own, and gives a function that fills it or frees it.

    Where the system allows no private mount, a limit on file sizes refuses the writes instead.
    """
    script = "mv home saved && mkdir home && mount -t tmpfs -o size=100m none home"
    script += " && cp -a saved/. home && echo && cat"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": desk.folder}
    probe = ["unshare", "-rm", "mount", "-t", "tmpfs", "none", desk.home]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        yield lambda full: [one.rlimit(resource.RLIMIT_FSIZE, (1000, 1000)) for one in desk.processes()]
        return
    with subprocess.Popen(["unshare", "-rm", "sh", "-c", script], **pipes) as holder:
        holder.stdout.readline()
        desk.prefix = [
            "nsenter",
            f"--target={holder.pid}",
            "--user",
            "--mount",
            "--preserve-credentials",
            "--wd",
        ]
        disk = Path(f"/proc/{holder.pid}/root{desk.home}")

        def fill(full):
            # The server writes too, so the free space is never sure. Ask for all, and take what there is.
            with suppress(OSError):
                (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).total if full else 0))
            if not full:
                # From here on, the same content on the ordinary disk.
                shutil.copytree(disk, desk.home, dirs_exist_ok=True)
                desk.prefix = []

        yield fill


def test_a_disk_that_fills_mid_run(desk, fill_disk):
    write_panel(desk.folder, 141)
    process = desk.start("refresh", "panel.yaml")
    wait_for_line(process.stderr, "Train the map")
    psutil.Process(process.pid).suspend()
    fill_disk(True)
    psutil.Process(process.pid).resume()
    assert "Free some space" in message_of(process)
    desk.assert_no_process_is_left()
    fill_disk(False)
    assert len(list(desk.home.glob("targets/panel/runs/*"))) == 1
    assert_sound(desk, {})
    assert_recovers(desk)


@pytest.mark.parametrize(("variable", "path"), [("MLFLOW_TRACKING_URI", ""), ("PREFECT_API_URL", "/api")])
def test_an_unreachable_server_is_named_without_its_password(desk, variable, path):
    published, port = desk.published(), free_port()
    message = desk.fail("refresh", "panel.yaml", **{variable: f"http://me:hunter2@127.0.0.1:{port}{path}"})
    assert f"127.0.0.1:{port}" in message
    assert f"unset {variable}" in message
    assert "hunter2" not in message
    assert desk.published() == published
    assert not desk.open_runs()
    assert not desk.processes()


@pytest.mark.parametrize("database", ["mlflow.db", "prefect/prefect.db"])
def test_a_damaged_database_is_named_and_left_alone(desk, database):
    for path in desk.home.glob(f"{database}*"):
        path.write_bytes(b"damaged" * 1000)
    message = desk.fail("refresh", "panel.yaml")
    assert database in message
    assert "move it away" in message
    assert (desk.home / database).read_bytes() == b"damaged" * 1000


def test_a_moved_state_folder_keeps_its_runs_and_its_champion(desk):
    first = desk.champions()["panel"]
    old, desk.home = desk.home, desk.folder / "new place é #1 100%41?"
    old.rename(desk.home)
    assert "tables agree" in desk.run("reproduce", first)
    write_panel(desk.folder, 141)
    output = desk.run("refresh", "panel.yaml")
    assert "Since the last refresh" in output
    assert "damaged" not in output
    places = desk.rows("mlflow", "select artifact_uri from runs union select source from model_versions")
    assert all(place.startswith(desk.home.as_uri()) for place in places)
    assert not old.exists()
