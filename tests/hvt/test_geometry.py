import os
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
import shapely
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import make_blobs

from regimecast import HVT, RegimecastError
from regimecast.hvt.diagnostics import projection_quality
from regimecast.hvt.projection import align, project, stress_and_gradient

BLOBS = make_blobs(240, 5, centers=4, random_state=0)[0]
TABLES = {
    "cloud": np.random.default_rng(0).normal(size=(600, 3)),
    "line": np.random.default_rng(0).exponential(size=(300, 1)),
    "grid": np.indices((18, 18)).reshape(2, -1).T,
}


@pytest.fixture(scope="module", params=TABLES)
def deep(request):
    return HVT(5, depth=3, quant_error=0.08).fit(rows := TABLES[request.param]), rows


def test_sammon_gradient_by_finite_differences():
    rng = np.random.default_rng(0)
    points, layout = rng.normal(size=(8, 5)), rng.normal(size=(8, 2))
    distances = cdist(points, points)
    weights = 1 / (distances + np.diag(np.full(8, np.inf)))

    def by_hand(flat):
        return ((pdist(flat.reshape(8, 2)) - pdist(points)) ** 2 / pdist(points)).sum()

    value, gradient = stress_and_gradient(layout, distances, weights)
    assert value == pytest.approx(by_hand(layout))
    assert_allclose(gradient.ravel(), approx_fprime(layout.ravel(), by_hand), atol=1e-5)


def test_a_plane_is_drawn_true():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(30, 2)) @ rng.normal(size=(2, 6))
    assert_allclose(pdist(project(points)), pdist(points), atol=1e-3)


def test_align_undoes_a_mirror_and_a_turn():
    layout = np.random.default_rng(0).normal(size=(9, 2))
    moved = layout @ [[0.6, 0.8], [0.8, -0.6]] + 3
    assert_allclose(align(moved, moved[:5], layout[:5]), layout)


def assert_keeps_neighbours_and_ids(hvt):
    sammon, quality = HVT(40).fit(BLOBS), projection_quality(hvt)
    assert min(quality["trustworthiness"], quality["continuity"]) > 0.9
    assert projection_quality(sammon)["stress"] < quality["stress"] < 0.5
    assert_array_equal(hvt.predict(BLOBS), sammon.labels_)


def test_tsne():
    assert_keeps_neighbours_and_ids(HVT(40, projection="tsne").fit(BLOBS))


@pytest.mark.skipif(not find_spec("umap"), reason="the umap extra is not installed")
def test_umap(tmp_path):
    np.save(tmp_path / "x.npy", BLOBS)
    code = "import numpy, regimecast as r; r.HVT(40, projection='umap').fit(numpy.load('x.npy')).save('map')"
    # Compiling UMAP takes a minute, and forty cells do not need it.
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, check=True)
    assert_keeps_neighbours_and_ids(HVT.load(tmp_path / "map"))


def test_a_shuffled_layout_scores_badly():
    hvt = HVT(40).fit(rows := TABLES["cloud"])
    shuffled = np.random.default_rng(0).permutation(hvt.cells_[["x", "y"]].to_numpy())
    quality = projection_quality(HVT().fit_centroids(rows, hvt.centroids_, shuffled))
    assert max(quality["trustworthiness"], quality["continuity"]) < 0.65
    assert quality["stress"] > 0.25


def test_umap_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "umap", None)
    with pytest.raises(RegimecastError, match=r"regimecast\[umap\]"):
        HVT(9, projection="umap").fit(TABLES["cloud"])


def test_exactly_the_cells_over_the_threshold_split(deep):
    cells = deep[0].cells_
    should = (cells["quant_error"] > 0.08) & (cells["n"] > 3) & (cells["level"] < 3)
    children = cells[cells["level"] > 1].groupby("parent")
    assert cells["level"].max() == 3
    assert list(children.groups) == list(cells.index[should])
    assert_array_equal(children["n"].sum(), cells["n"][should])
    # A family stops short of the limit only once all of it is within the threshold.
    short = children.size() < np.minimum(5, cells["n"][should] - 1)
    assert (children["quant_error"].max()[short] <= 0.08).all()


def test_a_cell_splits_into_no_more_children_than_it_needs():
    centres = [[far + near] for far in range(0, 800, 100) for near in (0, 3, 6, 9)]
    rows = make_blobs(640, centers=centres, cluster_std=0.1, random_state=0)[0]
    hvt = HVT(8, depth=2, quant_error=1, normalize=False).fit(rows)
    assert hvt.compression().to_numpy().tolist() == [[8, 0, 0], [32, 32, 1]]


@pytest.mark.parametrize("level", [1, 2, 3])
def test_one_error_definition_and_scoring_at_every_level(deep, level):
    hvt, rows = deep
    scores, labels = (rows - rows.mean(axis=0)) / rows.std(axis=0, ddof=1), hvt.predict(rows, level)
    for cell in hvt.cells_.index[hvt.cells_["level"] == level]:
        own = scores[labels == cell]
        error = np.abs(own - own.mean(axis=0)).mean(axis=1).max()
        assert hvt.cells_.loc[cell, ["n", "quant_error"]].tolist() == pytest.approx([len(own), error])
    deeper = hvt.predict(rows, min(level + 1, 3))
    assert ((deeper == labels) | (hvt.cells_.loc[deeper, "parent"] == labels)).all()


def test_an_unknown_level_is_refused(deep):
    with pytest.raises(RegimecastError, match="from 1 to 3"):
        deep[0].predict(deep[1], level=4)


def test_children_tile_their_parent_around_their_own_centroids(deep):
    cells = deep[0].cells_
    polygons = {cell: shapely.Polygon(ring) for cell, ring in deep[0].polygons().items()}
    assert all(polygons[cell].contains(shapely.Point(x, y)) for cell, x, y in cells[["x", "y"]].itertuples())
    for parent, family in cells[cells["level"] > 1].groupby("parent").groups.items():
        assert all(polygons[parent].buffer(1e-9).contains(polygons[child]) for child in family)
        assert sum(polygons[child].area for child in family) == pytest.approx(polygons[parent].area)
