"""Remembering each address's last vintage, as a cache or a publisher's slip can bring back an old one."""

from regimecast.errors import RegimecastError
from regimecast.runtime.state.target import Target, short_digest

_SLOT = "vintages"


def admit_vintage(target: Target, address: str, vintage: str) -> None:
    """Record the month `vintage`, or refuse it if the same address has given the target a later one."""
    seen, key = target.latest(_SLOT), short_digest(address)
    if vintage < seen.get(key, ""):
        raise RegimecastError(
            f"The download is the vintage of {vintage}, older than last time's, {seen[key]}. "
            "Run again later. To use it anyway, pass the file's own address with --set source.path=..."
        )
    target.set_latest(_SLOT, **seen | {key: vintage})
