"""Downloading a vintage of FRED-MD or FRED-QD."""

from datetime import date
from functools import partial
from pathlib import PurePosixPath
from urllib.parse import urlsplit

import numpy as np

from regimecast.errors import RegimecastError
from regimecast.settings.data import SourceSettings
from regimecast.sources.download import PassingFault, Refusal, download, with_retries

MONTHS_TRIED = 4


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
