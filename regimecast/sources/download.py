"""HTTP with a deadline and retries. No error raised here holds an address, as addresses hold keys."""

import re
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import requests
from urllib3.exceptions import HTTPError

from regimecast.errors import RegimecastError
from regimecast.settings.data import SourceSettings
from regimecast.sources.tables.formats import MAX_BYTES
from regimecast.sources.tables.grids import check_limit
from regimecast.support.phrases import count

FIRST_WAIT = 1.0
LONGEST_WAIT = 60.0
_PASSING_STATUSES = (408, 423, 429)
_CHECK_THE_NETWORK = "Check the network and run again later, or use a file as the source."

Result = TypeVar("Result")


class Reply(NamedTuple):
    body: bytes
    address: str
    """Where any redirects ended, without the query."""


class PassingFault(Exception):
    """A fault that another attempt may not meet. `remedy` is the advice if none succeeds."""

    def __init__(self, reason: str, wait: float = 0, remedy: str = _CHECK_THE_NETWORK) -> None:
        super().__init__(reason)
        self.wait, self.remedy = wait, remedy


class Refusal(Exception):
    """The server understood the request and said no."""

    def __init__(self, status: int, body: bytes) -> None:
        super().__init__(status)
        self.status, self.body = status, body


def download(url: str, timeout: float) -> Reply:
    """Return the whole reply, or raise PassingFault, Refusal, or RegimecastError where retrying is futile."""
    fault: Exception
    try:
        return _get(url, timeout)
    except (RegimecastError, PassingFault, Refusal) as error:
        fault = error.with_traceback(None)
    except (OSError, ValueError, HTTPError) as error:
        fault = _diagnose(error, timeout)
    # Raised out here, so that the original error and its address are not chained to it.
    del url
    fault.__context__ = None
    raise fault


def with_retries(attempt: Callable[[], Result], source: SourceSettings, what: str) -> Result:
    """Repeat `attempt` after each passing fault, waiting twice as long each time."""
    for number in range(source.retries + 1):
        try:
            return attempt()
        except PassingFault as fault:
            reason = f"{fault}. {fault.remedy}"
            if number < source.retries:
                time.sleep(min(LONGEST_WAIT, max(fault.wait, FIRST_WAIT * 2**number)))
    raise RegimecastError(f"{what} failed {count(source.retries + 1, 'time')}, last with: {reason}")


def _get(url: str, timeout: float) -> Reply:
    deadline = time.monotonic() + timeout
    body = bytearray()
    # The library's own User-Agent stays: the St. Louis Fed's sites are reported never to answer a custom one.
    with requests.get(url, timeout=timeout, stream=True) as reply:
        status = reply.status_code
        if status == 407:
            raise _proxy_refusal(status)
        if _may_pass(status):
            wait = reply.headers.get("Retry-After", "")
            raise PassingFault(f"status {status}", int(wait) if wait.isdecimal() else 0)
        # iter_content waits for a whole chunk, so a trickle would outlast the deadline.
        while chunk := reply.raw.read1(1 << 16, decode_content=True):
            body += chunk
            check_limit("The reply", len(body), MAX_BYTES, "bytes")
            if time.monotonic() > deadline:
                raise TimeoutError
    if status >= 300:
        raise Refusal(status, bytes(body))
    return Reply(bytes(body), reply.url.partition("?")[0])


def _may_pass(status: int) -> bool:
    return status >= 500 or status in _PASSING_STATUSES


def _diagnose(error: Exception, timeout: float) -> Exception:
    """Name the fault by its causes in the system, as the libraries' own messages hold the address."""
    for cause in _system_errors(error):
        if "certificate" in str(cause).lower():
            return RegimecastError(
                f"The server's certificate cannot be verified ({getattr(cause, 'verify_message', cause)}). "
                "If your network inspects HTTPS, set REQUESTS_CA_BUNDLE to the file of its root certificate."
            )
        if tunnel := re.match(r"Tunnel connection failed: (\d+)", str(cause)):
            status = int(tunnel[1])
            return (
                PassingFault(f"the proxy's status {status}") if _may_pass(status) else _proxy_refusal(status)
            )
        if isinstance(cause, TimeoutError):
            return PassingFault(f"no reply within {timeout:g} s")
    if isinstance(error, ValueError):
        return RegimecastError(
            "The source's or the proxy's address is not a valid URL. Check its scheme and host."
        )
    reason = next(
        (cause.strerror for cause in _system_errors(error) if cause.strerror), "the connection broke"
    )
    return PassingFault(reason + " (at the proxy)" * isinstance(error, requests.exceptions.ProxyError))


def _system_errors(error: BaseException | None) -> Iterator[OSError]:
    while error:
        if isinstance(error, OSError) and not isinstance(error, requests.RequestException):
            yield error
        error = error.__context__


def _proxy_refusal(status: int) -> RegimecastError:
    if status == 407:
        return RegimecastError(
            "The proxy asks for a login (status 407). "
            "Set HTTPS_PROXY to its address with your user and password."
        )
    return RegimecastError(
        f"The proxy refuses the connection (status {status}). Have it allow the source, or use a file."
    )
