"""Refusing a request before it can cost memory: one that is too large, too slow or one too many."""

import asyncio
from typing import Any

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

MOST_BYTES = 100 * 2**20
MOST_FILES = 64
MOST_WAITING = 256
# Of all the requests in progress, where each counts as at least `_LEAST_BYTES`.
_BUDGET, _LEAST_BYTES = 512 * 2**20, 2 * 2**20
_SILENCE_SECONDS = 30


def busy() -> HTTPException:
    return HTTPException(503, "The queue is full. Try again shortly.", {"Retry-After": "1"})


def _too_large() -> HTTPException:
    return HTTPException(413, f"A request may have {MOST_BYTES >> 20} MB. Send smaller ones.")


class Admission:
    """ASGI middleware. It raises when the body is first asked for, where the app can answer."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._held = app, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        held = received = 0

        def hold(size: int) -> None:
            nonlocal held
            if size > MOST_BYTES:
                raise _too_large()
            if (more := max(size, _LEAST_BYTES) - held) > 0:
                if self._held + more > _BUDGET:
                    raise busy()
                self._held, held = self._held + more, held + more

        async def bounded() -> Any:
            nonlocal received
            hold(int(Headers(scope=scope).get("content-length", 0)))
            try:
                message = await asyncio.wait_for(receive(), _SILENCE_SECONDS)
            except TimeoutError:
                raise HTTPException(408, "The upload has stalled. Send it again.") from None
            hold(received := received + len(message.get("body", b"")))
            return message

        try:
            await self._app(scope, bounded if scope["type"] == "http" else receive, send)
        finally:
            self._held -= held
