"""Cross-validation folds for time series."""

import numpy as np

from regimecast.errors import RegimecastError
from regimecast.stats.checks import check_count
from regimecast.support.options import (
    Scheme,
)

MIN_TRAINING_ROWS = 2

Fold = tuple[np.ndarray, np.ndarray]


def time_folds(
    known: np.ndarray, scheme: Scheme = "recursive", n_folds: int = 5, horizon: int = 1
) -> list[Fold]:
    """Return the (training, test) rows of each fold. Test rows are consecutive blocks.

    `recursive` and `rolling` test the later half of the periods, training on all earlier ones or on a window
    as long as the first half. `kfold` tests every period, training on both sides.

    Parameters
    ----------
    known : ndarray of bool, shape (n_periods,)
        The periods that have an outcome. No other is returned.
    horizon : int
        How many periods each outcome spans. No training outcome overlaps a test outcome.
    """
    check_count("horizon", horizon)
    # Blocks ignore the last outcomes' absence, so that every horizon has the same ones and can share work.
    # Only where a long gap leaves such blocks empty are they cut from the known periods instead.
    for periods in (np.arange(known.argmax(), len(known)), np.flatnonzero(known)):
        if len(periods) > 1 and len(folds := _folds(periods, known, scheme, n_folds, horizon)) >= 2:
            return folds
    raise RegimecastError(
        f"{known.sum()} outcomes are too few to cross-validate at horizon {horizon}. "
        "Give a longer history or a shorter horizon."
    )


def _folds(periods: np.ndarray, known: np.ndarray, scheme: Scheme, n_folds: int, horizon: int) -> list[Fold]:
    half, folds = len(periods) // 2, []
    tested = periods if scheme == "kfold" else periods[half:]
    for block in np.array_split(tested, min(n_folds, len(tested))):
        usable = periods <= block[0] - horizon
        if scheme == "rolling":
            usable &= periods >= block[0] - half
        if scheme == "kfold":
            usable |= periods >= block[-1] + horizon
        train, test = periods[usable & known[periods]], block[known[block]]
        if len(train) >= MIN_TRAINING_ROWS and len(test):
            folds.append((train, test))
    return folds
