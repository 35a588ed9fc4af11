"""Daily and weekly values of a month that is not over."""

from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from data_helpers import observed, prepared, raw
from synthetic import synthetic_levels

from regimecast.refresh.changes import _with_values_of
from regimecast.sources.observations import RawSeries
from regimecast.sources.snapshots import save_snapshot

MONTHLY = synthetic_levels(120, 1)["s0"]
PAST = pd.Period("2016-01")


def walk(end, freq="B", seed=0):
    dates = pd.date_range("2010-01-01", end, freq=freq)
    return pd.Series(50 * np.exp(np.random.default_rng(seed).normal(0, 0.01, len(dates)).cumsum()), dates)


def by_hand(values, months, cut):
    rows = []
    for month in months:
        known = values[: min(month.start_time + pd.Timedelta(days=cut - 1), month.end_time)]
        rows.append((known.iloc[-1] if len(known) else np.nan, known[month.start_time :].mean()))
    return np.transpose(rows)


def table(panel, name="x"):
    return np.array(astuple(panel.readings[name]))


def months_of(panel):
    return pd.period_range(panel.levels.index[0], panel.origin + 1)


@pytest.mark.parametrize(
    ("freq", "end", "origin", "cut"),
    [
        ("B", "2019-11-20", "2019-10", 20),
        ("B", "2019-10-31", "2019-10", 0),
        ("D", "2019-10-30", "2019-09", 30),
        ("W-SAT", "2019-10-12", "2019-09", 12),
        ("W-SAT", "2019-10-26", "2019-10", -5),
    ],
)
def test_every_month_is_read_on_todays_day(freq, end, origin, cut):
    values = walk(end, freq)
    history = prepared({"x": values}, series={"x": "yoy_log"})
    assert str(history.latest.origin) == origin
    assert history.latest.notes == (f"The forecast uses values to {end} for x.",) * (cut > 0)
    for panel in (history.latest, history.at(PAST), history.at(PAST, 40), history.latest.until(PAST)):
        np.testing.assert_allclose(table(panel), by_hand(values, months_of(panel), cut))


def test_a_series_whose_running_month_is_the_origin_has_no_later_row():
    values = walk("2019-12-18")
    history = prepared({"x": values, "m": MONTHLY})
    assert set(history.latest.readings) == {"x"}
    for panel in (history.latest, history.at(PAST)):
        np.testing.assert_allclose(table(panel)[:, :-1], by_hand(values, panel.levels.index, 18))
        assert np.isnan([*table(panel)[:, -1], panel.levels["x"].iloc[-1]]).all()


@pytest.mark.parametrize("vintages", [False, True])
@pytest.mark.parametrize(("monthly_end", "day"), [("2019-11", "2016-02-18"), ("2019-12", "2016-01-18")])
def test_nothing_dated_after_the_cut_reaches_a_past_origin(vintages, monthly_end, day):
    def at_past(first_altered):
        values = walk("2019-12-18")
        values[first_altered:] *= 3
        series = raw(values)
        if vintages:
            series = RawSeries(series.dates, series.values, published=series.dates + 1, archived=True)
        panel = prepared({"x": series, "m": MONTHLY[:monthly_end]}, series={"x": "yoy_log", "m": {}}).at(PAST)
        return np.append(table(panel), panel.levels)

    np.testing.assert_array_equal(at_past(pd.Timestamp(day) + pd.Timedelta(days=1)), at_past("2030"))
    assert not np.array_equal(at_past(day), at_past("2030"), equal_nan=True)


def test_a_past_origin_reads_its_own_vintage():
    first, revised = walk("2016-02-26"), walk("2019-12-18", seed=1)
    days = np.array(["2016-02-27", "2019-12-19"], "datetime64[D]")
    history = prepared(
        {"x": RawSeries.from_vintages(list(zip(days, map(raw, (first, revised)), strict=True)))}
    )
    for panel, values in ((history.at(PAST), first), (history.at(history.latest.origin), revised)):
        np.testing.assert_allclose(table(panel), by_hand(values, months_of(panel), 18))


@pytest.mark.parametrize("freq", ["B", "D", "W-SAT"])
def test_a_sum_is_read_at_the_pace_of_a_whole_month(freq):
    values = walk("2019-11-20", freq)
    values[:] = values.index.year
    panel = prepared({"x": values}, series={"x": {"aggregate": "sum"}}).latest
    whole = np.append(panel.levels["x"], 2019 * len(pd.date_range("2019-11-01", "2019-11-30", freq=freq)))
    np.testing.assert_allclose(table(panel), [whole, whole])


def test_a_months_last_value_so_far_is_its_latest():
    values = walk("2019-11-20")
    panel = prepared({"x": values}, series={"x": {"aggregate": "last"}}).latest
    np.testing.assert_allclose(table(panel), by_hand(values, months_of(panel), 20)[[0, 0]])


def test_a_spread_is_read_on_the_day_that_both_parts_have_reached():
    a, b = walk("2019-11-20"), walk("2019-11-18", seed=1)
    series = {
        "a": {},
        "gap": {"spread": ["a", "b"]},
        "over": {"ratio": ["a", "b"]},
        "mixed": {"spread": ["a", "m"]},
    }
    panel = prepared({"a": a, "b": b, "m": MONTHLY[:"2019-10"]}, series=series).latest
    first, second = (by_hand(one, months_of(panel), 18) for one in (a, b))
    np.testing.assert_allclose(table(panel, "gap"), first - second)
    np.testing.assert_allclose(table(panel, "over"), first / second)
    assert (panel.readings["a"].latest[-1], "mixed" in panel.readings) == (a.iloc[-1], False)


def test_a_negative_price_has_no_log():
    values = walk("2019-11-20")
    values.iloc[-1] = -37
    logged, plain = (prepared({"x": values}, series={"x": kind}).latest for kind in ("yoy_log", "yoy_diff"))
    np.testing.assert_allclose(table(logged)[:, -1], [np.nan, values["2019-11"].mean()])
    assert plain.readings["x"].latest[-1] == -37


@pytest.mark.parametrize("how", [{"seasonal": "stl"}, {"hp": "trend"}])
def test_an_adjusted_series_has_no_readings(how):
    panel = prepared({"x": walk("2019-11-20")}, series={"x": how}).latest
    assert not panel.readings
    assert panel.notes == ("2019-11 is covered only in part, and so not used, for x.",)


def test_one_more_day_is_a_new_snapshot(tmp_path):
    before, after = (
        save_snapshot(observed({"x": walk(end)}), tmp_path) for end in ("2019-11-19", "2019-11-20")
    )
    assert before.digest != after.digest


def test_as_of_ends_with_a_whole_month():
    values = walk("2019-11-20")
    panel = prepared({"x": values}, as_of="2017-05").latest
    np.testing.assert_allclose(table(panel), by_hand(values, months_of(panel), 0))


@pytest.mark.parametrize("end", ["2019-10-25", "2019-11-20"])
def test_new_days_count_as_news_and_a_new_base_as_a_revision(end):
    old, new = (
        prepared({"x": values}, series={"x": "yoy_log"}).latest
        for values in (walk("2019-10-10"), 2 * walk(end))
    )
    np.testing.assert_allclose(table(_with_values_of(old, new, extend=False))[:, 1:], 2 * table(old)[:, 1:])
    np.testing.assert_allclose(table(_with_values_of(old, new, extend=True)), table(new))
