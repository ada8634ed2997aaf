import asyncio
from urllib.parse import urlsplit

from channels.auth import get_user
from channels.db import database_sync_to_async
from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore

from accounts.models import Member
from accounts.refusals import Refusal, Unauthorized
from chat import feed
from jobs import broadcast
from web.desk import access
from web.pushing import PushSocket

GATHER_SECONDS = 0.25
# A hint can be lost, so a quiet desk is still told to look again this often.
QUIET_SECONDS = 30


class DeskSocket(PushSocket):
    """Says only that something changed. The page then fetches what its reader may see."""

    async def connect(self) -> None:
        try:
            member = await self._member()
        except Refusal:
            await self.close()
            return
        await self.accept()
        self.start(self._follow(member))

    async def _member(self) -> Member:
        headers = {name.decode(): value.decode("latin-1") for name, value in self.scope["headers"]}
        origin = headers.get("origin", "")
        if origin != settings.MAKEGOOD_URL and urlsplit(origin).netloc != headers.get("host"):
            raise Unauthorized("Another site cannot use the desk's session.")
        # Read afresh each time, so that signing out reaches a socket that is already open.
        session = SessionStore(self.scope["cookies"].get(settings.SESSION_COOKIE_NAME))
        user = await get_user({"session": session})  # type: ignore[typeddict-item]
        slug = self.scope["url_route"]["kwargs"]["slug"]
        return await database_sync_to_async(access.member_of)(slug, user.pk)

    async def _follow(self, member: Member) -> None:
        async with broadcast.listen(feed.desk_group(member.tenant_id)) as receive:
            while True:
                await self.send("changed")
                await receive(QUIET_SECONDS)
                await asyncio.sleep(GATHER_SECONDS)
                while await receive(0):
                    pass
                await self._member()
