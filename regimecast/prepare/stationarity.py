"""Unit roots and autocorrelation, for series with no gaps. statsmodels is imported on use."""

import warnings

import numpy as np
import pandas as pd

ADF_LEVEL = 0.1
ADF_MAX_LAGS = 5


def adf_pvalue(values: np.ndarray) -> float:
    """The augmented Dickey-Fuller test with a constant, and up to five lags chosen by BIC."""
    from statsmodels.tsa.stattools import adfuller

    values = np.asarray(values, float)
    if np.ptp(values) <= 1e-10 * np.abs(values).max():
        return 0.0
    with warnings.catch_warnings():
        # A series that its own lags fit exactly makes the regression warn.
        warnings.simplefilter("ignore")
        return float(adfuller(values, min(ADF_MAX_LAGS, len(values) // 2 - 3), autolag="BIC")[1])


def adf_transform(levels: np.ndarray, is_rate: bool = False) -> str:
    """Name the transform: logs if positive and not a rate, then up to two differences, until ADF passes."""
    levels = np.asarray(levels, float)
    log = not is_rate and levels.min() > 0
    names = ("log", "log_diff", "log_diff2") if log else ("level", "diff", "diff2")
    values = np.log(levels) if log else levels
    return names[next((order for order in (0, 1) if adf_pvalue(np.diff(values, order)) < ADF_LEVEL), 2)]


def autocorrelations(values: np.ndarray, n_lags: int = 20) -> pd.DataFrame:
    """By lag: `acf`, `pacf`, and the Ljung-Box statistic and p-value for all lags up to that one."""
    from statsmodels.stats.diagnostic import acorr_ljungbox
    from statsmodels.tsa.stattools import acf, pacf

    n_lags = min(n_lags, len(values) // 2 - 1)
    test = acorr_ljungbox(values, n_lags)
    columns = {
        "acf": acf(values, nlags=n_lags)[1:],
        "pacf": pacf(values, n_lags, method="ldb")[1:],
        "ljung_box": test["lb_stat"].to_numpy(),
        "p_value": test["lb_pvalue"].to_numpy(),
    }
    return pd.DataFrame(columns, pd.RangeIndex(1, n_lags + 1, name="lag"))
