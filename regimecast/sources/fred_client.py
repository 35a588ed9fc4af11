"""fredapi, with what it lacks: timeouts, retries, paging, a rate limit, and errors that hold no key.

This is the only module that uses a private name of fredapi: `Fred.__fetch_data`.
"""

import hashlib
import logging
import os
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, urlencode
from xml.etree.ElementTree import Element, ParseError, fromstring

from filelock import FileLock
from fredapi import Fred

from regimecast.errors import RegimecastError
from regimecast.settings.data import SourceSettings
from regimecast.sources.download import PassingFault, Refusal, download, with_retries

PAUSE = 0.5
"""Seconds from one reply to the next request. FRED allows two requests a second."""

_KEY_PAGE = "https://fredaccount.stlouisfed.org/apikeys"
_CHECK_THE_KEY = f"Check it at {_KEY_PAGE}."
_ROOT_TAGS = {"observations": "observations", "vintagedates": "vintage_dates"}


def _mask_key(record: logging.LogRecord) -> bool:
    if "api_key=" in (message := record.getMessage()):
        record.msg, record.args = re.sub(r"api_key=[\w%-]+", "api_key=***", message), ()
    return True


# FRED takes the key only in the address, which urllib3 logs.
logging.getLogger("urllib3.connectionpool").addFilter(_mask_key)
logging.getLogger("urllib3.connection").addFilter(_mask_key)


class FredRefusal(RegimecastError):
    """FRED rejected a request for a reason other than the key. The message is FRED's."""


class FredClient(Fred):
    """Holds no key: each request reads FRED_API_KEY. FRED_API_URL replaces FRED's address."""

    def __init__(self, source: SourceSettings) -> None:
        # Fred.__init__ would keep the key and install a proxy for the whole process.
        self._source = source
        self._key_has_worked = False
        self.root_url = os.environ.get("FRED_API_URL", "").rstrip("/") or Fred.root_url

    def describe(self, series_id: str) -> dict[str, str]:
        return self.get_series_info(quote(series_id, safe="")).to_dict()

    def rows(self, path: str, **query: str) -> list[Element]:
        """Every row of a paged reply. fredapi's own readers stop after one page and drop revisions."""
        rows: list[Element] = []
        while True:
            page = self._request(f"{self.root_url}/{path}?{urlencode({**query, 'offset': len(rows)})}")
            rows += page
            if len(rows) >= int(page.get("count", 0)):
                return rows

    def _Fred__fetch_data(self, url: str) -> Element:
        """Stand in for the private method through which fredapi sends every request."""
        return self._request(url)

    def _request(self, url: str) -> Element:
        series = re.search(r"series_id=([^&]*)", url)
        what = f"The FRED request for {series[1]}" if series else "The FRED request"
        return with_retries(lambda: self._attempt(url), self._source, what)

    def _attempt(self, url: str) -> Element:
        try:
            with _turn(self.root_url):
                body = download(f"{url}&api_key={_key()}", self._source.timeout).body
        except Refusal as refusal:
            fault = _explain(refusal, self._key_has_worked)
        else:
            reply = _parse(body, url)
            self._key_has_worked = True
            return reply
        raise fault


def has_key() -> bool:
    return bool(_typed_key())


def _typed_key() -> str:
    return os.environ.get("FRED_API_KEY", "").strip().strip("\"'")


def _key() -> str:
    if not (key := _typed_key()):
        raise RegimecastError(
            f"FRED needs a key. Get a free one at {_KEY_PAGE} and put it in FRED_API_KEY, "
            "or use a file as the source."
        )
    return quote(key, safe="")


@contextmanager
def _turn(root_url: str) -> Iterator[None]:
    """Let one request at a time through, across the threads and processes that share a key."""
    name = hashlib.sha256((root_url + _key()).encode()).hexdigest()[:16]
    with FileLock(Path(tempfile.gettempdir()) / f"regimecast-fred-{name}.lock", mode=0o666):
        try:
            yield
        finally:
            time.sleep(PAUSE)


def _xml(body: bytes) -> Element:
    try:
        return fromstring(body)
    except ParseError:
        return Element("unreadable")


def _explain(refusal: Refusal, key_has_worked: bool) -> Exception:
    reply = _xml(refusal.body)
    if reply.tag != "error":
        return PassingFault(f"status {refusal.status} with a reply that is not FRED's")
    message = " ".join(reply.get("message", "").replace(_key(), "...").split()).removeprefix("Bad Request. ")
    if "api_key" not in message:
        return FredRefusal(message)
    if key_has_worked:
        # FRED sometimes calls a good key unregistered.
        return PassingFault("FRED no longer accepts the key in FRED_API_KEY", remedy=_CHECK_THE_KEY)
    return RegimecastError(f"FRED does not accept the key in FRED_API_KEY. {_CHECK_THE_KEY}")


def _parse(body: bytes, url: str) -> Element:
    reply = _xml(body)
    path = url.partition("?")[0].rpartition("/")[2]
    if reply.tag != _ROOT_TAGS.get(path, "seriess"):
        raise PassingFault("the reply was a web page or was cut off")
    offset = re.search(r"offset=(\d+)", url)
    due = int(reply.get("count", 0)) > int(offset[1]) if offset else path == "series"
    if (due and not len(reply)) or (offset and reply.get("offset", offset[1]) != offset[1]):
        raise PassingFault("the reply lacked the rows that it announced")
    return reply
