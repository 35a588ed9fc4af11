"""What is particular to FRED-MD and FRED-QD: their addresses and their monthly vintages."""

import re
from collections.abc import Sequence
from datetime import date
from functools import partial
from pathlib import PurePosixPath
from urllib.parse import urlsplit

import numpy as np

from regimecast.errors import RegimecastError
from regimecast.settings.data import SourceSettings
from regimecast.sources.download import PassingFault, Refusal, download, with_retries
from regimecast.sources.observations import Observations, RawSeries
from regimecast.support.phrases import list_names

MONTHS_TRIED = 4
RENAMED = {"PPIFGS": "WPSFD49207", "PPIFCG": "WPSFD49502", "PPIITM": "WPSID61", "PPICRM": "WPSID62"}
"""Producer price indexes whose ids changed in 2016."""

_MONTH_IN_NAME = re.compile(r"((?:19|20)\d\d)[-_m]?(?:rev-)?(0[1-9]|1[0-2]|[1-9](?!\d))", re.I)
_NOTHING = RawSeries(np.array([], "datetime64[D]"), np.array([]))


def has_codes(observations: Observations) -> bool:
    return any(series.info.code for series in observations.series.values())


def download_vintage(url: str, source: SourceSettings) -> tuple[str, bytes]:
    """Return the file's name and bytes. `{month}` in the address stands for the newest month that exists."""
    this_month = np.datetime64(date.today(), "M")
    addresses = dict.fromkeys(url.replace("{month}", str(this_month - back)) for back in range(MONTHS_TRIED))
    host = urlsplit(url).hostname or "The server"
    for address in addresses:
        try:
            content = with_retries(partial(_download_file, address, source, len(addresses) > 1), source, host)
            return PurePosixPath(urlsplit(address).path).name or host, content
        except Refusal as refusal:
            reason = refusal.status
    raise RegimecastError(
        f"{host} has no FRED-MD file at {urlsplit(url).path} (status {reason}). "
        "Find the current address, or download the file, and pass it with --set source.path=..."
    )


def _download_file(address: str, source: SourceSettings, guessed: bool) -> bytes:
    content = download(address, source.timeout)
    if not content.lstrip(b'\xef\xbb\xbf"').lower().startswith(b"sasdate"):
        # Sites answer a missing file with a web page.
        raise Refusal(404, content) if guessed else PassingFault("the reply does not start with sasdate")
    lines = content.strip().splitlines()
    header, last = lines[0], lines[-1]
    if last.count(b",") < header.count(b",") and last.strip(b","):
        raise PassingFault("the reply was cut off")
    return content


def stack_vintages(files: Sequence[tuple[str, Observations]]) -> Observations:
    """Join one file a month into series with vintages. The newest file says which series there are."""
    by_day: dict[np.datetime64, tuple[str, Observations]] = {}
    for name, file in files:
        if (day := _release_day(name, file)) in by_day:
            raise RegimecastError(
                f"{by_day[day][0]} and {name} are both the vintage of {str(day)[:7]}. Remove one."
            )
        by_day[day] = name, file
    newest_name, newest = by_day[max(by_day)]
    renamed = {old: new for old, new in RENAMED.items() if new in newest.series}
    copies = {
        day: {renamed.get(name, name): one for name, one in file.series.items()}
        for day, (_, file) in by_day.items()
    }
    series = {
        name: RawSeries.from_vintages([(day, copy.get(name, _NOTHING)) for day, copy in copies.items()])
        for name in newest.series
    }
    notes = list(newest.notes)
    if gone := sorted({name for copy in copies.values() for name in copy} - set(series)):
        notes.append(f"Only in older vintages, and so not used: {list_names(gone)}.")
    description = f"{len(files)} vintages, from {by_day[min(by_day)][0]} to {newest_name}"
    return Observations(series, description, tuple(notes), "US")


def _release_day(name: str, file: Observations) -> np.datetime64:
    """The month in the file's name, but never before the month after its last value."""
    last = max(
        (one.dates[-1] for one in file.series.values() if len(one.dates)), default=np.datetime64(0, "D")
    )
    month = last.astype("datetime64[M]") + 1
    if named := _MONTH_IN_NAME.search(name):
        month = max(month, np.datetime64(f"{named[1]}-{int(named[2]):02d}"))
    return month.astype("datetime64[D]")
