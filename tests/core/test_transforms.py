import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from synthetic import synthetic_levels

from regimecast.panel import Panel
from regimecast.panel.transforms import FRED_MD_CODES, TRANSFORMS

BY_DEFINITION = {
    "level": lambda x, year: x,
    "diff": lambda x, year: x.diff(),
    "diff2": lambda x, year: x.diff().diff(),
    "log": lambda x, year: np.log(x),
    "log_diff": lambda x, year: np.log(x / x.shift()),
    "log_diff2": lambda x, year: np.log(x / x.shift()).diff(),
    "log_diff_annualised": lambda x, year: year * np.log(x / x.shift()),
    "growth_diff": lambda x, year: x.pct_change().diff(),
    "yoy_log": lambda x, year: np.log(x / x.shift(year)),
    "yoy_diff": lambda x, year: x - x.shift(year),
}


@pytest.mark.parametrize("name", TRANSFORMS)
@pytest.mark.parametrize(("freq", "per_year"), [("M", 12), ("Q", 4)])
def test_transform_matches_its_definition_and_inverts(name, freq, per_year):
    levels = synthetic_levels(60, 2, freq=freq)
    panel = Panel.from_levels(levels, name)
    assert_allclose(panel.transformed, BY_DEFINITION[name](levels, per_year), atol=1e-12)
    working = panel.working.to_numpy()
    assert_allclose(
        TRANSFORMS[name].invert(panel.transformed.to_numpy()[30:], working[:30], per_year), working[30:]
    )


def test_fred_md_codes():
    assert [FRED_MD_CODES[code] for code in (1, 4, 5, 6, 7)] == [
        "level",
        "log",
        "log_diff",
        "log_diff2",
        "growth_diff",
    ]


def panel_with_filled(first, last):
    levels = synthetic_levels(72, 1)
    observed = levels.notna()
    observed.loc[first:last] = False
    return Panel(levels, observed, {"s0": TRANSFORMS["yoy_log"]}, ("s0",))


def test_a_filled_month_is_learned_from_but_spoils_two_outcomes():
    panel = panel_with_filled("2017-10", "2017-10")
    assert panel.transformed["s0"]["2015":].notna().all()
    missing = panel.outcomes["s0"]["2015":].isna()
    assert list(missing.index[missing]) == [pd.Period("2017-10"), pd.Period("2018-10")]


def test_a_long_gap_is_not_learned_from():
    panel = panel_with_filled("2017-03", "2017-06")
    assert panel.steps["s0"]["2017-03":"2017-07"].isna().all()
    assert panel.steps["s0"]["2015":].isna().sum() == 5
