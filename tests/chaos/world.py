"""The shops, and a model and a Stripe that misbehave. Their records are the oracle's evidence."""

import asyncio
import random
import re
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

import aiohttp

from stores.stripe import connection
from tests.chaos.customer import Customer
from tests.chaos.havoc import Havoc
from tests.simulators.models import Failure, Reply, call
from tests.support.clients import shop_token
from tests.support.records import charge, order
from tests.support.shop import Shop

TENANTS, AT_ONCE = 4, 32
MODEL_FAULTS = [
    Failure(500),
    Failure(429, headers={"retry-after": "1"}),
    Failure(429, {"code": "insufficient_quota"}),
    Reply("Half of. It", fault="drop"),
    Reply("Half of. It", fault="error"),
    Reply("Half of. It", fault="early"),
    Reply("Too late.", seconds=60),
]
POST_FAULTS = ["drop_before", "drop_after", "hang_before", "hang_after", "429"]
POST_FAULTS += ["500", "500_after", "500_later"]
READ_FAULTS = ["drop_before", "hang_before", "500", "429"]


@dataclass(frozen=True)
class Call:
    step: tuple  # The same for every try at one step of one run.
    at: float
    number: str
    is_answered: bool


class World:
    def __init__(self, site, models, stripe, conversations, seed):
        self.site, self.random = site, random.Random(seed)
        self.calls, self.faults = [], Counter()
        self.door = asyncio.Semaphore(0)
        self.havoc = Havoc(self, random.Random(seed))
        self.shops = [Shop(site=site, models=models, sandbox=False) for _ in range(TENANTS)]
        self.customers = [
            Customer(self.shops[n % TENANTS], n, self.random) for n in range(conversations)
        ]
        for index, shop in enumerate(self.shops):
            self._stock(shop, stripe, self.customers[index::TENANTS], webhooks=index % 2)
            models.script(shop.slug).otherwise = self._reply

    def _stock(self, shop, stripe, customers, webhooks):
        # Each payment could cover its refund twice, so Stripe itself would not stop a duplicate.
        orders = [
            order(
                c.number,
                c.email,
                {"Lamp": c.price, "Sofa": "900"},
                payments=[charge("1200", intent=c.intent)],
            )
            for c in customers
        ]
        shop.account = account = shop.connect_stripe(stripe, *orders)
        shop.key = shop.key_for(shop.member())
        account.faults = self._deal(POST_FAULTS, 0.3, 5 * len(orders))
        account.read_faults = self._deal(READ_FAULTS, 0.02, 50 * len(orders))
        for customer in customers:
            customer.jwt = shop_token(shop, customer.email, exp=time.time() + 86400)
        if webhooks:
            account.webhook_url = f"{self.site.address}/hooks/stripe/{shop.id}"
            with shop.scope():
                connection.set_webhook_secret(account.webhook_secret, by=shop.owner)

        async def committed(made):
            if self.random.random() < 0.1:
                self.faults["refunds that were pending at first"] += 1
                made["status"] = "pending"
            await self.havoc.between_commits()
            if webhooks:  # Before the answer, and twice.
                event = account.event("refund.created", made)
                with suppress(aiohttp.ClientError, TimeoutError):
                    async with asyncio.timeout(1):
                        await asyncio.gather(account.deliver(*event), account.deliver(*event))

        account.on_commit = committed

    def _deal(self, faults, chance, count):
        return [
            self.random.choice(faults) if self.random.random() < chance else None
            for _ in range(count)
        ]

    def _reply(self, request):
        number = re.search(r"#\d+", " ".join(request.said))[0]
        fails = self.random.random() < 0.06
        self.calls.append(
            Call((*request.said, len(request.pending)), request.at, number, not fails)
        )
        if fails:
            self.faults["model errors"] += 1
            return self.random.choice(MODEL_FAULTS)
        refund = {"reason": "Broken", "category": "damaged", "item_ids": ["lamp"]}
        steps = [
            call("get_order", order_number=number),
            call("draft_refund", order_number=number, **refund),
        ]
        due = steps[len(request.pending) :] if "draft_refund" in request.tools else []
        reply = due[0] if due else Reply("That is all for now. Thank you.")
        # The count of tokens is the call's serial number, which the journal and usage then carry.
        reply.tokens, reply.seconds = (len(self.calls), 1), self.random.uniform(0.1, 1.5)
        return reply

    async def play(self):
        began, room = time.monotonic(), asyncio.Semaphore(AT_ONCE)
        connector, patience = aiohttp.TCPConnector(limit=0), aiohttp.ClientTimeout(30)
        async with aiohttp.ClientSession(
            self.site.address, connector=connector, timeout=patience
        ) as http:
            crowd = asyncio.gather(
                *(customer.visit(http, self.door, room) for customer in self.customers)
            )
            late = asyncio.create_task(self._roll_forward())
            await self.havoc.rage(crowd)
            await crowd
            late.cancel()
            await asyncio.gather(*(customer.catch_up(http, room) for customer in self.customers))
        for shop in self.shops:
            self.faults["Stripe errors"] += len(shop.account.met)
        outcomes = Counter(customer.card and customer.card["state"] for customer in self.customers)
        seconds = time.monotonic() - began
        print(f"{len(self.customers):,} conversations in {seconds:.0f} s: {dict(outcomes)}")
        print(f"Faults: {dict(self.faults)}")

    async def _roll_forward(self):
        while True:
            await asyncio.sleep(4)
            for shop in self.shops:
                shop.account.roll_forward()
                for made in shop.account.refunds:
                    made["status"] = "succeeded"
