"""What each term is worth out of sample."""

from itertools import pairwise

import numpy as np
import pandas as pd

from regimecast.models.economy.calibration import Calibration
from regimecast.models.economy.fit.cases import Archive
from regimecast.models.economy.fit.search import cases, importance
from regimecast.models.economy.fit.weights import Rows, best_weights


def ablate(archive: Archive, calibrations: list[Calibration]) -> pd.Series:
    """The rise in CRPS, in per cent, when a term is left out and the others are refitted.

    Each calibration is scored on the origins up to the next one's last outcome, none of which it saw. The
    rise is a geometric mean over the series.
    """
    ends = [*(pd.Period(one.last_outcome, "M") for one in calibrations)]
    scored = []
    for calibration, (start, end) in zip(calibrations, pairwise(ends), strict=False):
        unseen = pd.period_range(start, min(end - 1, ends[-1] - 12))
        train, test = (
            Rows.of(cases(archive, months), calibration) for months in (archive.origins(start), unseen)
        )
        losses = {
            name: test.losses(best_weights(train, importance(train), [name])) / test.usual_error
            for name in [("nothing", ""), *train.names]
        }
        scored.append(pd.DataFrame(losses, test.series))
    by_series = pd.concat(scored).groupby(level=0)
    logs = np.log(by_series.sum()).mul(by_series.size(), axis=0).sum() / by_series.size().sum()
    return 100 * (logs.iloc[1:] - logs.iloc[0])
