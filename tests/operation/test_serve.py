"""`regimecast serve`: the schedule, the two UIs in a real browser, and stopping."""

import shutil
import signal
import socket
from urllib.parse import urlsplit

import httpx
import psutil
import pytest
from operating import eventually, wait_for_line, webhook, write_panel

pytestmark = [pytest.mark.pipeline, pytest.mark.slow]

ANY_PORTS = ("--prefect-port", "0", "--mlflow-port", "0")
SLOW = {"step": 1, "overrides": ["n_paths=100000"]}


class Serving:
    def __init__(self, desk, *arguments):
        self.process = desk.start("serve", *arguments, *ANY_PORTS)
        self.lines = wait_for_line(self.process.stdout, "Serving")
        self.prefect, self.mlflow = (line.split()[-1] for line in self.lines[:2])
        self.api = httpx.Client(base_url=f"{self.prefect}/api", timeout=60, trust_env=False)

    def ask(self, *request, **body):
        return self.api.request(*request, **body)

    def deployment(self, name):
        return self.ask("GET", f"/deployments/name/{name}").raise_for_status().json()

    def launch(self, name, **body):
        return self.ask("POST", f"/deployments/{self.deployment(name)['id']}/create_flow_run", json=body)

    def stop(self, number=signal.SIGTERM):
        self.api.close()
        self.process.send_signal(number)
        return self.process.communicate(timeout=90)[1]


def states_tagged(desk, tag):
    return desk.rows("prefect", f"select state_type from flow_run where tags like '%{tag}%'")


def test_a_run_launched_in_the_prefect_ui_can_be_read_and_compared_in_the_mlflow_ui(desk):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    serving, hosts = Serving(desk, "panel.yaml"), set()
    with playwright.sync_playwright() as driver:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = driver.chromium.launch(executable_path=chromium, args=[only_loopback]).new_context()
        browser.set_default_timeout(90_000)
        browser.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        page = browser.new_page()
        page.goto(f"{serving.prefect}/deployments")
        page.get_by_role("row").filter(has_text="refresh").get_by_role("link", name="panel").click()
        page.get_by_role("button", name="Run", exact=True).click()
        page.get_by_text("Custom run").click()
        page.get_by_text("Periods ahead").wait_for()
        page.get_by_role("tab", name="int").click()
        page.get_by_role("tabpanel", name="int").locator("input").fill("2")
        page.get_by_role("button", name="Submit").click()
        flow_run = page.get_by_role("link", name="View run").get_attribute("href")
        page.goto("about:blank")
        state = f"select state_type from flow_run where id = '{flow_run[-36:]}' and end_time"
        assert eventually(lambda: desk.rows("prefect", state)) == ["COMPLETED"]
        assert desk.rows("mlflow", "select 1 from params where key = 'horizon' and value = '2'")

        page.goto(f"{serving.prefect}{flow_run}?tab=Artifacts")
        page.goto(page.get_by_role("link", name="Open the run in MLflow", exact=True).get_attribute("href"))
        back = page.get_by_role("link", name="Open the run in Prefect").get_attribute("href")
        page.get_by_role("tab", name="Artifacts").click()
        page.get_by_text("report.html").click()
        page.frame_locator("iframe").get_by_text("April 2018").first.wait_for()
        page.goto(back)
        page.get_by_text("refresh panel").first.wait_for()

        serving.launch("refresh/panel", parameters={"horizon": 3}).raise_for_status()
        eventually(lambda: len(desk.rows("mlflow", "select 1 from runs where status = 'FINISHED'")) == 2)
        page.goto(next(line for line in serving.lines if "Compare its runs" in line).split()[-1])
        page.get_by_role("link", name="refresh 2018-04").first.wait_for()
        page.get_by_role("columnheader").get_by_role("checkbox").first.check()
        page.get_by_role("button", name="Compare").click()
        page.get_by_text("Comparing 2 Runs").first.wait_for()
    assert hosts - {None} == {"127.0.0.1"}
    assert "refresh of" in serving.stop()


