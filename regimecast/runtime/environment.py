"""What the environment decides: ports, proxies, telemetry and secrets."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote_plus, urlsplit

PREFECT_PORT = 4200
MLFLOW_PORT = 5000
WEBHOOK_VARIABLE = "REGIMECAST_WEBHOOK_URL"
_SECRET_VARIABLES = ("FRED_API_KEY", WEBHOOK_VARIABLE)
_ADDRESS_VARIABLES = ("FRED_API_URL", "MLFLOW_TRACKING_URI", WEBHOOK_VARIABLE)


def switch_off_telemetry() -> None:
    """Call this before Prefect or MLflow is imported. Child processes inherit it."""
    os.environ.update(
        DO_NOT_TRACK="1",
        MLFLOW_DISABLE_TELEMETRY="true",
        MLFLOW_MODEL_CATALOG_URI="",
        PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
        PREFECT_SERVER_ANALYTICS_ENABLED="false",
    )


def loopback_unproxied() -> dict[str, str]:
    """Variables that keep the user's proxy for everything but our own servers.

    Any one of them hides the system's settings on macOS and Windows, so those are carried over.
    """
    from urllib.request import getproxies, proxy_bypass

    proxies = getproxies()
    if not proxies or proxies.get("no") == "*":
        return {}
    hosts = (urlsplit(os.environ.get(variable, "")).hostname for variable in _ADDRESS_VARIABLES)
    direct = [proxies.get("no"), "127.0.0.1", *(host for host in hosts if host and proxy_bypass(host))]
    proxies["no"] = ",".join(filter(None, direct))
    return {f"{scheme}_proxy": value for scheme, value in proxies.items()}


def without_secrets(text: str) -> str:
    """Mask the FRED key, the webhook's URL and any password in a URL."""
    for variable in _SECRET_VARIABLES:
        if secret := os.environ.get(variable, "").strip():
            text = text.replace(secret, "***").replace(quote_plus(secret), "***")
    return re.sub(r"(://[^/:@\s]*):[^/\s]*@", r"\1:***@", text)


@contextmanager
def variables(**values: str) -> Iterator[None]:
    """Set environment variables for the length of a block."""
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)
