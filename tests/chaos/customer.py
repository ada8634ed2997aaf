"""One customer in the widget, and the staff who answer them. Both try again as people would."""

import asyncio
import time
from collections import Counter
from contextlib import suppress

import aiohttp

from tests.support.records import charge, order

ENDS = ("verified", "declined", "rejected", "denied", "withdrawn")
PATIENCE, DOUBT_SECONDS = 400, 20
# By serial number, so that even a short run has each on every store.
TWISTS = {1: "refunded while it waits", 3: "fails late", 5: "refunded before it is confirmed"}
WITHDRAWALS = {2: "withdraws as staff approve", 6: "withdraws as it is paid", 7: "asks to withdraw"}
TWISTS |= WITHDRAWALS


class Customer:
    def __init__(self, shop, serial, random, twists=False):
        self.shop, self.number, self.intent = shop, f"#{100000 + serial}", f"pi_{serial}"
        self.email, self.price = f"c{serial}@example.com", random.choice(["40", "140"])
        self.is_hasty, self.confirms, self.is_believed = (
            random.random() < p for p in (0.15, 0.95, 0.9)
        )
        self.twist, self.faults = TWISTS.get(serial // 4 % 8) if twists else None, Counter()
        if self.twist == "refunded while it waits":
            self.price, self.is_believed = "140", serial // 32 % 2 == serial % 2
        if self.twist in WITHDRAWALS.values():
            self.price = "40" if self.twist == "withdraws as it is paid" else "140"
            self.confirms = self.is_believed = True
            self.hesitation = random.choice([0, 0.05, 0.2]) if serial % 3 else None
        self.is_withdrawal_taken = self.was_given_up = False
        self.events, self.accepted, self.server_errors = [], [], []
        self.token, self.approved, self.confirmed, self.gave_up = "", False, False, False
        self.is_refunded_elsewhere = self.has_failed_late = False
        self.decisions, self.taken = (
            [],
            Counter(),
        )  # All that were sent, and how often each counted.
        self.action_id = None
        self.widget = f"/widget/api/{shop.tenant.widget_key}"

    @property
    def row(self):
        """Its payment could cover its refund twice, so the store would not stop a duplicate."""
        items = {"Lamp": self.price, "Sofa": str(1200 - int(self.price))}
        return order(self.number, self.email, items, payments=[charge("1200", intent=self.intent)])

    def draft(self, item_ids):
        return "draft_refund", {"category": "damaged", "item_ids": item_ids}

    @property
    def card(self):
        cards = [event["data"] for event in self.events if event["type"] == "action"]
        return next((card for card in cards[::-1] if self.action_id in (None, card["id"])), None)

    @property
    def has_withdrawn(self):
        """Whether they were ever told so, by the button's answer or by a card."""
        cards = [event["data"] for event in self.events if event["type"] == "action"]
        return self.is_withdrawal_taken or any(card["withdrawn_by_customer"] for card in cards)

    @property
    def is_hopeless(self):
        """Any other doubt must end with no staff."""
        return self.shop.is_hopeless(self)

    @property
    def is_answered(self):
        runs = [event["data"]["status"] for event in self.events if event["type"] == "run"]
        said = [
            e for e in self.events if e["type"] == "message" and e["data"]["author"] == "customer"
        ]
        return len(said) == len(self.accepted) and runs[-1:] in (["completed"], ["failed"])

    async def visit(self, http, door, room):
        await door.acquire()
        async with room:
            session = await self._ask(http, f"{self.widget}/session", {"jwt": self.jwt})
            self.token, self.conversation_id = session["token"], session["conversation_id"]
            listening = asyncio.create_task(self._listen(http))
            try:
                async with asyncio.timeout(PATIENCE):
                    await self._seek_refund(http)
            except TimeoutError:
                self.gave_up = True
            finally:
                listening.cancel()

    async def catch_up(self, http, room):
        async with room:
            await self._listen(http, once=True)

    async def _seek_refund(self, http):
        while not self.card:  # If the store was down, there is no card, and they ask again.
            await self._say(http, f"The lamp in order {self.number} arrived broken. Refund please.")
            if self.is_hasty:
                await self._say(http, "It is cracked, refund the lamp.")
            await self._until(lambda: self.is_answered)
        self.action_id, self.confirmed = self.card["id"], self.confirms
        if self.twist == "refunded before it is confirmed":
            self._refund_elsewhere()
        answer = {"answer": "confirm" if self.confirms else "decline"}
        await self._decide(http, f"{self.widget}/actions/{self.action_id}", answer, self.card)
        if self.twist == "asks to withdraw":
            await self._say(http, f"Please withdraw my request for order {self.number}.")
            await self._until(lambda: self.is_answered)
            self.faults["withdrawals by asking"] += self.has_withdrawn
        if self.twist in ("withdraws as staff approve", "withdraws as it is paid"):
            await self._until(lambda: self.card["state"] != "awaiting_customer")
            await asyncio.gather(self._withdraw(http), self._see_it_through(http))
        else:
            await self._see_it_through(http)
        if self.twist == "fails late" and self.card["state"] == "verified":
            self.has_failed_late = True
            self.faults["late failures"] += 1
            await self.shop.fail_late(self)
            await self._until(lambda: self.card["state"] == "failed")
            await self._see_it_through(http)
        await self._repeat_decisions(http)
        await self._until(lambda: self.is_answered)

    async def _withdraw(self, http):
        """Press the button twice. With no hesitation given, wait until it is too late."""
        if self.hesitation is None:
            await self._until(lambda: not self.card["can_withdraw"])
        await asyncio.sleep(self.hesitation or 0)
        path, body = f"{self.widget}/actions/{self.action_id}", {"digest": self.card["digest"]}
        for _ in range(2):
            answer = await self._ask(http, path, body | {"answer": "withdraw"})
            if self.is_withdrawal_taken and "id" not in answer:
                self.server_errors.append((path, "a repeated withdrawal was refused"))
            self.is_withdrawal_taken |= "id" in answer
        self.faults["withdrawals by button" if "id" in answer else "withdrawals too late"] += 1

    def _refund_elsewhere(self):
        self.is_refunded_elsewhere = True
        self.faults["outside refunds"] += 1
        self.shop.refund_elsewhere(self)

    async def _see_it_through(self, http):
        doubted_at = None
        while not (self.was_given_up or (self.card and self.card["state"] in ENDS)):
            path, state = f"/api/v1/actions/{self.action_id}", self.card and self.card["state"]
            doubted_at = (doubted_at or time.monotonic()) if state == "unknown" else None
            if state == "awaiting_staff":
                await self._repeat_decisions(http)
                await self._review(http, path, self.card)
            elif state == "failed":
                await self._pay_again(http, path)
            elif doubted_at and self.is_hopeless and time.monotonic() > doubted_at + DOUBT_SECONDS:
                doubted_at += 2
                await self._ask(http, f"{path}/settle", {"outcome": "failed"}, self.shop.key)
            await asyncio.sleep(0.2)

    async def _review(self, http, path, card):
        is_new = all(card["digest"] != body["digest"] for _, body, key in self.decisions if key)
        if not is_new or card["state"] != "awaiting_staff":
            return
        if self.twist == "refunded while it waits" and not self.is_refunded_elsewhere:
            self._refund_elsewhere()  # After they have read it, so this approval must not count.
            await self._decide(http, f"{path}/approve", {}, card, self.shop.key)
            return
        self.faults["approvals that came back"] += self.twist == "refunded while it waits"
        self.approved = self.is_believed or card["kind"] == "repayment"
        verb = "approve" if self.approved else "reject"
        await self._decide(http, f"{path}/{verb}", {}, card, self.shop.key)

    async def _pay_again(self, http, path):
        """Staff know of it only if it is in their inbox."""
        failed = await self._ask(http, path, None, self.shop.key)
        if failed["successor_id"]:
            self.action_id = failed["successor_id"]
        elif failed["flagged"] and failed["state"] == "failed":
            await self._decide(http, f"{path}/retry", {}, failed, self.shop.key)

    async def _decide(self, http, path, body, seen, key=None):
        decision = (path, body | {"digest": seen["digest"]}, key)
        self.decisions.append(decision)
        await self._send_decision(http, *decision)

    async def _repeat_decisions(self, http):
        for decision in self.decisions:
            self.faults["repeated decisions"] += 1
            await self._send_decision(http, *decision)

    async def _send_decision(self, http, path, body, key):
        self.taken[path, body["digest"]] += "id" in await self._ask(http, path, body, key)

    async def _say(self, http, text):
        message = {
            "text": f"{text} ({'!' * (len(self.accepted) + 1)})",
            "id": str(len(self.accepted)),
        }
        await self._ask(http, f"{self.widget}/messages", message)
        self.accepted.append(message["text"])

    async def _until(self, condition):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.1)

    async def _ask(self, http, path, body, key=None, raw=None):
        """Until it is answered. A conflict is an answer: an earlier try may have gone through."""
        headers = {"Authorization": f"Bearer {key or self.token}"}
        headers |= {"Content-Type": "message/rfc822"} if raw else {}
        method = "GET" if body is None and raw is None else "POST"
        while True:
            with suppress(aiohttp.ClientError, TimeoutError):
                async with http.request(
                    method, path, json=body, data=raw, headers=headers
                ) as response:
                    if response.ok or response.status == 409:
                        return await response.json()
                    if response.status != 503:
                        self.server_errors.append((path, response.status))
            await asyncio.sleep(0.5)

    async def _listen(self, http, once=False):
        while True:
            with suppress(aiohttp.ClientError, TimeoutError):
                async with http.ws_connect(f"/ws/widget/{self.shop.tenant.widget_key}/") as socket:
                    after = self.events[-1]["seq"] if self.events else 0
                    hello = {"token": self.token, "conversation_id": self.conversation_id}
                    await socket.send_json(hello | {"after": after})
                    async for frame in socket:
                        if frame.type == aiohttp.WSMsgType.TEXT:
                            self.events += frame.json().get("events", [])
                            if once:
                                return
            await asyncio.sleep(0.5)
