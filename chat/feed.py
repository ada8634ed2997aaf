"""A conversation's events, numbered without gaps. Channels only announces them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts.errors import Invalid, NotFound
from accounts.models import Member
from accounts.search import index
from chat import masking, search
from chat.languages import Translator, storage
from chat.languages.texts import Text, render
from chat.models import Author, Conversation, Event, EventType
from chat.wording import Chat
from jobs import broadcast

MAX_MESSAGE = 8000
OPENING_EVENTS = 40  # How far into a conversation its first message is looked for.


@dataclass
class Batch:
    conversation: Conversation
    settled_after: int  # No later event needs an answer.
    changed: set[str] = field(default_factory=set)


_batch: ContextVar[Batch | None] = ContextVar("batch", default=None)


def group_name(conversation_id: UUID) -> str:
    return f"conversation.{conversation_id}"


def require_access(conversation: Conversation, by: Member) -> None:
    """A playground or analyst chat is private to the member who started it."""
    if conversation.member_id not in (None, by.id):
        raise NotFound("There is no such conversation.")


def lock(conversation_id: UUID) -> Conversation:
    """Lock the conversation. Every write that touches one takes this lock first."""
    if (batch := _batch.get()) and batch.conversation.id == conversation_id:
        return batch.conversation
    return Conversation.locked(conversation_id)


def try_lock(conversation_id: UUID) -> Conversation | None:
    """Lock a second conversation, if it is free. Waiting for it could deadlock."""
    free = Conversation.objects.select_for_update(no_key=True, skip_locked=True)
    return lock(conversation_id) if free.filter(pk=conversation_id).first() else None


@contextmanager
def batch_saves(conversation: Conversation) -> Iterator[None]:
    """Save a locked conversation and its words once at the end, instead of for each event."""
    token = _batch.set(batch := Batch(conversation, conversation.last_seq))
    try:
        with index.batch():
            yield
    finally:
        _batch.reset(token)
    conversation.save(update_fields=batch.changed)


def _batch_for(conversation: Conversation) -> Batch | None:
    return batch if (batch := _batch.get()) and batch.conversation is conversation else None


def _save(conversation: Conversation, *changed: str) -> None:
    if batch := _batch_for(conversation):
        batch.changed.update(changed)
    else:
        conversation.save(update_fields=changed)


def update(conversation: Conversation, **fields: Any) -> None:
    """Change a locked conversation, and tell the desk."""
    conversation.assert_locked()
    for name, value in fields.items():
        setattr(conversation, name, value)
    conversation.save(update_fields=fields)
    broadcast.notify_desk(conversation.tenant_id)


def append(
    conversation: Conversation,
    type: EventType,
    data: Mapping[str, Any],
    *,
    needs_answer: bool = False,
) -> Event:
    conversation.assert_locked()  # That keeps the numbers in commit order.
    data, translatable = storage.split(data)
    conversation.last_seq += 1
    changed = ["last_seq"]
    if type in (EventType.MESSAGE, EventType.PHOTO):
        changed += _note_message(conversation, data)
    _save(conversation, *changed)
    if needs_answer and (batch := _batch_for(conversation)):
        batch.settled_after = conversation.last_seq
    event = Event(
        conversation=conversation,
        seq=conversation.last_seq,
        type=type,
        data=data,
        translatable=translatable,
        needs_answer=needs_answer,
    )
    event.save()
    search.add(conversation, event)
    broadcast.publish_change(group_name(conversation.id))
    broadcast.notify_desk(conversation.tenant_id)
    return event


def _note_message(conversation: Conversation, data: Mapping[str, Any]) -> list[str]:
    """Keep on the conversation what its row in the inbox shows. Gives the changed fields."""
    author = data.get("author", Author.CUSTOMER)
    fields: dict[str, object] = {"last_message_at": timezone.now()}
    if author == Author.CUSTOMER:
        fields["customer_seq"] = conversation.last_seq
    elif author == Author.STAFF:
        fields["needs_person"] = False
    # Staff learn most from what a person typed, so a button or a photo does not replace that.
    is_typed = "text" in data and not (data.get("is_choice") or data.get("pick"))
    if author != Author.AGENT and (is_typed or conversation.preview_author != author):
        fields["preview"] = " ".join(data.get("text", Chat.PHOTO.source).split())[:120]
        fields["preview_author"] = author
    for name, value in fields.items():
        setattr(conversation, name, value)
    return list(fields)


def post_message(conversation: Conversation, author: Author, text: Text, **extra: object) -> Event:
    return append(
        conversation,
        EventType.MESSAGE,
        {"author": author, "text": text, **extra},
        needs_answer=author == Author.CUSTOMER,
    )


async def stream(conversation_id: UUID, run_id: UUID, text: str, offset: int) -> None:
    """Broadcast part of a reply in progress. At offset 0, it replaces all that came before."""
    hint = {"type": "writing", "run_id": str(run_id), "text": text, "offset": offset}
    await broadcast.send(group_name(conversation_id), hint)


async def show_typing(conversation_id: UUID) -> None:
    await broadcast.send(group_name(conversation_id), {"type": "typing"})


def read(conversation: Conversation, after: int, limit: int) -> list[Event]:
    return list(conversation.events.filter(seq__gt=after)[:limit])


def first_messages(
    conversations: list[Conversation], translator: Translator
) -> list[tuple[Conversation, str]]:
    """Pair each conversation with the customer's first message, or a placeholder for a photo."""
    messages = Event.objects.filter(conversation__in=conversations, data__author=Author.CUSTOMER)
    opening = messages.filter(seq__lte=OPENING_EVENTS)
    first = opening.order_by("conversation_id", "seq").distinct("conversation_id")
    texts = {event.conversation_id: event.translated(translator)["text"] for event in first}
    photo = render(Chat.PHOTO(), translator)
    return [(one, texts.get(one.id, one.preview and photo)) for one in conversations]


def unanswered(conversation: Conversation) -> list[Event]:
    if (batch := _batch_for(conversation)) and conversation.answered_seq >= batch.settled_after:
        return []
    return list(conversation.events.filter(seq__gt=conversation.answered_seq, needs_answer=True))


def since_last_reply(conversation: Conversation) -> QuerySet[Event]:
    """The customer's messages since the last reply from the agent or staff."""
    messages = conversation.events.filter(type=EventType.MESSAGE)
    reply = messages.exclude(data__author=Author.CUSTOMER).last()
    return messages.filter(seq__gt=reply.seq if reply else 0)


def mark_answered(conversation: Conversation, seq: int) -> None:
    conversation.answered_seq = max(conversation.answered_seq, seq)
    _save(conversation, "answered_seq")


def clean_message(text: str) -> str:
    """Validate a person's message, and mask card numbers in it."""
    if len(text) > MAX_MESSAGE:
        raise Invalid(Chat.TOO_LONG(length=len(text), limit=MAX_MESSAGE))
    if "\0" in text:
        raise Invalid("The message holds a NUL character, which cannot be stored.")
    if not text.strip():
        raise Invalid(_("The message is empty."))
    return masking.mask(text)
