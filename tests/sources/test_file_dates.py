"""How files write dates, and which periods count as complete."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from clean_table import CLEAN, DATES, assert_clean

from regimecast.errors import RegimecastError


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


def test_october_as_a_number_has_lost_its_zero(read_text):
    assert_clean(read_text(CLEAN.set_axis(DATES.strftime("%Y.%m").astype(float)).to_csv()))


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


def test_a_month_end_at_its_last_second_stays_in_its_month(read_text):
    ends = CLEAN.set_axis(DATES + pd.offsets.MonthEnd())
    assert_clean(read_text(ends.to_csv(date_format="%Y-%m-%dT23:59:59Z")), ends)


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
