import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator
from threadpoolctl import threadpool_limits

from regimecast import HVT, RegimecastError

METHODS = ["kmeans", "kmedians", "kmedoids"]


def cloud(n_rows=200, n_columns=4, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n_rows, n_columns)) @ rng.normal(size=(n_columns, n_columns))
    return pd.DataFrame(values + 10).add_prefix("c")


def z_scores(table):
    return (table - table.mean()) / table.std()


@pytest.mark.parametrize("hvt", [HVT(), HVT(3, depth=2, method="kmedoids")], ids=repr)
def test_scikit_learn_checks(hvt):
    check_estimator(hvt, on_skip=None)
    check_dataframe_column_names_consistency("HVT", hvt)


def test_import_loads_no_platform():
    code = "import sys; from regimecast import HVT; assert not {'prefect', 'mlflow'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(("n_rows", "expected"), [(1, 1), (8, 3), (103, 25), (900, 200)])
def test_default_cell_count(n_rows, expected):
    assert len(HVT().fit(cloud(n_rows)).cells_) == expected


@pytest.mark.parametrize("n_rows", [200, 2500])
@pytest.mark.parametrize("method", METHODS)
def test_rows_join_the_nearest_centroid_and_fill_every_cell(method, n_rows):
    table = cloud(n_rows)
    hvt = HVT(10, method=method).fit(table)
    distances = cdist(z_scores(table), hvt.z_scores(), "euclidean" if method == "kmeans" else "cityblock")
    assert_allclose(hvt.transform(table), distances, atol=1e-9)
    assert_array_equal(hvt.predict(table), distances.argmin(axis=1) + 1)
    assert_array_equal(hvt.labels_, hvt.predict(table))
    assert set(hvt.labels_) == set(range(1, 11))


@pytest.mark.parametrize(("method", "centre"), [("kmeans", "mean"), ("kmedians", "median")])
def test_centroids_are_their_rows_centre(method, centre):
    hvt = HVT(12, method=method).fit(table := cloud())
    assert_allclose(hvt.centroids_, table.groupby(hvt.labels_).agg(centre))


@pytest.mark.parametrize(("distance", "metric"), [("l1", "cityblock"), ("l2", "euclidean")])
def test_medoids_are_their_cells_most_central_row(distance, metric):
    hvt = HVT(12, method="kmedoids", distance=distance).fit(table := cloud())
    for cell, rows in z_scores(table).groupby(hvt.labels_):
        medoid = hvt.z_scores().loc[[cell]]
        assert cdist(medoid, rows).min() < 1e-9
        assert cdist(medoid, rows, metric).sum() == pytest.approx(cdist(rows, rows, metric).sum(axis=1).min())


@pytest.mark.parametrize(("n_rows", "n_cells", "allowed"), [(300, 60, 1), (6000, 20, 1.03)])
def test_sum_of_squares_beside_scikit_learns(n_rows, n_cells, allowed):
    scores = z_scores(cloud(n_rows))
    ours = (HVT(n_cells).fit_transform(scores).min(axis=1) ** 2).sum()
    with threadpool_limits(1):
        assert ours <= allowed * KMeans(n_cells, n_init=3, random_state=0).fit(scores).inertia_


@pytest.mark.parametrize("error_metric", ["max", "mean"])
@pytest.mark.parametrize(("distance", "order"), [("l1", 1), ("l2", 2)])
def test_errors_by_hand(distance, order, error_metric):
    hvt = HVT(9, distance=distance, error_metric=error_metric).fit(table := cloud())
    gaps = z_scores(table) - z_scores(table).groupby(hvt.labels_).transform("mean")
    errors = pd.Series(np.linalg.norm(gaps, order, axis=1) / 4).groupby(hvt.labels_)
    assert_allclose(hvt.cells_["quant_error"], errors.agg(error_metric))
    assert_allclose(hvt.score_rows(table)[["quant_error", "radius"]].T, [errors.obj, errors.transform("max")])


