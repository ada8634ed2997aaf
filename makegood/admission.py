"""Limits the requests in progress, since each has a thread. The rest wait without one."""

import asyncio
import json
import re
from collections.abc import Callable, Hashable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AsyncExitStack
from typing import Any
from weakref import WeakValueDictionary

from asgiref.sync import ThreadSensitiveContext

from accounts.errors import Busy
from makegood.proxies import Application
from web.middleware import MACHINE_PATHS

MAX_PER_CLIENT = 32  # One address, within one party.
MAX_PER_PARTY = 64
MAX_TOTAL = 256
WAIT_SECONDS = 5

PARTY_IN_PATH = re.compile(
    r"/(?:t|chat|widget/api|widget|hooks/stripe|hooks/email)/([^/]+)"
    r"|/(static|widget\.js|hooks|readyz|metrics)"
)


def party_for(path: str, authorization: str) -> str:
    """Whom a request is for, as far as that can be told without a query. Empty for anonymous."""
    if path.startswith("/api/"):
        return authorization
    found = PARTY_IN_PATH.match(path)
    return found[1] or found[2] if found else ""


class RequestThread(Executor):
    """A request's thread, which can be ended early. Further work starts another."""

    _pool: ThreadPoolExecutor | None = None

    def submit(self, work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        self._pool = self._pool or ThreadPoolExecutor(1, "request")
        return self._pool.submit(work, *args, **kwargs)

    def end(self) -> None:
        if pool := self._pool:
            self._pool = None
            pool.shutdown(wait=False)


class AdmissionMiddleware:
    def __init__(self, application: Application) -> None:
        self._application = application
        self._slots: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        async with AsyncExitStack() as admitted:
            try:
                async with asyncio.timeout(WAIT_SECONDS):
                    for slots in self._slots_for(scope):
                        await admitted.enter_async_context(slots)
            except TimeoutError:
                await _refuse(scope["path"], send)
                return
            thread = RequestThread()
            admitted.callback(thread.end)

            async def send_part(message: dict[str, Any]) -> None:
                if message.get("more_body"):  # A stream can stay open for hours, mostly idle.
                    await admitted.aclose()
                await send(message)

            try:
                async with ThreadSensitiveContext(executor=thread):
                    await self._application(scope, receive, send_part)
            finally:
                thread.end()

    def _slots_for(self, scope: dict[str, Any]) -> list[asyncio.Semaphore]:
        """Narrowest first, so that a request waiting for its own share takes up nobody else's."""
        authorization = dict(scope["headers"]).get(b"authorization", b"").decode("latin-1")
        party = party_for(scope["path"], authorization)
        sizes = {(party, scope["client"][0]): MAX_PER_CLIENT, party: MAX_PER_PARTY, None: MAX_TOTAL}
        return [self._slots.setdefault(key, asyncio.Semaphore(size)) for key, size in sizes.items()]


async def _refuse(path: str, send: Any) -> None:
    """Django's own response would need a thread."""
    busy, is_json = Busy(), path.startswith(MACHINE_PATHS)
    headers = [
        (b"content-type", b"application/json" if is_json else b"text/plain; charset=utf-8"),
        (b"retry-after", b"%d" % busy.retry_after),
        (b"cache-control", b"no-store"),
    ]
    body = json.dumps({"detail": str(busy)}) if is_json else str(busy)
    await send({"type": "http.response.start", "status": busy.status, "headers": headers})
    await send({"type": "http.response.body", "body": body.encode()})
