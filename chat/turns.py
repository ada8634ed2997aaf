"""When it becomes staff's turn in a conversation, which puts it in their queue."""

from django.utils import timezone

from accounts import tenants
from chat import feed
from chat.models import Conversation, Mode
from jobs import queue

ASSIGN_NEXT = "chat.assign_next"


def wait_for_staff(conversation: Conversation) -> None:
    """The wait runs from the first such moment, until staff reply, hand back or resolve."""
    if conversation.mode != Mode.LIVE or conversation.is_blocked:
        return
    if conversation.needs_person and not conversation.snoozed_until:
        return
    since = conversation.waiting_since if conversation.needs_person else timezone.now()
    feed.update(conversation, needs_person=True, waiting_since=since, snoozed_until=None)
    if conversation.assignee_id is None and tenants.current_profile().round_robin:
        queue.schedule(ASSIGN_NEXT, conversation.id)
