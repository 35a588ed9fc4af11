"""Encodings, workbooks, Parquet, archives and folders."""

import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest
from clean_table import CLEAN, LONG, TEXT, assert_clean
from data_helpers import read

from regimecast.errors import RegimecastError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_names_survive_each_encoding(read_text, encoding):
    assert list(read_text(TEXT.replace("cpi", "Chômage €"), encoding).series) == ["Chômage €", "gap"]


def test_a_workbook_that_opens_on_a_readme(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx", engine="xlsxwriter") as book:
        readme = pd.DataFrame([["Notes", ""], ["gap", "Output Gap, Real, Percent, Monthly, Not Adjusted"]])
        readme.to_excel(book, sheet_name="README", header=False, index=False)
        CLEAN[["cpi"]].to_excel(book, sheet_name="One", startrow=2, startcol=1)
        CLEAN[["gap"]].to_excel(book, sheet_name="Two")
    observations = read(tmp_path / "book.xlsx")
    assert_clean(observations)
    info = observations.series["gap"].info
    assert (info.title, info.units) == ("Output Gap, Real", "Percent")


@pytest.mark.parametrize(
    "frame", [CLEAN, CLEAN.to_period("M"), CLEAN.reset_index(), CLEAN.tz_localize("Asia/Tokyo"), LONG]
)
def test_parquet(tmp_path, frame):
    frame.to_parquet(tmp_path / "panel.parquet")
    assert_clean(read(tmp_path / "panel.parquet"))


def test_compressed_files(tmp_path):
    (tmp_path / "panel.csv.gz").write_bytes(gzip.compress(TEXT.encode()))
    with zipfile.ZipFile(tmp_path / "fredgraph.zip", "w") as archive:
        archive.writestr("README.txt", "About")
        for name in CLEAN:
            archive.writestr(f"{name}.csv", CLEAN[name].to_csv())
    assert_clean(read(tmp_path / "panel.csv.gz"))
    assert_clean(read(tmp_path / "fredgraph.zip"))


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "zip", "csv.gz", "csv"])
def test_a_broken_file_gives_a_message(tmp_path, suffix):
    (tmp_path / f"broken.{suffix}").write_bytes(np.random.default_rng(0).bytes(500))
    with pytest.raises(RegimecastError, match="broken"):
        read(tmp_path / f"broken.{suffix}")


def test_a_folder_or_a_list_of_one_series_files(tmp_path):
    CLEAN["cpi"].rename("value").to_csv(tmp_path / "cpi.csv")
    CLEAN["gap"][:20].to_csv(tmp_path / "old.csv")
    CLEAN["gap"][15:].to_csv(tmp_path / "recent.csv")
    files = sorted(tmp_path.iterdir())
    for name in ("README.txt", "notes.txt", "~$cpi.xlsx", "config.yaml"):
        (tmp_path / name).write_text("Not data")
    assert_clean(read(tmp_path))
    assert_clean(read(files))
    (CLEAN["gap"] + 1).to_csv(tmp_path / "recent.csv")
    with pytest.raises(RegimecastError, match=r"gap appears in both old\.csv and recent\.csv.*1998-11-01"):
        read(tmp_path)


def test_a_rare_character_does_not_turn_utf_8_into_windows_1252(read_text):
    assert_clean(read_text(LONG.to_csv(index=False).replace(",-", ",\u2212")))


def test_sheets_of_one_series_give_its_finest_frequency(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx", engine="xlsxwriter") as book:
        CLEAN.resample("QS").mean().to_excel(book, sheet_name="Quarterly")
        CLEAN.to_excel(book, sheet_name="Monthly")
    observations = read(tmp_path / "book.xlsx")
    assert_clean(observations)
    assert "Not taken from book.xlsx, sheet Quarterly" in observations.notes[0]


def save_database(path, levels):
    codes = pd.DataFrame(5, ["Transform:"], levels.columns)
    pd.concat([codes, levels.set_axis(levels.index.strftime("%m/%d/%Y"))]).to_csv(path, index_label="sasdate")


@pytest.mark.parametrize("n_vintages", [1, 2])
def test_monthly_and_quarterly_databases_beside_a_plain_file(tmp_path, n_vintages):
    quarterly = CLEAN.resample("QS").mean().assign(gdp=lambda table: table["cpi"] * 2)
    for back in range(n_vintages):
        save_database(tmp_path / f"2001-0{5 - back}-md.csv", CLEAN[: 30 - back] + back)
        save_database(tmp_path / f"2001-0{8 - 3 * back}-qd.csv", quarterly[: 11 - back] + back)
    CLEAN["gap"].rename("own").to_csv(tmp_path / "own.csv")
    observations = read(tmp_path)
    assert_clean(
        observations, pd.concat([CLEAN, quarterly["gdp"], CLEAN["gap"].rename("own")], axis=1, sort=True)
    )
    releases = {name: len(series.releases) for name, series in observations.series.items()}
    assert releases == dict.fromkeys(["cpi", "gap", "gdp"], 2 * (n_vintages - 1)) | {"own": 0}
    assert "cpi and gap" in observations.notes[-1]


def test_vintages_and_a_plain_series_of_their_frequency_are_not_mixed(tmp_path):
    for month in (4, 5):
        save_database(tmp_path / f"2001-0{month}.csv", CLEAN[: 25 + month])
    CLEAN["gap"].to_csv(tmp_path / "own.csv")
    with pytest.raises(RegimecastError, match=r"gap appears in both the vintages from 2001-04\.csv and own"):
        read(tmp_path)
