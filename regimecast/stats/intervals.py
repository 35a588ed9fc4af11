"""Monte Carlo and block-bootstrap intervals for the parameters of ARMA, GARCH and the random walk."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from arch.bootstrap import CircularBlockBootstrap
from numpy.typing import ArrayLike

from regimecast.errors import RegimecastError
from regimecast.stats.arma import ARMAProcess, RandomWalk
from regimecast.stats.checks import as_series
from regimecast.stats.garch import GARCHProcess

Process = ARMAProcess | RandomWalk | GARCHProcess


def monte_carlo_intervals(
    process: Process,
    n_periods: int,
    n_draws: int = 1000,
    level: float = 0.95,
    rng: np.random.Generator | int = 0,
) -> pd.DataFrame:
    """Refit the process to its own simulated paths. This trusts the model.

    Returns a row for each parameter: its `estimate`, and the refits' `mean`, `lower`, `median` and `upper`.
    """
    _check(n_draws, level)
    return _summarise(process, process.simulate(n_periods, n_draws, rng), level)


def bootstrap_intervals(
    process: Process,
    values: ArrayLike,
    n_draws: int = 1000,
    level: float = 0.95,
    rng: np.random.Generator | int = 0,
    block_length: int | None = None,
) -> pd.DataFrame:
    """Refit the process to circular blocks of `values`, which keep dependence that the model leaves out.

    Blocks are the cube root of the sample long unless told. A random walk's blocks are of its steps.
    Returns the table of `monte_carlo_intervals`.
    """
    _check(n_draws, level)
    series = as_series(values, "The bootstrap", minimum=4)
    pool = np.diff(series) if process.integrated else series
    length = int(np.ceil(len(pool) ** (1 / 3))) if block_length is None else block_length
    if not 1 <= length < len(pool):
        raise RegimecastError(f"Blocks of {length} do not suit {len(pool)} values. Use 1 to {len(pool) - 1}.")
    bootstrap = CircularBlockBootstrap(length, pool, seed=np.random.default_rng(rng))
    samples = (sample for (sample,), _ in bootstrap.bootstrap(n_draws))
    if process.integrated:
        samples = (np.append(0, sample.cumsum()) for sample in samples)
    return _summarise(process, samples, level)


def _check(n_draws: int, level: float) -> None:
    if n_draws < 2 or not 0 < level < 1:
        raise RegimecastError(
            f"There is no interval at level {level} from {n_draws} draws. Use, say, 0.95 and 1000."
        )


def _summarise(process: Process, samples: Iterable[np.ndarray], level: float) -> pd.DataFrame:
    refits = pd.DataFrame(process.refit(sample).parameters for sample in samples)
    return pd.DataFrame(
        {
            "estimate": pd.Series(process.parameters),
            "mean": refits.mean(),
            "lower": refits.quantile((1 - level) / 2),
            "median": refits.median(),
            "upper": refits.quantile((1 + level) / 2),
        }
    )
