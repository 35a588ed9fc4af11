"""What each term is worth out of sample."""

from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from regimecast.models.economy.calibration import Calibration
from regimecast.models.economy.fit.cases import Archive
from regimecast.models.economy.fit.search import cases, importance
from regimecast.models.economy.fit.weights import Rows, best_weights


def ablate(archive: Archive, calibrations: list[Calibration]) -> pd.Series:
    """The rise in CRPS, in per cent, when a term is left out and the others are refitted.

    Each calibration is scored on the origins up to the next one's last outcome, none of which it saw. The
    rise is a geometric mean over the series.
    """
    ends = [pd.Period(one.last_outcome, "M") for one in calibrations]
    unseen = [pd.period_range(start, min(end - 1, ends[-1] - 12)) for start, end in pairwise(ends)]
    scored = Parallel(-1)(map(delayed(partial(_losses, archive)), calibrations, unseen))
    by_series = pd.concat(scored).groupby(level=0)
    logs = np.log(by_series.sum()).mul(by_series.size(), axis=0).sum() / by_series.size().sum()
    return 100 * (logs.iloc[1:] - logs.iloc[0])


def _losses(archive: Archive, calibration: Calibration, unseen: pd.PeriodIndex) -> pd.DataFrame:
    """A column for each term that is left out, after one for the whole model."""
    train, test = (Rows.of(cases(archive, one), calibration) for one in (archive.origins(unseen[0]), unseen))
    losses = {
        name: test.losses(best_weights(train, importance(train), [name])) / test.usual_error
        for name in [("nothing", ""), *train.names]
    }
    return pd.DataFrame(losses, test.series)
