"""Many small regressions that share a normal prior, which is learned from them all (empirical Bayes).

A regression is given by its `gram`, X'WX of shape (n_terms, n_terms), and its `moments`, X'Wy, where a
weight is the precision of its outcome. Axis 0 counts the regressions.
"""

import numpy as np

_ROUNDS = 25


def shrunk_slopes(
    gram: np.ndarray, moments: np.ndarray, typical: np.ndarray, variances: np.ndarray
) -> np.ndarray:
    """Posterior mean slopes, under independent priors with means `typical`."""
    precision = gram + np.eye(gram.shape[-1]) / variances[..., None]
    return typical + np.linalg.solve(precision, moments[..., None] - gram @ typical[..., None])[..., 0]


def pool_slopes(gram: np.ndarray, moments: np.ndarray, traits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The most likely prior: `traits @ effects` are a regression's typical slopes, with these variances.

    Generalised least squares for the effects alternates with MacKay's update of the variances.
    """
    n_terms, n_traits = moments.shape[1], traits.shape[1]
    variances = np.ones(n_terms)
    for _ in range(_ROUNDS):
        covariance = np.linalg.inv(gram + np.diag(1 / variances))
        kept = np.eye(n_terms) - gram @ covariance
        normal = np.einsum("nkl,na,nb->akbl", kept @ gram, traits, traits, optimize=True)
        normal = normal.reshape(n_terms * n_traits, -1) + np.eye(n_terms * n_traits)
        effects = np.linalg.solve(normal, (traits.T @ (kept @ moments[..., None])[..., 0]).ravel())
        effects = effects.reshape(n_traits, n_terms)
        departures = shrunk_slopes(gram, moments, traits @ effects, variances) - traits @ effects
        learned = (1 - np.einsum("nkk->nk", covariance) / variances).sum(axis=0)
        variances = np.maximum((departures**2).sum(axis=0) / np.maximum(learned, 1e-9), 1e-5)
    return effects, variances


def sparse_slopes(gram: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """Slopes that each have a prior variance of their own, so that those without evidence vanish."""
    information = np.einsum("nkk->nk", gram) + 1e-12
    variances = (moments / information) ** 2 + 1e-12 / information
    for _ in range(_ROUNDS):
        covariance = np.linalg.inv(gram + np.eye(gram.shape[-1]) / variances[..., None])
        slopes = (covariance @ moments[..., None])[..., 0]
        learned = np.maximum(1 - np.einsum("nkk->nk", covariance) / variances, 1e-9)
        variances = slopes**2 / learned + 1e-12 / information
    return slopes


def ridge_by_evidence(terms: np.ndarray, outcomes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """One regression's slopes on (period, term) values, beside a constant, with the likeliest ridge.

    A term's prior variance follows its squared correlation with the outcome, so that many idle terms do not
    drown a few that tell. A weight of 1 counts as one period.
    """
    root = np.sqrt(weights)
    x = (terms - np.average(terms, axis=0, weights=weights)) * root[:, None]
    y = (outcomes - np.average(outcomes, weights=weights)) * root
    total, count = y @ y + 1e-300, weights.sum()
    sizes = np.linalg.norm(x, axis=0) + 1e-300
    # The correlation that chance alone gives is taken off.
    scales = np.sqrt(np.maximum((y @ x / sizes) ** 2 / total - 1 / count, 0)) / sizes
    left, singular, right = np.linalg.svd(x * scales, full_matrices=False)
    along, ridges = y @ left, np.geomspace(1e-5, 1e3, 33)[:, None]
    unexplained = np.maximum(total - (singular**2 / (singular**2 + ridges)) @ along**2, 1e-12 * total)
    ridge = ridges[np.argmin(count * np.log(unexplained) + np.log1p(singular**2 / ridges).sum(axis=1))]
    return scales * (singular / (singular**2 + ridge) * along @ right)
