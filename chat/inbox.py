"""Querysets for the conversations inbox. An index serves each, in its own order."""

from django.db.models import Q, QuerySet

from accounts.models import Member
from chat import handoff
from chat.models import Conversation, Mode

NEEDS_PERSON = Q(needs_person=True, snoozed_until=None) & ~handoff.WITH_HELPDESK
STATUSES = {
    "agent": (
        "With the AI agent",
        Q(handed_off_at=None, needs_person=False, resolved_at=None, closed_at=None),
    ),
    "waiting": ("Not picked up", handoff.UNCLAIMED),
    "staff": ("With staff", handoff.OPEN & Q(taken_by__isnull=False)),
    "helpdesk": ("Sent to your helpdesk", handoff.WITH_HELPDESK),
    "resolved": ("Resolved", Q(resolved_at__isnull=False)),
    "closed": ("Closed", Q(closed_at__isnull=False)),
    "unhelpful": ("Rated not solved", Q(was_helpful=False)),
}


def all_conversations() -> QuerySet[Conversation]:
    return _with_messages().filter(is_blocked=False)


def blocked() -> QuerySet[Conversation]:
    return _with_messages().filter(is_blocked=True)


def needing_a_person() -> QuerySet[Conversation]:
    """The most urgent come first, and among them the longest wait."""
    return all_conversations().filter(NEEDS_PERSON).order_by("priority", "waiting_since")


def unassigned() -> QuerySet[Conversation]:
    return needing_a_person().filter(assignee=None)


def assigned_to(member: Member) -> QuerySet[Conversation]:
    """Those in which it is the member's turn come first."""
    open_ones = all_conversations().filter(resolved_at=None, closed_at=None, snoozed_until=None)
    return open_ones.filter(assignee=member).order_by("-needs_person", "priority", "waiting_since")


def snoozed() -> QuerySet[Conversation]:
    return all_conversations().filter(snoozed_until__isnull=False).order_by("snoozed_until")


def _with_messages() -> QuerySet[Conversation]:
    rows = Conversation.objects.filter(
        mode=Mode.LIVE, last_message_at__isnull=False, erased_at=None
    )
    return rows.select_related("customer", "assignee__user").order_by("-last_message_at")
