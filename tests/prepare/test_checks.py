"""Planted faults are refused, and real shocks pass."""

import re
import shlex
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from data_helpers import file_settings, observed, raw, read
from synthetic import synthetic_levels

from regimecast import Analysis, load_settings
from regimecast.cli.data_commands import inspect
from regimecast.errors import RegimecastError
from regimecast.prepare.checks import FailedChecks, check_data, find_doubts
from regimecast.prepare.history import History
from regimecast.settings import Settings
from regimecast.sources.fetch import fetch

LEVELS = synthetic_levels(160, 4)


def check(columns, published=None, overrides=(), as_of=None):
    settings = load_settings(overrides=["series=null", *overrides])
    history = History(observed(columns), settings, as_of)
    return check_data(history, settings.checks, None if published is None else observed(published))


def refusal(columns, **more):
    with pytest.raises(FailedChecks) as caught:
        check(columns, **more)
    return str(caught.value)


def scaled(factor, rows, name="s1", levels=LEVELS):
    levels = levels.copy()
    levels.iloc[rows, levels.columns.get_loc(name)] *= factor
    return levels


def with_rows(rows, levels=LEVELS):
    index = pd.period_range(levels.index[-1] + 1, periods=len(rows))
    return pd.concat([levels, pd.DataFrame(rows, index, levels.columns)])


def offered(message, key):
    """The --set argument that a message offers, as a shell would read it."""
    return shlex.split(message[message.index(f"checks.{key}") - 1 :])[0].removesuffix(".")


@pytest.mark.parametrize("factor", [1000, 100, 10, 0.1, 0.01, 0.001, 0.52, 0.8, 1.25, 0, -1])
@pytest.mark.parametrize("n_last", [1, 2, 3, 14])
def test_a_slip_or_a_new_base_is_refused_by_series_and_month(factor, n_last):
    message = refusal(scaled(factor, slice(-n_last, None)))
    assert "s1" in message
    assert str(LEVELS.index[-n_last]) in message
    assert not any(name in message for name in ("s0", "s2", "s3"))


@pytest.mark.parametrize(
    "rows", [slice(-2, -1), slice(-4, -2), slice(40, 41), slice(60, None), slice(3, None)]
)
def test_a_slip_of_units_is_found_anywhere(rows):
    assert f"in {LEVELS.index[rows.start]}" in refusal(scaled(1000, rows))


@pytest.mark.parametrize("factor", [10, 0.7])
def test_slips_do_not_vouch_for_each_other(factor):
    levels = LEVELS.copy()
    levels.iloc[-1] *= factor
    assert "Also in doubt: s1 in 2019-12, s2 in 2019-12 and s3 in 2019-12" in refusal(levels)


def test_a_rate_or_a_spread_that_changes_from_per_cent_to_a_share_is_refused():
    levels = LEVELS.assign(rate=LEVELS["s0"] / 30, spread=(LEVELS["s0"] - LEVELS["s0"].mean()) / 10)
    assert "rate" in refusal(scaled(0.01, slice(-1, None), "rate", levels))
    assert "spread" in refusal(scaled(0.01, slice(-3, None), "spread", levels))
    assert "spread" in refusal(scaled(100, slice(-1, None), "spread", levels))


def test_a_fall_passes_in_company_and_not_alone():
    fall = scaled(0.85, slice(-1, None))
    assert "s1" in refusal(fall)
    check(scaled(0.95, slice(-1, None), "s0", fall))
    check(scaled(0.95, slice(-2, None), "s1", fall))
    assert "s1" in refusal(scaled(0.95, slice(-1, None), "s0", scaled(1000, slice(-1, None))))


