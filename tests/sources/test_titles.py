import csv
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from data_helpers import history_from, read

from regimecast.panel import SeriesInfo
from regimecast.sources.titles import known_info

ROWS = list(csv.DictReader(files("regimecast.sources").joinpath("titles.csv").read_text().splitlines()))
MULTIPLES = {"Thousands": 1e3, "Millions": 1e6, "Billions": 1e9}


def test_every_row_is_short_whole_and_found():
    for row in ROWS:
        found = known_info(row["id"], from_fred=True, quarterly=row["only_in"] == "quarterly")
        assert found == SeriesInfo(row["title"], row["units"])
        assert 0 < len(found.title) <= 40 and found.units, row
    assert len({(row["id"].lower(), row["only_in"]) for row in ROWS}) == len(ROWS)


def test_a_plain_word_is_an_id_only_in_freds_files():
    assert known_info("RPI") == known_info("GDP") == known_info("sales") == SeriesInfo()
    assert known_info("RPI", from_fred=True).title == "Real personal income"


def test_fred_qd_deflates_what_fred_md_does_not():
    assert known_info("OILPRICEx").units == "Dollars a barrel"
    assert known_info("OILPRICEx", quarterly=True).units == "Constant dollars a barrel"


@pytest.mark.parametrize(
    ("name", "title", "units"),
    [
        ("unrate", "Unemployment rate", "Percent"),
        ("UNRATE_20210205", "Unemployment rate", "Percent"),
        ("CPIAUCSL_PC1", "Yearly growth: Consumer prices", "Percent"),
        ("PAYEMS_CHG_20210205", "Change: Nonfarm payrolls", "Thousands of jobs"),
        ("UNRATE_Spain", "", ""),
        ("MINE_PC1", "", ""),
    ],
)
def test_suffixes(name, title, units):
    assert known_info(name) == SeriesInfo(title, units)


def test_a_known_rate_in_a_plain_file_is_not_logged(tmp_path):
    values = 5 + np.random.default_rng(0).random((60, 3))
    months = pd.period_range("2015-01", periods=60, freq="M", name="month")
    pd.DataFrame(values, months, ["DGS10", "BAA", "INDPRO"]).to_csv(tmp_path / "panel.csv")
    transforms = history_from(tmp_path / "panel.csv").latest.transforms
    assert [transforms[name].name for name in ("DGS10", "BAA", "INDPRO")] == [
        "yoy_diff",
        "yoy_diff",
        "yoy_log",
    ]


def test_every_series_of_every_vintage_is_known_and_only_rates_are_in_percent(reference_dir):
    paths = sorted(reference_dir.glob("data/fred-?d/*.csv"))
    assert len(paths) > 10
    for path in paths:
        for name, series in read(path).series.items():
            assert series.info.title and series.info.units, (path.name, name)
            if "percent" in series.info.units.lower():
                assert series.info.code in (1, 2) and np.abs(series.values).max() < 150, (path.name, name)


@pytest.mark.parametrize("database", ["fred-md", "fred-qd"])
def test_units_fit_the_sizes_of_the_values(reference_dir, database):
    """Each range runs from a small part of the US economy to its whole."""
    plausible = {"dollars": (4e10, 2e14), "jobs": (4e5, 2e8), "people": (4e5, 2e8), "homes": (5e4, 2e6)}
    checked = 0
    for name, series in read(reference_dir / f"data/{database}/2026-02.csv").series.items():
        multiple, *words = series.info.units.split()
        if multiple in MULTIPLES:
            low, high = next(plausible[word] for word in words if word in plausible)
            assert low < series.values[-1] * MULTIPLES[multiple] < high, name
            checked += 1
    assert checked > 40
