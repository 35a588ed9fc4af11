import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from synthetic import history_of, synthetic_levels

from regimecast.errors import RegimecastError
from regimecast.evaluate.backtest import Backtest, backtest, backtest_origins
from regimecast.evaluate.origins import choose_origins
from regimecast.evaluate.result import TABLES
from regimecast.forecast import Forecast
from regimecast.models.drift import Drift
from regimecast.models.msm import MSM
from regimecast.settings import Settings
from regimecast.settings.load import with_values

SETTINGS = Settings(n_paths=100, horizon=6, backtest={"start": "2014-12", "end": "2019-06", "step": 6})
LEVELS = synthetic_levels(180, 3)
HISTORY = history_of(LEVELS)
ORIGINS = choose_origins(HISTORY, SETTINGS)
pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def result():
    return backtest(HISTORY, SETTINGS)


def test_a_row_for_every_model_origin_horizon_and_series(result):
    table = result.table
    assert set(table["model"]) == {
        "ensemble",
        "regime",
        "regime_no_map",
        "msm",
        "no_change",
        "drift",
        "autoregression",
    }
    assert (
        len(table) == len(table.drop_duplicates(["model", "origin", "horizon", "series"])) == 7 * 10 * 6 * 3
    )
    row = table[table["origin"] == "2016-06-01"].query("horizon == 2 and series == 's1'").iloc[0]
    assert row["date"] == pd.Timestamp("2016-08-01")
    assert row["actual"] == pytest.approx(np.log(LEVELS["s1"]["2016-08"] / LEVELS["s1"]["2015-08"]))


def test_chunks_in_any_order_give_the_same_result(result):
    chunks = [backtest_origins(HISTORY, SETTINGS, origins) for origins in (ORIGINS[:0:-2], ORIGINS[::2])]
    for name in TABLES:
        assert_frame_equal(getattr(Backtest.concat(chunks), name), getattr(result, name), check_exact=True)


def test_scores_by_hand(result):
    rows = result.table.query("model == 'msm'")
    error, board = rows["actual"] - rows["q50"], result.leaderboard
    by_series = result.table.groupby(["model", "series"])["crps"].mean()
    assert board.loc["msm", ["mae", "rmse", "crps", "coverage80", "skill_drift"]].tolist() == pytest.approx(
        [
            error.abs().mean(),
            (error**2).mean() ** 0.5,
            rows["crps"].mean(),
            ((rows["q10"] <= rows["actual"]) & (rows["actual"] <= rows["q90"])).mean(),
            1 - (by_series["msm"] / by_series["drift"]).prod() ** (1 / 3),
        ]
    )
    assert board["skill_drift"].is_monotonic_decreasing
    assert board[["energy", "mcs_pvalue"]].notna().all().all()
    assert result.scores("horizon").loc[("msm", 3), "crps"] == pytest.approx(
        rows.query("horizon == 3")["crps"].mean()
    )
    assert result.pit_histogram().loc["msm"].iloc[0] == pytest.approx((rows["pit"] < 0.1).mean())
    assert result.diebold_mariano("horizon")["pvalue"].between(0, 1).all()


def test_regime_probabilities_are_scored_beside_their_benchmarks(result):
    table = result.regime_scores()
    assert set(table.index) == {"ensemble", "chain", "persistence", "long_run"}
    assert set(result.regimes.query("model == 'persistence'")["brier"]) <= {0, 2}
    assert table.loc["chain", "skill_long_run"] == pytest.approx(
        1 - table["brier"]["chain"] / table["brier"]["long_run"]
    )


def test_a_failure_keeps_its_rows_and_drops_that_origin_for_all(result, monkeypatch):
    fit = MSM.fit

    def fit_but_once(self, panel):
        if panel.origin == ORIGINS[1]:
            raise ArithmeticError("no luck")
        return fit(self, panel)

    monkeypatch.setattr(MSM, "fit", fit_but_once)
    failed = backtest_origins(HISTORY, SETTINGS, ORIGINS[:3])
    assert failed.failures.to_numpy().tolist() == [["msm", ORIGINS[1].start_time, "ArithmeticError: no luck"]]
    assert len(failed.table) == 7 * 3 * 6 * 3
    common = result.table[result.table["origin"].isin([ORIGINS[0].start_time, ORIGINS[2].start_time])]
    assert failed.leaderboard["crps"]["drift"] == pytest.approx(
        common.query("model == 'drift'")["crps"].mean()
    )


