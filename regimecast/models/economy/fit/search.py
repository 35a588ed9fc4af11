"""One calibration, from the outcomes up to a month."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import rankdata

from regimecast.models.economy.calibration import Calibration, Dials, Table
from regimecast.models.economy.dynamics import REGRESSORS, find_peers, regression
from regimecast.models.economy.economy import Economy
from regimecast.models.economy.fit.cases import Archive, Case
from regimecast.models.economy.fit.weights import Rows, best_weights
from regimecast.models.economy.signals import TRAITS, read_signals
from regimecast.stats.shrinkage import pool_slopes

CASES_A_MONTH = 3
HALF_LIFE_YEARS = 15
"""Of a case's weight."""
SEARCH_YEARS = 25
POOLED_MONTHS = 120
"""The slopes are pooled over the panels of the last origins, which hold the earlier years too."""
JOINT_DIALS = ("shock_years", "shared_doubt")
"""These change no series' own law, so they are judged by how the series move together."""
N_PATHS = 200

STANDARD_ERRORS = 2
"""What turning a dial must gain. The loss is flat in most, and they would otherwise wander with the noise."""

Losses = Callable[[Calibration], pd.Series]
"""A calibration's loss in each year of origins."""


def calibrate(path: Path, last_outcome: pd.Period) -> Calibration:
    """Each starts from the neutral dials, so that no era's turn of one outlasts its evidence."""
    archive = Archive.read(path)
    origins = archive.origins(last_outcome)
    recent = origins[-12 * SEARCH_YEARS :]
    found = with_slopes(
        Calibration(last_outcome=str(last_outcome)), cases(archive, origins[-POOLED_MONTHS:], 1)
    )
    # Fixed for the whole search, so that no dial can gain by changing the yardstick.
    yardstick = importance(Rows.of(cases(archive, recent, 1), found))
    own_dials = [name for name in Dials.model_fields if name not in JOINT_DIALS]
    found = _turn_dials(found, own_dials, partial(_own_losses, path, recent, yardstick))
    found = with_slopes(found, cases(archive, origins[-POOLED_MONTHS:]))
    rows = Rows.of(cases(archive, origins), found)
    found = found.model_copy(update=rows.tables(best_weights(rows, importance(rows))))
    return _turn_dials(found, JOINT_DIALS, partial(_joint_losses, path, recent))


def cases(archive: Archive, origins: pd.PeriodIndex, a_month: int = CASES_A_MONTH) -> Iterator[Case]:
    return (archive.case(origin, number) for origin in origins for number in range(a_month))


def importance(rows: Rows) -> np.ndarray:
    """Older rows count less, and each series alike, however wild its outcomes have been."""
    wildness = pd.Series(np.abs(rows.outcome) / rows.usual_error).groupby(rows.series).transform("mean")
    ages = (rows.month.max() - rows.month) / 12
    return 0.5 ** (ages / HALF_LIFE_YEARS) / rows.usual_error / np.maximum(wildness.to_numpy(), 1)


def with_slopes(calibration: Calibration, some_cases: Iterable[Case]) -> Calibration:
    """Pool the autoregression's slopes over the monthly panels."""
    problems = []
    for case in some_cases:
        if case.panel.per_year == 12:
            signals = read_signals(case.panel, calibration.dials)
            problems.append((*regression(signals, find_peers(signals, calibration.dials)), signals.traits))
    effects, variances = pool_slopes(*map(np.concatenate, zip(*problems, strict=True)))
    slopes: Table = {
        name: dict(zip(TRAITS, row, strict=True)) | {"variance": float(f"{variance:.3g}")}
        for name, row, variance in zip(REGRESSORS, effects.T.round(4).tolist(), variances, strict=True)
    }
    return calibration.model_copy(update={"slopes": slopes})


def _turn_dials(calibration: Calibration, names: Sequence[str], losses_of: Losses) -> Calibration:
    """Halve or double each dial in turn, where the gain is beyond noise."""
    least = losses_of(calibration)
    for name in names:
        turns = [{name: getattr(calibration.dials, name) * factor} for factor in (0.5, 2)]
        trials = [
            calibration.model_copy(update={"dials": calibration.dials.model_copy(update=turn)})
            for turn in turns
        ]
        for losses, trial in zip(Parallel(-1)(map(delayed(losses_of), trials)), trials, strict=True):
            if (least - losses).mean() > STANDARD_ERRORS * (least - losses).sem():
                least, calibration = losses, trial
    return calibration


def _own_losses(
    path: Path, origins: pd.PeriodIndex, yardstick: np.ndarray, calibration: Calibration
) -> pd.Series:
    some_cases = _search_cases(path, *origins[[0, -1]])
    rows = Rows.of(some_cases, with_slopes(calibration, some_cases[-POOLED_MONTHS:]))
    return pd.Series(yardstick * rows.losses(best_weights(rows, yardstick))).groupby(rows.month // 12).sum()


@lru_cache(maxsize=1)
def _search_cases(path: Path, first: pd.Period, last: pd.Period) -> list[Case]:
    """Each process builds them once for all the trials."""
    return list(cases(Archive.read(path), pd.period_range(first, last), 1))


def _joint_losses(path: Path, origins: pd.PeriodIndex, calibration: Calibration) -> pd.Series:
    """The variogram score (Scheuerer and Hamill, 2015) of the outcomes' ranks a year ahead.

    A pair counts by how closely its yearly changes have moved with, or against, each other.
    """
    losses = []
    for case in _search_cases(path, *origins[[0, -1]]):
        panel = case.panel
        paths = Economy.fit(panel, calibration).simulate(
            panel.per_year, N_PATHS, np.random.default_rng(0), -1
        )[-1]
        outcome = panel.working.to_numpy()[-1] + case.changes[:, -1]
        ranks = rankdata(np.c_[paths, outcome][~np.isnan(outcome)], axis=1) / (N_PATHS + 2) - 0.5
        distances = np.abs(ranks[:, None] - np.vstack([ranks, -ranks]))
        yearly = panel.transformed.loc[:, ~np.isnan(outcome)].corr().fillna(0).to_numpy()
        kinship = np.hstack([yearly, -yearly]).clip(0) ** 4
        losses.append((kinship * (distances[..., :-1].mean(axis=-1) - distances[..., -1]) ** 2).mean())
    return pd.Series(losses).groupby(origins.year).sum()
