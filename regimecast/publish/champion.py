"""Which model is the champion. These rules read and change no registry."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pandas as pd

from regimecast.errors import RegimecastError
from regimecast.evaluate.promotion import Verdict
from regimecast.prepare.history import History
from regimecast.publish.fitted import FittedModel
from regimecast.settings import Settings
from regimecast.sources.observations import Observations
from regimecast.support.phrases import list_names

LEAST_KEPT = 0.8
"""The share of the champion's observations below which a fetch may have gone wrong."""
_DATA = ("source", "series", "keep_other_series")
_NOT_THE_MODEL: Any = {
    **dict.fromkeys(("name", "schedule", "dask", "scenario", "tune", "backtest", "expost", "checks"), True),
    "source": {"path"},
}

Contest = Callable[[History, Settings], Verdict]
"""Backtests a rival's data and settings against the new model, on common origins."""
Replay = Callable[[pd.DataFrame], Verdict]
"""Does the same with the backtest that a rival stored."""


@dataclass(frozen=True)
class Judgement:
    promote: bool
    reason: str


def judge(
    history: History,
    settings: Settings,
    champion: FittedModel | None,
    contest: Contest,
    replay: Replay,
    published: Observations | None = None,
) -> Judgement:
    """Whether the model of `settings` on checked data replaces the champion.

    `published` holds the data of the last publication.
    """
    if not champion:
        return Judgement(True, "It passed its data checks.")
    panel, old = history.latest, champion.state_map.panel
    if panel.origin.end_time < old.origin.end_time:
        return Judgement(False, f"The data end in {panel.origin}, before the champion's ({old.origin}).")
    try:
        rivals_history = champion.history
    except RegimecastError:
        return _across_releases(champion, replay)
    same_data = _agree(settings, champion.settings, _DATA)
    if same_data and (loss := _sudden_loss(history.observations, rivals_history, published)):
        return Judgement(False, loss)
    if not champion.is_current:
        return _across_releases(champion, replay)

    # The champion cannot be renewed on series that are gone, so its method competes on today's.
    gone = [name for name in old.series if name not in panel.series]
    gone += [name for name in old.targets if name in panel.series and name not in panel.targets]
    moved_on = bool(gone) or panel.per_year != old.per_year
    taken = ("checks", *_DATA, "targets") if moved_on else ("checks",)
    rival = champion.settings.model_copy(update={key: getattr(settings, key) for key in taken})
    dropped = f" It drops the champion's {list_names(gone)}." if gone else ""
    if _agree(settings, rival, Settings.model_fields):
        return Judgement(True, f"It passed its data checks.{dropped}")

    if same_data or moved_on:
        # On the same observations revisions favour neither side.
        with suppress(RegimecastError):
            rivals_history = History(history.observations, rival)
    verdict = contest(rivals_history, rival)
    return Judgement(verdict.no_worse or not verdict.compared, verdict.reason + dropped)


def _across_releases(champion: FittedModel, replay: Replay) -> Judgement:
    """This release cannot run the champion, so the forecasts that it stored stand for it."""
    if champion.past_forecasts is None:
        return Judgement(
            True,
            "The champion was made by regimecast 0.1, whose constants had seen the outcomes of its backtest, "
            "so its record is no fair rival.",
        )
    verdict = replay(champion.past_forecasts)
    if verdict.no_worse or not verdict.compared:
        return Judgement(True, verdict.reason)
    return Judgement(
        False,
        f"{verdict.reason} This release cannot renew the champion's forecast. Go back to the release that "
        "made it, or move the alias in the MLflow UI.",
    )


def _agree(ours: Settings, theirs: Settings, keys: Collection[str]) -> bool:
    """Among the settings that make a model another one. Next month's file does not."""
    mine, other = (one.model_dump(include=set(keys), exclude=_NOT_THE_MODEL) for one in (ours, theirs))
    return mine == other


def _sudden_loss(now: Observations, champion: History, published: Observations | None) -> str:
    """A loss of data holds the alias back once. If the next publication has it too, it is meant."""
    columns = list({part.column: None for recipe in champion.recipes for part in recipe.inputs})

    def count(data: Observations) -> int:
        return sum(len(data.series[name].known_on().dates) for name in columns if name in data.series)

    ours, theirs = count(now), count(champion.observations)
    if ours >= LEAST_KEPT * min(theirs, count(published) if published else theirs):
        return ""
    missing = [name for name in columns if name not in now.series]
    return (
        f"The data hold {ours:,} of the champion's {theirs:,} observations"
        f"{f', and lack {list_names(missing)}' if missing else ''}. "
        "If that is meant, the next refresh with new data takes over. To switch now, move the alias."
    )


@dataclass(frozen=True)
class Version:
    """What the registry knows of a model version."""

    withdrawn: bool = False
    lost: bool = False
    """It was refused the alias."""
    replaced: int | None = None
    """The champion whose place it took."""


def predecessor(versions: Mapping[int, Version], leaving: int) -> int | None:
    """The version that a withdrawn champion hands the alias back to.

    That is the one it replaced, even if that was chosen by hand. Failing that, the newest earlier winner.
    """
    number = leaving
    while (before := versions[number].replaced) in versions and before is not None and before < number:
        number = before
        if not versions[number].withdrawn:
            return number
    earlier = [
        one for one, version in versions.items() if one < number and not (version.withdrawn or version.lost)
    ]
    return max(earlier, default=None)
