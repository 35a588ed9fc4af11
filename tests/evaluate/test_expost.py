import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from synthetic import history_of, synthetic_levels

from regimecast.evaluate.expost import evaluate_expost
from regimecast.forecast import QUANTILE_COLUMNS
from regimecast.settings import Settings

LEVELS = synthetic_levels(180, 3)


def expost_of(levels, mae_metric="median", **expost):
    return evaluate_expost(history_of(levels), Settings(n_paths=100, mae_metric=mae_metric, expost=expost))


def test_only_the_in_sample_chain_sees_the_window():
    altered = LEVELS.copy()
    altered.loc["2019-01":] *= 1.2
    honest, other = (expost_of(levels) for levels in (LEVELS, altered))
    assert str(honest.origin) == "2018-12"
    assert_frame_equal(honest.table[QUANTILE_COLUMNS], other.table[QUANTILE_COLUMNS])

    article, other = (expost_of(levels, in_sample=True) for levels in (LEVELS, altered))
    moved = set(article.table["model"][article.table["mean"] != other.table["mean"]])
    assert moved == {"msm", "msm_unrepaired"} == set(filter(article.is_in_sample, article.table["model"]))


@pytest.mark.parametrize(("metric", "column"), [("median", "q50"), ("mean", "mean")])
def test_mae_and_residuals_follow_the_metric(metric, column):
    expost = expost_of(LEVELS, metric, origin="2017-06")
    rows = expost.table.query("model == 'msm' and series == 's1'")
    residuals = rows["actual"] - rows[column]
    assert expost.scores("series").loc[("msm", "s1"), "mae"] == pytest.approx(residuals.abs().mean())
    assert rows["studentized"].tolist() == pytest.approx((residuals / np.std(residuals, ddof=1)).tolist())
    assert expost.state_mae == pytest.approx((expost.states["actual"] - expost.states[metric]).abs().mean())
    assert expost.states.notna().all().all()


def test_the_default_origin_steps_back_from_a_long_gap_in_the_target():
    levels = LEVELS.copy()
    levels.loc["2017-01":"2019-09", "s0"] = np.nan
    settings = Settings(n_paths=20, models=[], targets=["s0"])
    assert str(evaluate_expost(history_of(levels, settings), settings).origin) == "2017-12"
