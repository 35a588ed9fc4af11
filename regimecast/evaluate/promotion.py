"""Whether changed settings, or a new release's model, may replace the champion's."""

from dataclasses import dataclass

import pandas as pd

from regimecast.evaluate.backtest import Backtest, backtest_origins
from regimecast.evaluate.scores import crps_from_quantiles
from regimecast.evaluate.summary import losses, skill
from regimecast.forecast import QUANTILE_COLUMNS
from regimecast.models.registry import PUBLISHED
from regimecast.panel import Panel
from regimecast.prepare.history import History
from regimecast.settings import Settings

TOLERANCE = 0.01
"""Another seed moves the ratio by about this much, so less is not evidence of being worse."""
_KEYS = ["origin", "horizon", "date", "series", "transform"]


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
    ours = losses(challenger.table[challenger.table["model"] == PUBLISHED])
    theirs = ours[:0]
    if origins:
        theirs = losses(backtest_origins(champion, champion_settings, origins, [PUBLISHED], truth).table)
    return _verdict(ours, theirs, "The new settings'")


def past_forecasts(backtest: Backtest, truth: Panel) -> pd.DataFrame:
    """The published model's backtest quantiles, with which it can meet a successor once its code is gone."""
    rows = backtest.table.query("model == @PUBLISHED and horizon >= 1 and failure.isna()")
    transforms = {name: kind.name for name, kind in truth.transforms.items()}
    return rows.assign(transform=rows["series"].map(transforms))[[*_KEYS, *QUANTILE_COLUMNS]]


def compare_with_stored(challenger: Backtest, truth: Panel, stored: pd.DataFrame) -> Verdict:
    """Score a champion's `past_forecasts` and the challenger's alike: by quantiles, on today's outcomes.

    A series counts only if both forecast it under the same transform.
    """
    ours = past_forecasts(challenger, truth).join(challenger.table["actual"])
    theirs = stored.merge(ours[[*_KEYS, "actual"]], on=_KEYS)

    def scored(rows: pd.DataFrame) -> pd.DataFrame:
        return losses(rows.assign(model=PUBLISHED, point=rows["q50"], crps=crps_from_quantiles(rows)))

    return _verdict(scored(ours), scored(theirs), "This release changes the model. Its")


def _verdict(ours: pd.DataFrame, theirs: pd.DataFrame, whose: str) -> Verdict:
    rows = pd.concat([ours, theirs.assign(model="champion")])
    rows = rows[rows.duplicated(["origin", "horizon", "series"], keep=False)]
    if rows.empty:
        reason = f"{whose} backtest and the champion's share no scored forecast."
        return Verdict(False, reason, compared=False)
    ratio = 1 - skill(rows, "champion")[PUBLISHED]
    return Verdict(
        bool(ratio <= 1 + TOLERANCE),
        f"{whose} CRPS is {ratio:.3f} times the champion's on {rows['origin'].nunique()} common origins.",
    )
