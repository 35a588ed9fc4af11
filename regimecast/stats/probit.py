"""A probit with a ridge penalty."""

import numpy as np
from scipy import optimize, special


def fit_probit(inputs: np.ndarray, labels: np.ndarray, penalties: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the intercept and the slopes.

    Parameters
    ----------
    inputs : ndarray of shape (n_rows, n_inputs)
    labels : ndarray of shape (n_rows,)
        0, 1, or NaN for a row to leave out.
    penalties : ndarray of shape (n_inputs,)
        The precision of each slope's normal prior.
    """
    labelled, ridge = ~np.isnan(labels), np.append(0, penalties)
    signed = np.column_stack([np.ones(len(inputs)), inputs])[labelled] * (2 * labels[labelled, None] - 1)
    # In these units the loss curves about equally in every direction, which halves the search.
    units = (ridge + labelled.sum() / 4) ** -0.5
    signed, ridge = signed * units, ridge * units**2

    def loss_and_gradient(slopes: np.ndarray) -> tuple[float, np.ndarray]:
        index = signed @ slopes
        log_fit = special.log_ndtr(index)
        hazard = np.exp(-(index**2) / 2 - log_fit) / np.sqrt(2 * np.pi)
        return ridge @ slopes**2 / 2 - log_fit.sum(), ridge * slopes - hazard @ signed

    best = optimize.minimize(loss_and_gradient, np.zeros(len(ridge)), jac=True, method="L-BFGS-B").x * units
    return float(best[0]), best[1:]
