"""Trying a request again when Prefect's database is busy."""

import asyncio
from typing import Any

_PAUSES_S = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2)


def retrying_when_busy(app: Any) -> Any:
    """Wrap an ASGI app.

    SQLite fails a transaction that reads and then writes, if another wrote in between. Prefect answers 503
    and leaves the retry to the client. Its Python client does retry, but its UI shows "Unknown error".
    """

    async def call(scope: dict, receive: Any, send: Any) -> None:
        if scope["type"] != "http":
            await app(scope, receive, send)
            return
        request: list[dict] = []
        for pause in _PAUSES_S:
            if not await _attempt(app, scope, request, receive, send, last=False):
                return
            await asyncio.sleep(pause)
        await _attempt(app, scope, request, receive, send, last=True)

    return call


async def _attempt(app: Any, scope: dict, request: list[dict], receive: Any, send: Any, last: bool) -> bool:
    """Say whether a 503 was held back. `request` gathers what a later attempt must hear again."""
    replay, busy = list(request), False

    async def hear() -> dict:
        if replay:
            return replay.pop(0)
        request.append(await receive())
        return request[-1]

    async def answer(message: dict) -> None:
        nonlocal busy
        busy = busy or (message.get("status") == 503 and not last)
        if not busy:
            await send(message)

    try:
        await app(dict(scope), hear, answer)
    except Exception:
        # Starlette raises the error again once it has answered.
        if not busy:
            raise
    return busy
