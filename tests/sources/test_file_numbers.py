"""How files write numbers and missing values."""

import numpy as np
import pandas as pd
import pytest
from clean_table import CLEAN, DATES, TEXT, assert_clean
from data_helpers import read

from regimecast.errors import RegimecastError


@pytest.mark.parametrize("mark", [".", "", "NA", "n/a", "#N/A", "..", "-", "NaN"])
def test_marks_of_a_missing_value(read_text, mark):
    frame = read_text(TEXT.replace("1207.75", mark)).to_frame()
    assert list(frame.index[frame["cpi"].isna()]) == [DATES[1]]


def test_percent_signs_mark_a_rate(read_text):
    observations = read_text(CLEAN.assign(gap=CLEAN["gap"].map("{}%".format)).to_csv())
    assert_clean(observations)
    assert observations.series["gap"].info.units == "Percent"


@pytest.mark.parametrize(
    ("delimiter", "mark", "decimal"), [(",", ".", "comma"), ("\t", ".", "comma"), (";", ",", "point")]
)
def test_a_series_that_passes_a_thousand_does_not_fall_to_one(read_text, delimiter, mark, decimal):
    claims = pd.DataFrame({"claims": 951 + 3 * np.arange(30)}, DATES)
    text = claims.map(lambda value: f"{value:,}".replace(",", mark)).to_csv(sep=delimiter)
    with pytest.raises(RegimecastError, match=r"line 19: '1.002' under claims may hold"):
        read_text(text)
    assert_clean(read_text(text, decimal=decimal), claims)


def test_three_decimals_over_a_wide_range_are_decimals(read_text):
    prices = pd.DataFrame({"prices": np.geomspace(1.234, 500, 30).round(3)}, DATES)
    assert_clean(read_text(prices.to_csv(float_format="%.3f")), prices)


def test_one_series_with_semicolons_and_decimal_commas(read_text):
    text = CLEAN[["cpi"]].map(lambda value: f"{value:,}".translate({44: " ", 46: ","})).to_csv(sep=";")
    assert_clean(read_text(text), CLEAN[["cpi"]])


def test_a_point_for_a_missing_value_is_no_doubtful_mark(read_text):
    assert list(read_text("date;x\n2024-01-01;208\n2024-02-01;.\n").series["x"].values) == [208]


def test_a_typed_thousands_point_among_a_workbooks_numbers(tmp_path):
    claims = pd.DataFrame({"claims": [*range(1000, 1029), "1.029"]}, DATES)
    claims.to_excel(tmp_path / "book.xlsx", engine="xlsxwriter")
    with pytest.raises(RegimecastError, match=r"row 31: '1\.029' under claims may hold"):
        read(tmp_path / "book.xlsx")


def test_nines_among_values_of_their_size_are_values(read_text):
    swings = CLEAN.assign(gap=np.linspace(-999, 900, 30))
    assert_clean(read_text(swings.to_csv()), swings)


def test_a_fault_in_a_column_that_is_not_used_does_no_harm(read_text):
    assert len(read_text(TEXT.replace("1207.75", "oops"), series={"gap": {}}).series["gap"].dates) == 30


def test_a_column_that_is_mostly_text_is_named(read_text):
    text = CLEAN.assign(odd=["1.5"] * 5 + ["tbd"] * 25).to_csv()
    assert read_text(text).notes == ("odd in panel.csv is mostly text, and is not used.",)
    with pytest.raises(RegimecastError, match="line 7: 'tbd' under odd"):
        read_text(text, series={"odd": {}})
