import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from synthetic import history_of, synthetic_levels

from regimecast.errors import RegimecastError
from regimecast.markov.state_map import map_states
from regimecast.models.run import forecast_with
from regimecast.publish.record import LiveRecord
from regimecast.refresh.changes import explain_changes
from regimecast.refresh.outlook import forecast_outlook
from regimecast.settings import Settings
from regimecast.settings.load import with_values

SETTINGS = Settings(n_paths=200, models=[])
LEVELS = synthetic_levels(150, 3)


def publish(record, levels, run_id, settings=SETTINGS):
    history = history_of(levels, settings)
    outlook = forecast_outlook(map_states(history.latest, settings), settings)
    record.add(outlook, settings, "digest", run_id)
    return history, outlook


def test_the_first_forecast_from_each_origin_is_scored_as_outcomes_arrive(tmp_path):
    record = LiveRecord(tmp_path)
    assert record.score(history_of(LEVELS).latest) is None
    history, outlook = publish(record, LEVELS[:-2], "first")
    assert record.score(history.latest).scores().empty
    publish(record, LEVELS[:-2], "second thoughts", with_values(SETTINGS, {"seed": 1}))
    publish(record, LEVELS[:-1], "next month")

    track = record.score(history_of(LEVELS).latest)
    assert [one.run_id for one in record.publications()] == ["first", "second thoughts", "next month"]
    assert set(track.table["run_id"]) == {"first", "next month"}
    assert track.scores().loc["ensemble", "n"] == 3 * 3
    row = track.table.query(
        "run_id == 'first' and model == 'ensemble' and series == 's2' and horizon == 2"
    ).iloc[0]
    actual, sample = np.log(LEVELS["s2"].iloc[-1] / LEVELS["s2"].iloc[-13]), outlook.published.paths[:, 1, 2]
    assert row["actual"] == pytest.approx(actual)
    assert row["crps"] == pytest.approx(
        abs(sample - actual).mean() - abs(sample - sample[:, None]).mean() / 2, rel=0.03
    )


def test_a_forecast_is_scored_in_the_transform_it_was_published_in(tmp_path):
    record = LiveRecord(tmp_path)
    publish(record, LEVELS[:-1], "first")
    later = history_of(LEVELS, Settings(series={"s0": {"transform": "diff"}, "s1": {}})).latest
    actual = (
        record.score(later).table.query("model == 'drift' and horizon == 1").set_index("series")["actual"]
    )
    assert actual["s0"] == pytest.approx(np.log(LEVELS["s0"].iloc[-1] / LEVELS["s0"].iloc[-13]))
    assert np.isnan(actual["s2"])


def test_a_damaged_publication_is_named(tmp_path):
    record = LiveRecord(tmp_path)
    publish(record, LEVELS, "first")
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(RegimecastError, match=f"{path.name} is damaged"):
        record.last()


def moves_between(tmp_path, levels, settings=SETTINGS):
    record = LiveRecord(tmp_path)
    old, _ = publish(record, LEVELS[:-1], "old")
    previous = record.last()
    history, outlook = publish(record, levels, "new", settings)
    moves = explain_changes(previous, old.observations, history, outlook.published).moves
    parts = moves[["revisions", "new_observations", "refitting"]]
    assert parts.sum(axis=1).tolist() == pytest.approx((moves["current"] - moves["previous"]).tolist())
    return parts[moves["series"] == "s0"].abs().mean()


def test_a_new_month_is_news(tmp_path):
    levels = LEVELS.copy()
    levels.iloc[-1, 0] *= 1.02
    size = moves_between(tmp_path, levels)
    assert size["revisions"] == 0
    assert size["new_observations"] > 3 * size["refitting"] > 0


def test_a_changed_past_is_a_revision(tmp_path):
    levels = LEVELS[:-1].copy()
    levels.iloc[-1, 0] *= 1.02
    size = moves_between(tmp_path, levels)
    assert size["new_observations"] == 0
    assert size["revisions"] > 3 * size["refitting"]


