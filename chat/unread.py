"""Which open conversations have a customer's message that a member has not seen."""

from collections.abc import Iterable
from uuid import UUID

from accounts.models import Member
from chat.models import Conversation, ReadMark


def among(conversations: Iterable[Conversation], member: Member) -> set[UUID]:
    latest = {
        one.id: one.customer_seq for one in conversations if not (one.closed_at or one.resolved_at)
    }
    marks = ReadMark.objects.filter(conversation__in=latest, member=member)
    read = dict(marks.values_list("conversation", "seq"))
    return {one for one, seq in latest.items() if seq > read.get(one, 0)}


def mark_read(conversation: Conversation, member: Member) -> None:
    if among([conversation], member):
        ReadMark.objects.bulk_create(
            [ReadMark(conversation=conversation, member=member, seq=conversation.customer_seq)],
            update_conflicts=True,
            unique_fields=["conversation", "member"],
            update_fields=["seq"],
        )
