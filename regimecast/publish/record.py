"""The live record: every forecast as it was published, scored as its outcomes arrive."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from regimecast.disk import check_format, replacing
from regimecast.errors import RegimecastError
from regimecast.evaluate.scores import crps_from_quantiles, outcomes_under
from regimecast.evaluate.summary import losses, summarise_with_skill
from regimecast.models.registry import BENCHMARKS, PUBLISHED
from regimecast.outlook import Outlook
from regimecast.panel import Panel
from regimecast.prepare.transforms import TRANSFORMS
from regimecast.settings import Settings
from regimecast.settings.load import restore_settings

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Publication:
    """One published forecast: the ensemble's and the benchmarks' rows, each with its `transform`."""

    run_id: str
    published_at: datetime
    snapshot_digest: str
    per_year: int
    stored_settings: dict[str, Any]
    table: pd.DataFrame

    @property
    def settings(self) -> Settings:
        """Read on use, so that a release that refuses them can still score the forecast."""
        return restore_settings(self.stored_settings)


@dataclass(frozen=True, eq=False)
class TrackRecord:
    """Published forecasts on the transformed scale, with `actual` and `crps` where the outcome is in."""

    table: pd.DataFrame

    @cached_property
    def losses(self) -> pd.DataFrame:
        return losses(self.table)

    def scores(self, *by: str) -> pd.DataFrame:
        """MAE, RMSE, CRPS, coverage and skill for each model, by "series" or "horizon" if asked."""
        return summarise_with_skill(self.losses, BENCHMARKS, by)


class LiveRecord:
    """A folder with one Parquet file for each publication. Files are added, and never changed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def add(self, outlook: Outlook, settings: Settings, snapshot_digest: str, run_id: str) -> Path:
        transforms = {name: kind.name for name, kind in outlook.published.panel.transforms.items()}
        rows = outlook.table[outlook.table["model"].isin((PUBLISHED, *BENCHMARKS))]
        table = pa.Table.from_pandas(
            rows.assign(transform=rows["series"].map(transforms)), preserve_index=False
        )
        facts = {
            "format_version": FORMAT_VERSION,
            "run_id": run_id,
            "published_at": datetime.now(UTC).isoformat(),
            "snapshot_digest": snapshot_digest,
            "per_year": outlook.published.panel.per_year,
            "settings": settings.model_dump(mode="json", exclude_unset=True),
        }
        self.folder.mkdir(parents=True, exist_ok=True)
        # Numbered, not timed, so that a wrong clock cannot reorder the record.
        number = max((int(path.stem) for path in self._paths()), default=0) + 1
        path = self.folder / f"{number:06d}.parquet"
        with replacing(path) as file:
            pq.write_table(
                table.replace_schema_metadata({"regimecast": json.dumps(facts)}),
                file,
                write_page_checksum=True,
            )
        return path

    def publications(self) -> list[Publication]:
        """Oldest first."""
        return [_read(path) for path in self._paths()]

    def last(self) -> Publication | None:
        paths = self._paths()
        return _read(paths[-1]) if paths else None

    def score(self, truth: Panel) -> TrackRecord | None:
        """Score the publications so far on the panel's calendar; None without any.

        Only a series' first forecast from each origin counts, so running again cannot improve the record.
        """
        publications = [one for one in self.publications() if one.per_year == truth.per_year]
        if not publications:
            return None
        table = pd.concat([one.table.assign(run_id=one.run_id) for one in publications])
        table = table[table["scale"] == "transformed"].drop(columns="scale")
        first_run = table.groupby(["origin", "series"])["run_id"].transform("first")
        table = table[table["run_id"] == first_run].reset_index(drop=True)

        table["actual"] = np.nan
        for name, rows in table.groupby("transform"):
            periods = pd.PeriodIndex(rows["date"], freq=truth.origin.freq)
            outcomes = outcomes_under(
                truth, dict.fromkeys(rows["series"], TRANSFORMS[name]), periods.unique()
            )
            table.loc[rows.index, "actual"] = (
                outcomes.stack().reindex(pd.MultiIndex.from_arrays([periods, rows["series"]])).to_numpy()
            )
        return TrackRecord(table.assign(point=table["q50"], crps=crps_from_quantiles(table)))

    def _paths(self) -> list[Path]:
        return sorted(self.folder.glob("[0-9]" * 6 + ".parquet"))


def _read(path: Path) -> Publication:
    try:
        table = pq.read_table(path, page_checksum_verification=True)
        facts = json.loads((table.schema.metadata or {})[b"regimecast"])
    except (pa.ArrowException, OSError, KeyError, ValueError):
        raise RegimecastError(
            f"The published forecast {path} is damaged. "
            "Restore it from a backup, or move it away to go on without it."
        ) from None
    check_format(path, facts["format_version"], FORMAT_VERSION)
    return Publication(
        facts["run_id"],
        datetime.fromisoformat(facts["published_at"]),
        facts["snapshot_digest"],
        facts["per_year"],
        facts["settings"],
        table.to_pandas(),
    )
