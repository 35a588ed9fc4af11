import pickle

import numpy as np
import pandas as pd
import pytest
from data_helpers import history_from, prepared, raw
from synthetic import synthetic_levels

from regimecast import Analysis
from regimecast.errors import RegimecastError
from regimecast.settings import Settings

ORIGIN = pd.Period("2012-06")


def assert_same(one, other):
    for view in ("levels", "observed", "transformed", "steps"):
        pd.testing.assert_frame_equal(getattr(one, view), getattr(other, view), check_exact=True)
    assert (one.transforms, one.targets, one.notes) == (other.transforms, other.targets, other.notes)


def test_a_missing_row_shifts_no_yearly_change():
    levels = synthetic_levels()
    panel = prepared(levels.drop(pd.Period("2018-10"))).latest
    truth = np.log(levels).diff(12)
    truth.loc[[pd.Period("2018-10"), pd.Period("2019-10")]] = np.nan
    np.testing.assert_allclose(panel.outcomes, truth)
    assert panel.transformed["2001":].notna().all(axis=None)
    assert "Filled in 2018-10, and never scored there: s0, s1, s2 and s3." in panel.notes


def test_gaps_are_bridged_in_logs_where_logged():
    levels = synthetic_levels(n_series=2)
    levels.iloc[99:102] = [[100, 100], [np.nan, np.nan], [400, 400]]
    panel = prepared(levels, series={"s0": "yoy_log", "s1": "yoy_diff"}).latest
    np.testing.assert_allclose(panel.levels.iloc[100], [200, 250])
    assert not panel.observed.iloc[100].any()


def test_default_transforms():
    level = synthetic_levels()["s0"]
    columns = {
        "price": level,
        "signed": level - level.mean(),
        "percent": raw(level, units="Percent of GDP"),
        "coded rate": raw(level, code=2),
        "coded price": raw(level, code=6),
    }
    chosen = [one.name for one in prepared(columns).latest.transforms.values()]
    assert chosen == ["yoy_log", "yoy_diff", "yoy_diff", "yoy_diff", "yoy_log"]
    assert prepared(columns, series={"percent": "yoy_log"}).latest.transforms["percent"].log


def test_all_seven_codes_and_their_inverses():
    x = synthetic_levels()["s0"]
    expected = [
        x,
        x.diff(),
        x.diff().diff(),
        np.log(x),
        np.log(x).diff(),
        np.log(x).diff().diff(),
        x.pct_change().diff(),
    ]
    panel = prepared(
        {str(code): raw(x, code=code) for code in range(1, 8)}, prepare={"transform": "fred_md"}
    ).latest
    for name, truth in zip(panel.series, expected, strict=True):
        np.testing.assert_allclose(panel.transformed[name], truth, atol=1e-12)
        working = panel.working[name].to_numpy()
        rebuilt = panel.transforms[name].invert(truth.to_numpy()[-20:], working[:-20], 12)
        np.testing.assert_allclose(rebuilt, working[-20:])


def test_derived_and_renamed_series():
    levels = synthetic_levels()
    levels.iloc[-1, 1] = np.nan
    series = {"gap": {"spread": ["s0", "s1"]}, "share": {"ratio": ["s0", "s1"]}, "mine": {"column": "s2"}}
    history = prepared(levels, series=series, targets=["gap"])
    expected = np.column_stack([levels["s0"] - levels["s1"], levels["s0"] / levels["s1"], levels["s2"]])
    np.testing.assert_allclose(history.latest.levels, expected)
    assert history.latest.targets == ("gap",)
    assert list(history.at(ORIGIN).lags) == [1, 1, 0]


def troubled():
    levels = synthetic_levels()
    good = levels["s0"]
    return levels.assign(
        short=good["2018-07":], flat=3.0, dead=good[:"2015-03"], late=good["2011-01":],
        zero=good.mask(good.index == "2003-04", 0), yearly=good[good.index.month == 1],
    )  # fmt: skip


