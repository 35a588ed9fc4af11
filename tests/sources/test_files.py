import gzip
import zipfile
from datetime import date

import numpy as np
import pandas as pd
import pytest
from data_helpers import read

from regimecast.errors import RegimecastError
from regimecast.sources import grids

DATES = pd.date_range("1998-11-01", periods=30, freq="MS", name="date")
CLEAN = pd.DataFrame({"cpi": 1200.25 + 7.5 * np.arange(30), "gap": np.arange(30) / 4 - 2}, DATES)
TEXT = CLEAN.to_csv(lineterminator="\n")
HEAD, *BODY = TEXT.splitlines()


@pytest.fixture
def read_text(tmp_path):
    def read_text(text, encoding="utf-8", **options):
        (tmp_path / "panel.csv").write_bytes(text.encode(encoding))
        return read(tmp_path / "panel.csv", **options)

    return read_text


def assert_clean(observations, expected=CLEAN):
    frame = observations.to_frame()
    assert list(frame) == list(expected)
    assert list(frame.index) == list(expected.index)
    np.testing.assert_allclose(frame, expected)


def lines(*rows):
    return "\n".join(rows) + "\n"


def respelled(number, separator=","):
    return CLEAN.map(number).to_csv(sep=separator)


LONG = CLEAN.rename_axis("ds").reset_index().melt("ds", var_name="unique_id", value_name="y")
LAYOUTS = {
    "plain": TEXT,
    "windows": TEXT.replace("\n", "\r\n"),
    "old mac": TEXT.replace("\n", "\r"),
    "tabs": TEXT.replace(",", "\t"),
    "pipes": TEXT.replace(",", "|"),
    "spaces": TEXT.replace(",", " , "),
    "quoted": CLEAN.to_csv(quoting=1),
    "semicolons and decimal commas": CLEAN.to_csv(sep=";", decimal=","),
    "quoted decimal commas": CLEAN.to_csv(decimal=","),
    "sep line": "sep=;\n" + TEXT.replace(",", ";"),
    "thousands": respelled("{:,}".format),
    "thousands points": respelled(lambda x: f"{x:,}".translate({44: ".", 46: ","}), ";"),
    "accountants": respelled(lambda x: f"${x:,}" if x >= 0 else f"({-x})"),
    "typographic minus": TEXT.replace(",-", ",\u2212"),
    "footnote": TEXT.rstrip() + "(P)\n",
    "title": "Prices, monthly\nExported,2024-01-05\n\n" + TEXT,
    "dated title": "2024-01-05,final\n" + TEXT,
    "groups and units": lines(",Prices,", HEAD, ",Index,Points", *BODY),
    "totals and footer": lines(HEAD, *BODY, ",,", "Total,9,9", "Source: an office"),
    "trailing separator": TEXT.replace("\n", ",\n"),
    "newest first": lines(HEAD, *BODY[::-1]),
    "repeated rows and header": lines(HEAD, *BODY[:20], HEAD, *BODY[15:]),
    "row numbers": CLEAN.reset_index().to_csv(),
    "named row numbers": CLEAN.reset_index().to_csv(index_label="obs"),
    "unnamed dates": CLEAN.to_csv(index_label=""),
    "dates last": CLEAN.assign(when=DATES).to_csv(index=False),
    "text column": CLEAN.assign(country="US").to_csv(),
    "year and month": CLEAN.assign(Year=DATES.year, Month=DATES.month).to_csv(index=False),
    "year written once": CLEAN.assign(
        Year=DATES.year.where(~DATES.year.duplicated(), ""), Month=DATES.strftime("%b")
    ).to_csv(index=False),
    "release dates first": CLEAN.reset_index(names="Covers")
    .set_axis(DATES.shift(1).rename("Released"))
    .to_csv(),
    "stray NUL": CLEAN.assign(country="U\0S").to_csv(),
    "raised footnote": TEXT.replace("1207.75", "1207.75²").replace(",-1.0", ",-1¹"),
    "provisional month": TEXT.replace("2001-04-01", "Apr 2001 (p)"),
    "remark among the rows": lines(
        HEAD, *BODY[:20], "Break,new basket,new method", "# checked,1,2", *BODY[20:]
    ),
    "header and units on each page": lines(
        *(HEAD, ",Index,Points", *BODY[:20]), HEAD, ",Index,Points", *BODY[20:]
    ),
    "same dates twice": CLEAN.assign(again=DATES)[["cpi", "again", "gap"]].to_csv(),
    "sideways with units": CLEAN.T.assign(unit=["Index", "%"])
    .set_index("unit", append=True)
    .rename_axis(["name", "unit"])
    .to_csv(),
    "sideways": CLEAN.T.to_csv(),
    "spaces only": TEXT.replace(",", "   "),
    "long": LONG.to_csv(index=False),
    "long with row numbers": LONG.to_csv(),
    "long with other names": LONG.set_axis(["when", "what", "amount"], axis=1).to_csv(index=False),
    "long with a mistyped id": LONG.to_csv(index=False).replace(",cpi,", ",CPI.,", 1),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_clean_table(read_text, layout):
    assert_clean(read_text(LAYOUTS[layout]))


@pytest.mark.parametrize(
    "form",
    [
        "%Y/%m",
        "%Y-%m",
        "%YM%m",
        "%Y%m",
        "%Y%m%d",
        "%m/%d/%Y",
        "%d/%m/%Y",
        "%d.%m.%Y",
        "%m/%d/%y",
        "%d/%m/%y",
        "%y/%m/%d",
        "%Y.%m",
        "%m.%Y",
        "%b-%y",
        "%B %Y",
        "%Y %b",
        "%Y-%b-%d",
        "%m/%Y",
        "%d %b %Y",
        "%b %d, %Y",
        "%A, %B %d, %Y",
        "%Y-%m-%d 00:00:00",
        "%Y-%m-%dT00:00:00Z",
    ],
)
def test_every_date_form_gives_the_same_dates(read_text, form):
    assert_clean(read_text(CLEAN.set_axis(DATES.strftime(form)).to_csv()))


def test_a_row_for_each_year_and_a_column_for_each_month(read_text):
    table = CLEAN["cpi"].groupby([DATES.year.rename("Year"), DATES.strftime("%b")]).first().unstack()
    text = "Series Id:,X\n\n" + table.assign(HALF1=1).to_csv()
    assert_clean(read_text(text), CLEAN[["cpi"]].set_axis(["value"], axis=1))


def test_a_long_table_with_two_id_columns(read_text):
    table = pd.concat([LONG.assign(country="DE"), LONG.assign(country="FR", y=LONG["y"] + 1)])
    expected = pd.concat([CLEAN.add_suffix("_DE"), (CLEAN + 1).add_suffix("_FR")], axis=1)
    assert_clean(read_text(table.to_csv(index=False)), expected)


def test_well_known_ids_get_titles(read_text):
    series = read_text(TEXT.replace("cpi", "UNRATE").replace("gap", "RPI")).series
    assert [one.info.title for one in series.values()] == ["Unemployment rate", ""]


def test_spreadsheet_serial_dates(read_text):
    assert_clean(read_text(CLEAN.set_axis((DATES - pd.Timestamp("1899-12-30")).days).to_csv()))


@pytest.mark.parametrize("form", ["%YQ%q", "%Y-Q%q", "%Y-Q0%q", "Q%q %Y", "%qQ%y"])
def test_quarters(read_text, form):
    quarters = pd.period_range("1998Q1", periods=30, freq="Q")
    assert_clean(
        read_text(CLEAN.set_axis(quarters.strftime(form)).to_csv()), CLEAN.set_axis(quarters.to_timestamp())
    )


def test_two_digit_years_follow_the_rows_over_a_century(read_text):
    months = pd.date_range("1913-01-01", "2024-12-01", freq="MS")
    table = pd.DataFrame({"cpi": np.arange(len(months)) + 0.5}, months)
    assert_clean(read_text(table.set_axis(months.strftime("%m/%d/%y")).to_csv()), table)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_names_survive_each_encoding(read_text, encoding):
    assert list(read_text(TEXT.replace("cpi", "Chômage €"), encoding).series) == ["Chômage €", "gap"]


@pytest.mark.parametrize("mark", [".", "", "NA", "n/a", "#N/A", "..", "-", "NaN"])
def test_marks_of_a_missing_value(read_text, mark):
    frame = read_text(TEXT.replace("1207.75", mark)).to_frame()
    assert list(frame.index[frame["cpi"].isna()]) == [DATES[1]]


def test_percent_signs_mark_a_rate(read_text):
    observations = read_text(CLEAN.assign(gap=CLEAN["gap"].map("{}%".format)).to_csv())
    assert_clean(observations)
    assert observations.series["gap"].info.units == "Percent"


def side_by_side(header, first, second, form="%Y-%m-%d"):
    """Two series, each with dates of its own, as a terminal's export has them."""
    parts = [one.set_axis(one.index.strftime(form)).reset_index() for one in (first, second)]
    return pd.concat(parts, axis=1).to_csv(index=False, header=header.split(","))


CPI, GAP = CLEAN["cpi"], CLEAN["gap"]
SIDE_BY_SIDE = {
    "second is short": side_by_side("date,cpi,date,gap", CPI, GAP[20:]),
    "first is short": side_by_side("date,cpi,date,gap", CPI[20:], GAP),
    "gap in the middle": side_by_side("date,cpi,date,gap", CPI, GAP.mask(GAP == 1.75).shift(2, "MS")),
    "only the second is named as dates": side_by_side("when,cpi,date,gap", CPI, GAP.shift(2, "MS")),
    "dates as numbers": side_by_side("date,cpi,date,gap", CPI, GAP.shift(2, "MS"), "%Y%m"),
}


@pytest.mark.parametrize("layout", SIDE_BY_SIDE)
def test_values_never_take_the_dates_of_the_table_beside_them(read_text, layout):
    with pytest.raises(RegimecastError, match="has other dates in column"):
        read_text(SIDE_BY_SIDE[layout])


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


def test_october_as_a_number_has_lost_its_zero(read_text):
    assert_clean(read_text(CLEAN.set_axis(DATES.strftime("%Y.%m").astype(float)).to_csv()))


def test_spaces_may_leave_the_last_column_blank(read_text):
    ragged = CLEAN.assign(gap=GAP[:-2])
    assert_clean(read_text(ragged.reset_index().to_string(na_rep="", index=False)), ragged)


def test_two_digit_years_in_rows_prepared_for_years_to_come(read_text):
    months = pd.date_range("2015-01-01", f"{date.today().year + 4}-12-01", freq="MS")
    table = pd.DataFrame({"cpi": np.arange(len(months)) + 0.5}, months)
    waiting = table[:"2019"].reindex(months)
    assert_clean(read_text(waiting.set_axis(months.strftime("%b-%y")).to_csv()), table[:"2019"])
    with pytest.raises(RegimecastError, match=f"may be in {months.year[-1] - 100} or {months.year[-1]}"):
        read_text(table.set_axis(months.strftime("%b-%y")).to_csv())


def test_dates_that_a_spreadsheet_has_half_swapped(read_text):
    days = pd.bdate_range("2019-01-01", "2019-12-31")
    table = pd.DataFrame({"oil": np.arange(len(days)) + 0.5}, days)

    def with_early_days_as(form):
        return table.set_axis(
            np.where(days.day > 12, days.strftime("%d/%m/%Y"), days.strftime(form))
        ).to_csv()

    assert_clean(read_text(with_early_days_as("%Y-%m-%d")), table)
    with pytest.raises(RegimecastError, match="line 3: '2019-02-01' seems to have had its day and month"):
        read_text(with_early_days_as("%Y-%d-%m"))


def test_a_typed_thousands_point_among_a_workbooks_numbers(tmp_path):
    claims = pd.DataFrame({"claims": [*range(1000, 1029), "1.029"]}, DATES)
    claims.to_excel(tmp_path / "book.xlsx", engine="xlsxwriter")
    with pytest.raises(RegimecastError, match=r"row 31: '1\.029' under claims may hold"):
        read(tmp_path / "book.xlsx")


REFUSED = {
    r"UTF-16 with a byte order mark": "\0".join(TEXT),
    r"name it series": lines("date,what,x", *(f"{day},cpi,1" for day in DATES), "1998-11-01,gap,2"),
    r"line 22 starts a second table": lines("when,cpi,gap", *BODY[:20], "when,gap,cpi", *BODY[20:]),
    r"line 3: '########' is not a date": TEXT.replace("1998-12-01", "########"),
    r"line 3: '#REF!' is not a date": TEXT.replace("1998-12-01", "#REF!"),
    r"line 32 has a cell too many, and 1,425 may be one": lines(HEAD, *BODY, "2001-05-01,1,425,"),
    r"line 2 leaves a column blank": CLEAN.assign(cpi=CPI[2:])
    .reset_index()
    .to_string(na_rep="", index=False),
    r"line 3: '1207.-' under cpi is not a number": TEXT.replace("1207.75", "1207.-"),
    r"count days from 1970": CLEAN.set_axis((DATES - pd.Timestamp("1970")).days).to_csv(),
    r"line 4: '1' is not a date": "Year,Month,x\n2019,11,1\n,12,2\n,1,3\n2020,2,4\n2020,3,5\n2020,4,6\n",
    r"line 32: cpi is 1 on 1998-11-01, but 1200.25 in row 2": lines(HEAD, *BODY, "1998-11-01,1,-2.0"),
    r"line 3: '12o7.75' under cpi is not a number": TEXT.replace("1207.75", "12o7.75"),
    r"line 3: 'inf' under cpi": TEXT.replace("1207.75", "inf"),
    r"line 3: '1.2K' under cpi is not in the unit": TEXT.replace("1207.75", "1.2K"),
    r"line 3: '1998-13-01' is no valid date": TEXT.replace("1998-12-01", "1998-13-01"),
    r"line 2: '1998-1x-01' is not a date": TEXT.replace("1998-11-01", "1998-1x-01"),
    r"line 31: '2201-04-01' is over ten years": TEXT.replace("2001-04-01", "2201-04-01"),
    r"'01/02/2024' may have the day or the month first": "date,x\n01/02/2024,1.5\n02/03/2024,2\n",
    r"'01/13/2024' is no valid date with the day": "date,x\n13/01/2024,1\n14/01/2024,2\n01/13/2024,3\n",
    r"may be a month or a quarter": lines(
        "t,x", *(f"{y}-{q},1" for y in range(2000, 2005) for q in range(1, 5))
    ),
    r"'208.000' under x may hold a decimal mark": "date;x\n2024-01-01;208.000\n2024-02-01;209.000\n",
    r"column without a header": TEXT.replace("1207.75", "1,207.75"),
    r"cpi appears twice in panel.csv": TEXT.replace("gap", "cpi"),
    r"starts a second table": lines(HEAD, *BODY[:20], "date,gap,cpi", *BODY[20:]),
    r"quotation mark is never closed": TEXT.replace("1207.75", '"1207.75'),
    r"transform code '9'": lines(HEAD, "Transform:,5,9", *BODY),
    r"other dates in column 3": CLEAN.assign(later=DATES.shift(2))[["cpi", "later", "gap"]].to_csv(),
    r"'-1,750' under gap seems to use another decimal": TEXT.replace(",", ";").replace("-1.75", "-1,750"),
    r"line 2: '' is not a date": TEXT.replace("1998-11-01", ""),
    r"line 3: '-999' under gap seems to stand for a missing": TEXT.replace("-1.75", "-999"),
    r"start of the next month": CLEAN.tz_localize("Asia/Tokyo").tz_convert("UTC").to_csv(),
    r"is empty": "",
    r"no column of dates": HEAD,
    r"has no column of dates": CLEAN.to_csv(index=False),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_doubtful_file_is_refused_by_name(read_text, message):
    with pytest.raises(RegimecastError, match=message):
        read_text(REFUSED[message])


def test_nines_among_values_of_their_size_are_values(read_text):
    swings = CLEAN.assign(gap=np.linspace(-999, 900, 30))
    assert_clean(read_text(swings.to_csv()), swings)


def test_a_month_end_at_its_last_second_stays_in_its_month(read_text):
    ends = CLEAN.set_axis(DATES + pd.offsets.MonthEnd())
    assert_clean(read_text(ends.to_csv(date_format="%Y-%m-%dT23:59:59Z")), ends)


def test_settings_settle_what_a_file_leaves_open(read_text):
    text = "date;x\n01/02/2024;208.000\n02/03/2024;209.000\n"
    german = read_text(text, day_first=True, decimal="comma").to_frame()["x"]
    american = read_text(text, day_first=False, decimal="point").to_frame()["x"]
    assert german[pd.Timestamp("2024-02-01")] == 208_000
    assert american[pd.Timestamp("2024-01-02")] == 208


def test_a_fault_in_a_column_that_is_not_used_does_no_harm(read_text):
    assert len(read_text(TEXT.replace("1207.75", "oops"), series={"gap": {}}).series["gap"].dates) == 30


def test_a_column_that_is_mostly_text_is_named(read_text):
    text = CLEAN.assign(odd=["1.5"] * 5 + ["tbd"] * 25).to_csv()
    assert read_text(text).notes == ("odd in panel.csv is mostly text, and is not used.",)
    with pytest.raises(RegimecastError, match="line 7: 'tbd' under odd"):
        read_text(text, series={"odd": {}})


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


def test_alfred_columns_become_vintages(read_text):
    text = "DATE,X_20240305,X_20240205\n2023-12-01,1.5,1\n2024-01-01,2,2\n2024-02-01,3,.\n"
    series = read_text(text).series["X"]
    assert list(series.known_on().values) == [1.5, 2, 3]
    assert list(series.known_on(np.datetime64("2024-03-04")).values) == [1, 2]


def test_the_month_in_progress_is_not_used(read_text):
    months = pd.period_range(end=date.today(), periods=30, freq="M")
    observations = read_text(CLEAN.set_axis(months).to_csv())
    assert len(observations.to_frame()) == 29
    assert str(months[-1]) in observations.notes[0]


@pytest.mark.parametrize(("last_day", "months"), [("2022-05-19", 16), ("2022-05-31", 17)])
def test_a_mean_over_part_of_a_month_is_not_used(read_text, last_day, months):
    days = pd.date_range("2021-01-01", last_day)
    rate = pd.Series(np.random.default_rng(0).integers(1, 500, len(days)) / 100, days, name="DFF")
    assert len(read_text(rate.resample("MS").mean().to_csv()).to_frame()) == months


@pytest.mark.parametrize(
    ("limit", "unit"), [("MAX_BYTES", "bytes"), ("MAX_ROWS", "rows"), ("MAX_CELLS", "cells")]
)
def test_limits_on_size(read_text, monkeypatch, limit, unit):
    monkeypatch.setattr(grids, limit, 20)
    with pytest.raises(RegimecastError, match=f"more than 20 {unit}"):
        read_text(TEXT)


def test_limit_on_series(read_text):
    with pytest.raises(RegimecastError, match="more than 2,000 series"):
        read_text(pd.DataFrame(np.ones((3, 2001)), DATES[:3]).add_prefix("s").to_csv())


def test_a_missing_file_is_never_replaced_by_the_sample(tmp_path):
    with pytest.raises(RegimecastError, match="no file or folder"):
        read(tmp_path / "gone.csv")


@pytest.mark.parametrize("name", ["series", "variable"])
def test_a_column_of_values_named_like_an_id_is_a_series(read_text, name):
    rows = "".join(f"2020-{month:02d}-01,{month * 1.7},{month**2}\n" for month in range(1, 13))
    assert list(read_text(f"date,{name},other\n{rows}").series) == [name, "other"]
