"""The library's calculations, as tasks."""

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing
from functools import partial
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from regimecast.evaluate.backtest import Backtest, backtest_origins, choose_origins
from regimecast.evaluate.tuning import Tuning, plan_trials, run_trial, split_origins
from regimecast.markov.state_map import StateMap
from regimecast.prepare.history import History
from regimecast.refresh.analysis import TRAIN_MAP, Analysis, displayed_map
from regimecast.runtime.progress import progress
from regimecast.runtime.servers.cluster import on_dask
from regimecast.runtime.servers.pool import n_cores, on_local_cores
from regimecast.scenarios.scenario import run_scenario
from regimecast.settings import Settings
from regimecast.tasks.data import Data
from regimecast.tasks.run import Run
from regimecast.tasks.step import step

_BYTES_PER_VALUE = 170
"""An origin's peak memory for each simulated value, with the default models."""
_CHUNKS_PER_CORE = 12
_DASK_ORIGINS = 8
"""Origins in a chunk on Dask, where each task costs a tenth of a second."""


def one_thread() -> AbstractContextManager[Any]:
    """BLAS adds in another order with more threads, so numbers would depend on the machine."""
    return threadpool_limits(1)


@step("Prepare the panel")
def prepare(run: Run, data: Data) -> History:
    return History(data.observations, run.settings, run.as_of)


train_map = step(TRAIN_MAP)(displayed_map)
condition_forecast = step("Condition the forecast")(run_scenario)


def analyse(run: Run, history: History, previous: StateMap | None) -> Analysis:
    return Analysis.of(history, run.settings, previous, step, _backtest_in_chunks)


@step("Backtest")
def backtest_all(history: History, settings: Settings) -> Backtest:
    return _backtest_in_chunks(history, settings, choose_origins(history, settings))


@step("Try the settings")
def run_trials(history: History, settings: Settings) -> Tuning:
    split = split_origins(history, settings)
    jobs = [(trial, split) for trial in plan_trials(history, settings, split)]
    results = _spread("Try one trial", run_trial, history, jobs, settings)
    return Tuning(split, sorted(results, key=lambda result: result.trial.number))


def _backtest_in_chunks(history: History, settings: Settings, origins: Sequence[pd.Period]) -> Backtest:
    size = _DASK_ORIGINS if settings.dask else math.ceil(len(origins) / (_CHUNKS_PER_CORE * n_cores()))
    jobs = [(settings, origins[start : start + size]) for start in range(0, len(origins), size)]
    return Backtest.concat(_spread("Backtest some origins", backtest_origins, history, jobs, settings))


def _spread(
    name: str, work: Callable[..., Any], history: History, jobs: Sequence[tuple], settings: Settings
) -> list[Any]:
    """`work(history, *job)` for each job, in any order."""
    if settings.dask:
        results = on_dask(settings.dask, name, partial(work, history), jobs)
    else:
        n_values = settings.n_paths * settings.horizon * len(history.latest.targets)
        results = on_local_cores(partial(work, history), jobs, _BYTES_PER_VALUE * n_values)
    done = []
    with closing(results):
        for result in results:
            done.append(result)
            progress.debug("%s: %d of %d done", name, len(done), len(jobs))
    return done
