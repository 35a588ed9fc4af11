import numpy as np
import pandas as pd
import pytest
from fred_server import Served

from regimecast.evaluate.chronology import chronology_for
from regimecast.prepare.history import History
from regimecast.settings import Settings
from regimecast.sources.fetch import fetch
from regimecast.sources.snapshots import load_snapshot, save_snapshot

SETTINGS = Settings(source={"kind": "fred"}, series=["GS10", "TB3MS"])


def indicator(until, first=None, last=None):
    values = pd.Series(0.0, pd.date_range("2019-01", until, freq="MS"))
    values["2020-03":"2020-04"] = 1
    if first:
        values[first:last] = 1
    return values


def known(panel, today):
    """The status of February to June 2026, with -1 for undated."""
    months = pd.period_range("2026-02", "2026-06", freq="M").asi8
    return np.nan_to_num(chronology_for(panel, SETTINGS).known_at(pd.Period(today), months), nan=-1).tolist()


def is_called_old(panel):
    return any("recession dates are those announced by 2026-05" in note for note in panel.notes)


def test_a_new_turning_point_is_known_from_the_vintage_that_showed_it(fred, tmp_path):
    fred.series["USREC"] = Served.archived(
        {
            "2026-06-01": indicator("2026-05"),
            "2026-08-20": indicator("2026-07", "2026-03"),
            "2026-11-09": indicator("2026-10", "2026-03", "2026-05"),
        }
    )
    observations = load_snapshot(save_snapshot(fetch(SETTINGS), tmp_path).path)
    panel = History(observations, SETTINGS).latest
    assert list(observations.series) == list(panel.series) == ["GS10", "TB3MS"]
    assert known(panel, "2026-07") == [-1, -1, -1, -1, -1]
    assert known(panel, "2026-08") == known(panel, "2026-10") == [0, 1, -1, -1, -1]
    assert known(panel, "2026-11")[:4] == [0, 1, 1, 1]
    assert not is_called_old(panel)


def test_without_vintages_a_recession_under_way_is_known_only_today(fred):
    fred.series["USREC"] = Served(indicator("2026-11", "2026-03"))
    panel = History(fetch(SETTINGS), SETTINGS).latest
    assert known(panel, "2026-10") == [-1, -1, -1, -1, -1]
    assert known(panel, "2026-11") == [0, 1, -1, -1, -1]


@pytest.mark.parametrize("served", [None, indicator("2026-11") + 0.5, indicator("2026-11")[::2]])
def test_a_missing_or_odd_indicator_leaves_the_list_and_says_so(fred, served):
    fred.series.pop("USREC", None)
    if served is not None:
        fred.series["USREC"] = Served(served)
    panel = History(fetch(SETTINGS), SETTINGS).latest
    assert is_called_old(panel)
    assert any(note.startswith("No newer recession dates were read") for note in panel.notes)


@pytest.mark.parametrize(
    ("key", "dates", "end", "asked", "old"),
    [
        (True, "nber", "2026-11", True, False),
        (False, "nber", "2026-11", False, True),
        (True, "nber", "2026-05", False, False),
        (True, "auto", "2026-11", False, False),
    ],
)
def test_fred_is_asked_for_a_file_only_if_that_can_help(
    fred, monkeypatch, tmp_path, key, dates, end, asked, old
):
    if not key:
        monkeypatch.delenv("FRED_API_KEY")
    fred.series["GS10"].values[:end].rename("rate").to_csv(path := tmp_path / "rates.csv", index_label="date")
    settings = Settings(source={"kind": "file", "path": str(path)}, recession={"dates": dates})
    panel = History(fetch(settings), settings).latest
    assert (bool(fred.requests), is_called_old(panel)) == (asked, old)
