import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from fred_server import FAULTS, KEY, FredServer, Served

from regimecast.cli.data_commands import search
from regimecast.errors import RegimecastError
from regimecast.prepare.history import History
from regimecast.settings import Settings
from regimecast.settings.load import load_settings
from regimecast.sources import download, fred_client
from regimecast.sources.fetch import fetch


@pytest.fixture
def waits(monkeypatch):
    """The back-off's waits, recorded and not slept."""
    waits = []
    monkeypatch.setattr(download, "time", SimpleNamespace(sleep=waits.append, monotonic=time.monotonic))
    return waits


@pytest.fixture
def fred(monkeypatch, waits):
    with FredServer.us() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(fred_client, "PAUSE", 0)
        yield server


def asking(*ids, **source):
    return Settings(source={"kind": "fred", **source}, series={name: {} for name in ids})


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
    assert (str(panel.origin), len(panel.series), panel.country) == ("2026-11", 11, "US")
    assert panel.title("UNRATE") == "Title of UNRATE"
    assert panel.info["TERM_SPREAD"].units == "Percent"
    spread = fred.series["GS10"].values - fred.series["TB3MS"].values
    np.testing.assert_allclose(panel.levels[settings.recession.yield_curve], spread)
    assert list(panel.outcomes["CPILFESL"]["2025":].pipe(lambda s: s.index[s.isna()]).astype(str)) == [
        "2025-10",
        "2026-10",
    ]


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


@pytest.mark.parametrize("fault", ["id", "address", "429", "drop", "html-error"])
def test_no_error_holds_the_key(fred, monkeypatch, fault):
    if fault == "address":
        monkeypatch.setenv("FRED_API_URL", f"{fred.url}/fr ed")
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


VINTAGE = b"sasdate,A,B\nTransform:,5,2\n1/1/2020,1,2\n2/1/2020,3,4\n3/1/2020,5,6\n3/13/2020,,\n,,\n,,\n,,\n"


def test_the_fred_md_preset_finds_the_newest_vintage_without_a_key(fred, monkeypatch):
    monkeypatch.delenv("FRED_API_KEY")
    month = pd.Period(date.today(), "M")
    fred.files = {f"/{month - 1}-md.csv": b"<html>Not here</html>"}
    fred.files |= {f"/{month - back}-md.csv": VINTAGE for back in (2, 3)}
    fred.faults = [None, None, "503", "cut", "cut-xml"]
    observations = fetch(load_settings("fred-md", [f"source.path={fred.url}/{{month}}-md.csv"]))
    assert observations.description == f"Download of {month - 2}-md.csv"
    assert (observations.country, observations.series["B"].info.code) == ("US", 2)
    assert list(observations.series["B"].values) == [2, 4, 6]


def test_a_fred_md_address_that_has_moved(fred):
    with pytest.raises(RegimecastError, match=r"no FRED-MD file at /gone\.csv.*source\.path"):
        fetch(load_settings("fred-md", [f"source.path={fred.url}/gone.csv"]))
