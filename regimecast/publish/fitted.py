"""A refresh's model as a folder without pickle, which scores months and forecasts."""

import json
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import pandas as pd

from regimecast.errors import RegimecastError
from regimecast.evaluate.regimes import regimes_of_cells
from regimecast.forecast import Forecast
from regimecast.markov.state_map import StateMap, load_state_map, save_state_map
from regimecast.models.registry import PUBLISHED
from regimecast.models.run import forecast_with
from regimecast.prepare.history import History
from regimecast.settings import Settings
from regimecast.settings.limits import check_path_count
from regimecast.settings.load import restore_settings, with_values
from regimecast.sources.snapshots import load_snapshot
from regimecast.support.disk import check_format

FORMAT_VERSION = 1


def save_fitted(
    folder: Path, settings: Settings, snapshot: Path, state_map: StateMap, as_of: str | None = None
) -> None:
    """Store the map, with the snapshot and the settings from which the forecaster is rebuilt exactly."""
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(snapshot, folder / snapshot.name)
    save_state_map(state_map, folder / "map.json")
    facts = {
        "format_version": FORMAT_VERSION,
        "snapshot": snapshot.name,
        "as_of": as_of,
        "settings": settings.model_dump(mode="json", exclude_unset=True),
    }
    (folder / "model.json").write_text(json.dumps(facts, indent=1), encoding="utf-8")


@dataclass(frozen=True, eq=False)
class FittedModel:
    settings: Settings
    history: History
    state_map: StateMap

    @classmethod
    def load(cls, folder: Path) -> Self:
        facts = json.loads((folder / "model.json").read_text(encoding="utf-8"))
        check_format(folder, facts["format_version"], FORMAT_VERSION)
        settings = restore_settings(facts["settings"])
        history = History(load_snapshot(folder / facts["snapshot"]), settings, facts["as_of"])
        return cls(settings, history, load_state_map(folder / "map.json", history.latest))

    @cached_property
    def features(self) -> list[str]:
        """The columns that `score` needs."""
        return list(self.state_map.features)

    def score(self, transformed: pd.DataFrame) -> pd.DataFrame:
        """The cell, regime and regime name of each row of transformed values."""
        if missing := [name for name in self.features if name not in transformed]:
            raise RegimecastError(f"The table to score lacks {', '.join(missing)}. Add a column for each.")
        cells = self.state_map.locate(transformed[self.features].to_numpy(float))
        regimes = pd.Series(regimes_of_cells(cells, self.state_map), transformed.index)
        return pd.DataFrame(
            {"cell": cells, "regime": regimes, "regime_name": regimes.map(self.state_map.regime_names)}
        )

    def forecast(self, horizon: int | None = None) -> Forecast:
        """The published forecast or, given a horizon, the same model's over that many periods."""
        settings = with_values(self.settings, {"horizon": horizon or self.settings.horizon})
        check_path_count(settings, len(self.history.latest.series))
        return forecast_with(PUBLISHED, self.history.latest, settings)