def test_units_and_row_order_do_not_matter():
    table = cloud()
    hvt, other = HVT(20).fit(table), HVT(20).fit(table[::-1] * [1, 1e6, 1e-6, 3] + 5)
    assert_array_equal(hvt.labels_, other.labels_[::-1])
    assert_allclose(hvt.cells_[["x", "y"]], other.cells_[["x", "y"]], atol=0.02)


def test_without_normalizing_units_count():
    table = cloud() * [1000, 1, 1, 1]
    hvt = HVT(5, normalize=False).fit(table)
    assert (np.diff(hvt.labels_[table["c0"].argsort()]) >= 0).all()


@pytest.mark.parametrize("n_rows", [500, 5000])
def test_threads_do_not_change_the_map(n_rows):
    table = cloud(n_rows, 40)

    def fit(n_threads):
        with threadpool_limits(n_threads):
            return HVT(100).fit(table).cells_

    pd.testing.assert_frame_equal(fit(1), fit(2), check_exact=True)


def test_ids_rise_along_a_line():
    line = np.random.default_rng(0).uniform(size=(100, 1)) * [1, 2]
    assert HVT(10).fit(line).centroids_[0].is_monotonic_increasing


@pytest.mark.parametrize("count", [2, 3, 5, 7])
def test_regime_count_follows_the_data(count):
    angles = 2 * np.pi * np.arange(count) / count
    rows, truth = make_blobs(420, centers=12 * np.c_[np.cos(angles), np.sin(angles)], random_state=0)
    hvt = HVT(60, normalize=False).fit(rows)
    assert adjusted_rand_score(hvt.score_rows(rows)["regime"], truth) == 1
    assert set(HVT(60, n_regimes=4).fit(rows).cells_["regime"]) == {1, 2, 3, 4}


def test_an_outlier_does_not_leave_all_else_one_regime():
    rows = np.vstack([cloud(300), np.full((2, 4), 60)])
    assert HVT().fit(rows).score_rows(rows)["regime"].value_counts(normalize=True).max() < 0.6


@pytest.mark.parametrize("level", [1, 2])
def test_few_ordinary_new_rows_are_anomalies(level):
    table = cloud(3400)
    hvt = HVT(40, depth=2, quant_error=0.3).fit(table[:400])
    assert 0.001 < hvt.score_rows(table[400:], level)["anomaly"].mean() < 0.04
    assert hvt.score_rows(table[:5] + 30, level)["anomaly"].all()


def test_factors_ignore_noise_and_keep_centroids_in_the_tables_units():
    rng = np.random.default_rng(0)
    factor = rng.normal(size=200)
    table = pd.DataFrame(np.outer(factor, rng.uniform(1, 2, 40)) + rng.normal(size=(200, 40)))
    hvt = HVT(20, n_factors=1).fit(table)
    assert hvt.sites_.shape == (20, 1)
    assert np.corrcoef(hvt.labels_, factor)[0, 1] > 0.95
    assert_allclose(hvt.centroids_, table.groupby(hvt.labels_).mean())


def test_fewest_cells_for_a_compression():
    table = cloud(120)
    found = len(HVT(min_compression=0.8, quant_error=0.4).fit(table).cells_)
    shares = [HVT(n, quant_error=0.4).fit(table).compression()["share_under"][1] for n in range(2, found + 1)]
    assert max(shares[:-1]) < 0.8 <= shares[-1]


def test_fewest_cells_for_a_long_table():
    table, settings = cloud(2100, 2), {"quant_error": 0.5, "error_metric": "mean"}
    hvt = HVT(min_compression=0.9, **settings).fit(table)
    fewer = HVT(len(hvt.cells_) - 1, **settings).fit(table)
    assert fewer.compression()["share_under"][1] < 0.9 <= hvt.compression()["share_under"][1]


