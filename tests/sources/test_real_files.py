import numpy as np
import pandas as pd
import pytest
from data_helpers import history_from, read

from regimecast.prepare.history import History
from regimecast.settings import Settings
from regimecast.sources.compare import compare
from regimecast.sources.fetch import fetch

SPANS = {
    "downloads/alfredgraph_PAYEMS.csv": ("1939-02", "2021-12", 1),
    "downloads/fredgraph_SP500_NASDAQ.xlsx": ("2015-09", "2025-08", 2),
    "downloads/new_daily_T10YFF.csv": ("1966-01", "2025-03", 1),
    "downloads/new_monthly_CPILFESL.csv": ("1957-01", "2026-03", 1),
    "downloads/new_monthly_avg_DCOILWTICO.csv": ("2021-04", "2026-03", 1),
    "downloads/new_multi_daily_fredgraph.csv": ("2021-04", "2026-02", 2),
    "downloads/new_multi_monthly_fredgraph.csv": ("1999-12", "2025-11", 2),
    "downloads/new_quarterly_GDPC1.csv": ("1947Q1", "2025Q4", 1),
    "downloads/old_daily_DGS10.csv": ("1962-01", "2024-09", 1),
    "downloads/old_monthly_WTISPLC.csv": ("1946-01", "2023-10", 1),
    "downloads/old_multi_fredgraph.csv": ("1979-08", "2022-04", 4),
    "downloads/old_quarterly_GDPC1.csv": ("1947Q1", "2023Q2", 1),
    "downloads/old_weekly_ICSA.csv": ("1967-01", "2024-01", 1),
    "downloads/resaved_dayfirst_DCOILWTICO.csv": ("2021-06", "2026-04", 1),
    "downloads/script_daily_DCOILWTICO.csv": ("1986-01", "2025-11", 1),
    "fred-qd/2026-02.csv": ("1959Q1", "2025Q4", 245),
    "hvt/macro_eco_data_2024.csv": ("1997-01", "2024-12", 10),
    "hvt/macro_raw_model_inputs_v5.csv": ("1998-12", "2025-09", 17),
}


@pytest.mark.parametrize("name", SPANS)
def test_each_download_loads_with_no_options(reference_dir, name):
    panel = history_from(reference_dir / "data" / name).latest
    assert (str(panel.levels.index[0]), str(panel.origin), len(panel.series)) == SPANS[name]


def test_the_articles_panel_matches_r(reference_dir):
    settings = Settings(prepare={"transform": "yoy_log"})
    ours = History(
        read(reference_dir / "data/hvt/macro_eco_data_2024.csv"), settings
    ).latest.transformed.dropna()
    theirs = pd.read_csv(reference_dir / "reference/hvt/transformed.csv", index_col=0)
    assert list(ours.index.astype(str)) == list(theirs.index)
    np.testing.assert_allclose(ours, theirs, atol=2e-4)


def test_our_monthly_means_are_freds(reference_dir):
    folder = reference_dir / "data/downloads"
    ours = history_from(folder / "resaved_dayfirst_DCOILWTICO.csv").latest.levels[:"2026-03"]
    theirs = history_from(folder / "new_monthly_avg_DCOILWTICO.csv").latest.levels["2021-06":]
    np.testing.assert_allclose(ours, theirs, atol=0.0051)


def test_oils_negative_day_is_averaged_before_the_log(reference_dir):
    panel = history_from(reference_dir / "data/downloads/script_daily_DCOILWTICO.csv").latest
    assert panel.transforms["value"].name == "yoy_log"
    assert panel.levels.loc["2020-04", "value"] == pytest.approx(16.55, abs=0.005)


def test_a_folder_of_vintages_gives_each_files_own_panel(reference_dir):
    folder = reference_dir / "data/fred-md"
    history = history_from(folder)
    for path in sorted(folder.glob("*.csv")):
        alone = history_from(path).latest
        theirs = pd.read_csv(path, index_col=0).iloc[1:].dropna(how="all")
        assert alone.series == tuple(theirs)
        np.testing.assert_allclose(alone.levels.where(alone.observed), theirs, rtol=1e-14)
        assert alone.transforms["UNRATE"].name == "yoy_diff"

        past = history.at(alone.origin)
        shared = [name for name in past.series if name in alone.series]
        assert len(shared) > 110
        assert "WPSID62" in past.series
        assert history.vintage_at(alone.origin) == f"{path.stem}-01"
        pd.testing.assert_frame_equal(past.levels[shared], alone.levels[shared])
    assert history.at(pd.Period("2020-04")).levels["UNRATE"].iloc[-1] == 14.7
    assert history.latest.levels.loc["2020-04", "UNRATE"] == 14.8


def test_revisions_between_two_vintages(reference_dir):
    paths = [reference_dir / f"data/fred-md/2024-{month}.csv" for month in (11, 12)]
    old, new = (pd.read_csv(path, index_col=0) for path in paths)
    revised = compare(*map(read, paths)).revisions
    assert (len(revised), revised["series"].nunique()) == (((new - old).abs() > 0).sum(axis=None), 70)


@pytest.mark.parametrize("series", [["GDPC1", "UNRATE"], ["GDPC1", "W875RX1"]])
def test_fred_md_and_fred_qd_stay_apart_when_only_some_series_are_read(reference_dir, series):
    paths = [str(reference_dir / f"data/{name}/2026-02.csv") for name in ("fred-md", "fred-qd")]
    settings = Settings(source={"kind": "fred-md", "path": paths}, series=series)
    panel = History(fetch(settings), settings).latest
    assert (panel.per_year, list(panel.release_lags)) == (12, ["GDPC1"])


def test_fred_md_and_fred_qd_in_one_panel(reference_dir):
    monthly, quarterly = (reference_dir / f"data/{name}/2026-02.csv" for name in ("fred-md", "fred-qd"))
    panel = history_from([quarterly, monthly]).latest
    assert "GDPC1" in panel.release_lags
    assert panel.levels["UNRATE"].dropna().equals(history_from(monthly).latest.levels["UNRATE"].dropna())
