"""This package's part of a customer's export and erasure."""

from collections.abc import Collection
from datetime import datetime
from typing import Any
from uuid import UUID

from agents import memory
from agents.models import Gap, Memory
from chat.models import Conversation, Customer


def export(customer: Customer) -> dict[str, Any]:
    known = memory.of(customer.id)
    return {"memory": {"notes": known.notes, "summary": known.summary}}


def erase_conversations(ids: Collection[UUID]) -> None:
    Gap.objects.filter(conversation__in=ids).delete()


def erase_customer(customer: Customer) -> None:
    Memory.objects.filter(customer=customer).delete()


def forget_those_silent_since(moment: datetime) -> None:
    heard = Conversation.objects.filter(last_message_at__gte=moment, customer__isnull=False)
    Memory.objects.exclude(customer__in=heard.values("customer")).exclude(
        edited_at__gte=moment
    ).delete()
