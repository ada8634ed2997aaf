"""Reading a posted email, which can be far larger than Django reads into `request.body`."""

from collections.abc import Callable
from typing import TypeVar
from uuid import UUID

from django.http import HttpRequest

from accounts import scope
from accounts.errors import TooLarge
from accounts.thread_pool import FairThreadPool
from jobs import loop

T = TypeVar("T")

LARGE_BYTES = 2**20
MAX_WAIT_SECONDS = 25

# Reading an email takes several times its size in memory, so large ones take turns.
_large_emails = FairThreadPool("emails", size=2, share=1)


def process(
    request: HttpRequest, tenant_id: UUID, take: Callable[[bytes], T], *, max_bytes: int
) -> T:
    start = request.read(LARGE_BYTES)
    if len(start) < LARGE_BYTES:
        return take(start)

    def take_all() -> T:
        if len(body := start + request.read(max_bytes + 1 - len(start))) > max_bytes:
            raise TooLarge(f"The body is larger than {max_bytes // 2**20} MB.")
        return take(body)

    scope.release_connection()
    return loop.submit(_large_emails.run(tenant_id, take_all, MAX_WAIT_SECONDS)).result()
