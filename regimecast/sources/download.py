"""HTTP with a deadline and retries. No error raised here holds an address, as addresses hold keys."""

import time
from collections.abc import Callable
from http.client import HTTPException, InvalidURL
from typing import TypeVar
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

from regimecast.errors import RegimecastError
from regimecast.settings.data import SourceSettings
from regimecast.sources.grids import MAX_BYTES, check_limit

FIRST_WAIT = 1.0
LONGEST_WAIT = 60.0
_PASSING_STATUSES = (408, 423, 429)

Result = TypeVar("Result")


class PassingFault(Exception):
    """A fault that another attempt may not meet."""

    def __init__(self, reason: str, wait: float = 0) -> None:
        super().__init__(reason)
        self.wait = wait


class Refusal(Exception):
    """The server understood the request and said no."""

    def __init__(self, status: int, body: bytes) -> None:
        super().__init__(status)
        self.status, self.body = status, body


def download(url: str, timeout: float) -> bytes:
    """Return the whole body, or raise PassingFault or Refusal."""
    fault: Exception
    try:
        return _get(url, timeout)
    except (RegimecastError, PassingFault, Refusal) as error:
        fault = error.with_traceback(None)
    except (InvalidURL, ValueError):
        fault = RegimecastError(
            "The source's address is not a valid URL. Check it for spaces and its scheme."
        )
    except (OSError, HTTPException) as error:
        cause = error.reason if isinstance(error, URLError) else error
        if isinstance(cause, TimeoutError):
            fault = PassingFault(f"no reply within {timeout:g} s")
        else:
            fault = PassingFault(getattr(cause, "strerror", None) or "the connection broke")
    # Raised out here, so that the original error and its address are not chained to it.
    del url
    fault.__context__ = None
    raise fault


def _get(url: str, timeout: float) -> bytes:
    deadline = time.monotonic() + timeout
    try:
        reply = urlopen(Request(url, headers={"User-Agent": "regimecast"}), timeout=timeout)
    except HTTPError as error:
        with error:
            if error.code < 500 and error.code not in _PASSING_STATUSES:
                raise Refusal(error.code, error.read(10_000)) from None
            wait = error.headers.get("Retry-After", "")
            raise PassingFault(f"status {error.code}", int(wait) if wait.isdecimal() else 0) from None
    body = bytearray()
    with reply:
        while chunk := reply.read1(1 << 16):
            body += chunk
            check_limit("The reply", len(body), MAX_BYTES, "bytes")
            if time.monotonic() > deadline:
                raise TimeoutError
        if reply.length:
            raise PassingFault("the reply was cut off")
    return bytes(body)


def with_retries(attempt: Callable[[], Result], source: SourceSettings, what: str) -> Result:
    """Repeat `attempt` after each passing fault, waiting twice as long each time."""
    for number in range(source.retries + 1):
        try:
            return attempt()
        except PassingFault as fault:
            reason = str(fault)
            if number < source.retries:
                time.sleep(min(LONGEST_WAIT, max(fault.wait, FIRST_WAIT * 2**number)))
    raise RegimecastError(
        f"{what} failed {source.retries + 1} times, last with: {reason}. "
        "Check the network and run again later, or use a file as the source."
    )