def test_a_model_that_always_fails_spares_the_comparison(monkeypatch):
    monkeypatch.setattr(MSM, "fit", lambda self, panel: 1 / 0)
    board = backtest_origins(HISTORY, SETTINGS, ORIGINS[:2]).leaderboard
    assert board["crps"].isna().to_dict() == {name: name == "msm" for name in board.index}
    assert board["failures"]["msm"] == 2


def test_a_fixed_window_limits_what_a_model_sees(monkeypatch):
    seen, fit = [], Drift.fit
    monkeypatch.setattr(Drift, "fit", lambda self, panel: seen.append(len(panel.levels)) or fit(self, panel))
    backtest_origins(HISTORY, with_values(SETTINGS, {"backtest.window": 60}), ORIGINS[:2], ["drift"])
    assert seen == [60, 60]


def test_a_filled_value_is_never_an_outcome():
    levels = LEVELS.copy()
    levels.loc["2019-09", "s0"] = np.nan
    table = backtest_origins(history_of(levels), SETTINGS, ORIGINS[-1:], ["drift"]).table
    assert table.loc[table["crps"].isna(), ["series", "horizon"]].to_numpy().tolist() == [["s0", 3]]


def test_a_refresh_has_a_bounded_grid_that_stays_put_from_month_to_month():
    levels = synthetic_levels(400, 1)
    grids = [choose_origins(history_of(levels[:end]), Settings(), bounded=True) for end in (399, 400)]
    assert 12 <= len(grids[1]) <= 24 < len(choose_origins(history_of(levels), Settings()))
    assert len(set(grids[0]) ^ set(grids[1])) <= 2


@pytest.mark.parametrize(("start", "message"), [("2005-06", "too little history"), ("2020-01", "no outcome")])
def test_an_impossible_start_is_refused(start, message):
    with pytest.raises(RegimecastError, match=f"backtest.start {start} leaves {message}"):
        choose_origins(HISTORY, Settings(backtest={"start": start}))


def test_quarterly_panels():
    history = history_of(synthetic_levels(70, 2, freq="Q"))
    result = backtest(history, Settings(n_paths=50, horizon=4, backtest={"start": "2017-12", "step": 2}))
    assert list(result.origins.astype(str)) == ["2017-10-01", "2018-04-01", "2018-10-01"]
    assert result.leaderboard["crps"].notna().all()


def test_a_series_that_the_benchmark_gets_right_to_rounding_does_not_decide_the_skill():
    result = backtest_origins(history_of(LEVELS.assign(trend=1.01 ** np.arange(180))), SETTINGS, ORIGINS[:3])
    by_series = result.scores("series").loc["ensemble", "skill_drift"]
    assert np.isnan(by_series["trend"])
    assert result.leaderboard.loc["ensemble", "skill_drift"] == pytest.approx(
        1 - (1 - by_series).prod() ** (1 / 3)
    )
    assert result.leaderboard["energy"].max() < 10


def test_paths_with_no_transformed_value_are_a_failure_and_not_fewer_rows(monkeypatch):
    monkeypatch.setattr(Drift, "forecast", lambda self, *_: Forecast(self.panel_, np.zeros((100, 6, 3))))
    history = history_of(LEVELS, Settings(prepare={"transform": "growth_diff"}))
    failures = backtest_origins(history, SETTINGS, ORIGINS[:1], ["drift"]).failures
    assert failures["failure"].str.contains("not finite").tolist() == [True]


def test_a_window_too_short_for_any_fit_is_refused():
    with pytest.raises(RegimecastError, match=r"backtest\.window is 24, but a fit needs 36"):
        choose_origins(HISTORY, Settings(backtest={"window": 24}))


def test_a_backtest_that_would_exhaust_memory_is_refused():
    with pytest.raises(RegimecastError, match=r"rows, over the limit .* Raise backtest\.step"):
        choose_origins(history_of(synthetic_levels(400, 100)), Settings(horizon=120, backtest={"step": 1}))
