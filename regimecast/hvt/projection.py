"""Layouts of centroids in one and two dimensions."""

import warnings

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.optimize import minimize
from scipy.spatial.distance import cdist, pdist

from regimecast.errors import RegimecastError

FEWEST_TO_EMBED = 5
"""t-SNE and UMAP need neighbourhoods; fewer points than this get Sammon's layout."""


def sammon(distances: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Minimise Sammon's (1969) stress from a start of shape (n_points, n_dimensions).

    `distances` is square. The layout is centred, and in the units of the distances.
    """
    if not distances.any():
        return np.zeros_like(start)
    unit, shape = distances.mean(), start.shape
    scaled = distances / unit
    weights = np.divide(1, scaled, out=np.zeros_like(scaled), where=scaled > 1e-9)
    # Points that start on one spot would feel no force apart.
    start = start / unit + np.random.default_rng(0).normal(scale=1e-6, size=shape)

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = stress_and_gradient(flat.reshape(shape), scaled, weights)
        return value, gradient.ravel()

    options = {"ftol": 1e-6, "gtol": 1e-9, "maxiter": 300}
    layout = minimize(objective, start.ravel(), jac=True, method="L-BFGS-B", options=options).x.reshape(shape)
    return (layout - layout.mean(axis=0)) * unit


def stress_and_gradient(
    layout: np.ndarray, distances: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """The sum over pairs of weight x (drawn distance - true distance)^2, and its gradient."""
    drawn = cdist(layout, layout)
    misfit = drawn - distances
    pull = weights * misfit
    value = float(np.vdot(pull, misfit)) / 2
    drawn += 1e-12
    pull /= drawn
    return value, 2 * (pull.sum(axis=1)[:, None] * layout - pull @ layout)


def stress(sites: np.ndarray, layout: np.ndarray, metric: str = "euclidean") -> float:
    """Sammon's stress of a layout: 0 when every distance is drawn true."""
    true, drawn = pdist(sites, metric), pdist(layout)
    apart = true > 0
    return float(((true - drawn)[apart] ** 2 / true[apart]).sum() / true.sum()) if apart.any() else 0.0


def principal_axes(points: np.ndarray, n_dimensions: int) -> np.ndarray:
    """Classical scaling: the leading principal components, padded with zeros."""
    centred = points - points.mean(axis=0)
    axes = np.linalg.svd(centred, full_matrices=False)[2][:n_dimensions].T
    return np.pad(_oriented(centred @ axes, points), [(0, 0), (0, n_dimensions - axes.shape[1])])


def line_up(sites: np.ndarray) -> np.ndarray:
    """Positions in a 1-D Sammon layout of the Manhattan distances. They rise with the sum of the features."""
    distances = cdist(sites, sites, "cityblock")
    start = principal_axes(sites, 1)
    return _oriented(sammon(distances, start * distances.sum() / (2 * pdist(start).sum() or 1)), sites)[:, 0]


def project(
    sites: np.ndarray, method: str = "sammon", seed: int = 0, start: np.ndarray | None = None
) -> np.ndarray:
    """Lay sites out in two dimensions: x is the long axis, and both rise with the sum of the features."""
    start = principal_axes(sites, 2) if start is None else start
    if method == "sammon" or len(sites) < FEWEST_TO_EMBED:
        layout = sammon(cdist(sites, sites), start)
    else:
        layout = _embed(sites, start, method, seed)
        # These methods have no scale of their own. This one has the least stress.
        true, drawn = pdist(sites), pdist(layout)
        layout *= drawn.sum() / (drawn**2 / true).sum()
    return _oriented(principal_axes(layout, 2), sites)


def align(layout: np.ndarray, anchors: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Turn, mirror and shift a layout so that its `anchors` come closest to `targets`."""
    centre, target_centre = anchors.mean(axis=0), targets.mean(axis=0)
    rotation = orthogonal_procrustes(anchors - centre, targets - target_centre)[0]
    return (layout - centre) @ rotation + target_centre


def _oriented(layout: np.ndarray, sites: np.ndarray) -> np.ndarray:
    return layout * np.where(sites.sum(axis=1) @ layout < 0, -1, 1)


def _embed(sites: np.ndarray, start: np.ndarray, method: str, seed: int) -> np.ndarray:
    if method == "tsne":
        from sklearn.manifold import TSNE

        perplexity, start = min(30, (len(sites) - 1) / 3), start / start[:, 0].std() * 1e-4
        # The exact method is quicker at a map's usual size, and the same on any number of threads.
        model = TSNE(perplexity=perplexity, init=start, method="exact", random_state=seed)
    else:
        try:
            from umap import UMAP
        except ImportError as error:
            raise RegimecastError("The umap projection needs an extra: install regimecast[umap].") from error
        model = UMAP(n_neighbors=min(15, len(sites) - 1), init=start, random_state=seed, n_jobs=1)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "compatibility_layout", FutureWarning)
        return model.fit_transform(sites).astype(float)
