"""All that one refresh found, which the report, the files and the metrics are drawn from."""

from dataclasses import dataclass, field
from typing import Self

from regimecast.evaluate.backtest import Backtest, backtest_origins, choose_origins
from regimecast.evaluate.expost import ExPost, evaluate_expost
from regimecast.markov.state_map import StateMap, map_states
from regimecast.panel import Panel
from regimecast.prepare.history import History
from regimecast.refresh.changes import Changes
from regimecast.refresh.outlook import Outlook, forecast_outlook
from regimecast.refresh.track_record import TrackRecord
from regimecast.settings import Settings
from regimecast.sources.fetch import fetch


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

    @classmethod
    def run(cls, settings: Settings, as_of: str | None = None) -> Self:
        """A refresh's calculations in this process, with no flow, no tracking and nothing stored."""
        history = History(fetch(settings), settings, as_of)
        origins = choose_origins(history, settings, bounded=True)
        state_map = map_states(history.latest, settings)
        return cls(
            settings,
            history,
            state_map,
            forecast_outlook(state_map, settings),
            evaluate_expost(history, settings),
            backtest_origins(history, settings, origins),
        )

    @property
    def panel(self) -> Panel:
        return self.history.latest
