"""Customers who write by email, and confirm by the link in the mail that they get back."""

import asyncio
import email.policy
from collections import Counter, defaultdict
from contextlib import suppress
from email.policy import SMTP

import aiohttp
from django.db import Error, connection

from chat.channels.email import incoming
from makegood import data_dir
from tests.chaos.customer import PATIENCE, Customer
from tests.support.clients import text_of
from tests.support.correspondent import REQUEST_LINK, compose


class Mailroom:
    """What Makegood has sent. A mailbox keeps one mail for each Message-ID, and so does this."""

    def __init__(self):
        self.seen, self.mails, self.lock = set(), defaultdict(dict), asyncio.Lock()

    def to(self, address):
        for path in set(data_dir.MAIL.glob("new/*")) - self.seen:
            self.seen.add(path)
            mail = email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
            self.mails[mail["To"]][mail["Message-ID"]] = mail
        return list(self.mails[address].values())


class Mailer(Customer):
    def __init__(self, shop, serial, random, mailroom):
        super().__init__(shop, serial, random)
        self.mailroom, self.sent, self.conversation_id = mailroom, [], None

    @property
    def inbox(self):
        return self.mailroom.to(self.email)

    @property
    def unmailed(self):
        """The replies that are in the feed, less those in their mailbox. Negative if repeated."""
        said = (e["data"] for e in self.events if e["type"] == "message")
        replies = Counter(one["text"] for one in said if one["author"] == "agent")
        mailed = "\n".join(map(text_of, self.inbox))
        return {
            text: n - mailed.count(text) for text, n in replies.items() if n != mailed.count(text)
        }

    async def visit(self, http, door, room):
        await door.acquire()
        async with room:
            listening = asyncio.create_task(self._listen(http))
            try:
                async with asyncio.timeout(PATIENCE):
                    await self._seek_refund(http)
                    await self._mail_arrives(lambda: all(n < 0 for n in self.unmailed.values()))
            except TimeoutError:
                self.gave_up = True
            finally:
                listening.cancel()

    async def _say(self, http, text):
        text = f"{text} ({'!' * (len(self.accepted) + 1)})"
        parent = next(iter([*self.inbox[-1:], *self.sent[-1:]]), None)
        self.sent.append(mail := compose(self.email, text, "Lamp", replying_to=parent))
        answers = await self._deliver(http, mail)
        self.conversation_id = self.conversation_id or answers[0]
        if {*answers} != {self.conversation_id}:
            self.server_errors.append(("a mail went to another conversation", answers))
        self.accepted.append(text)

    async def _deliver(self, http, mail):
        self.faults["repeated mail"] += 1
        return await asyncio.gather(self._post(http, mail), self._post(http, mail))

    async def _post(self, http, mail):
        answer = await self._ask(http, "/api/v1/emails", None, self.shop.key, mail.as_bytes())
        return answer["conversation_id"]

    async def _send_decision(self, http, path, body, key):
        if key:  # It is staff's.
            return await super()._send_decision(http, path, body, key)

        def links():
            found = REQUEST_LINK.findall("\n".join(map(text_of, self.inbox)))
            return [one for one in found if path.rpartition("/")[2].replace("-", "") in one]

        await self._mail_arrives(links)
        self.faults["decisions by a mail's link"] += 1
        while True:
            with suppress(aiohttp.ClientError, TimeoutError):
                async with http.post(links()[0], data=body, allow_redirects=False) as response:
                    if response.status in (302, 409):
                        return None
                    if response.status != 503:
                        self.server_errors.append((path, response.status))
            await asyncio.sleep(0.5)

    async def _mail_arrives(self, condition):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.5)

    async def _listen(self, http, once=False):
        """Staff's view of the feed. It says when to look for mail, and holds no link."""
        while True:
            if self.conversation_id:
                after = self.events[-1]["seq"] if self.events else 0
                path = f"/api/v1/conversations/{self.conversation_id}/events?after={after}"
                self.events += (await self._ask(http, path, None, self.shop.key))["items"]
            if once:
                return
            await asyncio.sleep(1)


class MailboxMailer(Mailer):
    """Their mail comes only through the shop's mailbox, which is renumbered as it waits there."""

    async def _deliver(self, _http, mail):
        async with self.mailroom.lock:
            await asyncio.to_thread(self.shop.mailbox.deliver, mail.as_bytes(policy=SMTP))
            await asyncio.to_thread(self.shop.mailbox.reset_uids)
        self.faults["renumbered mailboxes"] += 1
        while not (found := await asyncio.to_thread(self._conversation_of, mail)):  # noqa: ASYNC110
            await asyncio.sleep(1)
        return [found]

    def _conversation_of(self, mail):
        try:
            with suppress(Error), self.shop.scope():
                stored = incoming.stored(mail["Message-ID"])
                return stored and str(stored.conversation_id)
        finally:
            connection.close()


def findings(customer):
    if customer.unmailed and not customer.gave_up:
        yield "replies mailed twice, or not at all", (customer.number, customer.unmailed)
    first = customer.sent[0]["Message-ID"]
    if any(first not in mail["References"] for mail in customer.inbox):
        yield "mail outside its thread", customer.number