def test_changed_settings_are_refitting(tmp_path):
    size = moves_between(tmp_path, LEVELS[:-1], with_values(SETTINGS, {"ensemble.members": ["drift"]}))
    assert size["revisions"] == size["new_observations"] == 0 < size["refitting"]


def test_a_new_release_is_refitting_and_hides_a_series_that_it_transforms_otherwise(tmp_path):
    record = LiveRecord(tmp_path)
    history, outlook = publish(record, LEVELS, "old")
    rows = record.last().table
    rows = rows.assign(
        q50=rows["q50"] - 0.01, transform=rows["transform"].mask(rows["series"] == "s1", "yoy_diff")
    )
    previous = replace(record.last(), table=rows)
    moves = explain_changes(previous, history.observations, history, outlook.published).moves
    assert set(moves["series"]) == {"s0", "s2"}
    np.testing.assert_allclose(
        moves[["revisions", "new_observations", "refitting"]] - [0, 0, 0.01], 0, atol=1e-12
    )


def rewrite_facts(path, **changes):
    table = pq.read_table(path)
    facts = json.loads(table.schema.metadata[b"regimecast"]) | changes
    pq.write_table(table.replace_schema_metadata({"regimecast": json.dumps(facts)}), path)


def test_the_record_outlives_the_settings_that_made_it(tmp_path):
    record = LiveRecord(tmp_path)
    publish(record, LEVELS[:-1], "first")
    (path,) = tmp_path.iterdir()
    rewrite_facts(path, settings={"seed": 5, "retired": 1, "hvt": {"retired": 1, "depth": 2}})
    assert record.last().settings == Settings(seed=5, hvt={"depth": 2})
    rewrite_facts(path, settings={"models": ["retired"]})
    assert record.score(history_of(LEVELS).latest).scores().loc["ensemble", "n"] == 3
    rewrite_facts(path, format_version=3)
    with pytest.raises(RegimecastError, match="Upgrade"):
        record.last()


def test_a_monthly_forecast_is_never_scored_against_a_quarter(tmp_path):
    record = LiveRecord(tmp_path)
    publish(record, LEVELS[:-6], "monthly")
    assert record.score(history_of(synthetic_levels(50, 3, freq="Q")).latest) is None


def test_quarters_that_were_dated_by_their_release_keep_their_scores(tmp_path):
    levels = synthetic_levels(150, 4)
    levels.loc[levels.index.month % 3 != 1, ["s0", "s1", "s2"]] = np.nan
    shutil.copy(
        Path(__file__).parents[1] / "released/quarterly-record-0.1.1.parquet", tmp_path / "000001.parquet"
    )
    record = LiveRecord(tmp_path)
    assert record.last().settings.series["s1"].release_lag == 2
    # The lag of the day of publication counts, whatever it is today.
    today = with_values(record.last().settings, {"series.s1.release_lag": 0})
    track = record.score(history_of(levels, today).latest)

    rows = (
        track.table.query("model == 'ensemble' and series != 's3'").set_index(["series", "date"]).sort_index()
    )
    assert list(rows.loc["s1", "horizon"].items()) == [
        (pd.Timestamp("2018-12"), 0),
        (pd.Timestamp("2019-03"), 3),
    ]
    # As 0.1.1 itself scored gap, s0 and s1. It never scored s2, whose transform is log_diff.
    np.testing.assert_allclose(
        rows["crps"], [2.47971, 5.159801, 0.006786, 0.031268, 0.011398, 0.023838], atol=1e-6
    )
    # Six months of s3 and three first quarters. The fourth quarter's rows are nowcasts.
    assert track.scores().loc["ensemble", "n"] == 9

    old, new = (history_of(levels[:end], record.last().settings) for end in ("2018-12", "2019-01"))
    current = forecast_with("ensemble", new.latest, record.last().settings)
    moves = explain_changes(record.last(), old.observations, new, current).moves.set_index(["series", "date"])
    assert moves.loc[("s1", "2019-03-01"), "previous"] == rows.loc[("s1", "2019-03-01"), "q50"]
