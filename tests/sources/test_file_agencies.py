"""Made-up values, laid out as statistical offices, central banks and data vendors lay theirs out."""

import pandas as pd
import pytest
from clean_table import CLEAN, CPI, DATES, GAP, as_text, assert_clean, dated, save_book
from data_helpers import read

from regimecast.errors import RegimecastError

MONTHS = list(DATES.strftime("%Y-%m"))
QUARTERS = pd.period_range("1998Q3", periods=30, freq="Q")
RATE = GAP + 3


def interleave(*columns):
    return [cell for cells in zip(*columns, strict=True) for cell in cells]


BLANKS = [""] * len(DATES)
FLAGS = ["", "E", ""] * 10

# Each case has its rows, and each series' values and units.
CASES = {
    "units above the header": (
        [
            ["Series Description", "Prices, all items", "Yield at ten years, quoted on investment basis"],
            ["Unit:", "Index:_1982_100", "Percent:_Per_Year"],
            ["Multiplier:", 1, 1],
            ["Currency:", "NA", "NA"],
            ["Unique Identifier: ", "Z1/Z1/P_N.M", "Z1/Z1/Y_N.M"],
            ["Time Period", "P_N.M", "Y_N.M"],
            ["1998-10", "ND", "NC"],
            *dated("%Y-%m", CPI, RATE),
        ],
        {"P_N.M": (CPI, "Index 1982 100"), "Y_N.M": (RATE, "Percent Per Year")},
    ),
    "ids under blank rows and dates of release": (
        [
            ["Z9 MONEY MARKET"],
            ["Title", "Cash rate", "Turnover"],
            ["Description", "Cash rate; monthly average", "Turnover; total"],
            ["Frequency", "Monthly", "Monthly"],
            ["Units", "Per cent", "$m"],
            [],
            [],
            ["Publication date", "02-May-2001", "03-May-2001"],
            ["Series ID", "ZCASH", "ZTURN"],
            *dated("%d-%b-%Y", RATE, CPI),
        ],
        {"ZCASH": (RATE, "Per cent"), "ZTURN": (CPI, "$m")},
    ),
    "years and quarters over the months": (
        [
            ["Title", "Jobless rate (aged 16 and over): %"],
            ["CDID", "ZZ9X"],
            ["Source dataset ID", "LMS"],
            ["PreUnit", ""],
            ["Unit", ""],
            ["Release date", "15-05-2001"],
            ["Next release", "12 June 2001"],
            ["Important notes", ""],
            *([year, 9.5] for year in range(1950, 2001)),
            *([f"2000 Q{quarter}", 9.5] for quarter in range(1, 5)),
            *dated("%Y %b", RATE),
        ],
        {"ZZ9X": (RATE, "Percent")},
    ),
    "attributes under the names": (
        [
            ["", "BB.M.Y10", "BB.M.Y10_FLAGS"],
            ["", "Yields on listed securities / ten years / monthly data", ""],
            ["Decimals", 2, ""],
            ["Time format code", "P1M", ""],
            ["category", "ZRZS", ""],
            ["unit", "PROZENT", ""],
            ["unit multiplier", "One", ""],
            ["last update", "2001-05-02 12:29:00", ""],
            ["1998-10", ".", "No value available"],
            *dated("%Y-%m", RATE, ""),
            ["", "General: from 1999, a new method.", ""],
        ],
        {"BB.M.Y10": (RATE, "Percent")},
    ),
    "a numeric id under the name": (
        [
            ["Libellé", "Indice des prix", "Codes"],
            ["idBank", "001759970", ""],
            ["Dernière mise à jour", "15/05/2001 08:45", ""],
            ["Période", "", ""],
            *dated("%Y-%m", CPI, "A")[::-1],
        ],
        {"Indice des prix": (CPI, "")},
    ),
    "prose with commas, then a yearly table": (
        [
            ["Made from the 200104 database. Portfolios are formed monthly", " by size", " and by return."],
            ["Missing data are shown by -99.99 or -999."],
            [],
            ["", "Mom   "],
            *dated("%Y%m", GAP),
            [],
            ["Annual Factors:"],
            ["January-December"],
            ["", "Mom"],
            ["  1999", 12.5],
            ["  2000", -3.5],
            [],
            ["Copyright Nobody", 2001],
        ],
        {"Mom": (GAP, "")},
    ),
    "names stacked over rows": (
        [
            ["Market data"],
            ["", "Stock", "", "", "Real", ""],
            ["", "Comp.", "Date", "Real", "Total", ""],
            ["Date", "P", "Fraction", "Price", "Price", ""],
            *dated("%Y.%m", CPI, DATES.year + (DATES.month - 0.5) / 12, CPI + 1, CPI + 2),
            ["", "April's price is the 3rd's close", "", "April estimated"],
        ],
        {"P": (CPI, ""), "Real Price": (CPI + 1, ""), "Total Price": (CPI + 2, "")},
    ),
    "names on the steps of a hierarchy": (
        [
            ["Indices"],
            [],
            ["", "Total", "", ""],
            ["", "", "Energy", ""],
            ["", "", "", "Coal"],
            *dated("%YM%m", CPI, CPI + 1, CPI + 2),
        ],
        {"Total": (CPI, ""), "Energy": (CPI + 1, ""), "Coal": (CPI + 2, "")},
    ),
    "groups written once": (
        [
            ["", "North", "", "South", ""],
            ["date", "cpi", "gap", "cpi", "gap"],
            *dated("%Y-%m", CPI, GAP, CPI + 1, GAP + 1),
        ],
        {
            "North cpi": (CPI, ""),
            "North gap": (GAP, ""),
            "South cpi": (CPI + 1, ""),
            "South gap": (GAP + 1, ""),
        },
    ),
    "one field of several tickers": (
        [
            ["Start Date", "11/1/1998"],
            ["End Date", "4/30/2001"],
            [],
            ["", "AA Index", "BB Index"],
            ["", "Last Price", "Last Price"],
            ["Dates", "PX_LAST", "PX_LAST"],
            *dated("%m/%d/%Y", CPI, GAP),
        ],
        {"AA Index PX_LAST": (CPI, ""), "BB Index PX_LAST": (GAP, "")},
    ),
    "days of release among the values": (
        [
            ["Security", "AA Index"],
            ["Period", "M"],
            [],
            ["Date", "PX_LAST", "ECO_RELEASE_DT", "SURVEY"],
            *dated("%Y-%m-%d", CPI, DATES.shift(45, "D").strftime("%Y%m%d"), GAP),
        ],
        {"PX_LAST": (CPI, ""), "SURVEY": (GAP, "")},
    ),
    "days of release, some unknown, before unnamed periods": (
        [
            ["Start Date", "1998-11-01"],
            ["RELEASE_DT", "", "ACTUAL"],
            *zip(["#N/A N/A", *DATES.shift(45, "D").strftime("%Y-%m-%d")[1:]], MONTHS, CPI, strict=True),
        ],
        {"ACTUAL": (CPI, "")},
    ),
    "a unit in the corner": (
        [
            ["Data source: a bank"],
            ["", "FM.M.X"],
            ["", "Money market rate, three months"],
            ["Collection:", "Average of the period"],
            ["Period\\Unit:", "[Percent per annum]"],
            *dated("%Y%b", RATE)[::-1],
        ],
        {"FM.M.X": (RATE, "Percent per annum")},
    ),
    "sideways, with units and two frequencies": (
        [
            ["Frequency", "Area", "Unit of measure", "Decimals", "Breaks", "Series", "1999", *MONTHS],
            ["Annual", "North", "Index", 2, "", "A:N:1", 7.5],
            ["Monthly", "North", "Index", 2, "From 1 Jan 1999: new", "M:N:1", "", *CPI],
            ["Monthly", "North", "Per cent per year", 4, "", "M:N:2", "", *RATE],
        ],
        {"M:N:1": (CPI, "Index"), "M:N:2": (RATE, "Per cent per year")},
    ),
    "sideways, with flags before the values and a legend": (
        [
            ["Dataset: Monthly statistics"],
            ["Subject", "", "Long-term rates"],
            ["Unit", "", "Percentage"],
            ["Base year", "", 1995],
            ["Time", "", *interleave(DATES.strftime("%b-%Y"), BLANKS)],
            ["Country"],
            ["North", "i", *interleave(FLAGS, RATE)],
            ["South", "", *interleave(BLANKS, RATE + 1)],
            ["Data extracted on 02 May 2001 11:20 UTC"],
            ["Legend:"],
            ["E:", "", "Estimated value"],
        ],
        {"North": (RATE, "Percentage"), "South": (RATE + 1, "Percentage")},
    ),
    "sideways, with flags after the values": (
        [
            ["Last updated:", "02/05/2001 11:00"],
            ["Unit of measure", "", "Percentage of the labour force"],
            [],
            ["TIME", *interleave(MONTHS, BLANKS)],
            ["GEO (Labels)"],
            ["North", *interleave(RATE, ["p"] * 30)],
            ["South", *interleave(RATE + 1, ["", "bd", "e"] * 10)],
            [],
            ["Special value"],
            [":", "not available"],
        ],
        {
            "North": (RATE, "Percentage of the labour force"),
            "South": (RATE + 1, "Percentage of the labour force"),
        },
    ),
    "sideways, with subjects written once": (
        [
            ["Time", "", "", *MONTHS],
            ["Subject", "Country", "Unit"],
            ["Prices", "North", "Index", *CPI],
            ["", "South", "Index", *(CPI + 1)],
            ["", "West", "Index", *(CPI + 2)],
            ["Rates", "North", "Percentage", *RATE],
            ["", "South", "Percentage", *(RATE + 1)],
        ],
        {
            "Prices North": (CPI, "Index"),
            "Prices South": (CPI + 1, "Index"),
            "West": (CPI + 2, "Index"),
            "Rates North": (RATE, "Percentage"),
            "Rates South": (RATE + 1, "Percentage"),
        },
    ),
    "sideways, with years over months and names that recur": (
        [
            ["Table 2. Spending"],
            ["[Billions of dollars]"],
            ["Line", "", *DATES.year.where(~DATES.year.duplicated(), "")],
            ["", "", *DATES.strftime("%b").str.upper()],
            [1, "Exports", *CPI],
            [2, "  Goods", *(CPI + 1)],
            ["", "Addenda:"],
            [3, "Imports", *(CPI + 2)],
            [4, "  Goods", *(CPI + 3)],
            ["1. Includes the change in stocks."],
        ],
        {"Exports": (CPI, ""), "2 Goods": (CPI + 1, ""), "Imports": (CPI + 2, ""), "4 Goods": (CPI + 3, "")},
    ),
    "records with years, periods and yearly means": (
        [
            ["Series ID", "Year", "Period", "Label", "Value"],
            *(["ZZ1", day.year, f"M{day.month:02}", f"{day:%Y %b}", value] for day, value in CPI.items()),
            ["ZZ1", 1999, "M13", "1999 Annual", 5.5],
            ["ZZ2", 1999, "S01", "1999 Half1", 5.5],
        ],
        {"ZZ1": (CPI, "")},
    ),
    "wide records with units": (
        [
            [*(f"D{n}" for n in range(30)), "AREA", "UNIT", "TIME_PERIOD", "OBS_VALUE", "STATUS", "DECIMALS"],
            *([*"x" * 30, "N", "IX", month, value, "A", 2] for month, value in zip(MONTHS, CPI, strict=True)),
            *(
                [*"x" * 30, "S", "PA", month, value, "E", 1]
                for month, value in zip(MONTHS, RATE, strict=True)
            ),
        ],
        {"N": (CPI, "IX"), "S": (RATE, "Percent")},
    ),
    "a row a year, under its description": (
        [
            ["Series Id:", "ZZ1"],
            ["Type of data:", "Percent or rate"],
            [],
            ["Year", *pd.date_range("2000", periods=12, freq="MS").strftime("%b"), "Annual", "HALF1"],
            *(
                [year, *(RATE.get(f"{year}-{month:02}-01", "") for month in range(1, 13)), 9, 9]
                for year in range(1998, 2002)
            ),
        ],
        {"value": (RATE, "Percent")},
    ),
}


