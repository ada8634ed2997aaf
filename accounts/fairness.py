"""Threads that tenants share, of which no one tenant can take them all."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar
from uuid import UUID
from weakref import WeakValueDictionary

T = TypeVar("T")


class SharedThreads:
    """For one event loop in each process."""

    def __init__(self, name: str, *, size: int, share: int) -> None:
        self._threads = ThreadPoolExecutor(size, thread_name_prefix=name)
        self._share = share
        self._turns: WeakValueDictionary[UUID, asyncio.Semaphore] = WeakValueDictionary()

    async def run(self, tenant_id: UUID, work: Callable[[], T]) -> T:
        turn = self._turns.get(tenant_id)
        if turn is None:
            turn = self._turns[tenant_id] = asyncio.Semaphore(self._share)
        async with turn:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)
