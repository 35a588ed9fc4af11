import numpy as np
import pandas as pd
import pytest
from data_helpers import prepared, raw
from synthetic import synthetic_levels

from regimecast.errors import RegimecastError
from regimecast.settings.load import load_settings
from regimecast.sources.observations import RawSeries

LEVELS = synthetic_levels(120, 2)


def rebased(values, start, factor):
    return values.where(values.index < start, values * factor)


def spliced(values, breaks, as_of=None):
    return prepared({"x": values, "other": LEVELS["s1"]}, as_of, checks={"breaks": {"x": breaks}})


@pytest.mark.parametrize(
    ("factor", "breaks", "tolerance"),
    [(0.001, "2019-10", 1e-12), (0.52, {"2019-10": 0.52}, 1e-12), (0.52, ["2019-10"], 0.02)],
)
def test_a_splice_gives_the_true_series_on_the_new_base(factor, breaks, tolerance):
    values = rebased(LEVELS["s0"], "2019-10", factor)
    levels = spliced(values, breaks).latest.levels["x"]
    np.testing.assert_allclose(levels, LEVELS["s0"] * factor, rtol=tolerance)
    assert levels[-3:].tolist() == values[-3:].tolist()


def test_two_breaks_and_a_slip_that_was_undone():
    values = rebased(rebased(LEVELS["s0"], "2015-03", 1000), "2015-04", 0.001)
    np.testing.assert_allclose(spliced(values, "2015-04,2015-03").latest.levels["x"], LEVELS["s0"])


def test_a_break_outside_the_data_changes_nothing():
    values = rebased(LEVELS["s0"], "2019-10", 0.5)
    history = spliced(values, ["1990-01", "2019-10"], as_of="2019-09")
    assert history.latest.levels["x"].tolist() == LEVELS["s0"][:-3].tolist()
    assert not history.spliced


def test_a_daily_series_is_spliced_on_the_day():
    days = pd.bdate_range("2010-01-01", "2019-12-31")
    prices = pd.Series(50 * np.exp(np.random.default_rng(0).normal(0, 0.01, len(days)).cumsum()), days)
    levels = spliced(rebased(prices, "2019-06-12", 100), "2019-06").latest.levels["x"]
    np.testing.assert_allclose(levels, 100 * prices.resample("MS").mean())


def test_past_vintages_take_the_same_factor():
    old, new = raw(LEVELS["s0"][:"2018-12"]), raw(rebased(LEVELS["s0"], "2019-10", 1000))
    values = RawSeries.from_vintages([(np.datetime64("2019-01-15"), old), (np.datetime64("2020-01-15"), new)])
    past = spliced(values, "2019-10").at(pd.Period("2018-12"))
    np.testing.assert_allclose(past.levels["x"], 1000 * LEVELS["s0"][:"2018-12"])


def test_a_break_across_zero_needs_its_factor():
    with pytest.raises(RegimecastError, match=r"cannot be estimated\. Give it"):
        spliced(rebased(LEVELS["s0"], "2019-10", -100), "2019-10")


def test_months_may_be_written_as_yaml_dates(tmp_path):
    text = "{accept: {a: 2020-04-01}, breaks: {b: {2019-01-01: 2}, c: [2018-01-01]}}"
    (tmp_path / "config.yaml").write_text(f"source: {{kind: sample}}\nchecks: {text}")
    checks = load_settings(tmp_path / "config.yaml").checks
    assert (checks.accept, checks.breaks) == (
        {"a": ("2020-04",)},
        {"b": {"2019-01": 2}, "c": {"2018-01": None}},
    )
