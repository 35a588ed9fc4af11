"""The pieces that need no server."""

import random

import pytest
from operating import free_port, webhook

from regimecast.errors import RegimecastError
from regimecast.flows.assumptions import with_scenario
from regimecast.runtime.environment import without_secrets
from regimecast.runtime.faults import explaining_faults
from regimecast.runtime.home import Home
from regimecast.runtime.state import files
from regimecast.runtime.state.target import Target
from regimecast.runtime.tracking.outcome import Outcome
from regimecast.runtime.tracking.webhook import notify, notifying
from regimecast.settings.load import load_settings


def test_any_two_series_names_become_two_names_that_mlflow_takes():
    from mlflow.utils.validation import _validate_metric_name

    from regimecast.tasks.mlflow_names import mlflow_name

    rng = random.Random(0)
    names = {"".join(rng.choices("a./ &%_é\\\n:", k=rng.randint(1, 5))) for _ in range(3000)}
    names |= {"S&P 500", "S_P 500", "x" * 300, "x" * 301, "../" * 100, "/" * 300}
    safe = {mlflow_name(f"mae/{name}") for name in names}
    assert len(safe) == len(names)
    for name in safe:
        _validate_metric_name(name)
    assert mlflow_name("mae/CPI rate") == "mae/CPI rate"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("oil up 30% by June", {"series": "oil", "change_pct": 30, "by": "2027-06"}),
        ("oil UP by 30 % by dec", {"series": "oil", "change_pct": 30, "by": "2026-12"}),
        ("oil up 5% by November", {"series": "oil", "change_pct": 5, "by": "2027-11"}),
        ("policy rate held for a year", {"series": "policy rate", "hold": True, "by": "2027-11"}),
        ("rate held until March 2028", {"series": "rate", "hold": True, "by": "2028-03"}),
        ("S&P 500 down 0.5 points in 2 quarters", {"series": "S&P 500", "change": -0.5, "by": "2027-05"}),
        ("spread at -0.25 by 2027Q2", {"series": "spread", "level": -0.25, "by": "2027-06"}),
        ("rate held", {"series": "rate", "hold": True}),
    ],
)
def test_assumptions_are_read_from_plain_words(text, expected):
    (assumption,) = with_scenario(load_settings(), [text], [], None, "2026-11").scenario.assume
    assert assumption.model_dump(exclude_defaults=True) == expected


@pytest.mark.parametrize(
    ("assume", "shocks", "message"),
    [
        (["oil=30"], [], "Write it like"),
        (["oil up 1,5%"], [], "Write it like"),
        (["oil up 3% by Smarch"], [], "not a month"),
        ([], ["oil held"], "Write it like"),
        ([], ["oil up 3% for a year"], "Write it like"),
        ([], [], "needs --assume"),
    ],
)
def test_an_unclear_scenario_is_refused(assume, shocks, message):
    with pytest.raises(RegimecastError, match=message):
        with_scenario(load_settings(), assume, shocks, None, "2026-11")


@pytest.mark.parametrize("override", ["schedule.cron=monthly", "schedule.timezone=Paris"])
def test_a_bad_schedule_is_a_settings_error(override):
    with pytest.raises(RegimecastError, match=override.partition("=")[0]):
        load_settings("demo", [override])


@pytest.mark.parametrize("cron", ["@monthly", "*/30 7 20 * *"])
def test_a_cron_expression_needs_quotes_only_in_a_file(cron, tmp_path):
    assert load_settings("demo", [f"schedule.cron={cron}"]).schedule.cron == cron
    (tmp_path / "us.yaml").write_text(f"schedule:\n  cron: {cron}")
    with pytest.raises(RegimecastError, match=r"line 2.*in quotes"):
        load_settings(tmp_path / "us.yaml")


def test_files_with_one_stem_share_a_target_only_when_told_to(tmp_path):
    home = Home(tmp_path / "home")
    first, second = (str(tmp_path / folder / "panel.csv") for folder in "ab")
    assert Target.claim(home, first, "panel").key == "panel"
    apart = Target.claim(home, second, "panel")
    assert apart.key != "panel"
    assert "--set name=panel" in apart.notes[0]
    assert Target.claim(home, second, "panel") == Target(home, apart.key)
    assert Target.claim(home, second, "panel", ["name=panel"]).key == "panel"
    assert Target.claim(home, second, "panel").key == "panel"


def test_a_file_never_takes_a_presets_name(tmp_path):
    home = Home(tmp_path / "home")
    assert Target.claim(home, str(tmp_path / "us.csv"), "us").key != Target.claim(home, "us", "us").key


def test_any_name_gives_its_own_folder_inside_the_state_folder(tmp_path):
    home, names = Home(tmp_path / "home"), ["../../x", "a/b", "a:b", "a b", "..", "é" * 100, "漢" * 100]
    folders = {Target.claim(home, f"{number}.yaml", name).folder() for number, name in enumerate(names)}
    assert folders == set((home.path / "targets").iterdir())
    assert len(folders) == len(names)


@pytest.mark.parametrize(
    ("text", "message"), [('{"format": 2}', "Upgrade"), ("{", "damaged"), ("[]", "damaged")]
)
def test_an_unreadable_state_file_is_named(tmp_path, text, message):
    (tmp_path / "latest.json").write_text(text)
    with pytest.raises(RegimecastError, match=rf"latest\.json.*{message}"):
        files.read_state(tmp_path / "latest.json")


def test_secrets_are_masked(monkeypatch):
    monkeypatch.setenv("FRED_API_KEY", "abc123")
    text = "api_key=abc123 at postgresql://me:p@ss@db:5432/x and http://127.0.0.1:5000/a"
    assert without_secrets(text) == "api_key=*** at postgresql://me:***@db:5432/x and http://127.0.0.1:5000/a"


def test_a_failure_is_reported_once_and_as_text(monkeypatch):
    with webhook() as (url, messages):
        monkeypatch.setenv("REGIMECAST_WEBHOOK_URL", url)
        with pytest.raises(RegimecastError), notifying("refresh", "us"), notifying("refresh", "us", "link"):
            raise RegimecastError("<!channel> is constant.")
    assert [message["text"] for message in messages] == [
        "regimecast refresh of us failed: &lt;!channel&gt; is constant. link"
    ]


def test_a_dead_webhook_is_a_warning_without_its_url(monkeypatch, caplog):
    monkeypatch.setenv("REGIMECAST_WEBHOOK_URL", f"http://127.0.0.1:{free_port()}/secret-token")
    notify("refresh", "us", "Broken.", "")
    assert "REGIMECAST_WEBHOOK_URL" in caplog.text
    assert "secret-token" not in caplog.text


def test_names_stay_text_in_the_prefect_summary(tmp_path):
    outcome = Outcome("id", tmp_path, (), "url", ["![x](y)", [["Series"], ["a|<b>\nc"]]])
    assert outcome.markdown().splitlines()[:5] == [
        r"\!\[x\](y)",
        "",
        "| Series |",
        "| --- |",
        r"| a\|\<b\> c |",
    ]


def test_an_interrupt_stays_one_when_prefect_fails_while_handling_it(tmp_path):
    with pytest.raises(KeyboardInterrupt), explaining_faults(Home(tmp_path)):
        try:
            raise KeyboardInterrupt
        finally:
            raise ValueError("Task run is not set")
