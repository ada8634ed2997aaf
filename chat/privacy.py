"""This package's part of a customer's export and erasure."""

import re
from collections.abc import Collection
from itertools import chain
from typing import Any
from uuid import UUID

from django.core.files.storage import default_storage
from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts import personal_data, scope
from accounts.emails import canonical
from accounts.personal_data import Declarations, ExportedRows, Fields, Mentions, clear
from chat import models
from chat.models import (
    Attachment,
    Author,
    Bounce,
    Conversation,
    Customer,
    CustomerLink,
    EmailMessage,
    Event,
    Mode,
    Note,
    Photo,
    SignInCode,
    Visitor,
)
from chat.search import CONVERSATION_INDEX, CUSTOMER_INDEX

EMAIL = re.compile(r"(?:[a-z0-9._%+-]|(?<=[a-z0-9])'){1,64}@[\w-]+(?:\.[\w-]+)+", re.IGNORECASE)
EXPORTED_EMAIL_FIELDS = ("created_at", "kind", "address", "subject", "text", "quoted", "html")
FIELDS: Declarations = {
    models.Customer: Fields(personal="email name", verbatim="email"),
    models.Visitor: Fields(other="token_hash proof"),
    models.SignInCode: Fields(personal="email", verbatim="email", other="asked_for hash"),
    models.Conversation: Fields(
        personal="preview summary handoff_summary contact_email articles",
        verbatim="contact_email",
        other="mode channel topic proof locale chat_path preview_author",
    ),
    models.Event: Fields(personal="data translatable", other="type"),
    models.BlockedSender: Fields(personal="email", verbatim="email"),
    models.EmailMessage: Fields(
        personal="message_id address sender_name subject text quoted html", other="key kind"
    ),
    models.Bounce: Fields(personal="address reason"),
    models.Tag: Fields(personal="name"),
    models.InboundWebhook: Fields(other="provider hash"),
    models.Mailbox: Fields(other="folder"),
    models.MailboxMessage: Fields(personal="sender", other="state fingerprint"),
    models.Note: Fields(personal="text"),
    models.Photo: Fields(personal="key"),
    models.Attachment: Fields(personal="name", other="content_type"),
    models.SavedReply: Fields(other="name text"),
}


def conversations_for(
    customer: Customer, spellings: Collection[str], found: Mentions
) -> list[UUID]:
    """The customer's conversations, and unowned ones that have their email or staff's link."""
    typed = Event.objects.filter(pk__in=found[Event], data__author=Author.CUSTOMER)
    codes = SignInCode.objects.filter(email__in=spellings)
    gives_email = Q(pk__in=typed.values("conversation")) | Q(visitor__in=codes.values("visitor"))
    unclaimed = Q(customer=None, contact_email="") & (
        gives_email | Q(visitor__customer=customer.id)
    )
    linked = CustomerLink.objects.filter(customer=customer)
    theirs = (
        Q(customer=customer.id)
        | Q(customer=None, contact_email__in=spellings)
        | unclaimed
        | Q(customer=None, pk__in=linked.values("conversation"))
        # Staff paste real messages into the playground, whoever they are playing.
        | Q(gives_email, mode=Mode.PLAYGROUND)
    )
    return list(Conversation.objects.filter(theirs).values_list("id", flat=True))


def is_mentioned(spellings: Collection[str]) -> bool:
    left = Conversation.objects.filter(contact_email__in=spellings)
    return left.exists() or any(personal_data.find_mentions(FIELDS, spellings).values())


def known_emails() -> set[str]:
    """Customers' emails, and every email that was left or typed in a conversation."""
    found = {*Customer.objects.filter(erased_at=None).values_list("email", flat=True)}
    found |= {
        *Conversation.objects.exclude(contact_email="").values_list("contact_email", flat=True)
    }
    messages = Event.objects.filter(data__text__icontains="@").values_list("data__text", flat=True)
    notes = Note.objects.filter(text__contains="@").values_list("text", flat=True)
    for text in chain(messages.iterator(), notes.iterator()):
        found |= {canonical(email) for email in EMAIL.findall(text)}
    return found