@pytest.mark.parametrize("n_rows", [60, 9000])
@pytest.mark.parametrize("method", METHODS)
def test_repeated_rows_and_a_constant_column(method, n_rows):
    rows = np.c_[np.arange(n_rows) % 3, np.zeros(n_rows), np.full(n_rows, 0.1)]
    rows[-1, 1] = 1
    assert sorted(HVT(method=method).fit(rows).cells_["n"])[:2] == [1, n_rows // 3 - 1]
    assert len(HVT(4, method=method).fit(rows).polygons()) == 4
    with pytest.raises(RegimecastError, match="only 4 distinct rows"):
        HVT(5, method=method).fit(rows)


def test_rows_that_differ_by_rounding_share_a_cell():
    rng = np.random.default_rng(0)
    rows = rng.integers(3, size=(120, 2)) + rng.normal(scale=1e-13, size=(120, 2))
    assert len(HVT().fit(rows).cells_) == 9


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"n_cells": 201}, "n_cells=201 exceeds the rows"),
        ({"n_cells": 2001}, "cannot exceed 2000"),
        ({"n_cells": 2.5}, "whole number"),
        ({"depth": 0}, "depth must be"),
        ({"method": "kmean"}, "Did you mean kmeans"),
        ({"n_factors": 5}, "number of columns, 4"),
        ({"n_cells": 3, "n_regimes": 4}, "Lower n_regimes"),
        ({"min_compression": 80}, "such as 0.8"),
    ],
)
def test_bad_parameters(parameters, message):
    with pytest.raises(RegimecastError, match=message):
        HVT(**parameters).fit(cloud())


@pytest.mark.parametrize(
    ("value", "message"),
    [("yes", "not numeric"), (pd.Timestamp(0), "not numeric"), (np.inf, "NaN or infinite in row 0")],
)
def test_bad_columns_are_named(value, message):
    with pytest.raises(RegimecastError, match=f"Column extra is {message}"):
        HVT().fit(cloud().assign(extra=value))


@pytest.mark.parametrize("labels", [[2, 5, 10, 30], ["spread", 5, 10, 30], [0.25, 0.5, 1.0, 2.0]])
def test_labels_that_are_not_text_still_name_the_columns(tmp_path, labels):
    table = cloud().set_axis(labels, axis=1)
    HVT(6).fit(table).save(tmp_path / "map.json")
    hvt = HVT.load(tmp_path / "map.json")
    assert list(hvt.centroids_) == list(map(str, labels))
    assert_array_equal(hvt.predict(table), HVT(6).fit_predict(cloud()))
    with pytest.raises(ValueError, match="same order"):
        hvt.predict(table[labels[::-1]])


def test_a_repeated_column_name_is_refused():
    with pytest.raises(RegimecastError, match="Two columns are named b"):
        HVT().fit(cloud().set_axis(list("abbc"), axis=1))


@pytest.mark.parametrize("parameters", [{}, {"depth": 2}, {"n_factors": 2, "method": "kmedians"}])
def test_a_saved_map_scores_alike(tmp_path, parameters):
    hvt, new = HVT(np.int64(6), **parameters).fit(cloud()), cloud(seed=1)
    hvt.save(tmp_path / "map.json")
    loaded = HVT.load(tmp_path / "map.json")
    assert loaded.get_params() == hvt.get_params()
    pd.testing.assert_frame_equal(loaded.score_rows(new), hvt.score_rows(new), check_exact=True)
    pd.testing.assert_frame_equal(loaded.centroids_, hvt.centroids_, check_exact=True)
    pd.testing.assert_frame_equal(loaded.cells_, hvt.cells_, check_exact=True)


def test_newer_and_damaged_files_are_refused(tmp_path):
    HVT(5).fit(cloud()).save(path := tmp_path / "map.json")
    text = path.read_text()
    path.write_text(json.dumps(json.loads(text) | {"version": 2}))
    with pytest.raises(RegimecastError, match="Upgrade"):
        HVT.load(path)
    path.write_text(text[:500])
    with pytest.raises(RegimecastError, match="damaged"):
        HVT.load(path)


def test_a_table_without_dates(reference_dir):
    table = pd.read_csv(reference_dir / "data/hvt/Computers.csv", index_col=0)
    with pytest.raises(RegimecastError, match="Column cd is not numeric"):
        HVT().fit(table)
    table = pd.get_dummies(table, drop_first=True)
    hvt = HVT(15, depth=3, quant_error=0.2).fit(table)
    assert (hvt.score_rows(table)["quant_error"] < 0.2).mean() > 0.95
