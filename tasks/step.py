"""What all our tasks share."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from prefect import task
from prefect.cache_policies import NO_CACHE

from regimecast.runtime.progress import progress
from regimecast.runtime.servers.records import expect_record

P = ParamSpec("P")
R = TypeVar("R")


def step(name: str) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Make a function a Prefect task that reports progress.

    Prefect's cache is off: it stores pickles, and misses changes in called code and in files.
    """

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        as_task: Callable[..., R] = task(
            name=name, task_run_name=name, cache_policy=NO_CACHE, persist_result=False
        )(function)

        @wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> R:
            progress.info(name)
            expect_record()
            return as_task(*args, **kwargs)

        return call

    return decorate