def test_unusable_series_are_dropped_by_name_and_cut_nothing():
    panel = prepared(troubled()).latest
    assert panel.series == ("s0", "s1", "s2", "s3", "late", "zero")
    assert len(panel.levels) == 240
    assert all(
        any(name in note for note in panel.notes) for name in ("short", "flat", "dead", "late", "yearly")
    )


@pytest.mark.parametrize(("n_periods", "freq"), [(36, "M"), (12, "Q")])
def test_the_least_history_that_the_message_asks_for_is_enough_for_a_refresh(n_periods, freq):
    levels = synthetic_levels(n_periods, 2, freq=freq)
    with pytest.raises(RegimecastError, match=f"but {n_periods} are needed"):
        prepared(levels[1:])
    backtest = Analysis.of(prepared(levels), Settings(n_paths=50)).backtest
    assert backtest.leaderboard.loc["ensemble", "n"] == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"series": {"s0": {}, "short": {}}}, "short has 18 months up to 2019-12, but 36 are needed. Supply"),
        ({"targets": ["flat"]}, "flat is constant at 3 from 2000-01 to 2019-12. Leave it out"),
        ({"series": {"s0": {}, "dead": {}}}, "dead ends in 2015-03.*--as-of 2015-03"),
        ({"series": {"zero": "yoy_log"}}, "zero is 0 in 2003-04, but yoy_log takes logs.*yoy_diff"),
        ({"series": {"zero": "growth_diff"}}, "zero is 0 in 2003-04, but growth_diff divides"),
        ({"series": {"r": {"ratio": ["s0", "zero"]}}}, "r divides by zero in 2003-04"),
        ({"series": {"Lates": {}}}, "no series Lates. Did you mean late?"),
        ({"targets": ["S1"]}, "target S1 is not among the series. Did you mean s1?"),
        ({"series": {"s0": "fred_md"}}, "s0 has no FRED-MD code"),
        ({"as_of": "2001-06"}, "s0 has 18 months up to 2001-06"),
        ({"as_of": "1990-01"}, "No whole month up to 1990-01"),
        ({"as_of": "soon"}, "--as-of: 'soon' is not a month"),
    ],
)
def test_messages_name_the_series_the_date_and_the_remedy(settings, message):
    with pytest.raises(RegimecastError, match=message):
        prepared(troubled(), **settings)


def test_one_series_far_ahead_does_not_drop_all_the_others():
    levels = synthetic_levels()
    levels.loc["2017-01":, ["s1", "s2", "s3"]] = np.nan
    with pytest.raises(RegimecastError, match=r"Most series end by 2016-12.*s0 \(2019-12\)"):
        prepared(levels)


def test_a_past_panel_has_todays_lags_and_only_what_was_usable_then():
    levels = troubled()
    levels.iloc[-2:, 0] = np.nan
    history = pickle.loads(pickle.dumps(prepared(levels)))
    past = history.at(ORIGIN)
    assert (past.origin, past.targets, list(past.lags)) == (
        ORIGIN,
        ("s0", "s1", "s2", "s3", "zero"),
        [2, 0, 0, 0, 0],
    )
    assert (history.basis, history.vintage_at(ORIGIN)) == ("present publication lags", None)
    assert history.at(history.latest.origin).levels.equals(history.latest.levels)

    recent = history.at(ORIGIN, window=60)
    assert len(recent.levels) == 60
    assert (past.transforms["zero"].name, recent.transforms["zero"].name) == ("yoy_diff", "yoy_log")

    assert history.earliest_origin == pd.Period("2002-12")
    for origin in (history.earliest_origin - 1, pd.Period("2020-01")):
        with pytest.raises(RegimecastError, match=str(origin)):
            history.at(origin)


