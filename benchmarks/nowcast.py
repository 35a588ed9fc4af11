"""GDP nowcasts beside statsmodels' DynamicFactorMQ: python benchmarks/nowcast.py FRED_MD.csv FRED_QD.csv

Both see the same monthly series through the quarter's last month, and GDP up to the quarter before.
"""

import sys
import time
import warnings

import numpy as np
import pandas as pd
from statsmodels.tsa.statespace.dynamic_factor_mq import DynamicFactorMQ
from threadpoolctl import threadpool_limits

from regimecast import Panel, Settings
from regimecast.models.run import forecast_with
from regimecast.prepare.history import History
from regimecast.sources.fetch import fetch

GDP = "GDPC1"
LOGGED = ["PAYEMS", "INDPRO", "W875RX1", "DPCERA3M086SBEA", "CMRMTSPLx", "HOUST", "CLAIMSx", "CPIAUCSL"]
RATES = ["UNRATE", "AWHMAN"]
QUARTERS = pd.period_range("2005Q1", "2024Q4", freq="Q")


def ours(panel: Panel, settings: Settings) -> float:
    return float(np.median(forecast_with("ensemble", panel, settings).working[:, -2, 0]))


def main(paths: list[str]) -> None:
    series = dict.fromkeys([GDP, *LOGGED], "yoy_log") | dict.fromkeys(RATES, "yoy_diff")
    source = {"kind": "file", "path": paths, "start": "1985-01"}
    settings = Settings.model_validate({"source": source, "series": series, "targets": [GDP], "horizon": 1})
    observations = fetch(settings)
    truth = History(observations, settings).latest.in_quarters.working[GDP]
    errors, seconds = [], {"regimecast": [], "DynamicFactorMQ": []}
    for quarter in QUARTERS:
        panel = History(observations, settings, str(quarter.asfreq("M", "end"))).latest
        assert panel.lags[0] == 3, "the quarter must be unknown"
        started = time.process_time()
        nowcasts = [ours(panel, settings) - truth[quarter - 1]]
        seconds["regimecast"].append(time.process_time() - started)

        started = time.process_time()
        monthly, growth = panel.working[LOGGED + RATES].diff()[3:], truth[: quarter - 1].diff()[1:].to_frame()
        fitted = DynamicFactorMQ(monthly, endog_quarterly=growth, factors=1).fit(disp=False)
        nowcasts.append(fitted.predict(information_set="smoothed")[GDP].iloc[-1])
        seconds["DynamicFactorMQ"].append(time.process_time() - started)
        errors.append(400 * (np.array(nowcasts) - truth.diff()[quarter]))

    table = pd.DataFrame(errors, QUARTERS, list(seconds))
    rows = {"RMSE": table, "RMSE without 2020": table[QUARTERS.year != 2020]}
    results = {name: np.sqrt((part**2).mean()) for name, part in rows.items()}
    results["CPU seconds a fit"] = pd.Series({name: np.median(times) for name, times in seconds.items()})
    print(pd.DataFrame(results).round(2).to_string())
    print(
        table.add(400 * truth.diff(), axis=0)
        .assign(actual=400 * truth.diff())
        .loc[["2008Q4", "2020Q2"]]
        .round(1)
    )


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main(sys.argv[1:])
