import logging
import traceback
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from fred_server import FAULTS, KEY, Served
from fredapi import Fred

from regimecast.cli.data_commands import search
from regimecast.errors import RegimecastError
from regimecast.prepare.history import History
from regimecast.settings import Settings
from regimecast.settings.load import load_settings
from regimecast.sources.fetch import fetch
from regimecast.sources.fred import fred_today
from regimecast.sources.fred_client import FredClient


def asking(*ids, **source):
    return Settings(
        source={"kind": "fred", **source}, series={name: {} for name in ids}, recession={"dates": "none"}
    )


def monthly(values, start="2015-01-01"):
    return pd.Series(values, pd.date_range(start, periods=len(values), freq="MS"), dtype=float)


def test_the_us_preset_survives_every_fault(fred):
    settings = load_settings("us", ["source.timeout=1"])
    clean = fetch(settings)
    fred.faults = [step for fault in FAULTS for step in (fault, None)]
    fred.page_size = 2000
    pd.testing.assert_frame_equal(fetch(settings).to_frame(), clean.to_frame())
    assert not fred.faults

    panel = History(clean, settings).latest
    assert (str(panel.origin), len(panel.series), panel.country) == ("2026-11", 18, "US")
    assert panel.title("UNRATE") == "Title of UNRATE"
    assert panel.info["TERM_SPREAD"].units == "Percent"
    spread = (fred.series["DGS10"].values - fred.series["DTB3"].values)[:"2026-11"].resample("MS").mean()
    np.testing.assert_allclose(panel.levels[settings.recession.yield_curve].dropna(), spread)
    assert list(panel.outcomes["CPILFESL"]["2025":].pipe(lambda s: s.index[s.isna()]).astype(str)) == [
        "2025-10",
        "2026-10",
    ]


def test_the_us_preset_has_its_running_month_and_no_series_is_cut_short(fred):
    settings = load_settings("us")
    history = History(fetch(settings), settings)
    panel = history.latest
    assert set(panel.series) - set(panel.targets) == {"GASREGW", "ICSA"}
    assert panel.release_lags == {"GDPC1": 1}
    assert len(panel.readings) == 11
    assert panel.readings["GS10"].latest[-1] == fred.series["DGS10"].values.iloc[-1]
    assert panel.levels.count()[["PAYEMS", "GS10", "WTISPLC", "GASREGW"]].tolist() == [300, 300, 276, 264]
    assert "GASREGW" not in history.at(panel.levels.index[48]).series


def test_a_lasting_fault_fails_after_waits_that_double(fred, waits):
    fred.always = "500"
    with pytest.raises(RegimecastError, match="UNRATE failed 5 times, last with: status 500"):
        fetch(asking("UNRATE"))
    assert waits == [1, 2, 4, 8]


def test_the_servers_own_wait_is_kept(fred, waits):
    fred.faults = ["503"]
    fetch(asking("UNRATE"))
    assert waits == [3]


@pytest.mark.parametrize("name", ["NOPE", "UN RATE", "UNRATE&api_key=x", "é\n"])
def test_a_bad_id_is_named_and_not_retried(fred, name):
    with pytest.raises(RegimecastError, match=r"FRED has no series.*regimecast search"):
        fetch(asking(name))
    assert [query["series_id"] for *_, query in fred.requests] == [name]


@pytest.mark.parametrize("fault", ["id", "address", "429", "drop", "html-error", "cut", "407"])
def test_no_error_holds_the_key(fred, monkeypatch, fault):
    if fault == "address":
        monkeypatch.setenv("FRED_API_URL", fred.url.removeprefix("http://"))
    fred.always = fault
    with pytest.raises(RegimecastError) as caught:
        fetch(asking("UN RATE"))
    error = caught.value
    while error:
        shown = traceback.TracebackException.from_exception(error, capture_locals=True)
        frames = [frame.locals for frame in shown.stack if "test_fred" not in frame.filename]
        assert KEY not in f"{error!r} {vars(error)} {frames}"
        error = error.__context__


def test_a_missing_or_wrong_key(fred, monkeypatch):
    monkeypatch.setenv("FRED_API_KEY", " ")
    with pytest.raises(RegimecastError, match=r"needs a key.*FRED_API_KEY"):
        fetch(asking("UNRATE"))
    assert not fred.requests
    monkeypatch.setenv("FRED_API_KEY", "f" * 32)
    with pytest.raises(RegimecastError, match="does not accept the key"):
        fetch(asking("UNRATE"))
    assert len(fred.requests) == 1


def test_threads_share_the_rate_limit(fred, monkeypatch, waits):
    monkeypatch.undo()
    for name, value in fred.environment.items():
        monkeypatch.setenv(name, value)
    fred.strict = True
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(fetch, [asking(name, retries=0) for name in ("UNRATE", "GS10", "BAA")]))
    assert len(fred.requests) == 6


def test_stale_and_discontinued_series_are_named(fred):
    recent = monthly(range(50), pd.Period(date.today(), "M").to_timestamp() - pd.DateOffset(months=50))
    fred.series |= {
        "OLD": Served(monthly(range(50))),
        "GONE": Served(recent, "Gone (DISCONTINUED)"),
        "LIVE": Served(recent),
    }
    notes = " ".join(fetch(asking("OLD", "GONE", "LIVE")).notes)
    assert "OLD is stale on FRED. Its last value is for 2019-02-01" in notes
    assert "discontinued GONE" in notes
    assert "LIVE" not in notes


def releases():
    """Each month's value comes out on the 10th of the next, and is raised by 100 a month later."""
    final = monthly(100 + np.arange(60.0) ** 1.1) + 100
    return {
        f"{final.index[n] + pd.DateOffset(months=1, days=9):%Y-%m-%d}": final[: n + 1]
        - 100 * (np.arange(n + 1) == n)
        for n in range(40, 60)
    }


