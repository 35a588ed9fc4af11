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