def test_a_gap_at_the_origin_is_not_filled_from_the_future():
    levels = synthetic_levels()
    levels.loc[ORIGIN] = np.nan
    past = prepared(levels).at(ORIGIN)
    assert past.origin == ORIGIN
    assert list(past.lags) == [1, 1, 1, 1]


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"transform": "adf"},
        {"seasonal": "stl"},
        {"hp": "cycle"},
        {"hp": "trend"},
        {"outliers": {"rule": "sd", "threshold": 1}},
    ],
)
def test_later_values_change_nothing_at_an_origin(how):
    levels = synthetic_levels(n_series=2)
    levels.loc[ORIGIN - 1 : ORIGIN + 1, "s0"] = np.nan
    altered = levels.copy()
    altered.loc[ORIGIN + 1 :] *= -7
    series = dict.fromkeys(levels, how)
    assert_same(prepared(levels, series=series).at(ORIGIN), prepared(altered, series=series).at(ORIGIN))


@pytest.mark.parametrize("as_of", ["2012-06", "2015-08", "2016-01"])
def test_as_of_is_a_file_that_ends_there(tmp_path, as_of):
    table = troubled().to_timestamp().reindex(pd.date_range("2000-01-01", "2019-12-31"))
    table["daily"] = pd.Series(np.arange(len(table)) + 1.0, table.index)[table.index.day_of_week < 5]
    table["quarterly"] = table["s1"][table.index.month % 3 == 1]
    table.iloc[-31:, 0] = np.nan
    table.to_csv(tmp_path / "whole.csv")
    # A quarter dated by its first month ends two months later, and appears a month after that.
    table.assign(quarterly=table["quarterly"][: str(pd.Period(as_of) - 3)])[:as_of].to_csv(
        tmp_path / "cut.csv"
    )
    whole, cut = history_from(tmp_path / "whole.csv", as_of), history_from(tmp_path / "cut.csv")
    assert str(whole.latest.origin) == as_of
    assert_same(whole.latest, cut.latest)
    assert_same(whole.at(ORIGIN - 7), cut.at(ORIGIN - 7))


def write_vintage(folder, month, levels):
    table = levels[: pd.Period(month) - 1]
    header = f"sasdate,{','.join(table)}\nTransform:{',5' * table.shape[1]}\n"
    (folder / f"{month}.csv").write_text(
        header + table.set_axis(table.index.strftime("%m/1/%Y")).to_csv(header=False)
    )


def test_a_folder_of_vintages_whose_columns_change(tmp_path):
    today = synthetic_levels().round(3).set_axis(["A", "NEW", "WPSID62", "B"], axis=1)
    old = (2 * today).rename(columns={"NEW": "GONE", "WPSID62": "PPICRM"})
    write_vintage(tmp_path, "2015-01", old)
    write_vintage(tmp_path, "2015-02", old.assign(A=3 * today["A"]))
    write_vintage(tmp_path, "2020-01", today)
    history = history_from(tmp_path)
    assert history.latest.series == tuple(today)
    assert "GONE" in history.latest.notes[0]

    then = history.at(pd.Period("2014-12"))
    assert then.series == ("A", "WPSID62", "B")
    np.testing.assert_allclose(then.levels, 2 * today.loc[:"2014-12", list(then.series)])
    assert history_from(tmp_path, "2014-12").latest.levels.equals(then.levels)
    vintages = [history.vintage_at(origin) for origin in pd.period_range("2014-11", "2015-02", freq="M")]
    assert vintages == [None, "2015-01-01", "2015-02-01", None]
    np.testing.assert_allclose(history.at(pd.Period("2015-02")).levels, today[:"2015-02"])


def test_start_drops_earlier_months():
    assert str(prepared(synthetic_levels(), source={"start": "2010-03"}).latest.levels.index[0]) == "2010-03"


def test_a_predictor_is_forecast_only_if_the_targets_name_it():
    levels, series = synthetic_levels(n_series=2), {"s0": {"predictor": True}, "s1": {}}
    assert prepared(levels, series=series).latest.targets == ("s1",)
    assert prepared(levels, series=series, targets=["s0"]).latest.targets == ("s0",)
    with pytest.raises(RegimecastError, match="Every series is a predictor"):
        prepared(levels, series={"s0": {"predictor": True}})
