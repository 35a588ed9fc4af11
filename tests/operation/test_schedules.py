"""What a start of `serve` does to the deployments, on the shared server and with no runner polling."""

from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest
from prefect import get_client
from prefect.client.schemas.schedules import CronSchedule
from prefect.runner import Runner

from regimecast.errors import RegimecastError
from regimecast.flows import deployments
from regimecast.flows.schedules import check_schedule
from regimecast.runtime.home import Home
from regimecast.runtime.state.files import read_state, write_state
from regimecast.settings.operation import ScheduleSettings

pytestmark = pytest.mark.pipeline
MONTHLY, OTHER = "0 7 20 * *", "30 6 21 * *"


class Served:
    """One target. `edit` sends the requests that the Prefect UI does."""

    def __init__(self, client, home):
        self.client, self.home, self.key = client, home, f"t{uuid4().hex[:6]}"

    def start(self, cron=MONTHLY, overrides=(), key=None):
        key = key or self.key
        targets = {key: ("demo", ScheduleSettings(cron=cron, timezone="UTC"))}
        return " ".join(deployments.deploy(Runner(), self.home, targets, overrides)[key]).replace(key, "it")

    def held(self, flow="refresh"):
        return self.client.read_deployment_by_name(f"{flow}/{self.key}")

    def crons(self, flow="refresh"):
        return {one.schedule.cron: one.active for one in self.held(flow).schedules}

    def edit(self, method, path="", body=None, flow="refresh"):
        self.client.request(method, f"/deployments/{self.held(flow).id}{path}", json=body)

    def queue(self, days_ago=0):
        """Do the scheduler's work."""
        self.edit("POST", "/schedule", {"start_time": (datetime.now(UTC) - timedelta(days_ago)).isoformat()})

    def waiting(self):
        body = {"deployments": {"id": {"any_": [str(self.held().id)]}}}
        runs = self.client.request("POST", "/flow_runs/filter", json=body).json()
        return [run for run in runs if run["state_type"] == "SCHEDULED"]


@pytest.fixture
def served(python_desk, tmp_path):
    with get_client(sync_client=True) as client:
        yield Served(client, Home(tmp_path))


def test_the_schedule_follows_each_change_of_the_settings(served):
    assert served.start() == f"it refreshes on '{MONTHLY}', UTC."
    assert served.start(OTHER) == f"it refreshes on '{OTHER}', UTC."
    assert served.crons() == {OTHER: True}
    served.queue()
    assert served.waiting()
    assert served.start(None) == "it has no schedule."
    assert (served.crons(), served.waiting()) == ({}, [])


def test_a_schedule_from_before_the_settings_were_remembered_follows_them_too(served):
    served.start()
    (served.home.path / "deployments.json").unlink()
    assert served.start(None) == "it has no schedule."
    assert served.crons() == {}


@pytest.mark.parametrize("what", ["schedule", "deployment"])
def test_a_pause_in_the_ui_stays_and_is_told(served, what):
    served.start()
    if what == "schedule":
        served.edit("PATCH", f"/schedules/{served.held().schedules[0].id}", {"active": False})
    else:
        served.edit("POST", "/pause_deployment")
    for cron in (MONTHLY, OTHER):
        assert served.start(cron) == f"it has a schedule that is paused in the Prefect UI ('{cron}', UTC)."
    assert served.held().paused or served.crons() == {OTHER: False}


@pytest.mark.parametrize("slug", [None, "weekly"])
def test_schedules_added_in_the_ui_outlast_restarts_and_changes(served, slug):
    served.start()
    weekly = [{"schedule": {"cron": "0 9 * * 1"}, "slug": slug, "parameters": {"out": "weekly"}}]
    served.edit("POST", "/schedules", weekly)
    served.edit("POST", "/schedules", weekly, "backtest")
    assert "Its backtest runs on '0 9 * * 1', UTC." in served.start()
    assert served.crons() == {MONTHLY: True, "0 9 * * 1": True}
    assert served.start(None).startswith("it refreshes on '0 9 * * 1', UTC.")
    for flow in ("refresh", "backtest"):
        assert [one.parameters for one in served.held(flow).schedules] == [{"out": "weekly"}]


