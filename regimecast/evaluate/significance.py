"""Whether differences between models are more than luck."""

import numpy as np
import pandas as pd
from arch.bootstrap import MCS
from scipy import special
from statsmodels.tsa.stattools import diebold_mariano_test

MIN_ORIGINS = 8
CONFIDENCE = 0.9


def diebold_mariano(loss: np.ndarray, other: np.ndarray, overlap: int) -> tuple[float, float]:
    """The statistic (negative where `loss` is lower) and two-sided p-value; NaN with too few origins.

    `overlap` is how many origins in a row share outcomes. The variance is Newey-West's, with the
    small-sample correction of Harvey, Leybourne and Newbold (1997). With the usual window of one overlap
    and the usual t law, a 5% test rejects 10 to 15% of true nulls. Three overlaps, and the degrees of
    freedom that such a variance really has, bring that to about 5%.
    """
    if _too_few(len(loss), overlap) or np.ptp(loss - other) == 0:
        return np.nan, np.nan
    window = 3 * overlap
    statistic = diebold_mariano_test(
        np.zeros(len(loss)),
        loss,
        other,
        lags=window - 1,
        criterion=lambda _, given: given,
        harvey_adj=True,
        horizon=window,
    ).statistic
    return float(statistic), float(2 * special.stdtr(1.5 * len(loss) / window, -abs(statistic)))


def confidence_set_pvalues(losses: pd.DataFrame, overlap: int) -> pd.Series:
    """P-values of the model confidence set (Hansen, Lunde and Nason, 2011) from an (origin, model) table.

    A model stays in the set while its p-value exceeds 1 - `CONFIDENCE`. NaN with too few origins.
    """
    # Models with equal losses, such as an ensemble of one member, share a verdict.
    twins = {name: next(twin for twin in losses if losses[twin].equals(losses[name])) for name in losses}
    distinct = losses[list(dict.fromkeys(twins.values()))]
    if _too_few(len(losses), overlap) or distinct.shape[1] < 2:
        return pd.Series(np.nan, losses.columns)
    block = max(overlap, round(len(losses) ** (1 / 3)))
    procedure = MCS(distinct, size=1 - CONFIDENCE, reps=1000, block_size=block, seed=0)
    procedure.compute()
    return pd.Series(twins).map(procedure.pvalues["Pvalue"])


def _too_few(n_origins: int, overlap: int) -> bool:
    return n_origins < max(MIN_ORIGINS, 4 * overlap)
