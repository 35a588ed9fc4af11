"""Signs that a fetch went wrong, although it gave a forecast. They keep a run from becoming the champion."""

import numpy as np

from regimecast.panel import Panel

JUMP = 20
"""Times a series' largest earlier move. April 2020 stayed under it; a change of units does not."""
LEAST_KEPT = 0.8
"""Share of the champion's observations that must still be there."""


def data_faults(panel: Panel, champion: Panel | None, same_series: bool) -> list[str]:
    """A sentence for each check that fails. `same_series`: the settings ask for the champion's data."""
    faults = []
    if champion and panel.origin.end_time < champion.origin.end_time:
        faults.append(f"The data end in {panel.origin}, before the champion's ({champion.origin}).")
    if champion and same_series:
        now, before = (int(one.observed.to_numpy().sum()) for one in (panel, champion))
        if now < LEAST_KEPT * before:
            faults.append(f"The data hold {now} observations, and the champion's {before}.")
    for name in panel.targets:
        moves = panel.working[name].diff().abs().dropna()
        if len(moves) > panel.per_year and moves.iloc[-1] > JUMP * np.max(moves.iloc[:-1]) > 0:
            faults.append(
                f"{name} moves in {moves.index[-1]} by over {JUMP} times its record. Check its units."
            )
    return faults
