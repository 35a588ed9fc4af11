"""Telling someone that a run failed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from regimecast.errors import reason_for
from regimecast.runtime.environment import WEBHOOK_VARIABLE, without_secrets
from regimecast.runtime.progress import progress


@contextmanager
def notifying(flow: str, target: str, url: str = "") -> Iterator[None]:
    """Report the error that ends this block, unless an inner block already has."""
    try:
        yield
    except Exception as error:
        if not vars(error).get("notified"):
            vars(error)["notified"] = True
            notify(flow, target, reason_for(error), url)
        raise


def notify(flow: str, target: str, reason: str, url: str) -> None:
    """POST to REGIMECAST_WEBHOOK_URL, if it is set. Chat services show the `text` field."""
    if not (webhook := os.environ.get(WEBHOOK_VARIABLE, "").strip()):
        return
    import requests

    reason = without_secrets(reason)
    text = f"regimecast {flow} of {target} failed: {reason} {url}".strip()
    # Slack reads <...> as a command, such as one that alerts a whole channel.
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    message = {"text": text, "flow": flow, "target": target, "reason": reason, "url": url}
    try:
        requests.post(webhook, json=message, timeout=10).raise_for_status()
    except requests.RequestException as error:
        # The error's own text holds the URL.
        progress.warning(
            "The webhook took no message (%s). Check %s.", type(error).__name__, WEBHOOK_VARIABLE
        )
