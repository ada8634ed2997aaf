from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar

from django.db.models.functions import Left

from chat.attachments import Problem
from chat.models import Author, Bounce, Conversation, Event, EventType, Note

MAX_ENTRIES = 300
MAX_EVENTS_READ = 3 * MAX_ENTRIES  # A message comes with at most two events of its run.
MAX_QUOTED_LENGTH = 2000  # The rest is in the original.


@dataclass
class Message:
    """A message's event, with what staff see around it."""

    type: ClassVar[str] = EventType.MESSAGE
    seq: int
    created_at: datetime
    data: dict[str, Any]
    channel: str
    subject: str = ""  # Of a mail, unless it repeats the one before.
    email: dict[str, Any] | None = None  # Of a mail that the customer sent.

    @property
    def not_kept(self) -> list[tuple[str, str]]:
        files = (one for one in self.data.get("files", ()) if "problem" in one)
        return [(one["name"], Problem(one["problem"]).label) for one in files]


@dataclass
class Undelivered:
    type: ClassVar[str] = "bounce"
    bounce: Bounce


Entry = Event | Message | Note | Undelivered


def transcript_for(conversation: Conversation) -> list[Entry]:
    """The latest events, staff notes and bounces, in order.

    Each card appears once, in its latest state. A mail's photos appear within it.
    """
    # PostgreSQL expects a short conversation, and without a range would sort all of a long one.
    recent = conversation.events.filter(seq__gt=conversation.last_seq - MAX_EVENTS_READ)
    events = list(recent.exclude(type=EventType.RUN).order_by("-seq")[:MAX_ENTRIES])[::-1]
    messages = _messages(conversation, [one for one in events if one.type == EventType.MESSAGE])
    in_mail = {file.get("photo_id") for one in events for file in one.data.get("files", ())}
    entries: dict[object, tuple[datetime, Entry]] = {}
    for event in events:
        if event.type == EventType.PHOTO and event.data["id"] in in_mail:
            continue
        key = event.data["id"] if event.type == EventType.ACTION else event.seq
        stays = key in entries and not event.data.get("front")
        entries[key] = entries[key][0] if stays else event.created_at, messages.get(key, event)
    notes = conversation.notes.select_related("member__user")
    for note in notes.order_by("-created_at")[:MAX_ENTRIES]:
        entries[note.id] = note.created_at, note
    for bounce in conversation.bounces.order_by("-created_at")[:MAX_ENTRIES]:
        entries[bounce.id] = bounce.created_at, Undelivered(bounce)
    return [entry for _at, entry in sorted(entries.values(), key=lambda pair: pair[0])]


def _messages(conversation: Conversation, events: list[Event]) -> dict[int, Message]:
    """By seq. A reply went by the channel on which the customer had last written."""
    emails = _emails(conversation, events)
    channel, subject, found = _channel(conversation.channel), "", {}
    for event in events:
        mail = event.data.get("email", {})
        if mail:
            channel = "Email"
        elif event.data["author"] == Author.CUSTOMER:
            channel = "Chat" if conversation.visitor_id or "id" in event.data else "API"
        found[event.seq] = message = Message(event.seq, event.created_at, event.data, channel)
        if event.data["author"] == Author.CUSTOMER:
            message.email = emails.get(mail.get("id"))
        if (given := mail.get("subject")) and not _is_same_subject(given, subject):
            message.subject = subject = given
    return found


def _channel(name: str) -> str:
    return {"widget": "Chat", "email": "Email"}.get(name, "API")


def _is_same_subject(subject: str, before: str) -> bool:
    return bool(before) and subject.endswith(before.rpartition(": ")[2])


def _emails(conversation: Conversation, events: list[Event]) -> dict[str, dict[str, Any]]:
    ids = [event.data["email"].get("id") for event in events if "email" in event.data]
    rows = conversation.emails.filter(pk__in=ids).values(
        "id", history=Left("quoted", MAX_QUOTED_LENGTH + 1)
    )
    return {str(row["id"]): dict(row) for row in rows}
