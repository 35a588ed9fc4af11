"""A stored model says what it said, whatever is installed later."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from synthetic import history_of, synthetic_levels

from regimecast import Analysis, Settings, load_settings
from regimecast.errors import RegimecastError
from regimecast.evaluate.backtest import backtest
from regimecast.evaluate.promotion import compare_with_stored, past_forecasts
from regimecast.forecast import QUANTILE_COLUMNS
from regimecast.models.economy.calibration import calibration_for
from regimecast.publish import fitted
from regimecast.publish.fitted import RECOMPUTED, FittedModel, save_fitted
from regimecast.publish.record import LiveRecord
from regimecast.publish.tables import calendar_years
from regimecast.sources.snapshots import save_snapshot

RELEASED = Path(__file__).parents[1] / "released/0.1.0"
pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module", params=["M", "Q"])
def analysis(request, tmp_path_factory):
    """With odd names, a late release, a gap, a predictor and a derived series."""
    levels = synthetic_levels(130, 4, freq=request.param).set_axis(["a.b", "=1", "path", "x"], axis=1)
    levels.iloc[-1, 0] = levels.iloc[-8, 1] = np.nan
    path = tmp_path_factory.mktemp("data") / "panel.csv"
    levels.to_csv(path)
    settings = ["series.gap.spread=[path, x]", "targets=[gap, path, a.b, '=1']", "horizon=6", "n_paths=60"]
    return Analysis.run(load_settings(path, [*settings, "backtest.step=24"]))


@pytest.fixture
def folder(analysis, tmp_path):
    snapshot = save_snapshot(analysis.history.observations, tmp_path / "snapshots")
    save_fitted(tmp_path / "model", analysis, snapshot.path)
    return tmp_path / "model"


def rewrite_facts(folder, **changes):
    facts = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(facts | changes))


def test_it_holds_every_setting_and_its_constants(analysis, folder):
    model = FittedModel.load(folder)
    assert model.facts["settings"].keys() == Settings.model_fields.keys()
    assert model.facts["settings"]["ensemble"]["members"] == list(Settings().ensemble.members)
    assert model.settings.model_dump() == analysis.settings.model_dump()
    assert model.facts["calibration"] == calibration_for(analysis.panel.origin).model_dump(mode="json")


def test_a_later_release_repeats_it_though_it_has_neither_its_model_nor_its_settings(analysis, folder):
    rewrite_facts(folder, model_version="gone", settings={"horizon": "refused"})
    model, published = FittedModel.load(folder), analysis.outlook.published
    assert_array_equal(model.forecast().working, published.working)
    assert_frame_equal(calendar_years(model.forecast()), calendar_years(published))
    rows = analysis.outlook.table.query("model == 'ensemble'")
    assert_frame_equal(model.table(), rows, rtol=1e-12)
    assert_frame_equal(model.table(2), rows[rows["horizon"] <= 2].reset_index(drop=True), rtol=1e-12)
    scored = model.score(analysis.state_map.features)
    assert_array_equal(scored[["cell", "regime"]], analysis.state_map.states[["cell", "regime"]])
    with pytest.raises(RegimecastError, match="Ask for at most 6"):
        model.forecast(7)


def test_only_the_same_model_on_the_same_panel_goes_further(folder):
    assert FittedModel.load(folder).forecast(9).horizon == 9
    levels = pd.read_parquet(folder / "levels.parquet")
    (levels * 1.01).to_parquet(folder / "levels.parquet")
    with pytest.raises(RegimecastError, match="Ask for at most 6"):
        FittedModel.load(folder).forecast(9)


@pytest.mark.parametrize("horizon", [0, -1, 500])
def test_a_bad_horizon_is_refused(folder, horizon):
    with pytest.raises(RegimecastError, match="horizon"):
        FittedModel.load(folder).table(horizon)


def test_damaged_paths_and_later_formats_are_refused(folder):
    content = bytearray((folder / "paths.parquet").read_bytes())
    content[len(content) // 3] ^= 1
    (folder / "paths.parquet").write_bytes(content)
    with pytest.raises(RegimecastError, match=r"paths\.parquet is damaged"):
        FittedModel.load(folder)
    rewrite_facts(folder, format_version=fitted.FORMAT_VERSION + 1)
    with pytest.raises(RegimecastError, match="Upgrade"):
        FittedModel.load(folder)


def test_its_stored_backtest_ties_with_itself(analysis, folder):
    verdict = compare_with_stored(analysis.backtest, analysis.panel, FittedModel.load(folder).past_forecasts)
    assert verdict.no_worse
    assert "1.000 times the champion's" in verdict.reason


def test_a_stored_backtest_is_scored_on_todays_outcomes_and_under_equal_transforms():
    settings = Settings(n_paths=60, models=[], backtest={"step": 12})
    history = history_of(synthetic_levels(130, 2))
    result = backtest(history, settings)
    stored = past_forecasts(result, history.latest)
    actual = result.table["actual"][stored.index].to_numpy()[:, None]
    # Errors half as large have half the pinball loss.
    stored[QUANTILE_COLUMNS] = (stored[QUANTILE_COLUMNS] + actual) / 2
    stored.loc[stored["series"] == "s1", ["transform", "q50"]] = "yoy_diff", 100.0
    verdict = compare_with_stored(result, history.latest, stored[stored["origin"] > stored["origin"].min()])
    assert not verdict.no_worse
    assert f"2.000 times the champion's on {len(result.origins) - 1} common origins" in verdict.reason
    assert "share no" in compare_with_stored(result, history.latest, stored.query("series == 's1'")).reason


@pytest.fixture
def old_run(tmp_path):
    return next((shutil.copytree(RELEASED, tmp_path / "target") / "runs").iterdir())


def test_a_model_of_the_first_format_keeps_the_defaults_of_its_time(old_run):
    model = FittedModel.load(old_run / "model/data/fitted")
    assert model.settings.ensemble.members == ("regime", "projection")
    assert model.settings.models == ("regime", "regime_no_map", "msm")
    assert not model.is_current


def test_a_model_of_the_first_format_reads_its_runs_table_or_the_record(old_run):
    record = old_run.parents[1] / "record"
    rows = LiveRecord(record).last().table.drop(columns="transform")
    expected = rows.query("model == 'ensemble' and horizon <= 2").reset_index(drop=True)
    model = FittedModel.load(old_run / "model/data/fitted")
    assert_frame_equal(model.table(2), expected, check_exact=True)
    shutil.rmtree(record)
    rows.to_parquet(old_run / "forecast.parquet")
    assert_frame_equal(model.table(2), expected, check_exact=True)


@pytest.mark.parametrize("case", ["moved", "longer", "beside another run"])
def test_otherwise_it_says_that_it_is_recomputed(old_run, tmp_path, case):
    folder = old_run / "model/data/fitted"
    if case == "moved":
        folder = shutil.copytree(folder, tmp_path / "elsewhere")
    if case == "beside another run":
        rewrite_facts(folder, settings={"horizon": 3, "seed": 1})
    with pytest.warns(UserWarning, match="recomputed by today's model"):
        rows = FittedModel.load(folder).table(4 if case == "longer" else 3)
    assert set(rows["model"]) == {RECOMPUTED}
