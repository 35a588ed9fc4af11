import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from regimecast import HVT, RegimecastError
from regimecast.hvt.diagnostics import diagnose
from regimecast.hvt.matching import inherit_numbers, regroup
from regimecast.hvt.novelty import LayeredHVT, find_novelty_cells
from regimecast.hvt.stability import stability

USUAL = np.random.default_rng(0).normal(size=(300, 3)) * [3, 2, 1]
WITH_OUTLIERS = pd.DataFrame(np.vstack([USUAL, USUAL[:6] + 40]), pd.RangeIndex(306)[::-1]).add_prefix("c")


def test_diagnostics_by_brute_force():
    hvt = HVT(75).fit(USUAL)
    found, scores = diagnose(hvt, USUAL), (USUAL - USUAL.mean(axis=0)) / USUAL.std(axis=0, ddof=1)
    assert_allclose(found.row_gaps, np.sort(cdist(scores, scores, "cityblock"))[:, 1] / 3)
    assert_allclose(found.centroid_gaps, np.sort(cdist(hvt.sites_, hvt.sites_, "cityblock"))[:, 1] / 3)
    assert found.singleton_share == np.mean(np.bincount(hvt.labels_)[1:] == 1) > 0
    curve = found.anomaly_curve
    assert_allclose(curve["training"], [(found.row_errors > limit).mean() for limit in curve["threshold"]])
    assert curve["holdout"].is_monotonic_decreasing
    assert curve["holdout"].mean() > 1.3 * curve["training"].mean()
    assert curve["holdout"][curve["threshold"] > found.holdout_threshold].max() <= 1 / 60 + 1e-9


@pytest.mark.parametrize("hvt", [HVT(20), HVT(4, depth=2), HVT(n_factors=2)], ids=repr)
def test_diagnostics_cover_the_deepest_cells(hvt):
    assert diagnose(hvt.fit(USUAL[:20]), USUAL[:20]).cell_sizes.sum() == 20


def test_stability_maps_are_aligned():
    hvt = HVT(30).fit(rows := USUAL[:, :2])
    hvt.cells_[["x", "y"]] = hvt.cells_[["y", "x"]].to_numpy()
    result = stability(hvt, rows)
    assert {count: len(other.cells_) for count, other in result.maps.items()} == {n: n for n in range(27, 34)}
    assert result.table.loc[30].tolist() == [1, 1, 1]
    assert result.table["layout"].min() > 0.9
    others = [HVT(count).fit_predict(rows) for count in (27, 28, 29, 31, 32, 33)]
    assert result.agreement == pytest.approx(np.mean([adjusted_rand_score(hvt.labels_, o) for o in others]))


def test_stability_stops_at_the_number_of_rows():
    assert list(stability(HVT(4).fit(USUAL[:5]), USUAL[:5]).maps) == [2, 3, 4, 5]


def test_novel_rows_get_a_map_of_their_own():
    base = HVT(20).fit(WITH_OUTLIERS)
    assert set(find_novelty_cells(base)) == set(base.labels_[300:])
    layers = LayeredHVT.fit(base, WITH_OUTLIERS, usual=HVT(60))
    scores = layers.score_rows(WITH_OUTLIERS)
    assert scores.index.equals(WITH_OUTLIERS.index)
    assert scores["map"].tolist() == ["usual"] * 300 + ["novel"] * 6
    assert_array_equal(scores["base_cell"], base.labels_)
    assert_array_equal(scores["cell"], np.r_[layers.usual.labels_, layers.novel.labels_])
    assert scores["quant_error"].mean() < 0.8 * base.score_rows(WITH_OUTLIERS)["quant_error"].mean()
    assert layers.score_rows(WITH_OUTLIERS[:2])["map"].tolist() == ["usual"] * 2


@pytest.mark.parametrize(("cells", "message"), [([], "leaves a map empty"), ([21], "no first-level cell 21")])
def test_bad_novelty_cells(cells, message):
    with pytest.raises(RegimecastError, match=message):
        LayeredHVT.fit(HVT(20).fit(USUAL), USUAL, cells)


def test_regroup_trades_a_needless_split_for_a_needed_one():
    points, truth = make_blobs(90, centers=[[0, 0], [30, 0], [0, 30]], random_state=0)
    labels = np.where(truth == 0, points[:, 0] > 0, 2)
    assert adjusted_rand_score(regroup(points, labels, 3, 3), truth) == 1
    assert_array_equal(regroup(points, truth, 3, 8), truth)
    assert [regroup(points, truth, count, count).max() for count in (2, 5)] == [1, 4]


def test_groups_inherit_the_number_that_most_of_them_had():
    assert inherit_numbers(np.array([[0, 9], [1, 1], [7, 0]])).tolist() == [1, 2, 0]
    assert inherit_numbers(np.array([[0, 0, 9], [8, 0, 0]])).tolist() == [1, 0]
