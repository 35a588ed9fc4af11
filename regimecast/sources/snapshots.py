"""Each fetch, kept as one immutable Parquet file that is named after its content."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from regimecast.errors import RegimecastError
from regimecast.panel import SeriesInfo
from regimecast.panel.nber import NberDates
from regimecast.sources.observations import Observations, RawSeries
from regimecast.support.disk import NewerFormat, check_format, replacing

FORMAT_VERSION = 2
METADATA_KEY = b"regimecast.snapshot"


@dataclass(frozen=True)
class Snapshot:
    path: Path
    digest: str
    """SHA-256 of the content, in hex."""


class DamagedSnapshot(RegimecastError):
    """The file cannot be read, or no longer matches its checksum."""


def save_snapshot(observations: Observations, folder: str | Path) -> Snapshot:
    """Store the observations, unless a sound copy is there already. A damaged one is set aside."""
    digest = _digest(observations)
    path = Path(folder) / f"{digest[:16]}.parquet"
    try:
        if not _holds(path, digest):
            path.parent.mkdir(parents=True, exist_ok=True)
            _write(_to_table(observations, digest), path)
    except OSError as error:
        raise RegimecastError(
            f"The snapshot cannot be written to {folder}: {error.strerror or error}. "
            "Free some space, or point REGIMECAST_HOME at a folder that you can write to."
        ) from None
    return Snapshot(path, digest)


def load_snapshot(path: str | Path) -> Observations:
    """Read a snapshot and verify its checksum."""
    path = Path(path)
    if not path.is_file():
        raise RegimecastError(f"There is no snapshot at {path}. Run refresh to fetch the data again.")
    try:
        with pq.ParquetFile(path) as file:
            header = json.loads(file.schema_arrow.metadata[METADATA_KEY])
            check_format(path, header["version"], FORMAT_VERSION)
            observations = _from_table(file.read(), header)
        if _digest(observations) == header["digest"]:
            return observations
    except NewerFormat:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError):
        pass
    raise DamagedSnapshot(f"The snapshot {path} is damaged. Run refresh to fetch the data again.")


def is_snapshot(path: Path) -> bool:
    try:
        return path.suffix == ".parquet" and METADATA_KEY in (pq.read_schema(path).metadata or {})
    except (pa.ArrowException, OSError):
        return False


def _holds(path: Path, digest: str) -> bool:
    try:
        return path.exists() and _digest(load_snapshot(path)) == digest
    except DamagedSnapshot:
        return False


def _write(table: pa.Table, path: Path) -> None:
    # Copied, not moved: a reader never finds the name missing.
    damaged = path.read_bytes() if path.exists() else None
    with replacing(path) as file:
        pq.write_table(table, file, compression="zstd")
    # Another run may have stored the same content meanwhile.
    if damaged is not None and damaged != path.read_bytes():
        path.with_suffix(f".{uuid4().hex[:8]}.damaged").write_bytes(damaged)


def _header(observations: Observations) -> dict[str, Any]:
    # Version 2 adds only the recession dates. Data without them keep the digest that version 1 gave.
    return {
        **({"version": 2, "nber": asdict(observations.nber)} if observations.nber else {"version": 1}),
        "description": observations.description,
        "notes": observations.notes,
        "country": observations.country,
        "historical": observations.historical,
        "series": [
            {
                "name": name,
                "rows": len(series.dates),
                "info": asdict(series.info),
                "vintages": series.published is not None,
                "archived": series.archived,
            }
            for name, series in observations.series.items()
        ],
    }


def _digest(observations: Observations) -> str:
    """Hash the content, not the file, whose bytes change with the Parquet library."""
    digest = hashlib.sha256(json.dumps(_header(observations), sort_keys=True).encode())
    for series in observations.series.values():
        digest.update(series.dates.astype("<i8").tobytes())
        digest.update(np.where(np.isnan(series.values), np.nan, series.values).astype("<f8").tobytes())
        if series.published is not None:
            digest.update(series.published.astype("<i8").tobytes())
    return digest.hexdigest()


def _to_table(observations: Observations, digest: str) -> pa.Table:
    everything = list(observations.series.values())
    owner = np.repeat(np.arange(len(everything), dtype="int32"), [len(one.dates) for one in everything])
    published = [
        np.full(len(one.dates), "NaT", "datetime64[D]") if one.published is None else one.published
        for one in everything
    ]
    columns = {
        "series": pa.DictionaryArray.from_arrays(owner, list(observations.series)),
        "date": np.concatenate([one.dates for one in everything]),
        "value": np.concatenate([one.values for one in everything]),
        "published": pa.array(np.concatenate(published), from_pandas=True),
    }
    return pa.table(columns, metadata={METADATA_KEY: json.dumps({**_header(observations), "digest": digest})})


def _from_table(table: pa.Table, header: dict[str, Any]) -> Observations:
    dates, values, published = (table[name].to_numpy() for name in ("date", "value", "published"))
    series, start = {}, 0
    for entry in header["series"]:
        rows = slice(start, start := start + entry["rows"])
        days = published[rows] if entry["vintages"] else None
        info = SeriesInfo(**entry["info"])
        series[entry["name"]] = RawSeries(dates[rows], values[rows], info, days, entry["archived"])
    notes = tuple(header["notes"])
    nber = NberDates.from_json(header["nber"]) if "nber" in header else None
    return Observations(
        series, header["description"], notes, header["country"], header["historical"], nber=nber
    )
