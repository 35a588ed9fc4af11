"""Whether changed settings may replace the champion's."""

from dataclasses import dataclass

import pandas as pd

from regimecast.evaluate.backtest import Backtest, backtest_origins
from regimecast.evaluate.summary import losses, skill
from regimecast.models.registry import PUBLISHED
from regimecast.panel import Panel
from regimecast.prepare.history import History
from regimecast.settings import Settings

TOLERANCE = 0.01
"""Another seed moves the ratio by about this much, so less is not evidence of being worse."""


@dataclass(frozen=True)
class Verdict:
    no_worse: bool
    reason: str
    compared: bool = True


def compare_with_champion(
    challenger: Backtest, truth: Panel, champion: History, champion_settings: Settings
) -> Verdict:
    """Backtest the champion's settings and data at the challenger's origins, against the same outcomes."""
    origins = [
        origin
        for origin in challenger.origins.to_period(truth.origin.freq)
        if champion.latest.per_year == truth.per_year
        and champion.earliest_origin <= origin <= champion.latest.origin
    ]
    keys = ["origin", "horizon", "series"]
    ours = losses(challenger.table[challenger.table["model"] == PUBLISHED])
    theirs = ours[:0]
    if origins:
        theirs = losses(backtest_origins(champion, champion_settings, origins, [PUBLISHED], truth).table)
    rows = pd.concat([ours, theirs.assign(model="champion")])
    rows = rows[rows.duplicated(keys, keep=False)]
    if rows.empty:
        return Verdict(False, "The new settings and the champion's share no scored forecast.", compared=False)
    ratio = 1 - skill(rows, "champion")[PUBLISHED]
    return Verdict(
        bool(ratio <= 1 + TOLERANCE),
        f"The new settings' CRPS is {ratio:.3f} times the champion's "
        f"on {rows['origin'].nunique()} common origins.",
    )
