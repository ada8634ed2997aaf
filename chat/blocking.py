"""Senders whose messages are stored out of sight, with no run, notice or reply."""

from django.db.models import Q, QuerySet

from accounts import emails
from accounts.errors import Conflict
from chat.models import BlockedSender, Channel, Conversation, Customer, Mode


def is_blocked(address: str) -> bool:
    email = emails.canonical(address)
    return bool(email) and BlockedSender.objects.filter(email=email).exists()


def search_senders(text: str) -> QuerySet[BlockedSender]:
    """Each was blocked by hand, so there are few enough to read through."""
    found = BlockedSender.objects.filter(email__contains=emails.canonical(text).replace("\0", ""))
    return found.select_related("by__user").order_by("-created_at")


def sender_email(conversation: Conversation) -> str:
    """An address typed into the widget does not count, since it may be anybody's."""
    is_known = conversation.customer_id or conversation.channel == Channel.EMAIL
    return conversation.email if is_known else ""


def can_block(conversation: Conversation) -> bool:
    return bool(sender_email(conversation) or conversation.visitor_id)


def identify(conversation: Conversation) -> dict[str, object]:
    """The fields of a `BlockedSender` for whoever writes in this conversation."""
    if not can_block(conversation):
        raise Conflict("This sender has neither an email nor a browser session to block.")
    email = sender_email(conversation)
    return {"email": email} if email else {"visitor_id": conversation.visitor_id}


def is_from_blocked(conversation: Conversation) -> bool:
    if conversation.mode != Mode.LIVE:
        return False
    if conversation.customer_id:  # One query, since it is made for every message.
        email = Customer.objects.filter(pk=conversation.customer_id).values("email")
        return BlockedSender.objects.exclude(email="").filter(email__in=email).exists()
    return (
        can_block(conversation) and BlockedSender.objects.filter(**identify(conversation)).exists()
    )


def conversations_of(sender: BlockedSender) -> QuerySet[Conversation]:
    theirs = (
        Q(customer__email=sender.email)
        | Q(customer=None, channel=Channel.EMAIL, contact_email=sender.email)
        if sender.email
        else Q(visitor=sender.visitor_id)
    )
    return Conversation.objects.filter(theirs, mode=Mode.LIVE, erased_at=None)
