from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from synthetic import synthetic_panel

from regimecast.panel import Panel, SeriesInfo
from regimecast.panel.transforms import TRANSFORMS
from regimecast.report.wording import chance, headline_series, number, skill_phrase, spells, unit_of, when


def latest_in_words(transform, units=""):
    """The last value of a series that stood at 100, and then at 110 and 132."""
    levels = pd.DataFrame({"a": [100.0] * 14 + [110, 132]}, pd.period_range("2020-01", periods=16, freq="M"))
    panel = replace(Panel.from_levels(levels, transform), info={"a": SeriesInfo(units=units)})
    return unit_of(panel, "a").text(panel.transformed["a"].iloc[-1])


def test_every_transform_is_shown_in_real_units():
    assert {name: latest_in_words(name) for name in TRANSFORMS} == {
        "yoy_log": "+32.0%",
        "yoy_diff": "+32.0",
        "level": "132.0",
        "diff": "+22.0",
        "diff2": "+12.0",
        "log": "132.0",
        "log_diff": "+20.0%",
        "log_diff2": "+8.70 pts",
        "log_diff_annualised": "+791.6%",
        "growth_diff": "+10.00 pts",
    }


def test_a_rate_changes_by_points():
    assert latest_in_words("yoy_diff", "Percent") == "+32.00 pts"
    assert latest_in_words("level", "Percent") == "132.00%"


def test_a_rate_stored_as_a_share_keeps_its_digits():
    levels = pd.DataFrame({"a": [0.041] * 12 + [0.045]}, pd.period_range("2020-01", periods=13, freq="M"))
    panel = replace(Panel.from_levels(levels, "yoy_diff"), info={"a": SeriesInfo(units="Percent")})
    assert unit_of(panel, "a").text(panel.transformed["a"].iloc[-1]) == "+0.0040 pts"


def test_fred_md_rates_are_in_per_cent_though_the_file_has_no_units():
    info = {"s0": SeriesInfo("Unemployment rate", code=2), "s1": SeriesInfo("Exchange rate", code=5)}
    panel = replace(synthetic_panel(), info=info)
    assert [unit_of(panel, name, "level").text(4.4) for name in info] == ["4.40%", "4.40"]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (159532.4, "159,532"),
        (0.012345, "0.0123"),
        (-2.5, "\N{MINUS SIGN}2.50"),
        (0, "0"),
        (np.nan, "\N{EN DASH}"),
    ],
)
def test_numbers(value, text):
    assert number(value) == text


def test_a_value_that_rounds_to_zero_has_no_sign():
    assert number(-0.004, 2, signed=True) == "0.00"


def test_chances_never_claim_certainty():
    assert [chance(value) for value in (0, 0.314, 1)] == ["under 1%", "31%", "over 99%"]


def test_skill_in_words():
    phrases = [skill_phrase(value) for value in (0.12, -0.3, 0.001)]
    assert phrases == ["12% smaller than", "30% larger than", "about the same as"]


def test_periods_in_words():
    months = pd.PeriodIndex(["2007-12", "2008-01", "2008-03"], freq="M")
    assert spells(months) == ["Dec 2007 to Jan 2008", "Mar 2008"]
    assert spells(months[:0]) == []
    assert when(pd.Period("2024Q3"), full=True) == "2024 Q3"


def test_familiar_series_lead_a_wide_panel():
    titles = {"s7": "Unemployment rate", "s8": "Consumer prices, apparel", "s9": "Consumer prices"}
    panel = replace(
        synthetic_panel(n_series=10), info={name: SeriesInfo(title) for name, title in titles.items()}
    )
    assert headline_series(panel, 3) == ["s9", "s7", "s0"]
