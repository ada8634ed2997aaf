import asyncio
import time
from contextlib import suppress
from urllib.parse import urlsplit
from uuid import UUID

from channels.auth import get_user
from channels.db import database_sync_to_async
from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from pydantic import BaseModel, ValidationError

from accounts import scope, tenants
from accounts.errors import RequestError, Unauthorized
from accounts.models import Member, Role
from chat import feed
from chat.models import Conversation
from jobs import broadcast, presence
from web.consumers import MAX_FRAME_SIZE, PushSocket
from web.desk import access

DEBOUNCE_SECONDS = 0.25
# A broadcast can be lost, so the page is told to refresh at least this often.
POLL_SECONDS = 30
# A page refreshes at once for this many changes, and then once in each interval while they go on.
BURST = 10
INTERVAL_SECONDS = 3


class Pace:
    """A token bucket for one page's refreshes."""

    def __init__(self) -> None:
        self._full_at = 0.0

    def spend(self, now: float) -> None:
        self._full_at = min(max(self._full_at, now), now + (BURST - 1) * INTERVAL_SECONDS)
        self._full_at += INTERVAL_SECONDS

    def delay(self, now: float) -> float:
        return max(self._full_at - (BURST - 1) * INTERVAL_SECONDS - now, 0)


class PresenceUpdate(BaseModel):
    on: UUID | None  # The request or conversation that the page shows, unless it is hidden.
    typing: bool = False
    replying: bool = False  # The reply box has text in it.
    hidden: bool = False
    active: bool = False  # The person has just come back to it or sent something, and is waiting.


class DeskSocket(PushSocket):
    """Sends no data, only "changed". The page then refetches, with the usual access checks."""

    subject: UUID | None = None
    _present_at: frozenset[UUID] = frozenset()
    is_hidden = False
    _watching: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        self._pace, self._is_urgent = Pace(), asyncio.Event()
        try:
            self.member = await self._member()
        except RequestError:
            await self.close()
            return
        await self.accept()
        self.start(self._follow(self.member))

    async def _member(self) -> Member:
        headers = {name.decode(): value.decode("latin-1") for name, value in self.scope["headers"]}
        origin = headers.get("origin", "")
        if origin != settings.MAKEGOOD_URL and urlsplit(origin).netloc != headers.get("host"):
            raise Unauthorized("Another site cannot use the desk's session.")
        # Read afresh each time, so that signing out reaches a socket that is already open.
        session = SessionStore(self.scope["cookies"].get(settings.SESSION_COOKIE_NAME))
        user = await get_user({"session": session})  # type: ignore[typeddict-item]
        slug = self.scope["url_route"]["kwargs"]["slug"]
        member = await database_sync_to_async(access.member_for)(slug, user.pk)
        tenants.require_reviewed(member.tenant)
        return member

    async def _follow(self, member: Member) -> None:
        async with broadcast.listen(broadcast.desk_group(member.tenant_id)) as receive:
            while True:
                if not self.is_hidden:
                    await self.send("changed")
                    self._pace.spend(time.monotonic())
                await receive(POLL_SECONDS)
                await asyncio.sleep(DEBOUNCE_SECONDS)
                await self._wait_for_turn()
                while await receive(0):
                    pass
                self.member = await self._member()

    async def _wait_for_turn(self) -> None:
        delay = POLL_SECONDS if self.is_hidden else self._pace.delay(time.monotonic())
        with suppress(TimeoutError):
            await asyncio.wait_for(self._is_urgent.wait(), delay)
        self._is_urgent.clear()

    async def _watch(self, conversation_id: UUID) -> None:
        """A change to the conversation on screen never waits its turn."""
        async with broadcast.listen(feed.group_name(conversation_id)) as receive:
            while True:
                if (hint := await receive(None)) and hint["type"] == "changed":
                    self._is_urgent.set()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if len(text_data or bytes_data or "") > MAX_FRAME_SIZE:
            await self.close(4413)
            return
        try:
            update = PresenceUpdate.model_validate_json(text_data or "")
        except ValidationError:
            await self.close()
            return
        self.is_hidden = update.hidden
        if update.active:
            self._pace = Pace()
            self._is_urgent.set()
        if not update.hidden:
            await asyncio.to_thread(presence.mark_present, self.member.tenant_id, self.member.id)
        is_replying = update.replying and self.member.is_at_least(Role.STAFF)
        await self._set_presence(update.on, is_replying=is_replying)
        if update.on and update.typing and self.member.is_at_least(Role.STAFF):
            found = await scope.run(self.member.tenant_id, Conversation.first, pk=update.on)
            if found:
                await feed.show_typing(found.id)

    async def disconnect(self, code: int) -> None:
        await super().disconnect(code)
        if self.subject:
            await self._set_presence(None)

    async def _set_presence(self, subject: UUID | None, *, is_replying: bool = False) -> None:
        before, self.subject = self.subject, subject
        if before != subject:
            await self._watch_subject()
        tenant_id, whose = self.member.tenant_id, (self.member.id, str(id(self)))
        box = presence.reply_box(subject) if subject and is_replying else None
        was_at, self._present_at = self._present_at, frozenset(filter(None, (subject, box)))
        for place in was_at - self._present_at:
            await asyncio.to_thread(presence.leave, tenant_id, place, *whose)
        for place in self._present_at:
            await asyncio.to_thread(presence.join, tenant_id, place, *whose)
        if was_at != self._present_at:
            await broadcast.send(broadcast.desk_group(tenant_id), {"type": "changed"})

    async def _watch_subject(self) -> None:
        if self._watching:
            self._watching.cancel()
        if self.subject and (
            found := await scope.run(self.member.tenant_id, Conversation.first, pk=self.subject)
        ):
            self._watching = asyncio.create_task(self._watch(found.id))
