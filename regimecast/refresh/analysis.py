"""The steps of a refresh, and all that they find: what the report, the files and the metrics show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd

from regimecast.evaluate.backtest import Backtest, backtest_origins, choose_origins
from regimecast.evaluate.expost import ExPost, evaluate_expost
from regimecast.markov.continuation import continue_map
from regimecast.markov.state_map import StateMap, map_states
from regimecast.panel import Panel
from regimecast.prepare.checks import check_data
from regimecast.prepare.history import History
from regimecast.refresh.changes import Changes
from regimecast.refresh.outlook import Outlook, forecast_outlook
from regimecast.refresh.track_record import TrackRecord
from regimecast.settings import Settings
from regimecast.sources.fetch import fetch

TRAIN_MAP = "Train the map and score each month"


@dataclass(frozen=True, eq=False)
class Analysis:
    """The results of a refresh. `changes` and `record` exist only for a live target with earlier runs."""

    settings: Settings
    history: History
    state_map: StateMap
    outlook: Outlook
    expost: ExPost
    backtest: Backtest
    changes: Changes | None = None
    record: TrackRecord | None = None
    provenance: dict[str, str] = field(default_factory=dict)
    """Labelled facts for the report, such as the data digest and the code version."""
    trial: bool = False
    """It is kept out of the record and the registry."""

    @classmethod
    def run(cls, settings: Settings, as_of: str | None = None) -> Self:
        """A refresh's checks and calculations in this process, with no flow and nothing stored."""
        return cls.of(check_data(History(fetch(settings), settings, as_of), settings.checks), settings)

    @classmethod
    def of(
        cls,
        history: History,
        settings: Settings,
        previous: StateMap | None = None,
        step: Callable[[str], Callable[[Any], Any]] = lambda name: lambda function: function,
        backtest: Callable[[History, Settings, Sequence[pd.Period]], Backtest] = backtest_origins,
    ) -> Self:
        """Take each step in turn. A flow decorates them with `step`, and spreads `backtest` over workers."""
        origins = choose_origins(history, settings, bounded=True)
        state_map = step(TRAIN_MAP)(displayed_map)(history.latest, settings, previous)
        return cls(
            settings,
            history,
            state_map,
            step("Estimate transitions and forecast")(forecast_outlook)(state_map, settings),
            step("Forecast the held-out window")(evaluate_expost)(history, settings),
            step("Backtest")(backtest)(history, settings, origins),
        )

    @property
    def panel(self) -> Panel:
        return self.history.latest


def displayed_map(panel: Panel, settings: Settings, previous: StateMap | None) -> StateMap:
    """The panel's map, matched to the last refresh's if there is one."""
    return continue_map(previous, panel, settings) if previous else map_states(panel, settings)
