"""Whole runs against the floor: an empty Prefect flow with one empty MLflow run, started the same way."""

import atexit
import itertools
import subprocess
import time
from collections.abc import Callable
from functools import partial

import psutil
from case import Case, Pair, Work, reference_file
from interfaces import COMMAND, FLOOR, INTERFACES, Call, command, fresh_home, from_command_line

ARTICLE, VINTAGE = "data/hvt/macro_eco_data_2024.csv", "data/fred-md/2026-02.csv"


def refresh(interface: Callable[[], Call], data: str, unchanged: bool = False) -> Pair:
    """The stores exist already. A full refresh gets a new name each time, so that it repeats nothing."""
    target = str(reference_file(data))
    fresh_home()
    call, names = interface(), itertools.repeat(0) if unchanged else itertools.count()

    def work() -> None:
        call("refresh", target=target, overrides=(f"name=run{next(names)}",))

    work()
    return Pair(work, floor=partial(call, FLOOR))


def first_refresh() -> Pair:
    target, call = str(reference_file(ARTICLE)), from_command_line()
    return Pair(lambda: (fresh_home(), call("refresh", target)), floor=lambda: (fresh_home(), call(FLOOR)))


def quick_answer(*arguments: str, check: bool = True) -> Work:
    fresh_home()
    return partial(command, *arguments, check=check)


def idle_serve() -> Work:
    fresh_home()
    serving = psutil.Popen([*COMMAND, "serve", "--prefect-port=0", "--mlflow-port=0"], stdout=subprocess.PIPE)
    atexit.register(lambda: (serving.terminate(), serving.wait()))
    serving.stdout.readline()
    return lambda: time.sleep(10)


CASES = [
    Case("--help", partial(quick_answer, "--help"), 5, seconds=0.5),
    Case(
        "an error in the settings",
        partial(quick_answer, "refresh", "--set=hvt.n_cell=9", check=False),
        5,
        seconds=0.5,
    ),
    Case("command line: first refresh, which creates the stores", first_refresh, ratio=2.5),
    Case("serve, idle for 10 s", idle_serve, 1, megabytes=1024),
]
for name, way in INTERFACES.items():
    CASES += [
        Case(f"{name}: refresh the article's panel", partial(refresh, way, ARTICLE), 11, ratio=2.5),
        Case(f"{name}: unchanged refresh", partial(refresh, way, ARTICLE, unchanged=True), 11, ratio=1.3),
        Case(f"{name}: refresh a FRED-MD vintage", partial(refresh, way, VINTAGE), ratio=6, megabytes=2048),
    ]
