"""Which forecasts count: trials, withdrawals, replays and changes of units."""

from dataclasses import replace
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest
from data_helpers import prepared
from synthetic import synthetic_levels

from regimecast.errors import RegimecastError
from regimecast.panel import Panel
from regimecast.publish.withdrawals import add_withdrawal, read_withdrawals
from regimecast.refresh.publications import Publication, Withdrawal, blocker, is_replay, standing
from regimecast.refresh.track_record import score_publications, sizes_at
from regimecast.refresh.trials import changed_settings, narrowing_overrides
from regimecast.report.trust import live_sentences
from regimecast.settings import Settings
from regimecast.settings.load import load_settings

LEVELS = synthetic_levels(60, 2)
TRUTH = Panel.from_levels(LEVELS, "diff")
WITHDRAWN = Withdrawal("Wrong units", datetime(2020, 1, 5, tzinfo=UTC))


def publication(
    run_id, origin, horizon=2, series=("s0", "s1"), months_late=1, withdrawal=None, transform="diff"
):
    """A forecast of zero, with no doubt: its CRPS is the outcome's size."""
    origin = pd.Period(origin)
    rows = [
        {"model": model, "series": name, "horizon": ahead, "date": (origin + ahead).to_timestamp()}
        for model in ("ensemble", "drift", "no_change", "autoregression")
        for name in series
        for ahead in range(1, horizon + 1)
    ]
    quantiles = {f"q{level:02d}": 0.0 for level in range(5, 100, 5)}
    table = pd.DataFrame(rows).assign(
        origin=origin.to_timestamp(), scale="transformed", transform=transform, mean=0.0, **quantiles
    )
    day = (origin + months_late).to_timestamp().tz_localize(UTC)
    return Publication(run_id, day, "digest", 12, {}, table, sizes_at(TRUTH, origin).to_dict(), withdrawal)


def counted(*publications):
    table = score_publications(publications, TRUTH).table.query("model == 'ensemble'")
    return table.groupby(["series", "horizon"])["run_id"].agg(list).to_dict()


def test_a_narrow_forecast_takes_only_its_own_places():
    narrow, full = publication("narrow", "2019-09", 1, ["s0"]), publication("full", "2019-09")
    assert counted(narrow, full, publication("again", "2019-09")) == {
        ("s0", 1): ["narrow"],
        ("s0", 2): ["full"],
        ("s1", 1): ["full"],
        ("s1", 2): ["full"],
    }


def test_a_withdrawal_lets_the_correction_count_and_is_itself_counted():
    bad, good = publication("bad", "2019-09", withdrawal=WITHDRAWN), publication("good", "2019-09")
    record = score_publications([bad, good], TRUTH)
    assert (set(record.table["run_id"]), record.withdrawn) == ({"good"}, (bad,))
    expected = LEVELS.diff()["2019-10":"2019-11"].abs().to_numpy().mean()
    assert record.scores().loc["ensemble", "mae"] == pytest.approx(expected)
    assert live_sentences(record)[0].endswith("1 publication was withdrawn.")

    nothing_left = score_publications([bad], TRUTH)
    assert (nothing_left.parts(), nothing_left.scores().empty) == ([], True)
    assert "1 publication was withdrawn" in live_sentences(nothing_left)[0]


def test_only_a_standing_publication_on_later_data_blocks_the_record():
    month, misdated = pd.Period("2019-09"), publication("misdated", "2019-11")
    assert blocker([misdated], month) is misdated
    assert blocker([misdated], month + 2) is None
    assert blocker([replace(misdated, withdrawal=WITHDRAWN)], month) is None


def test_a_late_correction_enters_once_and_as_a_replay():
    month, later = pd.Period("2019-09"), publication("later", "2019-10")
    earlier = [publication("bad", month, withdrawal=WITHDRAWN), later]
    assert blocker(earlier, month) is None
    everything = [*earlier, publication("corrected", month)]
    assert blocker(everything, month) is later
    assert standing(everything)[-1] is later
    replays = score_publications(everything, TRUTH).table.groupby("run_id")["replay"].all()
    assert replays.to_dict() == {"corrected": True, "later": False}


