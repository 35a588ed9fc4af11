"""A refresh's model as a folder without pickle, which scores months and repeats what it published."""

import json
import shutil
import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from regimecast.errors import RegimecastError
from regimecast.evaluate.promotion import past_forecasts
from regimecast.evaluate.regimes import regimes_of_cells
from regimecast.forecast import QUANTILE_COLUMNS, Forecast, forecast_table
from regimecast.markov.state_map import StateMap, load_state_map, save_state_map
from regimecast.models.economy.calibration import calibration_for, model_version
from regimecast.models.registry import PUBLISHED
from regimecast.models.run import forecast_with
from regimecast.prepare.history import History
from regimecast.publish import first_format
from regimecast.publish.stored_paths import load_forecast, read_table, save_forecast, write_table
from regimecast.refresh.analysis import Analysis
from regimecast.settings import Settings
from regimecast.settings.limits import check_path_count
from regimecast.settings.load import restore_settings, with_values
from regimecast.sources.observations import Observations
from regimecast.sources.snapshots import load_snapshot
from regimecast.support.disk import check_format

FORMAT_VERSION = 2
FACTS, MAP, BACKTEST = "model.json", "map.json", "backtest.parquet"
RECOMPUTED = f"{PUBLISHED} (recomputed)"
"""Labels the rows that this release simulates for a model of 0.1.x."""
_OWN_CODE = "install the code that made it, with `pip install -r requirements.txt` in the model's folder"


def save_fitted(folder: Path, analysis: Analysis, snapshot: Path, as_of: str | None = None) -> None:
    """Store what the model said, now and in its backtest, and all that it was made from."""
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(snapshot, folder / snapshot.name)
    save_state_map(analysis.state_map, folder / MAP)
    # Seven digits are plenty to compare two models' errors.
    past = past_forecasts(analysis.backtest, analysis.panel).astype(
        dict.fromkeys(QUANTILE_COLUMNS, "float32")
    )
    write_table(past, folder / BACKTEST)
    facts = {
        "format_version": FORMAT_VERSION,
        "snapshot": snapshot.name,
        "as_of": as_of,
        "settings": analysis.settings.model_dump(mode="json"),
        "model_version": model_version(),
        "calibration": calibration_for(analysis.panel.origin).model_dump(mode="json"),
        "forecast": save_forecast(folder, analysis.outlook.published),
    }
    (folder / FACTS).write_text(json.dumps(facts, indent=1), encoding="utf-8")


@dataclass(frozen=True, eq=False)
class FittedModel:
    """A stored model. It scores and repeats its forecast even if this release would refuse its settings.

    Attributes
    ----------
    facts : dict
        The content of model.json.
    published : Forecast, or None if 0.1.x stored it
    past_forecasts : DataFrame, or None if 0.1.x stored it
        Its backtest's quantiles.
    """

    folder: Path
    facts: dict[str, Any]
    observations: Observations
    state_map: StateMap
    published: Forecast | None = None
    past_forecasts: pd.DataFrame | None = None

    @classmethod
    def load(cls, folder: Path) -> Self:
        facts = json.loads((folder / FACTS).read_text(encoding="utf-8"))
        check_format(folder, facts["format_version"], FORMAT_VERSION)
        observations = load_snapshot(folder / facts["snapshot"])
        if facts["format_version"] == 1:
            panel = History(observations, _settings_of(facts), facts["as_of"]).latest
            return cls(folder, facts, observations, load_state_map(folder / MAP, panel))
        published = load_forecast(folder, facts["forecast"])
        state_map = load_state_map(folder / MAP, published.panel)
        return cls(folder, facts, observations, state_map, published, read_table(folder / BACKTEST))

    @cached_property
    def settings(self) -> Settings:
        return _settings_of(self.facts)

    @cached_property
    def history(self) -> History:
        """Its data, as this release prepares them."""
        return History(self.observations, self.settings, self.facts["as_of"])

    @property
    def is_current(self) -> bool:
        """Whether this release has the model and the constants that made it."""
        return self.facts.get("model_version") == model_version()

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
        """The published paths, up to `horizon`. Only the model that drew them may simulate longer ones."""
        horizon, stored = self._checked(horizon), self.published
        if stored is None:
            warnings.warn(
                "regimecast 0.1 stored this model without its paths. These are recomputed by today's model, "
                f"and were never published. For the published ones read its run's files, or {_OWN_CODE}.",
                stacklevel=2,
            )
        elif horizon <= stored.horizon:
            return Forecast(stored.panel, stored.working[:, : stored.panel.n_nowcast + horizon].copy("K"))
        elif not (self.is_current and self._prepares_as_then(stored)):
            raise RegimecastError(
                f"This model published {stored.horizon} periods, and the installed regimecast forecasts "
                f"otherwise. Ask for at most {stored.horizon}, refresh with a longer horizon, or {_OWN_CODE}."
            )
        settings = with_values(self.settings, {"horizon": horizon})
        check_path_count(settings, len(self.history.latest.series))
        return forecast_with(PUBLISHED, self.history.latest, settings)

    def table(self, horizon: int | None = None) -> pd.DataFrame:
        """The rows of forecast.parquet, up to `horizon`."""
        horizon = self._checked(horizon)
        if self.published:
            return forecast_table(PUBLISHED, self.forecast(horizon))
        rows = first_format.published_rows(self.folder, self.facts)
        if rows is None or horizon > rows["horizon"].max():
            return forecast_table(RECOMPUTED, self.forecast(horizon))
        return rows[rows["horizon"] <= horizon].reset_index(drop=True)

    def _checked(self, horizon: int | None) -> int:
        if horizon is None:
            return self.published.horizon if self.published else self.settings.horizon
        if horizon < 1:
            raise RegimecastError(f"The horizon is {horizon}. Ask for at least 1 period.")
        return horizon

    def _prepares_as_then(self, stored: Forecast) -> bool:
        now, then = self.history.latest.working, stored.panel.working
        return now.shape == then.shape and np.allclose(now, then, rtol=1e-9, atol=0, equal_nan=True)


def _settings_of(facts: dict[str, Any]) -> Settings:
    stored = facts["settings"]
    return restore_settings(
        first_format.with_old_defaults(stored) if facts["format_version"] == 1 else stored
    )
