"""A Prefect server to talk to: the user's, that of `regimecast serve`, or one started for the purpose."""

import os
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from importlib import import_module
from itertools import takewhile
from urllib.parse import urlsplit

from regimecast.errors import RegimecastError
from regimecast.runtime.environment import switch_off_telemetry, variables, without_secrets
from regimecast.runtime.home import Home
from regimecast.runtime.server import Server

_OWN_API = "REGIMECAST_OWN_PREFECT_API"


@contextmanager
def session(imports: Iterable[str] = (), spare: Iterable[str] = ()) -> Iterator[None]:
    """Let the flows called in this block share one server. Each would otherwise start and stop its own.

    `imports` names modules to load while the server starts, and `spare` more for as long as it needs.
    """
    if _OWN_API in os.environ:
        yield
        return
    switch_off_telemetry()
    home = Home.find()
    home.check_space()
    with ExitStack() as stack:
        server = ready = None
        if not (outside := outside_api()):
            address = _served_address(home)
            if not address:
                # Left after the server, whose end frees a thread that still waits for it.
                background = stack.enter_context(ThreadPoolExecutor(1))
                server = stack.enter_context(Server("prefect", home))
                ready, address = background.submit(_warm_up, server), server.address
            # A busy database needs a retry or two. A dead server of ours would get a minute's for each call.
            stack.enter_context(using_own_server(home, address, retries=2 if server else None))
        for module in imports:
            import_module(module)
        if outside:
            stack.enter_context(using_outside_server(outside))
        if ready:
            for module in takewhile(lambda _: not ready.done(), spare):
                import_module(module)
            ready.result()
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
    unproxied = f"{os.environ.get('no_proxy') or os.environ.get('NO_PROXY', '')},127.0.0.1".lstrip(",")
    own = {"PREFECT_API_URL": url, "PREFECT_HOME": str(home.folder("prefect")), _OWN_API: url}
    with variables(**own, no_proxy=unproxied), _sending_to(url, retries):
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

    from regimecast.runtime.records import drain_queues

    with temporary_settings({PREFECT_API_URL: url}, {PREFECT_CLIENT_MAX_RETRIES: retries} if retries else {}):
        try:
            yield
        finally:
            drain_queues()


def _served_address(home: Home) -> str | None:
    """The address of this state folder's `regimecast serve`, if it is up."""
    if home.is_locked("serve") and _answers(address := home.address("prefect"), "/api/health"):
        return address
    return None


def _warm_up(server: Server) -> None:
    """Wait for a new server, and for its first answer, which takes as long as thirty later ones."""
    server.wait()
    _answers(server.address, "/api/admin/version")


def _answers(address: str, path: str) -> bool:
    with suppress(OSError, HTTPException):
        connection = HTTPConnection(urlsplit(address).netloc, timeout=30)
        connection.request("GET", path, headers={"Connection": "close"})
        with connection.getresponse() as response:
            return response.status == 200
    return False