def test_an_edit_in_the_ui_holds_until_the_settings_change(served):
    served.start(overrides=["seed=1"])
    served.edit("PATCH", f"/schedules/{served.held().schedules[0].id}", {"schedule": {"cron": "0 8 1 * *"}})
    saved = {"target": "demo", "overrides": ["seed=2"], "horizon": 6, "as_of": None}
    served.edit("PATCH", body={"parameters": saved, "schedules": [{"slug": "refresh"}]})
    said = served.start(overrides=["seed=1"])
    assert said.startswith("it refreshes on '0 8 1 * *'")
    assert f"overrides=['seed=2'], horizon=6, no schedule '{MONTHLY}'" in said
    assert (served.held().parameters, served.crons()) == (saved, {"0 8 1 * *": True})

    served.start(OTHER, ["seed=3"])
    assert (served.held().parameters, served.crons()) == (saved | {"overrides": ["seed=3"]}, {OTHER: True})


def test_a_saved_default_that_the_flow_no_longer_takes_is_dropped(served):
    served.start()
    saved = {"target": "demo", "model": "uninstalled", "gone": 1, "max_trials": 3}
    served.edit("PATCH", body={"parameters": saved, "enforce_parameter_schema": False}, flow="tune")
    served.start()
    assert served.held("tune").parameters == {"target": "demo", "overrides": [], "max_trials": 3}


def test_missed_runs_become_one_unless_the_schedule_is_gone(served):
    served.start()
    served.queue(days_ago=100)
    assert served.start().endswith("a missed refresh starts now.")
    assert [run["tags"] for run in served.waiting()] == [["catch-up"]]
    assert served.start().endswith("a missed refresh starts now.")
    assert len(served.waiting()) == 1
    assert served.start(None) == "it has no schedule."
    assert not served.waiting()


def test_a_target_that_is_left_out_shows_no_next_run_and_later_catches_up(served):
    served.start()
    served.queue()
    served.start(key="another")
    assert served.held().paused
    assert not served.waiting()
    assert served.start() == f"it refreshes on '{MONTHLY}', UTC."

    served.start(key="another")
    file = served.home.path / "deployments.json"
    memory = read_state(file)
    memory[str(served.held().id)]["unserved_since"] = (datetime.now(UTC) - timedelta(70)).isoformat()
    write_state(file, memory)
    assert served.start().endswith("a missed refresh starts now.")
    assert [run["tags"] for run in served.waiting()] == [["catch-up"]]


def test_on_the_users_own_server_another_machines_target_is_left_alone(served, tmp_path, monkeypatch):
    monkeypatch.setattr(deployments, "outside_api", lambda: "theirs")
    served.start()
    elsewhere = Served(served.client, Home(tmp_path / "elsewhere"))
    elsewhere.home.folder()
    elsewhere.start()
    assert not served.held().paused
    served.start(key="another")
    assert (served.held().paused, elsewhere.held().paused) == (True, False)


@pytest.mark.parametrize("cron", ["@monthly", "0 7 L * *", "0 7 * * fri#1", MONTHLY])
def test_what_prefect_runs_is_accepted(cron):
    schedule = ScheduleSettings(cron=cron)
    check_schedule("us", schedule)
    assert CronSchedule(**schedule.model_dump()).cron == cron


@pytest.mark.parametrize("cron", ["0 0 7 * * *", "0 7 LW * *", "0 7 31 2 *", "0 25 1 * *", "@often"])
def test_what_prefect_would_not_run_as_meant_is_refused(cron):
    with pytest.raises(RegimecastError, match=r"schedule\.cron of us.*'0 7 20 \* \*'"):
        check_schedule("us", ScheduleSettings(cron=cron))
