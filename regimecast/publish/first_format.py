"""Models that 0.1.x stored. They hold no paths, and only those settings that were not defaults."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from regimecast.models.registry import PUBLISHED
from regimecast.publish.record import LiveRecord


def with_old_defaults(settings: dict[str, Any]) -> dict[str, Any]:
    """Write out the defaults that have changed since."""
    ensemble = {"members": ["regime", "projection"], "record_years": 2, **settings.get("ensemble", {})}
    return {"models": ["regime", "regime_no_map", "msm"], **settings, "ensemble": ensemble}


def published_rows(folder: Path, facts: dict[str, Any]) -> pd.DataFrame | None:
    """What the model published, if it still lies in its run's files, as RUN/model/data/fitted."""
    with suppress(IndexError, KeyError, OSError, ValueError):
        run = folder.resolve().parents[2]
        inputs = json.loads((run / "inputs/run.json").read_text(encoding="utf-8"))
        if all(inputs[key] == facts[key] for key in ("snapshot", "as_of", "settings")):
            rows = _rows_of_run(run)
            return rows[rows["model"] == PUBLISHED].reset_index(drop=True)
    return None


def _rows_of_run(run: Path) -> pd.DataFrame:
    """Its own table or, once that has been cleared away, the live record's copy."""
    with suppress(OSError, ValueError):
        return pd.read_parquet(run / "forecast.parquet")
    tables = {one.run_id: one.table for one in LiveRecord(run.parents[1] / "record").publications()}
    return tables[run.name].drop(columns="transform")