@pytest.mark.parametrize("form", [",", ";", "\t", "xlsx"])
@pytest.mark.parametrize("case", CASES)
def test_each_layout_gives_its_series_and_units(tmp_path, read_text, case, form):
    rows, expected = CASES[case]
    found = (
        read(save_book(tmp_path / "book.xlsx", Data=rows))
        if form == "xlsx"
        else read_text(as_text(rows, form))
    )
    assert_clean(found, pd.DataFrame({name: values for name, (values, _) in expected.items()}))
    assert [one.info.units for one in found.series.values()] == [units for _, units in expected.values()]
    assert not found.notes


@pytest.mark.parametrize(
    ("case", "title"),
    [
        ("units above the header", "Prices, all items"),
        ("ids under blank rows and dates of release", "Cash rate"),
        ("attributes under the names", "Yields on listed securities / ten years / monthly data"),
    ],
)
def test_a_series_named_by_its_code_keeps_its_title(read_text, case, title):
    assert next(iter(read_text(as_text(CASES[case][0])).series.values())).info.title == title


def test_each_series_keeps_its_own_finest_frequency(read_text):
    quarters = [
        [f"{quarter.year}-T{quarter.quarter}", 0.5, value]
        for quarter, value in zip(QUARTERS, GAP, strict=True)
    ]
    series = read_text(as_text([["", "cpi", "gdp"], *quarters, *dated("%Y-%m", CPI, "")])).series
    assert list(series["cpi"].values) == list(CPI)
    assert series["gdp"].to_pandas().to_dict() == dict(zip(QUARTERS.to_timestamp(), GAP, strict=True))


