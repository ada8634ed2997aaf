import asyncio
import json
from collections.abc import Iterator
from contextlib import aclosing
from typing import Any
from uuid import UUID

from channels.db import database_sync_to_async
from pydantic import BaseModel, ValidationError

from accounts.refusals import Invalid
from chat import identity
from chat.models import Author, Conversation, Event, EventType
from web import markdown, streams
from web.api.paging import Position
from web.pushing import PushSocket
from web.widget import sessions

HELLO_SECONDS = 10
FULL_FRAME = 64_000  # Characters. Daphne refuses to send more than 1 MiB at once.


class Hello(BaseModel):
    """The first frame. The token comes here and not in the address, which proxies log."""

    token: str
    conversation_id: UUID
    after: Position


class WidgetSocket(PushSocket):
    """It trusts no cookie, so a socket from any origin can see only what its own token can."""

    async def connect(self) -> None:
        self.hello: asyncio.Future[str] = asyncio.Future()
        await self.accept()
        self.start(self._follow())

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if not self.hello.done():
            self.hello.set_result(text_data or "")

    async def _follow(self) -> None:
        try:
            hello = Hello.model_validate_json(await asyncio.wait_for(self.hello, HELLO_SECONDS))
        except (ValidationError, TimeoutError):
            raise Invalid("The first frame must say whom and what to follow.") from None
        key = self.scope["url_route"]["kwargs"]["key"]
        tenant = await database_sync_to_async(sessions.tenant_of)(key)

        def authorise() -> Conversation:
            return identity.conversation_of(
                identity.authenticate(hello.token), hello.conversation_id
            )

        following = streams.follow(tenant.id, hello.conversation_id, hello.after, authorise)
        async with aclosing(following) as updates:
            async for update in updates:
                for frame in _frames(update):
                    await self.send(frame)


def _frames(update: list[Event] | streams.Writing) -> Iterator[str]:
    if isinstance(update, streams.Writing):
        yield json.dumps(
            {"writing": {"run_id": update.run_id, "html": markdown.render(update.text)}}
        )
        return
    events = ""
    for event in update:
        if len(events) > FULL_FRAME:
            yield f'{{"events": [{events}]}}'
            events = ""
        events += ("," if events else "") + json.dumps(_shown(event), ensure_ascii=False)
    yield f'{{"events": [{events}]}}'


def _shown(event: Event) -> dict[str, Any]:
    data = event.data
    if event.type == EventType.MESSAGE and data["author"] != Author.CUSTOMER:
        data = data | {"html": markdown.render(data["text"])}
        sources = data.get("sources", ())
        data["sources"] = [one | {"html": markdown.render(one["text"])} for one in sources]
    return {"seq": event.seq, "type": event.type, "data": data}