def test_vintages_give_the_panel_known_at_each_origin(fred):
    vintages = releases()
    fred.series |= {"X": Served.archived(vintages), "Y": Served(monthly(range(1, 61)))}
    fred.page_size = 7
    settings = asking("X", "Y", vintages=True)
    history = History(fetch(settings), settings)
    for day, then in vintages.items():
        origin = then.index[-1].to_period("M")
        assert list(history.at(origin).levels["X"]) == list(then)
        assert history.vintage_at(origin) == day
    assert history.vintage_at(pd.Period("2018-03")) is None
    assert history.basis == "true vintages where stored, else present publication lags"
    assert any("no vintages of Y" in note for note in history.latest.notes)


def test_data_as_known_on_a_day(fred):
    fred.series["X"] = Served.archived(vintages := releases())
    for everything in (False, True):
        observations = fetch(asking("X", known_on="2019-03-09", vintages=everything))
        assert list(observations.to_frame()["X"]) == list(vintages["2019-02-10"])
    with pytest.raises(RegimecastError, match=r"refused X.*later source.known_on"):
        fetch(asking("X", known_on="2001-01-01"))


def test_more_vintages_than_one_request_may_hold(fred):
    days = [f"{day:%Y-%m-%d}" for day in pd.date_range("2010-01-01", periods=4100)]
    revisions = [(day, number, day, "9999-12-31") for number, day in enumerate(days)]
    revisions[0] = (days[0], 0, days[0], days[2500])
    fred.series["D"] = Served(monthly([1]), revisions=revisions)
    series = fetch(asking("D", vintages=True)).series["D"]
    assert list(series.known_on(np.datetime64(days[2500])).values) == list(range(2501))
    assert list(series.known_on().values) == list(range(1, 4100)), "the first value was withdrawn"


def test_search(fred, capsys):
    fred.series["CORE"] = Served(monthly([1, 2]), "Prices [bold]less food & energy")
    search("food", "&", "energy")
    shown = capsys.readouterr().out
    assert all(text in shown for text in ("CORE", "[bold]less", "2015-01 to 2015-02", "not endorsed"))
    assert "UNRATE" not in shown
    search("nothing")
    assert "no series for 'nothing'" in capsys.readouterr().out


def test_no_log_holds_the_key(fred, caplog):
    fred.faults = ["bad-header", "drop", "500"]
    with caplog.at_level(logging.DEBUG):
        fetch(asking("UNRATE"))
    assert {record.levelname for record in caplog.records if "api_key=***" in record.message} == {
        "DEBUG",
        "WARNING",
    }
    assert KEY not in caplog.text


def test_a_key_that_has_just_worked_is_tried_again(fred, waits):
    fred.faults = [None, "key"]
    assert list(fetch(asking("GS10")).series["GS10"].values) == list(fred.series["GS10"].values)
    assert waits == [1]
    fred.faults, fred.always = [None], "key"
    with pytest.raises(RegimecastError, match=r"no longer accepts the key in FRED_API_KEY\. Check it at"):
        fetch(asking("GS10"))


def test_a_refused_list_of_vintages_is_not_taken_for_an_empty_one(fred):
    fred.series["X"] = Served.archived(releases())
    fred.faults = [None, "parameter"]
    with pytest.raises(RegimecastError, match="FRED refused X: A variable is not valid"):
        fetch(asking("X", vintages=True))


@pytest.mark.parametrize(("hour", "day"), [(5, 9), (6, 10)])
def test_freds_day_starts_six_hours_after_greenwichs_in_winter(monkeypatch, hour, day):
    now = datetime(2026, 1, 10, hour, 30, tzinfo=UTC)
    monkeypatch.setattr("regimecast.sources.fred.datetime", SimpleNamespace(now=now.astimezone))
    assert fred_today() == date(2026, 1, day)


@pytest.mark.parametrize("vintages", [False, True])
@pytest.mark.parametrize("ahead", [0, 1])
def test_today_in_st_louis_or_in_asia_gives_the_newest_data(fred, ahead, vintages):
    fred.series["X"] = Served.archived(releases())
    known_on = date.fromisoformat(fred.today) + timedelta(ahead)
    observations = fetch(asking("X", "GS10", known_on=known_on, vintages=vintages))
    assert list(observations.series["X"].to_pandas()) == list(fred.series["X"].values)
    assert observations.description.endswith(f"as known on {fred.today}")


def test_a_day_to_come_is_refused_at_once(fred):
    with pytest.raises(RegimecastError, match=f"FRED's today is {fred.today}. Choose an earlier day"):
        fetch(asking("GS10", known_on=date.fromisoformat(fred.today) + timedelta(2)))
    assert not fred.requests


def test_a_clock_that_runs_ahead_of_freds_gets_the_right_advice(fred):
    fred.today = "2020-01-01"
    with pytest.raises(RegimecastError, match=r"Choose an earlier source\.known_on"):
        fetch(asking("GS10", known_on="2020-01-02"))


def test_fredapi_still_sends_its_requests_through_the_private_method_that_we_replace(fred):
    assert [name for name in vars(FredClient) if name.startswith("_Fred__")] == ["_Fred__fetch_data"]
    assert callable(Fred._Fred__fetch_data)
    client = FredClient(asking("GS10").source)
    # fredapi's own method would not survive the faults.
    fred.faults = ["500", None, "500"]
    assert Fred.get_series_info(client, "GS10")["units"] == "Percent"
    assert list(Fred.search(client, "UNRATE").index) == ["UNRATE"]