def test_keys_with_commas_and_every_flag(read_text):
    flags = ["b", "c", "d", "e", "f", "i", "n", "p", "r", "s", "u", "z", "bep", "@C", "du"] * 2
    rows = [["freq,unit,geo\\TIME_PERIOD", *MONTHS], ["M,I15,AA", *map("{} {}".format, CPI, flags)]]
    rows += [[f"M,I15,B{n}", *[": ", ": m", ": @C"] * 9, "1 ", "2 p", "3 "] for n in range(20)]
    series = read_text(as_text(rows, "\t")).series
    assert list(series["M,I15,AA"].values) == list(CPI)
    assert list(series["M,I15,B7"].values) == [1, 2, 3]


def test_spaces_under_prose_and_a_header_without_a_corner(read_text):
    body = "".join(f"{day:%Y%m}{cpi:10.2f}{gap:8.2f}\n" for day, (cpi, gap) in CLEAN.iterrows())
    prose = "Made from the 200104 database, by Nobody, Inc.\n\n"
    assert_clean(read_text(f"{prose}         cpi     gap\n{body}\nCopyright 2001 Nobody\n"))


@pytest.mark.parametrize(
    "counts",
    [
        (DATES - pd.Timestamp("1960")).days,
        (pd.bdate_range("2020", periods=30) - pd.Timestamp("1960")).days,
        12 * (DATES.year - 1960) + DATES.month - 1,
        4 * (QUARTERS.year - 1960) + QUARTERS.quarter - 1,
    ],
)
def test_counts_from_1960_are_refused_by_name(read_text, counts):
    with pytest.raises(RegimecastError, match="SAS and Stata"):
        read_text(CLEAN.set_axis(pd.Index(counts, name="date")).to_csv())
