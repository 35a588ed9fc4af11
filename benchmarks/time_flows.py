"""Each flow through each interface, and each data command, on random walks at two sizes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from case import Case, Work, with_tenfold
from interfaces import FLOOR, INTERFACES, Call, command, fresh_home, from_command_line


def walks(folder: Path, n_rows: int = 300, n_series: int = 10, seed: int = 0) -> str:
    steps = np.random.default_rng(seed).normal(0.002, 0.01, (n_rows, n_series))
    months = pd.period_range(end="2019-12", periods=n_rows, freq="M", name="date")
    path = folder / f"walks{seed}.csv"
    pd.DataFrame(np.exp(steps.cumsum(axis=0)), months).add_prefix("s").to_csv(path)
    return str(path)


def flow_run(interface: Callable[[], Call], flow: str, *overrides: str, **shape: int) -> Work:
    target, call = walks(fresh_home(), **shape), interface()
    call(FLOOR)
    return partial(call, flow, target=target, overrides=overrides)


def reproduce(**shape: int) -> Work:
    summary = flow_run(from_command_line, "refresh", **shape)()
    return partial(command, "reproduce", str(summary).rpartition("/runs/")[2][:32])


def data_command(name: str, **shape: int) -> Work:
    folder = fresh_home()
    more = {"init": [f"--out={folder}/new.yaml"], "compare": [walks(folder, seed=1, **shape)], "inspect": []}
    return partial(command, name, walks(folder, **shape), *more[name])


def flow_cases(name: str, interface: Callable[[], Call]) -> list[Case]:
    def run(*arguments: str, **shape: int) -> Callable[[], Work]:
        return partial(flow_run, interface, *arguments, **shape)

    span, held = (
        ("backtest.start=2004-12", "backtest.end=2018-12"),
        "scenario.assume=[{series: s0, hold: true}]",
    )
    return [
        *with_tenfold(
            Case(f"{name}: refresh 300 x 10", run("refresh"), 1),
            rows=run("refresh", n_rows=3000),
            series=run("refresh", n_series=100),
            paths=run("refresh", "n_paths=10000"),
            # The default is 72. A map cannot have more cells than rows.
            cells_and_rows=run("refresh", "hvt.n_cells=720", n_rows=3000),
        ),
        *with_tenfold(
            Case(f"{name}: backtest 17 origins", run("backtest", *span, "backtest.step=10"), 1),
            origins=run("backtest", *span, "backtest.step=1"),
        ),
        *with_tenfold(
            Case(f"{name}: tune, 5 trials", run("tune", "tune.max_trials=5"), 1),
            trials=run("tune", "tune.max_trials=50"),
        ),
        *with_tenfold(
            Case(f"{name}: scenario", run("scenario", held), 1), paths=run("scenario", held, "n_paths=10000")
        ),
    ]


CASES = [case for name, interface in INTERFACES.items() for case in flow_cases(name, interface)]
CASES += with_tenfold(Case("command line: reproduce", reproduce, 1), series=partial(reproduce, n_series=100))
for name in ("init", "inspect", "compare"):
    CASES += with_tenfold(
        Case(f"command line: {name}", partial(data_command, name), 1),
        rows=partial(data_command, name, n_rows=3000),
        series=partial(data_command, name, n_series=100),
    )
