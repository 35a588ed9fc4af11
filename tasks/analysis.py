"""The library's calculations, as tasks."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from regimecast.evaluate.backtest import Backtest, backtest_origins, choose_origins
from regimecast.evaluate.expost import evaluate_expost
from regimecast.evaluate.tuning import Tuning, plan_trials, run_trial, split_origins
from regimecast.markov.continuation import continue_map
from regimecast.markov.state_map import StateMap, map_states
from regimecast.panel import Panel
from regimecast.prepare.history import History
from regimecast.refresh.analysis import Analysis
from regimecast.refresh.outlook import forecast_outlook
from regimecast.runtime.cluster import on_dask
from regimecast.runtime.pool import Results, n_cores, on_local_cores
from regimecast.runtime.progress import progress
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


@step("Train the map and score each month")
def train_map(panel: Panel, settings: Settings, previous: StateMap | None) -> StateMap:
    return continue_map(previous, panel, settings) if previous else map_states(panel, settings)


forecast_ahead = step("Estimate transitions and forecast")(forecast_outlook)
forecast_held_out = step("Forecast the held-out window")(evaluate_expost)
condition_forecast = step("Condition the forecast")(run_scenario)


def analyse(run: Run, data: Data, previous: StateMap | None) -> Analysis:
    """A refresh's calculations. The backtest runs on other cores meanwhile."""
    settings, history = run.settings, prepare(run, data)
    with _backtesting(history, settings, bounded=True) as collect:
        state_map = train_map(history.latest, settings, previous)
        outlook = forecast_ahead(state_map, settings)
        expost = forecast_held_out(history, settings)
        return Analysis(settings, history, state_map, outlook, expost, collect())


def backtest_all(history: History, settings: Settings) -> Backtest:
    with _backtesting(history, settings, bounded=False) as collect:
        return collect()


def run_trials(history: History, settings: Settings) -> Tuning:
    split = split_origins(history, settings)
    jobs = [(trial, split) for trial in plan_trials(history, settings, split)]
    with _spread("Try one trial", run_trial, history, jobs, settings) as results:
        return Tuning(split, _gather_trials(results, len(jobs)))


@contextmanager
def _backtesting(history: History, settings: Settings, bounded: bool) -> Iterator[Callable[[], Backtest]]:
    origins = choose_origins(history, settings, bounded)
    size = _DASK_ORIGINS if settings.dask else math.ceil(len(origins) / (_CHUNKS_PER_CORE * n_cores()))
    jobs = [(settings, origins[start : start + size]) for start in range(0, len(origins), size)]
    with _spread("Backtest some origins", backtest_origins, history, jobs, settings) as results:
        yield lambda: _gather_backtest(results, len(jobs))


def _spread(
    name: str, work: Callable[..., Any], history: History, jobs: Sequence[tuple], settings: Settings
) -> AbstractContextManager[Results]:
    """Run `work(history, *job)` for each job."""
    if settings.dask:
        return on_dask(settings.dask, name, partial(work, history), jobs)
    n_values = settings.n_paths * settings.horizon * len(history.latest.targets)
    return on_local_cores(partial(work, history), jobs, _BYTES_PER_VALUE * n_values)


@step("Backtest")
def _gather_backtest(results: Results, n_jobs: int) -> Backtest:
    return Backtest.concat(_counting("Backtest", results, n_jobs))


@step("Try the settings")
def _gather_trials(results: Results, n_jobs: int) -> list[Any]:
    return sorted(_counting("Try the settings", results, n_jobs), key=lambda result: result.trial.number)


def _counting(label: str, results: Results, n_jobs: int) -> list[Any]:
    done = []
    for result in results():
        done.append(result)
        progress.debug("%s: %d%%", label, 100 * len(done) / n_jobs)
    return done