def test_the_schedule_survives_downtime_and_kills(desk):
    write_panel(desk.folder, 141, schedule={"cron": "30 6 21 * *", "timezone": "Europe/Paris"})
    serving = Serving(desk, "panel.yaml")
    (schedule,) = serving.deployment("refresh/panel")["schedules"]
    assert (schedule["schedule"]["cron"], schedule["schedule"]["timezone"]) == ("30 6 21 * *", "Europe/Paris")
    listeners = [
        one for process in desk.processes() for one in process.net_connections() if one.status == "LISTEN"
    ]
    assert {one.laddr.ip for one in listeners} == {"127.0.0.1"}
    assert "already runs" in desk.fail("serve", *ANY_PORTS)

    # Every flow has a form whose fields are described, and the server checks them.
    for flow, bad in {
        "refresh": {"as_of": "May"},
        "backtest": {"step": 0},
        "tune": {"model": "x"},
        "scenario": {"start_regime": 0},
    }.items():
        fields = serving.deployment(f"{flow}/panel")["parameter_openapi_schema"]["properties"]
        assert all(field["description"] for field in fields.values())
        assert serving.launch(f"{flow}/panel", parameters=bad).status_code == 409

    # Everything is killed during a run, and three months pass.
    eventually(lambda: len(states_tagged(desk, "auto-scheduled")) == 3)
    serving.launch("backtest/panel", parameters=SLOW, tags=["killed"]).raise_for_status()
    eventually(lambda: desk.rows("mlflow", "select 1 from runs where status = 'RUNNING'"))
    serving.stop(signal.SIGKILL)
    desk.assert_no_process_is_left()
    desk.rows(
        "prefect",
        "update flow_run set expected_start_time = datetime(expected_start_time, '-100 days'), "
        "idempotency_key = id, next_scheduled_start_time = datetime(next_scheduled_start_time, '-100 days') "
        "where auto_scheduled",
    )

    with webhook() as (url, messages):
        desk.extra = {"REGIMECAST_WEBHOOK_URL": url}
        serving = Serving(desk, "panel.yaml")
        assert "a missed refresh starts now" in serving.lines[2]
        assert states_tagged(desk, "killed") == ["CRASHED"]
        eventually(lambda: states_tagged(desk, "catch-up") == ["COMPLETED"])
        assert states_tagged(desk, "auto-scheduled").count("CANCELLED") == 3
        assert len(list(desk.home.glob("targets/panel/record/*"))) == 2

        # A run that dies while the servers live is closed without a restart.
        serving.launch("backtest/panel", parameters=SLOW).raise_for_status()
        eventually(lambda: desk.rows("mlflow", "select 1 from runs where status = 'RUNNING'"))
        psutil.Process(
            next(
                one.pid
                for one in desk.processes()
                if "prefect.engine" in one.cmdline() and one.ppid() == serving.process.pid
            )
        ).kill()
        eventually(lambda: not desk.open_runs())
    assert [message["flow"] for message in messages] == ["backtest"] * 2

    # A command shares the running server, and the same data make it a no-op.
    output = desk.run("refresh", "panel.yaml")
    assert "Nothing has changed" in output
    assert serving.mlflow in output
    assert "Traceback" not in serving.stop()
    assert serving.process.returncode == 0
    assert not desk.processes()


def test_the_demo_is_unscheduled_no_launch_is_turned_away_and_ctrl_c_stops_all(desk):
    serving = Serving(desk)
    assert serving.deployment("refresh/demo")["schedules"] == []
    later = {"state": {"type": "SCHEDULED", "state_details": {"scheduled_time": "2100-01-01T00:00:00Z"}}}
    assert [serving.launch("refresh/demo", **later).status_code for _ in range(300)] == [201] * 300
    assert serving.stop(signal.SIGINT) == ""
    assert not desk.processes()


def test_a_cron_expression_that_prefect_cannot_run_stops_the_start(desk):
    assert "'0 7 LW * *' is no cron" in desk.fail(
        "serve", "demo", "--set=schedule.cron=0 7 LW * *", *ANY_PORTS
    )
    assert not desk.processes()


@pytest.mark.parametrize("server", ["prefect", "mlflow"])
def test_a_port_in_use_is_named_with_its_option(desk, server):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        ports = {"prefect": 0, "mlflow": 0, server: listener.getsockname()[1]}
        message = desk.fail("serve", *(f"--{name}-port={port}" for name, port in ports.items()))
    assert f"port {ports[server]}" in message
    assert f"--{server}-port" in message
    assert not desk.processes()