@pytest.mark.parametrize(
    ("origin", "last_day"), [("2019-12", date(2020, 3, 31)), ("2019Q4", date(2020, 6, 30))]
)
def test_old_data_make_a_replay(origin, last_day):
    assert not is_replay(pd.Period(origin), last_day, [])
    assert is_replay(pd.Period(origin), last_day + pd.Timedelta(days=1), [])


def test_no_score_mixes_replays_with_live_forecasts():
    old, new = publication("old", "2018-01", months_late=20), publication("new", "2019-09", 1)
    replay = score_publications([old], TRUTH)
    assert live_sentences(replay)[0].startswith("In a replay of old data, over 1 published")
    both = score_publications([old, new], TRUTH)
    assert (both.is_replay, both.scores().loc["ensemble", "n"]) == (False, 2)
    assert [(part.is_replay, part.scores().loc["ensemble", "n"]) for part in both.parts()] == [
        (False, 2),
        (True, 4),
    ]


@pytest.mark.parametrize("transform", ["diff", "level", "log", "yoy_log"])
def test_a_forecast_is_scored_in_the_units_it_was_published_in(transform):
    published = [publication("before", "2019-09", transform=transform)]
    expected = score_publications(published, TRUTH).table["actual"]
    rescaled = Panel.from_levels(LEVELS * [1000, 1], "diff")
    np.testing.assert_allclose(score_publications(published, rescaled).table["actual"], expected)

    rebased = LEVELS.copy()
    rebased.loc["2019-11":, "s0"] *= 0.5
    history = prepared(rebased, checks={"breaks": {"s0": {"2019-11": 0.5}}})
    actual = score_publications(published, history.latest, history.spliced).table["actual"]
    np.testing.assert_allclose(actual, expected)


def test_a_revision_is_no_change_of_units():
    revised = Panel.from_levels(LEVELS * 1.2, "diff")
    table = score_publications([publication("before", "2019-09", 1, ["s0"])], revised).table
    assert table["actual"].iloc[0] == pytest.approx(1.2 * LEVELS["s0"].diff()["2019-10"])


def test_the_first_withdrawal_holds_and_a_bad_file_is_named(tmp_path):
    assert add_withdrawal(tmp_path, "run", WITHDRAWN) == WITHDRAWN
    assert add_withdrawal(tmp_path, "run", replace(WITHDRAWN, reason="Another")) == WITHDRAWN
    assert read_withdrawals(tmp_path) == {"run": WITHDRAWN}
    (path,) = tmp_path.iterdir()
    for content, words in (('{"format_version": 2}', "Upgrade"), ("{", "is damaged"), ("[]", "is damaged")):
        path.write_text(content)
        with pytest.raises(RegimecastError, match=words):
            read_withdrawals(tmp_path)


@pytest.mark.parametrize(
    ("overrides", "last_time", "expected"),
    [
        (["horizon=1"], [], ["horizon"]),
        (["targets=OIL", "seed=1"], [], ["targets"]),
        (["series=[OIL, AAA, BILL]"], [], ["series"]),
        (["targets=OIL"], ["targets=OIL,AAA"], ["targets"]),
        (["horizon=1", "targets=OIL"], ["horizon=1", "targets=OIL"], []),
        (["horizon=24", "targets=OIL,AAA"], ["targets=OIL"], []),
        (["series.OIL.transform=diff", "name=other"], [], []),
        ([], ["horizon=24"], []),
    ],
)
def test_an_override_is_a_trial_if_it_forecasts_less_than_last_time(overrides, last_time, expected):
    now, last = load_settings("demo", overrides), load_settings("demo", last_time)
    assert narrowing_overrides(overrides, now, last) == expected


def test_a_form_that_only_restates_the_settings_changes_nothing():
    assert changed_settings(Settings(horizon=12, dask="local"), Settings()) == []
    assert changed_settings(Settings(horizon=1, hvt={"n_cells": 9}), Settings()) == ["horizon", "hvt"]
