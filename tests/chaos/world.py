"""The shops, and a model and stores that misbehave. Their records are the oracle's evidence."""

import asyncio
import random
import re
import time
from collections import Counter
from dataclasses import dataclass
from itertools import cycle, islice

import aiohttp

from tests.chaos.customer import Customer
from tests.chaos.havoc import Havoc
from tests.chaos.mail import MailboxMailer, Mailer, Mailroom
from tests.chaos.remedies import RemedySeeker
from tests.simulators.models import Failure, Reply, call
from tests.support.clients import shop_token

AT_ONCE = 32
MODEL_FAULTS = [
    Failure(500),
    Failure(429, headers={"retry-after": "1"}),
    Failure(429, {"code": "insufficient_quota"}),
    Reply("Half of. It", fault="drop"),
    Reply("Half of. It", fault="error"),
    Reply("Half of. It", fault="early"),
    Reply("Too late.", seconds=60),
]
METER_FAULTS = ["drop_before", "drop_after", "429", "500", "500_after"]
READ_FAULTS = ["drop_before", "hang_before", "500", "429"]


@dataclass(frozen=True)
class Call:
    step: tuple  # The same for every try at one step of one run.
    at: float
    number: str
    is_answered: bool


class World:
    def __init__(self, site, models, shops, conversations, seed):
        self.site, self.random = site, random.Random(seed)
        self.calls, self.faults = [], Counter()
        self.door = asyncio.Semaphore(0)
        self.havoc = Havoc(self, random.Random(seed))
        self.shops = shops
        self.customers = [
            Customer(self.shops[n % len(shops)], n, self.random, twists=True)
            for n in range(conversations)
        ]
        wishes = cycle([(shop, wants) for shop in shops for wants in shop.remedies])
        for n, (shop, wants) in enumerate(islice(wishes, conversations // 3)):
            self.customers.insert(4 * n, RemedySeeker(shop, conversations + n, self.random, wants))
        mailroom, first = Mailroom(), len(self.customers)
        for n in range(conversations // 6):
            kind, shop = (Mailer if n % 3 else MailboxMailer), shops[n % len(shops)]
            self.customers.insert(9 * n, kind(shop, first + n, self.random, mailroom))
        self.by_number = {customer.number: customer for customer in self.customers}
        for shop in self.shops:
            self._stock(shop, [one for one in self.customers if one.shop is shop])
            models.script(shop.slug).otherwise = self._reply

    def _stock(self, shop, customers):
        orders = [customer.row for customer in customers]
        shop.stock(orders)
        shop.books.faults = self._deal(shop.post_faults, 0.3, 5 * len(orders))
        shop.books.read_faults = self._deal(READ_FAULTS, 0.02, 50 * len(orders))
        shop.meters.faults = self._deal(METER_FAULTS, 0.25, 100)
        for customer in customers:
            customer.jwt = shop_token(shop, customer.email, exp=time.time() + 86400)

        async def committed(made):
            if self.random.random() < 0.1 and shop.make_pending(made):
                self.faults["refunds that were pending at first"] += 1
            await self.havoc.between_commits()
            await shop.tell_of(made)

        shop.books.on_commit = committed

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
        lamp = re.findall(r'"item_id": ?"(\w+)"', "".join(request.pending))
        tool, draft = self.by_number[number].draft(lamp[:1])
        draft["more_to_do"] = int(number[1:]) % 2 == 1  # So that turns end in both ways.
        steps = [
            call("get_order", order_number=number),
            call(tool, order_number=number, reason="Broken", **draft),
        ]
        due = steps[len(request.pending) :]
        if "withdraw" in request.said[-1]:
            wanted = self.by_number[number].action_id
            due = [] if request.pending else [call("withdraw_request", action_id=wanted)]
        reply = due[0] if due else Reply("That is all for now. Thank you.")
        # The count of tokens is the call's serial number, which the journal and usage then carry.
        reply.tokens, reply.seconds = (len(self.calls), 1), self.random.uniform(0.1, 1.5)
        reply.gate = self.havoc.gate
        return reply

    async def play(self):
        began, room = time.monotonic(), asyncio.Semaphore(AT_ONCE)
        connector, timeout = aiohttp.TCPConnector(limit=0), aiohttp.ClientTimeout(30)
        async with aiohttp.ClientSession(
            self.site.address, connector=connector, timeout=timeout
        ) as http:
            crowd = asyncio.gather(
                *(customer.visit(http, self.door, room) for customer in self.customers)
            )
            late = asyncio.create_task(self._roll_forward())
            await self.havoc.rage(crowd)
            await crowd
            late.cancel()
            await asyncio.gather(*(customer.catch_up(http, room) for customer in self.customers))
        for customer in self.customers:
            self.faults += customer.faults
        for shop in self.shops:
            self.faults[f"{shop.platform} errors"] += len(shop.books.met)
            self.faults["meter errors"] += len(shop.meters.met)
            shop.meters.faults = []
        outcomes = Counter(customer.card and customer.card["state"] for customer in self.customers)
        seconds = time.monotonic() - began
        print(f"{len(self.customers):,} conversations in {seconds:.0f} s: {dict(outcomes)}")
        print(f"Faults: {dict(self.faults)}")

    async def _roll_forward(self):
        while True:
            await asyncio.sleep(4)
            for shop in self.shops:
                shop.roll_forward()
