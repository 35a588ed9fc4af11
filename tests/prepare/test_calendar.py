import numpy as np
import pandas as pd
import pytest
from data_helpers import prepared
from synthetic import synthetic_levels

from regimecast.errors import RegimecastError


def noise(start, end, freq):
    dates = pd.date_range(start, end, freq=freq)
    return pd.Series(np.random.default_rng(0).uniform(1, 2, len(dates)), dates)


@pytest.mark.parametrize("freq", ["B", "D", "W-SAT", "2W-WED"])
@pytest.mark.parametrize("how", ["mean", "last", "sum"])
def test_aggregation_agrees_with_pandas(freq, how):
    values = noise("2010-01-01", "2015-12-31", freq)
    panel = prepared({"x": values}, series={"x": {"aggregate": how}}).latest
    np.testing.assert_allclose(panel.levels["x"], values.resample("MS").agg(how))


@pytest.mark.parametrize(
    ("freq", "start", "end", "first", "last"),
    [
        ("B", "2013-01-02", "2019-08-30", "2013-01", "2019-08"),
        ("B", "2013-01-03", "2019-08-29", "2013-02", "2019-07"),
        ("D", "2013-01-01", "2019-08-30", "2013-01", "2019-07"),
        ("W-SAT", "2013-01-05", "2019-07-27", "2013-01", "2019-07"),
        ("W-SAT", "2013-01-12", "2019-08-24", "2013-02", "2019-07"),
    ],
)
def test_a_month_covered_in_part_is_not_a_finished_one(freq, start, end, first, last):
    panel = prepared({"x": noise(start, end, freq)}).latest
    assert list(panel.levels.index[[0, -1]].astype(str)) == [first, last]
    assert bool(panel.notes) == (end[:7] != last)


def test_a_month_with_a_hole_is_a_gap():
    days, weeks = noise("2010-01-01", "2015-12-31", "B"), noise("2010-01-01", "2015-12-31", "W-SAT")
    columns = {"days": days.drop(days["2012-03-05":"2012-03-27"].index), "weeks": weeks.drop("2012-03-10")}
    panel = prepared(columns, series={"days": {}, "weeks": {"aggregate": "sum"}}).latest
    assert list(panel.observed.index[~panel.observed.any(axis=1)].astype(str)) == ["2012-03"]


def test_early_months_too_thin_for_a_daily_series_are_named():
    values = pd.concat([noise("2000-01-01", "2009-12-01", "MS"), noise("2010-01-01", "2015-12-31", "B")])
    assert "The months before 2010-01 are covered only in part" in prepared({"x": values}).latest.notes[0]


def test_a_wholly_quarterly_panel():
    levels = synthetic_levels(80, 2, freq="Q")
    history = prepared(levels, as_of="2018-11")
    assert (str(history.latest.origin), history.latest.per_year) == ("2018Q3", 4)
    np.testing.assert_allclose(history.latest.transformed, np.log(levels).diff(4)[:"2018Q3"])
    assert history.at(pd.Period("2010Q1")).levels.equals(levels[:"2010Q1"])


def test_two_values_for_one_month_are_refused():
    values = pd.concat([noise("2010-01-01", "2015-12-01", "MS"), pd.Series({pd.Timestamp("2015-12-15"): 9})])
    with pytest.raises(RegimecastError, match=r"x is monthly.*2015-12-01 and 2015-12-15"):
        prepared({"x": values})


def test_months_that_were_read_as_days_are_shown():
    days = pd.to_datetime([f"{year}-01-{month:02d}" for year in range(2015, 2020) for month in range(1, 13)])
    with pytest.raises(RegimecastError, match="The dates were read as 2015-01-01, 2015-01-02, "):
        prepared({"cpi": pd.Series(np.arange(60.0), days)})
