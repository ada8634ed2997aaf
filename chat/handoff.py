"""Passing a conversation between the agent and staff. Each change needs the conversation's lock."""

from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import Member
from chat import feed
from chat.models import Conversation, EventType, Mode


def request(conversation: Conversation, summary: str) -> None:
    """The agent goes on answering until a person takes over."""
    already = conversation.handed_off_at is not None
    conversation.handed_off_at = conversation.handed_off_at or timezone.now()
    conversation.handoff_summary = summary
    conversation.save(update_fields=["handed_off_at", "handoff_summary"])
    if not already:
        feed.append(conversation, EventType.HANDOFF, {"status": "requested"})


def take(conversation: Conversation, member: Member) -> None:
    if conversation.taken_by_id is None:
        feed.append(conversation, EventType.HANDOFF, {"status": "taken"})
    conversation.handed_off_at = conversation.handed_off_at or timezone.now()
    conversation.taken_by = member
    conversation.save(update_fields=["handed_off_at", "taken_by"])


def end(conversation: Conversation) -> None:
    if conversation.handed_off_at is None:
        return
    conversation.handed_off_at, conversation.taken_by = None, None
    conversation.save(update_fields=["handed_off_at", "taken_by"])
    feed.append(conversation, EventType.HANDOFF, {"status": "ended"})


def open_ones() -> QuerySet[Conversation]:
    return Conversation.objects.filter(mode=Mode.LIVE, handed_off_at__isnull=False)