@pytest.mark.parametrize(
    "values",
    [
        LEVELS["s0"] * np.resize([1] * 11 + [2], 160),
        LEVELS["s0"].groupby(LEVELS.index.year).cumsum(),
        5 * 1.08 ** (np.arange(160) // 12),
        np.exp(np.r_[np.full(124, 0.015), np.geomspace(0.02, 0.3, 36)].cumsum()),
        np.random.default_rng(5).poisson(0.7, 160),
        np.random.default_rng(5).poisson(3, 160),
        np.repeat([5, 4.5, 3, 2, 1, 0.25, 0, 0], 20),
    ],
    ids=["seasonal", "year to date", "yearly raise", "runaway", "rare events", "counts", "policy rate"],
)
def test_series_that_jump_or_stand_still_by_nature_pass(values):
    levels = LEVELS.assign(odd=values)
    for stop in range(148, 161):
        check(levels[:stop])


def test_heavy_tailed_noise_passes():
    rng = np.random.default_rng(0)
    for _ in range(30):
        steps = rng.standard_t(4, LEVELS.shape) * rng.choice([0.002, 0.01, 0.05, 0.2], 4)
        check(pd.DataFrame(100 * np.exp(steps.cumsum(axis=0)), LEVELS.index, LEVELS.columns))


def test_a_days_slip_is_found_though_the_months_mean_hides_it():
    days = pd.bdate_range("2015-01-01", "2019-12-31")
    prices = pd.Series(50 * np.exp(np.random.default_rng(0).normal(0, 0.02, len(days)).cumsum()), days)
    check({**LEVELS, "oil": prices})
    prices["2019-12-17"] /= 10
    assert "on 2019-12-17" in refusal({**LEVELS, "oil": prices})


def test_a_quarter_is_named_and_accepted_as_a_quarter():
    quarters = scaled(1000, slice(-1, None), levels=synthetic_levels(60, 2, freq="Q"))
    assert offered(refusal(quarters), "accept") == "checks.accept.s1=2019Q4"
    for month in ("2019Q4", "2019-10"):
        check(quarters, overrides=[f"checks.accept.s1={month}"])


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (np.zeros((1, 4)), "are all 0 in 2020-01."),
        (np.zeros((5, 4)), "are all 0 in 2020-01 to 2020-05."),
        (LEVELS.values[[-1]], "the same as in the period before in 2020-01."),
        (LEVELS.values[[-1, -1, -1]], "the same as in the period before in 2020-01 to 2020-03."),
        (LEVELS.values[[-3]], "the same as in 2019-10 in 2020-01."),
        (LEVELS.values[[-1]] * [1, 1, 1, 1.002], "s0, s1 and s2 are all the same"),
    ],
)
def test_placeholder_rows_are_refused(rows, words):
    message = refusal(with_rows(rows))
    assert words in message
    assert "Also in doubt" not in message


def test_zeros_are_placeholders_even_in_series_that_cross_zero():
    changes = LEVELS.diff().dropna()
    assert "are all 0" in refusal(with_rows(np.zeros((1, 4)), changes))


def test_one_series_may_repeat_a_value_but_not_for_long():
    levels = LEVELS.copy()
    levels.iloc[-2:, 1] = levels.iloc[-3, 1]
    check(levels)
    levels.iloc[-3:, 1] = levels.iloc[-4, 1]
    assert "s1 is the same" in refusal(levels)


def redated(month, levels=LEVELS):
    return levels.rename(index={levels.index[-1]: pd.Period(month)})


def test_a_last_row_after_a_hole_is_refused_but_one_skipped_month_passes():
    assert "values for 2020-12, but no series has one between 2019-11" in refusal(redated("2020-12"))
    assert "s1 has a value for 2020-06" in refusal({**LEVELS, "s1": redated("2020-06")["s1"]})
    check(redated("2020-01"))
    check(LEVELS.drop(LEVELS.index[50:60]))
    check(redated("2020-12"), overrides=["checks.accept.all=2020-12"])
    check(redated("2020-12"), as_of="2019-11")


def test_the_future_is_refused():
    history = History(observed(LEVELS), Settings())
    assert not find_doubts(history, date(2019, 12, 31))
    (finding,) = find_doubts(history, date(2019, 10, 31))
    assert "values for 2019-11, which is in the future" in finding.problem


@pytest.mark.parametrize("factor", [1000, 0.01, 12])
def test_a_history_in_other_units_than_last_time_is_refused(factor):
    now = scaled(factor, slice(None))
    check(now)
    message = refusal(now, published=LEVELS[:-1])
    assert f"s1, up to 2019-12, is {factor:,g} times" in message
    check(now, LEVELS[:-1], [offered(message, "accept")])


def test_revisions_and_a_publishers_own_change_of_units_pass():
    check(scaled(0.33, slice(None)), LEVELS[:-1])
    check(LEVELS, scaled(1000, slice(-1, None)))
    before = {**LEVELS, "s1": raw(LEVELS["s1"], units="Billions")}
    for info in ({"units": "Millions"}, {"code": 5}):
        now = {**LEVELS, "s1": raw(1000 * LEVELS["s1"], **info)}
        assert "publisher has changed its units" in check(now, before).latest.notes[0]
    assert "s1" in refusal(now, published=before, overrides=["targets=s1"])


