import numpy as np
import pytest
from article_map import article_table, r_map, read_reference
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

from regimecast import HVT
from regimecast.hvt.diagnostics import projection_quality
from regimecast.hvt.projection import stress


def test_cells_are_tighter_than_rs(reference_dir):
    table = article_table(reference_dir)
    hvt = HVT(n_cells=76).fit(table)
    scores = (table - table.mean()) / table.std()
    gaps = scores - scores.groupby(hvt.predict(table)).transform("mean")
    assert (gaps**2).to_numpy().sum() <= 135
    under = gaps.abs().mean(axis=1).groupby(hvt.labels_).max() < 0.25
    assert len(under) == 76
    assert hvt.compression().loc[1, "n_under"] == under.sum() >= 61


def test_rs_centroids_give_rs_cell_errors(reference_dir):
    cells, expected = r_map(reference_dir).cells_, read_reference(reference_dir, "cells")
    assert_array_equal(cells["n"], expected["n"])
    assert_allclose(cells["quant_error"], expected["quant_error"], atol=1e-12)


def test_rs_centroids_give_rs_states(reference_dir):
    states = r_map(reference_dir).score_rows(article_table(reference_dir))
    expected = read_reference(reference_dir, "states")
    assert_array_equal(states["cell"], expected["cell_id"])
    assert_allclose(states["quant_error"], expected["quant_error_unrounded"], atol=1e-12)
    # R leaves the radius undivided by the ten features.
    assert_allclose(10 * states["radius"], expected["centroid_radius"], atol=5.1e-5)
    assert_array_equal(states["anomaly"], expected["anomaly_flag"])


def test_layouts_are_no_worse_than_rs(reference_dir):
    hvt, cells = r_map(reference_dir, own_layout=True), read_reference(reference_dir, "cells")
    assert stress(hvt.sites_, cells[["x", "y"]].to_numpy() / 10) == pytest.approx(0.03410695)
    assert projection_quality(hvt)["stress"] <= 0.0342
    assert stress(hvt.sites_, hvt.cells_[["position"]].to_numpy(), "cityblock") <= 0.1347
    assert np.corrcoef(hvt.cells_["position"], cells["sammon_1d"])[0, 1] > 0.98


def test_regimes_are_rs_ward_clusters(reference_dir):
    expected = read_reference(reference_dir, "repair")["cluster"]
    assert adjusted_rand_score(r_map(reference_dir).cells_["regime"], expected) == 1


def test_default_regimes_say_more_than_crisis_or_not(reference_dir):
    table = article_table(reference_dir)
    shares = HVT().fit(table).score_rows(table)["regime"].value_counts(normalize=True)
    assert len(shares) >= 4
    assert shares.max() < 0.6
