"""Downloading a vintage of FRED-MD or FRED-QD. No refusal makes an older vintage stand in for the newest."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date
from html.parser import HTMLParser
from pathlib import PurePosixPath
from urllib.parse import urljoin, urlsplit

import pandas as pd

from regimecast.errors import RegimecastError
from regimecast.settings.data import SourceSettings
from regimecast.sources.download import PassingFault, Refusal, download, with_retries
from regimecast.sources.files import read_content
from regimecast.sources.fred_md import release_day
from regimecast.sources.observations import Observations

PAGE = "https://www.stlouisfed.org/research/economists/mccracken/fred-databases"
MONTHS_TRIED = 4

_NEWEST_LABEL = "current.csv"
_QUARTERLY = re.compile(r"quarterly|[-_]qd", re.IGNORECASE)
_MISSING_STATUSES = (404, 410)
_REMEDY = f"Set source.path to the publisher's page, {PAGE}, or to a file that you saved from it."


class _Missing(RegimecastError):
    """The server says that it has nothing at this address."""


def download_vintage(url: str, source: SourceSettings) -> Observations:
    """Read the file at `url`, the newest that a page there links, or the newest for its `{month}`."""
    try:
        name, content = _fetch_newest_month(url, source) if "{month}" in url else _fetch(url, source)
    except RegimecastError:
        raise
    except ValueError:
        raise RegimecastError(f"The address, or its page's link, is not a valid URL. {_REMEDY}") from None
    observations = read_content(name, content, source)
    vintage = str(release_day(name, observations))[:7]
    description = f"Download of {name}, the vintage of {vintage}"
    return replace(observations, description=description, country="US", vintage=vintage)


def _fetch_newest_month(pattern: str, source: SourceSettings) -> tuple[str, bytes]:
    for month in pd.period_range(end=date.today(), periods=MONTHS_TRIED, freq="M")[::-1]:
        # A corrected vintage has a name of its own.
        for spelling in ("%Y-rev-%m", "%Y-%m"):
            with suppress(_Missing):
                return _fetch(pattern.replace("{month}", month.strftime(spelling)), source, may_be_page=False)
    raise RegimecastError(
        f"There is no FRED-MD file at {_shown(pattern)} for the last {MONTHS_TRIED} months. {_REMEDY}"
    )


def _fetch(url: str, source: SourceSettings, may_be_page: bool = True) -> tuple[str, bytes]:
    """Return the file's name and bytes."""
    name = PurePosixPath(urlsplit(url).path).name or "download"
    # A missing file may be answered with the page, whose link leads to another vintage than was asked for.
    may_be_page &= not name.lower().endswith(".csv")
    try:
        found = with_retries(
            lambda: _file_or_link(url, source.timeout, may_be_page), source, f"The request for {_shown(url)}"
        )
    except Refusal as refusal:
        ending = f"{_shown(url)} (status {refusal.status}). {_REMEDY}"
        if refusal.status in _MISSING_STATUSES:
            raise _Missing(f"There is no FRED-MD file at {ending}") from None
        raise RegimecastError(f"The server refused the request for {ending}") from None
    return (name, found) if isinstance(found, bytes) else _fetch(found, source, may_be_page=False)


def _file_or_link(url: str, timeout: float, may_be_page: bool) -> bytes | str:
    content, address = download(url, timeout)
    if content.lstrip(b'\xef\xbb\xbf"').lower().startswith(b"sasdate"):
        lines = content.strip().splitlines()
        if lines[-1].count(b",") < lines[0].count(b",") and lines[-1].strip(b","):
            raise PassingFault("the reply was cut off")
        return content
    if not may_be_page:
        raise PassingFault("a web page or another reply that does not start with sasdate", remedy=_REMEDY)
    page = _NewestLinks()
    page.feed(content.decode(errors="replace"))
    for link in page.links:
        if bool(_QUARTERLY.search(link)) == url.endswith("#quarterly"):
            return urljoin(address, link)
    raise PassingFault(f"a page that does not link the file as {_NEWEST_LABEL}", remedy=_REMEDY)


class _NewestLinks(HTMLParser):
    """Collects the links that a page labels as the newest file: FRED-MD's and FRED-QD's."""

    def __init__(self) -> None:
        super().__init__()
        self.links: list[str] = []
        self._open_link: str | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a":
            self._open_link = dict(attrs).get("href")

    def handle_endtag(self, tag: str) -> None:
        if tag == "a":
            self._open_link = None

    def handle_data(self, data: str) -> None:
        if self._open_link and _NEWEST_LABEL in data.lower():
            self.links.append(self._open_link.strip())


def _shown(url: str) -> str:
    """Without a login or a query, which may be secret."""
    parts = urlsplit(url)
    return f"{parts.hostname or ''}{parts.path}"
