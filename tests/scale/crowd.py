"""Customers who keep coming, on sockets and on event streams, while every part is restarted."""

import asyncio
import json
import random
import re
import time
from contextlib import suppress

import aiohttp

from tests.chaos.customer import Customer
from tests.simulators.models import Reply, call
from tests.support.clients import shop_token
from tests.support.records import charge, order

MOST, AT_ONCE = 1500, 12
PARTS = ("web-1", "worker-1", "web-2", "worker-2", "scheduler", "worker-3")


class OnAStream(Customer):
    async def _listen(self, http, once=False):
        path = f"/api/v1/conversations/{self.conversation_id}/events"
        headers = {"Authorization": f"Bearer {self.shop.key}"}
        if once:
            async with http.get(path, headers=headers, params={"after": len(self.events)}) as rest:
                self.events += (await rest.json())["items"]
        while not once:
            resuming = {"Accept": "text/event-stream", "Last-Event-ID": str(len(self.events))}
            with suppress(aiohttp.ClientError, TimeoutError):
                async with http.get(path, headers=headers | resuming) as stream:
                    async for line in stream.content:
                        if line.startswith(b"data:"):
                            self.events.append(json.loads(line[5:]))
            await asyncio.sleep(0.5)


def gather(shop, models):
    chance = random.Random(1)
    customers = [(Customer, OnAStream)[n % 2](shop, n, chance) for n in range(MOST)]
    shop.stock(
        [
            order(
                c.number,
                c.email,
                {"Lamp": c.price, "Sofa": "900"},
                payments=[charge("1200", intent=c.intent)],
            )
            for c in customers
        ]
    )
    for customer in customers:
        customer.jwt = shop_token(shop, customer.email, exp=time.time() + 86400)
    models.script(shop.slug).otherwise = _reply
    return customers


def _reply(request):
    if request.pending or "draft_refund" not in request.tools:
        return Reply("That is all for now.", seconds=1)
    number = re.search(r"#\d+", " ".join(request.said))[0]
    return call(
        "draft_refund", order_number=number, reason="Broken", category="damaged", item_ids=["lamp"]
    )


async def meet_a_rolling_restart(cluster, customers, tls):
    """Gives those who came."""

    def roll():
        for name in PARTS:
            cluster.stop(name)
            cluster.start(name)

    async def keep_coming():
        while not rolling.done():
            came.append(customer := customers[len(came)])
            await customer.visit(http, door, door)

    came, door = [], asyncio.Semaphore(2 * MOST)
    connector = aiohttp.TCPConnector(limit=0, ssl=tls)
    async with aiohttp.ClientSession(cluster.address, connector=connector) as http:
        rolling = asyncio.create_task(asyncio.to_thread(roll))
        await asyncio.gather(rolling, *(keep_coming() for _ in range(AT_ONCE)))
        for customer in came:
            await customer.catch_up(http, door)
    return came
