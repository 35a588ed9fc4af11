from datetime import date

import numpy as np
import pandas as pd
import pytest
from data_helpers import history_from, observed
from synthetic import synthetic_levels

from regimecast.cli.data_commands import compare, init, inspect
from regimecast.errors import RegimecastError
from regimecast.prepare.history import History
from regimecast.settings.load import load_settings
from regimecast.sources.fetch import fetch
from regimecast.sources.snapshots import save_snapshot


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_init_writes_a_config_that_gives_the_files_panel(tmp_path):
    levels = synthetic_levels().set_axis(["NO", "S&P: 500 #1", "2020", "失業率"], axis=1).assign(flat=1)
    levels["NO"] -= 120
    levels.to_csv("my data.csv")
    init("my data.csv")
    settings = load_settings("my data.yaml")
    configured, plain = (
        History(fetch(settings), settings).latest,
        history_from(tmp_path / "my data.csv").latest,
    )
    assert configured.levels.equals(plain.levels)
    assert configured.transforms == plain.transforms
    text = (tmp_path / "my data.yaml").read_text("utf-8")
    assert "path: my data.csv" in text
    assert "# flat is left out" in text


def test_every_commented_setting_is_valid(tmp_path):
    init("unrate,GS10", "NO", out="ids.yaml")
    text = (tmp_path / "ids.yaml").read_text()
    for key in ("start", "vintages", "targets", "hvt", "backtest", "schedule"):
        text = text.replace(f"# {key}:", f"{key}:")
    (tmp_path / "ids.yaml").write_text(text)
    settings = load_settings("ids.yaml")
    assert list(settings.series) == ["UNRATE", "GS10", "NO"]
    assert (settings.source.kind, settings.source.vintages, settings.hvt.n_cells) == ("fred", True, 76)


def test_init_copies_a_preset_and_never_overwrites(tmp_path):
    init("us")
    assert load_settings("my-us.yaml").series == load_settings("us").series
    (tmp_path / "my-us.yaml").write_text("mine")
    with pytest.raises(RegimecastError, match="exists already"):
        init("us")
    assert (tmp_path / "my-us.yaml").read_text() == "mine"


def test_a_misspelt_file_is_not_taken_for_a_fred_id(tmp_path):
    with pytest.raises(RegimecastError, match="neither a file nor"):
        init("panle.csv")
    assert not list(tmp_path.iterdir())


def test_inspect_finds_what_was_planted(capsys):
    levels = synthetic_levels(n_series=3).set_axis(["[red]gappy", "seasonal", "spiky"], axis=1)
    levels.loc["2010-03", "[red]gappy"] = np.nan
    levels["seasonal"] *= 1 + 0.05 * (levels.index.month == 12)
    levels.loc["2015-06":, "spiky"] *= 2
    levels.to_csv("panel.csv")
    inspect("panel.csv")
    rows = {cells[0]: cells for line in capsys.readouterr().out.splitlines() if (cells := line.split())}
    assert rows["[red]gappy"][1:7] == ["monthly", "2000-01", "2019-12", "1", "0", "yoy_log"]
    assert [rows[name][-1] for name in levels] == ["no", "yes", "no"]
    inspect("panel.csv", series="spiky")
    shown = capsys.readouterr().out
    assert "Outliers: 2015-06\n" in shown
    assert "Ljung-Box" in shown


def test_inspect_copes_with_straight_lines_and_quarters(capsys):
    levels = synthetic_levels(48, 1).assign(line=np.arange(48.0), step=np.arange(48) // 47)
    levels["quarterly"] = levels["s0"].where(levels.index.month % 3 == 1)
    levels.to_csv("panel.csv")
    inspect("panel.csv")
    assert "quarterly  quarterly  2016-03  2019-12  0" in capsys.readouterr().out


def test_compare_takes_snapshots_and_files(tmp_path, capsys):
    levels = synthetic_levels(n_series=2).round(1)
    snapshot = save_snapshot(observed(levels[:-1]), tmp_path)
    before = levels.loc["2019-05", "s1"]
    levels.loc["2019-05", "s1"] = 7.5
    levels.to_csv("new.csv")
    compare(str(snapshot.path), "new.csv")
    shown = capsys.readouterr().out
    assert "2 new values in 2 series; 1 revised value in 1 series" in shown
    assert f"2019-05-01: {before:g} to 7.5" in shown


@pytest.mark.parametrize("freq", ["M", "Q"])
def test_dating_a_period_by_its_last_day_is_no_revision(freq, capsys):
    levels = synthetic_levels(n_series=1).resample(freq).last().round(1)
    levels[:-1].to_timestamp().to_csv("old.csv")
    levels.iloc[5] = 7.5
    levels.set_axis(levels.index.end_time.date).to_csv("new.csv")
    compare("old.csv", "new.csv")
    assert "1 new value in 1 series; 1 revised value in 1 series" in capsys.readouterr().out


def test_compare_with_nothing_changed(capsys):
    compare("demo", "demo")
    assert capsys.readouterr().out == "0 new values in 0 series; 0 revised values in 0 series.\n"


def test_init_says_what_it_took_the_sources_for(capsys):
    init("pannel")
    assert "for PANNEL from FRED" in capsys.readouterr().out
    synthetic_levels().to_csv("panel.csv")
    with pytest.raises(RegimecastError, match=r"no file UNRATE\. A config reads files or FRED ids"):
        init("panel.csv", "UNRATE", out="both.yaml")


def test_inspect_names_values_that_lie_in_the_future(capsys):
    levels = synthetic_levels(n_series=1)
    end = pd.Period(date.today(), "M") + 6
    levels.set_axis(pd.period_range(end=end, periods=len(levels))).to_csv("panel.csv")
    inspect("panel.csv")
    assert f"The data run to {end}, which is in the future" in capsys.readouterr().out
    inspect("panel.csv", as_of=str(end - 7))
    assert "future" not in capsys.readouterr().out


def test_init_writes_the_units_of_known_ids_and_of_the_file(tmp_path):
    synthetic_levels(n_series=3).set_axis(["DGS10", "share (%)", "sales"], axis=1).to_csv("panel.csv")
    init("panel.csv")
    series = load_settings("panel.yaml").series
    assert [(one.transform, one.units) for one in series.values()] == [
        ("yoy_diff", "Percent"),
        ("yoy_diff", "Percent"),
        ("yoy_log", None),
    ]


def test_inspect_says_what_was_passed_over(tmp_path, capsys):
    table = synthetic_levels(n_series=1).assign(status="final").to_csv(lineterminator="\n")
    (tmp_path / "panel.csv").write_text(f"Prices\n{table}2019,5.5,final\n\nSource: an office\n")
    inspect("panel.csv")
    said = "Passed over in panel.csv: longer periods among shorter ones, status, line 1 and line 245."
    assert said in capsys.readouterr().out
