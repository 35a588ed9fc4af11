"""Regression that shrinks towards whichever of a few typical answers the data favour."""

import numpy as np
from scipy.special import softmax


def shrunk_slopes(
    terms: np.ndarray,
    outcomes: np.ndarray,
    weights: np.ndarray,
    typical: np.ndarray,
    penalties: np.ndarray,
    sharpness: float,
) -> np.ndarray:
    """Posterior mean slopes, (n_series, n_terms), under a prior that is an equal mixture of normal laws.

    Parameters
    ----------
    terms : ndarray of shape (n_series, n_terms, n_periods)
    outcomes, weights : ndarray of shape (n_series, n_periods)
        A weight is the precision of its outcome.
    typical : ndarray of shape (n_terms, n_laws)
        The mean of each law.
    penalties : ndarray of shape (n_series, n_terms)
        The precision that the laws share.
    sharpness : float
        The power to which each law's evidence is raised; 1 is Bayes' rule.
    """
    weighted = terms * weights[:, None]
    gram, moments = weighted @ terms.mT, weighted @ outcomes[..., None]
    unexplained = moments - gram @ typical
    moves = np.linalg.solve(gram + penalties[..., None] * np.eye(len(typical)), unexplained)
    log_evidence = (unexplained * moves + (moments + unexplained) * typical).sum(axis=1) / 2
    return np.einsum("skl,sl->sk", typical + moves, softmax(sharpness * log_evidence, axis=1))
