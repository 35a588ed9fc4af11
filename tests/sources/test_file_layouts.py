"""Where a file puts its dates, names and values."""

import numpy as np
import pandas as pd
import pytest
from clean_table import BODY, CLEAN, DATES, GAP, HEAD, LONG, TEXT, assert_clean, lines


def respelled(number, separator=","):
    return CLEAN.map(number).to_csv(sep=separator)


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
    "spaces under a commented header": "# " + TEXT.replace(",", " "),
    "spaces under an indented header": CLEAN.to_string(),
    "semicolons with padding": TEXT.replace(",", ";   "),
    "tabs after dates with commas": CLEAN.set_axis(DATES.strftime("%b %d, %Y")).to_csv(sep="\t"),
    "values between the year and the month": CLEAN.assign(Year=DATES.year, Month=DATES.month)[
        ["Year", "cpi", "Month", "gap"]
    ].to_csv(index=False),
    "a number beside a title's date": "2024-01-05,3\n\n" + TEXT,
    "a few dates before the periods": CLEAN.reset_index(names="when")
    .set_axis([*DATES[:4].date, *[""] * 26])
    .to_csv(),
    "sideways with dates under the values": CLEAN.assign(date=DATES).T.to_csv(header=False),
    "sideways with dates as numbers": CLEAN.set_axis(DATES.strftime("%Y%m")).T.to_csv(),
    "long": LONG.to_csv(index=False),
    "long with row numbers": LONG.to_csv(),
    "long with other names": LONG.set_axis(["when", "what", "amount"], axis=1).to_csv(index=False),
    "long with a mistyped id": LONG.to_csv(index=False).replace(",cpi,", ",CPI.,", 1),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_clean_table(read_text, layout):
    assert_clean(read_text(LAYOUTS[layout]))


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


def test_spaces_may_leave_the_last_column_blank(read_text):
    ragged = CLEAN.assign(gap=GAP[:-2])
    assert_clean(read_text(ragged.reset_index().to_string(na_rep="", index=False)), ragged)


def test_alfred_columns_become_vintages(read_text):
    text = "DATE,X_20240305,X_20240205\n2023-12-01,1.5,1\n2024-01-01,2,2\n2024-02-01,3,.\n"
    series = read_text(text).series["X"]
    assert list(series.known_on().values) == [1.5, 2, 3]
    assert list(series.known_on(np.datetime64("2024-03-04")).values) == [1, 2]


@pytest.mark.parametrize("name", ["series", "variable"])
def test_a_column_of_values_named_like_an_id_is_a_series(read_text, name):
    rows = "".join(f"2020-{month:02d}-01,{month * 1.7},{month**2}\n" for month in range(1, 13))
    assert list(read_text(f"date,{name},other\n{rows}").series) == [name, "other"]


def test_a_short_series_in_a_long_table_is_told_apart(read_text):
    table = pd.concat([LONG.assign(unique_id=LONG["unique_id"] + str(n), kind="raw") for n in range(5)])
    table = pd.concat([table, table[:30].assign(kind="adjusted", y=1.5)])
    series = read_text(table.to_csv(index=False)).series
    assert list(series["cpi0_raw"].values) == list(CLEAN["cpi"])
    assert set(series["cpi0_adjusted"].values) == {1.5}


def test_one_quarter_written_as_a_day_does_not_oust_the_others(read_text):
    quarters = pd.period_range("1998Q1", periods=30, freq="Q")
    text = CLEAN.set_axis([*quarters[:-1].astype(str), "2005-04-01"]).to_csv()
    assert_clean(read_text(text), CLEAN.set_axis(quarters.to_timestamp()))


@pytest.mark.parametrize("seed", range(40))
def test_labels_notes_and_longer_periods_change_no_value(read_text, seed):
    rng = np.random.default_rng(seed)

    def some(*rows):
        return [rows[index] for index in rng.permutation(len(rows))[: rng.integers(len(rows) + 1)]]

    form = rng.choice(["%Y-%m", "%b %Y", "%YM%m", "%Y-%m-%d"])
    body = [[day.strftime(form), *values] for day, values in CLEAN.iterrows()]
    body += some(["1999", 9.5, 9.5], ["1999-Q2", 9.5, 9.5], ["2000 S1", 9.5, 9.5], ["2000M13", 9.5, 9.5])
    labels = some(["Unit", "Index", "%"], ["Decimals", 2, 2], ["Updated", "2001-05-02", "2001-05-03"])
    labels.insert(rng.integers(len(labels) + 1), ["Series ID", "cpi", "gap"])
    table = pd.DataFrame([*labels, *(body[index] for index in rng.permutation(len(body)))])
    delimiter = rng.choice(list(",;\t|"))
    text = (table.T if rng.integers(2) else table).to_csv(sep=delimiter, index=False, header=False)
    assert_clean(read_text(lines(*some("Prices, monthly", "Table 4"), text, *some("Source: an office"))))
