"""Who holds the alias, with a stand-in for the backtest."""

from types import SimpleNamespace

import pytest
from data_helpers import observed
from mlflow.entities.model_registry import ModelVersion
from synthetic import synthetic_levels

from regimecast.evaluate.promotion import Verdict
from regimecast.models.economy.calibration import model_version
from regimecast.prepare.history import History
from regimecast.publish.champion import Version, judge, predecessor
from regimecast.publish.fitted import FittedModel
from regimecast.settings import Settings
from regimecast.tasks.registry import has_won

LEVELS = synthetic_levels(100, 4)
OLD = LEVELS[:-2]
WORSE, BETTER = Verdict(False, "Worse."), Verdict(True, "Better.")


def judged(levels, verdict=WORSE, published=OLD, champions=None, stored=(), **settings):
    """Return the judgement, and the rivals that were backtested."""
    rivals, ours, theirs = [], Settings(**settings), Settings(**champions or {})
    facts = {"format_version": 2, "model_version": model_version(), "as_of": None}
    facts |= {"settings": theirs.model_dump(mode="json"), **dict(stored)}
    state_map = SimpleNamespace(panel=History(observed(OLD), theirs).latest)
    past = "its backtest" if facts["format_version"] > 1 else None
    champion = FittedModel(None, facts, observed(OLD), state_map, past_forecasts=past)

    def contest(history, rival):
        rivals.append((history, rival))
        return verdict

    def replay(table):
        rivals.append(table)
        return verdict

    history = History(observed(levels), ours)
    return judge(history, ours, champion, contest, replay, observed(published)), rivals


def test_the_first_model_and_next_months_need_no_contest():
    assert judge(History(observed(OLD), Settings()), Settings(), None, None, None).promote
    for settings in (
        {},
        {"backtest": {"step": 2}, "name": "other"},
        {"checks": {"breaks": {"s0": "2019-11"}}},
    ):
        judgement, rivals = judged(LEVELS, **settings)
        assert (judgement.promote, rivals) == (True, [])


def test_older_data_never_win():
    judgement, _ = judged(LEVELS[:-3], BETTER, seed=1)
    assert not judgement.promote
    assert "end in 2019-09, before the champion's (2019-10)" in judgement.reason


@pytest.mark.parametrize("verdict", [WORSE, BETTER])
def test_other_settings_meet_the_champions_on_todays_data(verdict):
    judgement, [(history, rival)] = judged(LEVELS, verdict, seed=1, checks={"breaks": {"s0": "2019-11"}})
    assert (judgement.promote, judgement.reason) == (verdict.no_worse, verdict.reason)
    assert (rival.seed, str(history.latest.origin), history.spliced) == (0, "2019-12", ["s0"])


@pytest.mark.parametrize("verdict", [WORSE, BETTER, Verdict(False, "Nothing shared.", compared=False)])
@pytest.mark.parametrize("stored", [{"model_version": "earlier"}, {"settings": {"horizon": "refused"}}])
def test_a_new_release_meets_the_champions_stored_backtest(verdict, stored):
    judgement, rivals = judged(LEVELS, verdict, stored=stored)
    assert (judgement.promote, rivals) == (verdict is not WORSE, ["its backtest"])
    assert ("move the alias" in judgement.reason) is (verdict is WORSE)


def test_a_champion_with_an_in_sample_record_gives_way_but_not_to_bad_data():
    stored = {"format_version": 1, "model_version": None}
    judgement, rivals = judged(LEVELS, stored=stored)
    assert (judgement.promote, rivals) == (True, [])
    assert "no fair rival" in judgement.reason
    assert not judged(LEVELS[:-3], stored=stored)[0].promote
    assert not judged(LEVELS[50:], stored=stored)[0].promote


def test_a_champion_that_cannot_be_compared_does_not_stay():
    assert judged(LEVELS, Verdict(False, "Nothing shared.", compared=False), seed=1)[0].promote


@pytest.mark.parametrize(
    ("cut", "words"), [(LEVELS[["s0", "s1"]], "lack s2 and s3"), (LEVELS[50:], "196 of")]
)
def test_a_loss_of_data_holds_the_alias_back_once(cut, words):
    first, _ = judged(cut[:-1])
    assert not first.promote
    assert words in first.reason
    assert judged(cut, published=cut[:-1])[0].promote


@pytest.mark.parametrize(
    ("settings", "champions"),
    [({"series": ["s0", "s1"]}, {}), ({"targets": ["s0"]}, {"targets": ["s1"]})],
)
def test_series_that_the_settings_drop_go_at_once(settings, champions):
    judgement, rivals = judged(LEVELS, champions=champions, **settings)
    assert (judgement.promote, rivals) == (True, [])
    assert "drops the champion's" in judgement.reason


def test_dropping_a_series_does_not_carry_worse_settings_in():
    judgement, [(history, rival)] = judged(LEVELS, series=["s0", "s1"], seed=1)
    assert not judgement.promote
    assert (history.latest.series, rival.seed) == (("s0", "s1"), 0)


@pytest.mark.parametrize(
    ("versions", "expected"),
    [
        ({1: Version(), 2: Version(replaced=1), 3: Version(True, replaced=2)}, 2),
        ({1: Version(), 2: Version(replaced=1), 3: Version(True, replaced=1)}, 1),
        ({1: Version(), 2: Version(True, replaced=1), 3: Version(True, replaced=2)}, 1),
        ({1: Version(lost=True), 3: Version(True, replaced=1)}, 1),
        ({1: Version(), 3: Version(True, replaced=2)}, 1),
        ({1: Version(), 2: Version(lost=True), 3: Version(True)}, 1),
        ({2: Version(True), 3: Version(True, replaced=2)}, None),
    ],
    ids=["plain", "rolled back", "twice", "crowned by hand", "deleted", "untagged", "none"],
)
def test_a_withdrawn_champion_hands_the_alias_back(versions, expected):
    assert predecessor(versions, 3) == expected


@pytest.mark.parametrize(
    ("description", "won"),
    [
        ("It passed its data checks.", True),
        ("The new settings' CRPS is 1.004 times the champion's on 6 common origins.", True),
        ("The new settings' CRPS is 1.120 times the champion's on 6 common origins.", False),
        ("s0 moves in 2018-09 by over 20 times its record. Check its units.", False),
    ],
)
def test_a_version_without_tags_is_known_by_its_description(description, won):
    assert has_won(ModelVersion("panel", "1", 0, description=description)) == won
