"""Putting a conversation aside until a time, or until the customer writes."""

from datetime import datetime, time, timedelta

from django.utils import timezone

from accounts import scope
from accounts.errors import Conflict, Invalid
from accounts.hours import current_hours
from chat import feed, handoff, turns
from chat.models import Conversation
from jobs import notices, queue
from jobs.leases import Lease
from jobs.models import Topic

WAKE = "chat.wake"
MAX_DAYS = 90
MORNING = time(9)  # For a shop that has set no opening hours.


def usual_times() -> dict[str, datetime]:
    """The times that staff choose from. A later day begins when the team is next in."""
    now, hours = timezone.now(), current_hours()
    today = now.astimezone(hours.zone).date()

    def morning(days: int) -> datetime:
        day = today + timedelta(days)
        midnight = datetime.combine(day, time(), hours.zone)
        shift = hours.shift_at(midnight)
        is_after_midnight = shift and shift.opens > midnight
        return (
            shift.opens
            if shift and is_after_midnight
            else datetime.combine(day, MORNING, hours.zone)
        )

    return {
        "hour": now + timedelta(hours=1),
        "day": morning(1),
        "days": morning(3),
        "week": morning(7 - today.weekday()),
    }


def snooze(conversation: Conversation, until: datetime) -> None:
    if not timezone.now() < until < timezone.now() + timedelta(MAX_DAYS):
        raise Invalid(f"Choose a time within the next {MAX_DAYS} days.")
    if conversation.closed_at or conversation.resolved_at or conversation.is_blocked:
        raise Conflict("Only an open conversation can be snoozed.")
    if handoff.is_with_helpdesk(conversation):
        raise Conflict("Your helpdesk has this conversation. Take it over first.")
    feed.update(conversation, snoozed_until=until)
    notices.resolve(conversation.path)
    queue.schedule(WAKE, conversation.id, at=until)


def wake(conversation: Conversation) -> None:
    """It comes back as staff's turn, whoever wrote last: they put it aside to look again."""
    if conversation.snoozed_until:
        turns.wait_for_staff(conversation)
        handoff.schedule_escalation(conversation)


def wake_if_due(lease: Lease) -> None:
    with scope.tenant(lease.tenant_id):
        conversation = feed.lock(lease.subject)
        lease.verify()
        if (until := conversation.snoozed_until) is None:
            return
        if until > timezone.now():
            queue.schedule(WAKE, conversation.id, at=until)
            return
        wake(conversation)
        if conversation.assignee:
            title = f"The snoozed conversation with {conversation.customer or 'a visitor'} is back"
            notices.notify([conversation.assignee], Topic.REPLY, title, "", conversation.path)