@pytest.mark.parametrize("name", ["s1", "S&P 500", "gdp.real"])
def test_each_remedy_in_the_message_works_for_that_series_and_month_only(name):
    levels = scaled(0.5, slice(-3, None)).rename(columns={"s1": name})
    message = refusal(levels)
    accepted = check(levels, overrides=[offered(message, "accept")]).latest
    assert accepted.notes[0].startswith(f"Accepted as right: {name} goes")
    assert accepted.levels[name].tolist() == levels[name].tolist()
    assert f"{name} is spliced" in check(levels, overrides=[offered(message, "breaks")]).latest.notes[0]
    for wrong in (
        f"checks.accept.{name}=2019-11",
        "checks.accept.s0=2019-10",
        f"checks.breaks.{name}=2019-06",
    ):
        assert name in refusal(levels, overrides=[wrong])


@pytest.mark.parametrize("key", ["accept", "breaks"])
def test_an_answer_for_an_unknown_column_is_refused(key):
    with pytest.raises(RegimecastError, match=r"names S1, which is no column\. Did you mean s1"):
        check(LEVELS, overrides=[f"checks.{key}.S1=2019-10"])


def test_only_the_columns_in_use_are_checked():
    levels = scaled(1000, slice(-1, None))
    check(levels, overrides=["series=[s0, s2]"])
    assert "s1" in refusal(levels, overrides=["series={gap: {spread: [s0, s1]}}"])


def test_the_library_refuses_to_analyse_what_history_will_build(tmp_path):
    scaled(1000, slice(-1, None)).to_csv(tmp_path / "panel.csv")
    settings = file_settings(tmp_path / "panel.csv")
    assert str(History(fetch(settings), settings).latest.origin) == "2019-12"
    with pytest.raises(FailedChecks, match="s1 goes from"):
        Analysis.run(settings)


def test_inspect_lists_the_doubts_that_have_no_answer(tmp_path, capsys):
    scaled(1000, slice(-1, None), "s0", scaled(0.5, slice(-3, None))).to_csv(tmp_path / "panel.csv")
    inspect(str(tmp_path / "panel.csv"), overrides=("checks.accept.s0=2019-12",))
    assert re.findall(r"would stop: (\w+)", capsys.readouterr().out) == ["s1"]


def doubts_in(observations, as_of=None):
    return [one.problem for one in find_doubts(History(observations, Settings(), as_of))]


def test_the_demo_passes_at_its_shocks():
    for month in (None, "1990-08", "2001-09", "2008-10", "2008-12"):
        assert doubts_in(fetch(load_settings("demo")), month) == []


def test_every_vintage_passes_alone_and_after_the_one_before(reference_dir):
    before = None
    for path in sorted(reference_dir.glob("data/fred-md/*.csv")):
        before = check_data(History(read(path), Settings()), Settings().checks, before).observations
    assert len(before.series) > 100


@pytest.mark.parametrize(
    ("file", "months"),
    [
        ("fred-md/2026-02.csv", ["2001-09", "2008-09", "2008-10", *(f"2020-0{n}" for n in range(3, 8))]),
        ("fred-qd/2026-02.csv", ["2008-12", "2020-03", "2020-06", None]),
        ("hvt/macro_eco_data_2024.csv", ["2008-10", "2020-03", "2020-04", None]),
        ("downloads/old_weekly_ICSA.csv", ["2020-03", None]),
        ("downloads/script_daily_DCOILWTICO.csv", ["2020-04", None]),
    ],
)
def test_real_shocks_pass(reference_dir, file, months):
    observations = read(reference_dir / "data" / file)
    assert [doubt for month in months for doubt in doubts_in(observations, month)] == []


def test_april_2020_passes_in_small_panels_where_a_slip_still_does_not(reference_dir):
    vintage = read(reference_dir / "data/fred-md/2020-05.csv")
    for names in (["PAYEMS"], ["UNRATE"], ["CPIAUCSL", "INDPRO", "PAYEMS", "UNRATE", "CLAIMSx", "FEDFUNDS"]):
        assert doubts_in(observed({name: vintage.series[name] for name in names})) == []
    payrolls = vintage.series["PAYEMS"]
    slipped = replace(payrolls, values=np.r_[payrolls.values[:-1], payrolls.values[-1] / 10])
    (doubt,) = doubts_in(observed({**vintage.series, "PAYEMS": slipped}))
    assert doubt.startswith("PAYEMS")
