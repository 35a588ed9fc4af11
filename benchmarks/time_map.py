"""The map and its chain. R's times on the same kind of machine are twenty times the targets."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from case import Case, Work, reference_file

from regimecast.hvt.diagnostics import diagnose, projection_quality
from regimecast.hvt.estimator import HVT
from regimecast.hvt.novelty import LayeredHVT
from regimecast.hvt.stability import stability
from regimecast.markov.continuation import continue_map
from regimecast.markov.state_map import map_states
from regimecast.models.msm import MSM
from regimecast.panel import Panel
from regimecast.settings import Settings


def blobs(n_rows: int) -> np.ndarray:
    """Twenty unit Gaussians in ten dimensions, with centres of deviation 3."""
    rng = np.random.default_rng(1)
    rows = rng.normal(size=(n_rows, 10))
    rows += rng.normal(scale=3, size=(20, 10))[rng.integers(20, size=n_rows)]
    return rows


def torus(n_rows: int) -> np.ndarray:
    around, tube = np.random.default_rng(1).uniform(0, 2 * np.pi, (2, n_rows))
    radius = 2 + np.cos(tube)
    return np.column_stack([radius * np.cos(around), radius * np.sin(around), np.sin(tube)])


def factor_panel(n_months: int, n_series: int) -> Panel:
    rng = np.random.default_rng(1)
    steps = rng.normal(size=(n_months + 12, 4)) @ rng.normal(size=(4, n_series))
    steps += rng.normal(size=steps.shape)
    index = pd.period_range(end="2024-12", periods=len(steps), freq="M")
    return Panel.from_levels(pd.DataFrame(steps.cumsum(axis=0), index).add_prefix("s"), "yoy_diff")


def chain(panel: Panel, n_cells: int | None, n_paths: int) -> Work:
    settings = Settings.model_validate({"hvt": {"n_cells": n_cells}})
    # A copy of the panel each time, or the map would be remembered.
    return lambda: MSM(settings).fit(replace(panel)).forecast(24, n_paths, np.random.default_rng(0)).paths


def article_chain() -> Work:
    levels = pd.read_csv(reference_file("data/hvt/macro_eco_data_2024.csv"), index_col=0)
    return chain(Panel.from_levels(levels.set_axis(pd.PeriodIndex(levels.index, freq="M"))), 76, 500)


def train_and_score(table: Callable[[int], np.ndarray], n_rows: int, **parameters: object) -> Work:
    rows = table(n_rows)
    return lambda: HVT().set_params(**parameters).fit(rows).score_rows(rows)


def train_and_draw_torus(n_rows: int) -> Work:
    rows = torus(n_rows)
    return lambda: HVT(n_cells=20, depth=2, quant_error=0.1).fit(rows).polygons()


def computers(**parameters: object) -> Work:
    table = pd.read_csv(reference_file("data/hvt/Computers.csv"), index_col=0).select_dtypes("number")
    return lambda: HVT().set_params(**parameters).fit(table).score_rows(table)


def toolkit(n_rows: int) -> Work:
    rows = blobs(n_rows)
    hvt = HVT(n_cells=76).fit(rows)
    return lambda: (
        diagnose(hvt, rows),
        projection_quality(hvt),
        stability(hvt, rows),
        LayeredHVT.fit(hvt, rows, [1, 2]).score_rows(rows),
    )


def continuation(n_months: int, n_series: int) -> Work:
    panel, settings = factor_panel(n_months, n_series), Settings()
    previous = map_states(panel.until(panel.origin - 1), settings)
    return lambda: continue_map(previous, replace(panel), settings)


def locate(n_series: int) -> Work:
    state_map = map_states(factor_panel(800, n_series), Settings())
    values = np.random.default_rng(2).choice(state_map.features.to_numpy(), 100_000)
    return lambda: state_map.locate(values)


LONG = "HVT: train and score 100,000 x 10, 100 cells"
CASES = [
    Case("msm: article's panel, 76 cells, 500 paths of 24 months", article_chain, repeats=7, seconds=0.125),
    Case("msm: 800 x 126, 200 cells, 5,000 paths", lambda: chain(factor_panel(800, 126), None, 5000)),
    Case(LONG, partial(train_and_score, blobs, 100_000, n_cells=100), seconds=1.35),
    Case(
        "HVT: train and score 1,000,000 x 10, 100 cells",
        partial(train_and_score, blobs, 1_000_000, n_cells=100),
        against=LONG,
        ratio=12,
        megabytes=1000,
    ),
    Case("HVT: 12,000-point torus, 20 cells, depth 2", partial(train_and_draw_torus, 12_000), seconds=1.2),
    Case("HVT: 120,000-point torus, 20 cells, depth 2", partial(train_and_draw_torus, 120_000)),
    *(
        Case(
            f"HVT: {method}, 100,000 x 10",
            partial(train_and_score, blobs, 100_000, n_cells=100, method=method),
        )
        for method in ("kmedians", "kmedoids")
    ),
    Case("HVT: Computers, 440 cells", partial(computers, n_cells=440)),
    Case("HVT: Computers, fewest cells for 80%", partial(computers, min_compression=0.8, quant_error=0.4)),
    Case("HVT: t-SNE, 200 cells", partial(train_and_score, blobs, 800, projection="tsne")),
    *(Case(f"HVT: diagnostics, stability, layers, {n:,} rows", partial(toolkit, n)) for n in (324, 3240)),
    *(Case(f"map: continue {n} x {p}", partial(continuation, n, p)) for n, p in ((324, 10), (800, 126))),
    *(Case(f"map: locate 100,000 x {p}", partial(locate, p)) for p in (10, 126)),
]
