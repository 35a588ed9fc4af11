"""Last rows that only hold a place: zeros, or a copy of an earlier row."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from regimecast.prepare.checks.finding import Column, Finding, period_label
from regimecast.support.phrases import list_names

CHANCE, LONE_CHANCE = 1e-4, 1e-6
"""Values are placeholders if the past gives them a smaller chance: in a table, and in one series of many."""
_MOST = 0.75
"""The share of a row's values that must fit. Some may be real, beside a ragged edge that was filled."""
_YEARS = 10
_HABIT = 0.03
"""A series that stands still this often, like a policy rate, may do so for years."""


def find_placeholders(columns: Sequence[Column]) -> Iterator[Finding]:
    """Look at the end of each frequency's table, and at the end of each series alone."""
    for frequency in ("monthly", "quarterly"):
        group = [column for column in columns if column.frequency == frequency]
        if found := len(group) > 1 and _in_table(group):
            yield found
        else:
            still = [column for column in group if column.values[-1] in (0, column.values[-2])]
            yield from filter(None, (_in_table([column]) for column in still))


def _in_table(columns: Sequence[Column]) -> Finding | None:
    length = columns[0].length
    table = pd.DataFrame({one.name: one.by_month(one.values) for one in columns}).sort_index()
    values, known = table.to_numpy(), table.notna().to_numpy()
    repeats = values == table.ffill().shift().to_numpy()
    patterns = {"0": values == 0, "the same as in the period before": repeats}
    if len(columns) > 1 and (twin := _twin_of_last(values)) is not None:
        copied = np.zeros_like(known)
        copied[-1] = True
        patterns[f"the same as in {period_label(table.index[twin], length)}"] = copied | repeats
    for what, matches in patterns.items():
        fitting = (matches & known).sum(axis=1) >= _MOST * known.sum(axis=1)
        start = len(table) - int(np.argmin(fitting[::-1]))
        past = slice(max(0, start - _YEARS * 12 // length), start)
        n_known, counts = known[past].sum(axis=0), (matches & known)[start:].sum(axis=0)
        rates = (matches[past].sum(axis=0) + 1) / (n_known + 2)
        # A habit explains a long stretch as well as a short one.
        trials = np.where(repeats[past].sum(axis=0) > _HABIT * n_known, counts > 0, counts)
        if np.log(rates) @ trials < np.log(CHANCE if len(columns) > 1 else LONE_CHANCE):
            names, month = tuple(table.columns[counts > 0]), table.index[start]
            span = " to ".join(dict.fromkeys(period_label(one, length) for one in (month, table.index[-1])))
            problem = f"{list_names(names)} {'is' if len(names) == 1 else 'are all'} {what} in {span}."
            return Finding(names, month, length, problem, "Delete values that only hold a place")
    return None


def _twin_of_last(values: np.ndarray) -> int | None:
    """An earlier row that the last one repeats in at least three series."""
    known = ~np.isnan(values[-1])
    twins = np.flatnonzero((values[:-1, known] == values[-1, known]).all(axis=1))
    return int(twins[-1]) if len(twins) and known.sum() >= 3 else None
