"""The live record: every forecast as it was published, scored as its outcomes arrive."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from regimecast.errors import RegimecastError
from regimecast.models.registry import BENCHMARKS, PUBLISHED
from regimecast.panel import Panel
from regimecast.publish.withdrawals import read_withdrawals
from regimecast.refresh.outlook import Outlook
from regimecast.refresh.publications import Publication, Withdrawal, standing
from regimecast.refresh.track_record import TrackRecord, score_publications, sizes_at
from regimecast.settings import Settings
from regimecast.support.disk import check_format, replacing

FORMAT_VERSION = 2


class LiveRecord:
    """A folder with one Parquet file for each publication. Files are added, and never changed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def add(self, outlook: Outlook, settings: Settings, snapshot_digest: str, run_id: str) -> Path:
        panel = outlook.published.panel
        transforms = {name: kind.name for name, kind in panel.transforms.items()}
        rows = outlook.table[outlook.table["model"].isin((PUBLISHED, *BENCHMARKS))]
        table = pa.Table.from_pandas(
            rows.assign(transform=rows["series"].map(transforms)), preserve_index=False
        )
        facts = {
            "format_version": FORMAT_VERSION,
            "run_id": run_id,
            "published_at": datetime.now(UTC).isoformat(),
            "snapshot_digest": snapshot_digest,
            "per_year": panel.per_year,
            "sizes": sizes_at(panel, panel.origin).filter(panel.targets).to_dict(),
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
        """Oldest first, the withdrawn ones too."""
        withdrawals = read_withdrawals(self.folder)
        return [_read(path, withdrawals) for path in self._paths()]

    def last(self) -> Publication | None:
        """The standing publication on the newest data."""
        return next(reversed(standing(self.publications())), None)

    def score(self, truth: Panel) -> TrackRecord | None:
        """Score the publications so far on the panel's calendar; None without any."""
        return score_publications(self.publications(), truth)

    def _paths(self) -> list[Path]:
        return sorted(self.folder.glob("[0-9]" * 6 + ".parquet"))


def _read(path: Path, withdrawals: Mapping[str, Withdrawal]) -> Publication:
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
        facts.get("sizes", {}),
        withdrawals.get(facts["run_id"]),
        dated_by_release=facts["format_version"] == 1,
    )
