"""statsforecast's AutoETS on a backtest's work: python autoets.py PANEL.csv, then a line of origins a run.

It runs in an environment of its own, because statsforecast caps SciPy.
"""

import sys

import numpy as np
import pandas as pd
from statsforecast.models import AutoETS

logs = np.log(pd.read_csv(sys.argv[1], index_col=0).to_numpy())
for line in sys.stdin:
    for n_rows in map(int, line.split()):
        for series in logs[:n_rows].T:
            # Without seasonal candidates, which is the quickest that AutoETS gets.
            AutoETS().forecast(np.ascontiguousarray(series), h=12, level=list(range(10, 100, 10)))
    print("done", flush=True)