def export(customer: Customer) -> dict[str, Any]:
    """Only what was said while they were signed in: anyone can type another's address."""
    conversations = Conversation.objects.filter(customer=customer, mode=Mode.LIVE, erased_at=None)
    return {
        "customer": {"email": customer.email, "name": customer.name, "since": customer.created_at},
        "conversations": ExportedRows(conversations.order_by("created_at"), _export_conversation),
        "linked_by_staff": list(
            CustomerLink.objects.filter(customer=customer).values("conversation", "created_at")
        ),
    }


def _export_conversation(conversation: Conversation) -> dict[str, Any]:
    return {
        "id": conversation.id,
        "began_at": conversation.created_at,
        "locale": conversation.locale,
        "consented_at": conversation.consented_at,
        "summary": conversation.summary,
        "handoff_summary": conversation.handoff_summary,
        "events": list(conversation.events.values("seq", "type", "data", "created_at")),
        "emails": list(conversation.emails.values(*EXPORTED_EMAIL_FIELDS).order_by("created_at")),
        "tags": list(conversation.tags.values_list("name", flat=True)),
        "staff_notes": list(conversation.notes.values("text", "created_at")),
    }


def photos_for(customer: Customer) -> QuerySet[Photo]:
    return Photo.objects.filter(conversation__customer=customer)


def attachment_files(customer: Customer) -> list[str]:
    sent = Attachment.objects.filter(conversation__customer=customer, is_sent=True)
    return [attachment.file_name for attachment in sent]


def erase_conversations(ids: Collection[UUID]) -> None:
    """Erase the content. Each row stays, with its times and outcome, for the reports."""
    for conversation_id in ids:
        scope.assert_locked(str(conversation_id))
    for photo in Photo.objects.filter(conversation__in=ids):
        default_storage.delete(photo.file_name)
    for attachment in Attachment.objects.filter(conversation__in=ids):
        default_storage.delete(attachment.file_name)
    for model in (Attachment, CustomerLink, Photo, Event, Note, models.Tag):
        model.objects.filter(conversation__in=ids).delete()
    Bounce.objects.filter(conversation__in=ids).delete()
    clear(EmailMessage.objects.filter(conversation__in=ids), FIELDS)
    ended = {"chat_path": "", "handed_off_at": None, "taken_by": None, "erased_at": timezone.now()}
    unqueued = {"needs_person": False, "snoozed_until": None}
    clear(Conversation.objects.filter(pk__in=ids), FIELDS, **ended, **unqueued)
    CONVERSATION_INDEX.refresh(ids)


def erase_customer(customer: Customer, spellings: Collection[str], found: Mentions) -> None:
    """Anonymise the customer. If they come back, they are a new customer."""
    Visitor.objects.filter(customer=customer).update(expires_at=timezone.now())
    SignInCode.objects.filter(email__in=spellings).delete()
    CustomerLink.objects.filter(customer=customer).delete()
    models.BlockedSender.objects.filter(email__in=spellings).delete()
    about_them = Q(pk__in=found[EmailMessage], conversation=None)  # Such as a bounce.
    clear(EmailMessage.objects.filter(Q(address__in=spellings) | about_them), FIELDS)
    left_in = Conversation.objects.filter(contact_email__in=spellings)
    conversation_ids = list(left_in.values_list("id", flat=True))
    left_in.update(contact_email="")
    CONVERSATION_INDEX.refresh(conversation_ids)
    clear(
        Customer.objects.filter(pk=customer.pk),
        FIELDS,
        email=f"{customer.id.hex}@erased.invalid",
        name="Erased customer",
        erased_at=timezone.now(),
    )
    CUSTOMER_INDEX.refresh([customer.id])
