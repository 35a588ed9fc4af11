"""Sheets and members that hold no series, cell formats, and places in a sheet."""

import zipfile

import pandas as pd
import pytest
from clean_table import CLEAN, CPI, DATES, GAP, as_text, assert_clean, dated, save_book
from data_helpers import read

from regimecast.errors import RegimecastError


def test_an_index_sheet_is_no_table(tmp_path):
    starts = pd.date_range("1990", periods=8, freq="YS").strftime("%Y-%m-%d")
    index = [["Item", "Series ID", "Series Start", "Series End", "No. Obs."]]
    index += [[f"Item {n}", f"A{n}X", start, "2001-04-01", 30 + n] for n, start in enumerate(starts)]
    data = [["", "Prices ; All ;", "Gap ; All ;"], ["No. Obs", 30, 30], ["Series ID", "cpi", "gap"]]
    found = read(save_book(tmp_path / "book.xlsx", Index=index, Data=data + dated("%Y-%m-%d", CPI, GAP)))
    assert_clean(found)
    assert "sheet Index" in found.passed_over[0]


def test_a_member_of_an_archive_that_only_describes_the_series(tmp_path):
    with zipfile.ZipFile(tmp_path / "series.zip", "w") as archive:
        archive.writestr("about.csv", "idBank;Mise à jour;Base\n001759970;15/05/2001 08:45;1998\n")
        archive.writestr("values.csv", CLEAN.to_csv(sep=";"))
    assert_clean(read(tmp_path / "series.zip"))


@pytest.mark.parametrize("form", ["0.00%", "0.0%", "#,##0.000 %;[Red]-0.0%"])
@pytest.mark.parametrize("sideways", [False, True])
def test_a_percent_format_gives_what_the_sheet_shows(tmp_path, form, sideways):
    literal = [(value, '0.0"%"') for value in CPI]
    rows = [["date", "cpi", "gap"], *dated("%Y-%m", literal, [(value / 100, form) for value in GAP])]
    rows = list(zip(*rows, strict=True)) if sideways else rows
    found = read(save_book(tmp_path / "book.xlsx", Notes=[["About"], [("", form)]], Data=rows))
    assert_clean(found)
    assert found.series["gap"].info.units == "Percent"


def test_a_percent_format_on_part_of_a_series_is_refused(tmp_path):
    rows = [["date", "gap"], *dated("%Y-%m", [*((value / 100, "0%") for value in GAP[:-1]), 5.25])]
    with pytest.raises(RegimecastError, match=r"row 31: '5\.25' under gap is not in the unit"):
        read(save_book(tmp_path / "book.xlsx", Data=rows))


def test_a_fault_in_a_sideways_table_is_cited_where_it_stands(tmp_path, read_text):
    rows = [["Title"], ["name", *DATES.strftime("%Y-%m")], ["cpi", *CPI], ["gap", *GAP[:-1], "oops"]]
    with pytest.raises(RegimecastError, match="line 4, column 31: 'oops'"):
        read_text(as_text(rows))
    with pytest.raises(RegimecastError, match="row 4, column AE: 'oops'"):
        read(save_book(tmp_path / "book.xlsx", Data=rows))
