"""A plain autoregression, for series that are far more regular than the economy's usual ones.

A fixed cycle, an interpolated series or a filtered trend would be held back by slopes pooled from others.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from regimecast.models.economy.dynamics import Errors
from regimecast.models.economy.signals import Signals, decay
from regimecast.stats.averages import without_nan

HANDOVER = (0.6, 0.85)
"""Its recent error over the model's, at which it takes over wholly and not at all."""
YEARS = 25
RECENT_MONTHS = 36


def plain_law(signals: Signals, errors: Errors, n_steps: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The autoregression's share, (n_series, 1), and its change and error by (series, step)."""
    panel, n_periods = signals.panel, signals.steps.shape[1]
    order = min(panel.per_year + 1, n_periods // 4)
    steps = signals.steps + signals.seasons[:, :n_periods]
    windows = sliding_window_view(steps, order + 1, axis=1)[:, -YEARS * panel.per_year :]
    known, n_rows = ~np.isnan(windows).any(axis=-1), windows.shape[1]
    windows = without_nan(windows) * known[..., None]
    terms, outcomes = np.concatenate([windows[..., :-1], known[..., None]], axis=-1), windows[..., -1]
    weighted = terms.mT * signals.recency[-n_rows:]
    gram = weighted @ terms
    gram += np.eye(order + 1) * (1e-9 + 1e-12 * np.einsum("skk->s", gram)[:, None, None])
    solver = np.linalg.inv(gram) @ weighted
    slopes = (solver @ outcomes[..., None])[..., 0]
    # Each period is left out of its own fit, which a short history would otherwise flatter.
    misses = (outcomes - np.vecdot(terms, slopes[:, None])) / np.maximum(
        1 - np.vecdot(terms, solver.mT), 1e-6
    )
    recent = known * decay(RECENT_MONTHS, panel) ** np.arange(n_rows, 0, -1)
    recent /= recent.sum(axis=1, keepdims=True) + 1e-30
    size = np.vecdot(recent, np.abs(misses))
    ratio = size / (np.vecdot(recent, np.abs(without_nan(errors.tamed[:, -n_rows:]))) + 1e-30)
    latest = np.take_along_axis(steps, (signals.now[:, None] - np.arange(order, 0, -1)).clip(0), axis=1)
    is_sound = (known.sum(axis=1) > 2 * order) & ~np.isnan(latest).any(axis=1) & (size > 0)
    share = np.interp(ratio, HANDOVER, (1, 0)) * is_sound

    change, error = np.zeros((2, len(steps), n_steps))
    for row in np.flatnonzero(share):
        # A root beyond the unit circle is drawn back onto it.
        largest = max(np.abs(np.roots(np.r_[1, -slopes[row, -2::-1]])).max(), 1)
        lags = slopes[row, :-1] / largest ** np.arange(order, 0, -1)
        paths = np.zeros((order + n_steps, 2))
        paths[:order, 0], paths[order:, 0], paths[order, 1] = latest[row], slopes[row, -1], size[row]
        for step in range(n_steps):
            paths[order + step] += lags @ paths[step : order + step]
        change[row], response = paths[order:].cumsum(axis=0).T
        error[row] = np.sqrt((response**2).cumsum())
    return share[:, None], change, error
