"""This package's part of a customer's export and erasure."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.core.files.storage import default_storage
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from chat.models import Conversation, Customer, Event, Mode, Note, Photo, SignInCode, Visitor


@dataclass(frozen=True)
class Traces:
    """Where a customer may appear."""

    customer: Customer
    conversations: list[UUID]


def traces_of(customer: Customer) -> Traces:
    """Theirs, and those that nobody signed in to but that give their address."""
    typed = Event.objects.filter(
        conversation=OuterRef("pk"), data__text__iregex=pattern(customer.email)
    )
    theirs = Q(customer=customer.id) | Q(customer=None, mode=Mode.LIVE) & (
        Q(contact_email=customer.email) | Q(visitor__customer=customer.id) | Q(Exists(typed))
    )
    return Traces(customer, list(Conversation.objects.filter(theirs).values_list("id", flat=True)))


def is_mentioned(email: str) -> bool:
    return bool(traces_of(Customer(email=email)).conversations)


def pattern(text: str) -> str:
    """For PostgreSQL. It does not find ann@example.com within joann@example.com."""
    return rf"(^|[^[:alnum:]._%+-]|\\n){re.escape(text)}($|[^[:alnum:].-]|\.($|[^[:alnum:]]))"


def export(customer: Customer) -> dict[str, Any]:
    """Only what was said while they were signed in: anyone can type another's address."""
    conversations = Conversation.objects.filter(customer=customer, mode=Mode.LIVE, erased_at=None)
    return {
        "customer": {"email": customer.email, "name": customer.name, "since": customer.created_at},
        "conversations": [
            {
                "id": one.id,
                "began_at": one.created_at,
                "locale": one.locale,
                "consented_at": one.consented_at,
                "summary": one.summary,
                "handoff_summary": one.handoff_summary,
                "events": list(one.events.values("seq", "type", "data", "created_at")),
                "staff_notes": list(one.notes.values("text", "created_at")),
            }
            for one in conversations.order_by("created_at")
        ],
    }


def photos_of(customer: Customer) -> list[Photo]:
    return list(Photo.objects.filter(conversation__customer=customer))


def erase_conversations(ids: Collection[UUID]) -> None:
    """Needs their locks. Each keeps its row, with its times and its outcome, for the reports."""
    for photo in Photo.objects.filter(conversation__in=ids):
        default_storage.delete(photo.file_name)
    for model in (Photo, Event, Note):
        model.objects.filter(conversation__in=ids).delete()
    words = dict.fromkeys(
        ("preview", "summary", "handoff_summary", "contact_email", "chat_path"), ""
    )
    Conversation.objects.filter(pk__in=ids).update(
        **words, articles=[], handed_off_at=None, taken_by=None, erased_at=timezone.now()
    )


def end_sessions(customer: Customer) -> None:
    Visitor.objects.filter(customer=customer).update(expires_at=timezone.now())
    SignInCode.objects.filter(email=customer.email).delete()


def erase_customer(customer: Customer) -> None:
    """If they come back, they are a new customer."""
    end_sessions(customer)
    customer.email, customer.name = f"{customer.id.hex}@erased.invalid", "Erased customer"
    customer.erased_at = timezone.now()
    customer.save()
