import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from data_helpers import observed, raw, read
from synthetic import synthetic_levels

from regimecast.errors import RegimecastError
from regimecast.prepare.history import History
from regimecast.settings.load import load_settings
from regimecast.sources.compare import compare
from regimecast.sources.fetch import fetch
from regimecast.sources.observations import RawSeries
from regimecast.sources.snapshots import METADATA_KEY, load_snapshot, save_snapshot

LEVELS = synthetic_levels(40, 2)


def example():
    copies = [
        (np.datetime64("2019-12-05"), raw(LEVELS["s0"][:-1])),
        (np.datetime64("2020-01-05"), raw(LEVELS["s0"][1:] + 1)),
    ]
    columns = {
        "a": RawSeries.from_vintages(copies),
        "b": raw(LEVELS["s1"], title="Bé", code=5),
        "none": raw(LEVELS["s1"][:0]),
    }
    return replace(observed(columns), description="Two", notes=("A note.",), country="US")


def test_a_snapshot_returns_what_was_saved(tmp_path):
    snapshot = save_snapshot(original := example(), tmp_path)
    for loaded in (load_snapshot(snapshot.path), read(snapshot.path)):
        assert (loaded.description, loaded.notes, loaded.country) == ("Two", ("A note.",), "US")
        for name, series in original.series.items():
            for field in ("dates", "values", "published", "info"):
                np.testing.assert_array_equal(getattr(loaded.series[name], field), getattr(series, field))


def test_the_same_data_are_stored_once_and_other_data_apart(tmp_path):
    first = save_snapshot(example(), tmp_path)
    inode = first.path.stat().st_ino
    assert save_snapshot(example(), tmp_path) == first
    assert first.path.stat().st_ino == inode
    changed = example()
    changed = replace(changed, series={**changed.series, "b": raw(LEVELS["s1"] + 1e-9, title="Bé", code=5)})
    assert save_snapshot(changed, tmp_path).digest != first.digest
    assert len(list(tmp_path.iterdir())) == 2


def cut_short(path):
    path.write_bytes(path.read_bytes()[:300])


def change_a_value(path):
    table = pq.read_table(path)
    pq.write_table(table.set_column(2, "value", [table["value"].to_numpy() * 2]), path)


@pytest.mark.parametrize("damage", [cut_short, change_a_value])
def test_a_damaged_snapshot_is_refused_then_set_aside(tmp_path, damage):
    path = save_snapshot(example(), tmp_path).path
    damage(path)
    damaged = path.read_bytes()
    with pytest.raises(RegimecastError, match=r"is damaged.*Run refresh"):
        load_snapshot(path)
    assert load_snapshot(save_snapshot(example(), tmp_path).path).description == "Two"
    assert [file.read_bytes() for file in tmp_path.glob("*.damaged")] == [damaged]


def test_a_failed_write_leaves_nothing_behind(tmp_path, monkeypatch):
    def fill_the_disk(table, file, **_):
        file.write(b"PAR1")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(pq, "write_table", fill_the_disk)
    with pytest.raises(RegimecastError, match="No space left"):
        save_snapshot(example(), tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_newer_format_is_refused(tmp_path):
    path = save_snapshot(example(), tmp_path).path
    pq.write_table(
        pq.read_table(path).replace_schema_metadata({METADATA_KEY: json.dumps({"version": 3})}), path
    )
    with pytest.raises(RegimecastError, match=r"format 3.*Upgrade"):
        load_snapshot(path)


def test_compare_lists_new_revised_and_withdrawn_values():
    later = LEVELS.assign(s2=1.0)
    later.loc["2019-06", "s0"] += 2
    later.loc["2019-07", "s1"] = np.nan
    changes = compare(observed(LEVELS[:-1].assign(old=1.0)), observed(later))
    assert changes.new.to_numpy().tolist() == [
        [name, pd.Timestamp("2019-12"), LEVELS[name].iloc[-1]] for name in LEVELS
    ]
    assert list(changes.revisions["date"].dt.month) == [6, 7]
    np.testing.assert_allclose(changes.revisions["change"], [2, np.nan])
    assert (changes.added_series, changes.removed_series) == (("s2",), ("old",))
    assert compare(observed(LEVELS), observed(LEVELS.add_prefix("x"))).new.empty


def test_the_demo_is_real_and_says_that_it_is_historical():
    settings = load_settings("demo")
    observations = fetch(settings)
    panel = History(observations, settings).latest
    assert (str(panel.levels.index[0]), str(panel.origin), len(panel.series)) == ("1986-01", "2018-12", 7)
    assert panel.levels.loc["2008-12", "CREDIT_SPREAD"] == pytest.approx(3.38)
    assert panel.levels.loc["2008-06", "OIL"] == pytest.approx(133.88, abs=0.01)
    assert observations.historical
    assert "historical" in panel.notes[0]
    assert set(settings.recession.yield_curve) <= set(panel.series)


def test_a_default_panel_needs_no_slow_import():
    code = (
        "import sys; from regimecast.sources.fetch import fetch; from regimecast.settings import Settings;"
        "from regimecast.prepare.history import History; History(fetch(Settings()), Settings());"
        "sys.exit('arch' in sys.modules or 'statsmodels' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
