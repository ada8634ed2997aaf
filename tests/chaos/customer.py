"""One customer in the widget, and the staff who answer them. Both try again as people would."""

import asyncio
import time
from contextlib import suppress

import aiohttp

ENDS = ("verified", "failed", "declined", "rejected")
PATIENCE, DOUBT_SECONDS = 300, 20


class Customer:
    def __init__(self, shop, serial, random):
        self.shop, self.number, self.intent = shop, f"#{100000 + serial}", f"pi_{serial}"
        self.email, self.price = f"c{serial}@example.com", random.choice(["40", "140"])
        self.is_hasty, self.confirms, self.is_believed = (
            random.random() < p for p in (0.15, 0.95, 0.9)
        )
        self.events, self.accepted, self.server_errors = [], [], []
        self.token, self.approved, self.confirmed, self.gave_up = "", False, False, False
        self.widget = f"/widget/api/{shop.tenant.widget_key}"

    @property
    def card(self):
        cards = [event["data"] for event in self.events if event["type"] == "action"]
        return cards[-1] if cards else None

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
            session = await self._post(http, f"{self.widget}/session", {"jwt": self.jwt})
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
        answer = {
            "digest": self.card["digest"],
            "answer": "confirm" if self.confirms else "decline",
        }
        self.confirmed = self.confirms
        await self._post(http, f"{self.widget}/actions/{self.card['id']}", answer)

        doubted_at, decided = None, False
        while self.card["state"] not in ENDS:
            path, state = f"/api/v1/actions/{self.card['id']}", self.card["state"]
            doubted_at = doubted_at or (time.monotonic() if state == "unknown" else None)
            if state == "awaiting_staff" and not decided:
                decided, self.approved = True, self.is_believed
                verb = "approve" if self.is_believed else "reject"
                await self._post(
                    http, f"{path}/{verb}", {"digest": self.card["digest"]}, self.shop.key
                )
            elif (
                state == "unknown"
                and self.is_hopeless
                and time.monotonic() > doubted_at + DOUBT_SECONDS
            ):
                doubted_at += 2
                await self._post(http, f"{path}/settle", {"outcome": "failed"}, self.shop.key)
            await asyncio.sleep(0.2)
        await self._until(lambda: self.is_answered)

    async def _say(self, http, text):
        message = {
            "text": f"{text} ({'!' * (len(self.accepted) + 1)})",
            "id": str(len(self.accepted)),
        }
        await self._post(http, f"{self.widget}/messages", message)
        self.accepted.append(message["text"])

    async def _until(self, condition):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.1)

    async def _post(self, http, path, body, key=None):
        """Until it is answered. A conflict is an answer: an earlier try may have gone through."""
        headers = {"Authorization": f"Bearer {key or self.token}"}
        while True:
            with suppress(aiohttp.ClientError, TimeoutError):
                async with http.post(path, json=body, headers=headers) as response:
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
