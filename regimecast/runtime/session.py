"""A Prefect server to talk to: the user's, that of `regimecast serve`, or one started for the purpose."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from regimecast.errors import RegimecastError
from regimecast.runtime.environment import (
    loopback_unproxied,
    switch_off_telemetry,
    variables,
    without_secrets,
)
from regimecast.runtime.faults import tidying
from regimecast.runtime.home import Home
from regimecast.runtime.servers.prefect_private import drain_queues
from regimecast.runtime.servers.server import Server

_OWN_API = "REGIMECAST_OWN_PREFECT_API"
_PATIENCE_S = 5


@contextmanager
def session(meanwhile: Callable[[], object] = lambda: None) -> Iterator[None]:
    """Let the flows called in this block share one server. Each would otherwise start and stop its own.

    `meanwhile` is called while the server starts.
    """
    if _OWN_API in os.environ:
        yield
        return
    switch_off_telemetry()
    home = Home.find()
    home.check_space()
    with ExitStack() as stack:
        server = None
        if outside := outside_api():
            stack.enter_context(using_outside_server(outside))
        elif address := _served_address(home):
            stack.enter_context(using_own_server(home, address))
        else:
            server = stack.enter_context(Server("prefect", home))
            # A busy database needs a retry or two. A dead server of ours would get a minute's for each call.
            stack.enter_context(using_own_server(home, server.address, retries=2))
        meanwhile()
        if server:
            server.wait()
        try:
            yield
        except Exception:
            if server:
                server.check()
            raise


def outside_api() -> str:
    """The user's own Prefect API: PREFECT_API_URL or, in Python, whatever Prefect is already set to use."""
    url = os.environ.get("PREFECT_API_URL", "")
    if not url and "prefect" in sys.modules:
        from prefect.settings import get_current_settings

        url = get_current_settings().api.url or ""
    return "" if url == os.environ.get(_OWN_API) else url


@contextmanager
def using_own_server(home: Home, address: str, retries: int | None = None) -> Iterator[None]:
    """Point this process and its children at an embedded server."""
    url = f"{address}/api"
    own = {"PREFECT_API_URL": url, "PREFECT_HOME": str(home.folder("prefect")), _OWN_API: url}
    with variables(**own, **loopback_unproxied()), _sending_to(url, retries):
        yield


@contextmanager
def using_outside_server(url: str) -> Iterator[None]:
    from prefect import get_client

    with _sending_to(url):
        with get_client(sync_client=True) as client:
            problem = client.api_healthcheck()
        if problem:
            raise RegimecastError(
                without_secrets(f"Cannot use Prefect at {url}: {str(problem).splitlines()[0]}. ")
                + "Start it, or unset PREFECT_API_URL to use the state folder's own server."
            )
        yield


@contextmanager
def _sending_to(url: str, retries: int | None = None) -> Iterator[None]:
    from prefect.settings import PREFECT_API_URL, PREFECT_CLIENT_MAX_RETRIES, temporary_settings

    with temporary_settings({PREFECT_API_URL: url}, {PREFECT_CLIENT_MAX_RETRIES: retries} if retries else {}):
        try:
            yield
        finally:
            with tidying("send Prefect its last logs"):
                drain_queues(_PATIENCE_S)


def _served_address(home: Home) -> str | None:
    """The address of this state folder's `regimecast serve`, if it is up."""
    if not home.is_locked("serve"):
        return None
    import requests

    with suppress(requests.RequestException), variables(**loopback_unproxied()):
        requests.get(f"{home.address('prefect')}/api/health", timeout=30).raise_for_status()
        return home.address("prefect")
    return None
