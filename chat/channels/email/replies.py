"""Mails the customer whatever they have not been sent. Each event goes out once."""

from datetime import timedelta

from django.utils import timezone

from accounts import scope
from chat import feed
from chat.channels.email import caps, content, sending
from chat.channels.widget import missed_messages
from chat.models import Author, Channel, Conversation, Event, EventType
from jobs import queue
from jobs.leases import Lease

SEND = "chat.send_email_reply"
MAX_WAIT_FOR_RUN = timedelta(minutes=2)


def schedule(conversation: Conversation) -> None:
    queue.schedule(SEND, conversation.id)


def send_pending(lease: Lease) -> None:
    with scope.tenant(lease.tenant_id):
        conversation, now = feed.lock(lease.subject), timezone.now()
        lease.verify()
        if conversation.channel != Channel.EMAIL:  # They have since written in the widget.
            missed_messages.schedule_email(conversation)
            return
        events = list(conversation.events.filter(seq__gt=conversation.mailed_seq))
        by_staff = any(map(_is_from_staff, events))
        untold = None if by_staff else _untold_outcome(conversation, events)
        if untold and (at := untold.created_at + MAX_WAIT_FOR_RUN) > now:
            queue.schedule(SEND, conversation.id, at=at)  # The run's end brings it forward.
            return
        if not (conversation.email and (reply := content.reply_for(conversation, events))):
            return
        if not by_staff and (later := caps.next_automatic_reply(conversation.email)):
            queue.schedule(SEND, conversation.id, at=later)
            return
        sending.send(conversation, reply, events, by_staff=by_staff)
        if conversation.taken_by_id:  # Or the agent would tell these outcomes again, once back.
            mailed = conversation.events.filter(seq__gt=conversation.mailed_seq)
            mailed.filter(type=EventType.ACTION, needs_answer=True).update(needs_answer=False)
        conversation.mailed_seq = conversation.last_seq
        conversation.save(update_fields=["mailed_seq"])


def _is_from_staff(event: Event) -> bool:
    return bool(event.data.get("author") == Author.STAFF)


def _untold_outcome(conversation: Conversation, events: list[Event]) -> Event | None:
    """A run is about to tell it, and both belong in one mail."""
    due = (e for e in events if e.needs_answer and e.seq > conversation.answered_seq)
    outcomes = (event for event in due if event.type == EventType.ACTION)
    return None if conversation.taken_by_id else next(outcomes, None)
