"""Who may see a conversation.

A customer's conversation is visible only to them, on any browser. A guest's is visible to their
session, and to anyone with the link that was emailed to them. When a customer signs in from that
session, it becomes theirs, photos included, unless the guest ended it or left a different email in
any chat of the session. In those cases the customer may be the next person at a shared browser, and
sees none of it.
"""

from datetime import timedelta
from uuid import UUID

from django.core import signing
from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from accounts.errors import Unauthorized
from chat.models import Channel, Conversation, Customer, Mode, Visitor

LINK_SALT = "chat.invitation"
LINK_LIFETIME = timedelta(days=30)
LEGACY_LINK = "sign-in"  # The first release's emails have this in place of a token.


def visible_to(visitor: Visitor) -> QuerySet[Conversation]:
    """All that a session may see in the widget."""
    live = Conversation.objects.filter(mode=Mode.LIVE, erased_at=None)
    if visitor.customer_id:
        # One that belongs to an API client stays there.
        is_ours = Q(visitor__isnull=False) | ~Q(channel=Channel.API)
        return live.filter(is_ours, customer=visitor.customer_id)
    invited = Q(pk=visitor.invited_to) if visitor.invited_to else Q()
    return live.filter(Q(visitor=visitor.id) | invited, customer=None)


def belongs_to_other(conversation: Conversation, customer: Customer) -> bool:
    return conversation.contact_email not in ("", customer.email)


def transferable(guest_conversations: list[Conversation], customer: Customer) -> list[Conversation]:
    """The guest conversations that become the customer's when they sign in from that session."""
    is_someone_else = any(belongs_to_other(one, customer) for one in guest_conversations)
    return [
        one
        for one in guest_conversations
        if not one.customer_id
        and (one.contact_email == customer.email or not (is_someone_else or one.closed_at))
    ]


def link_token(conversation: Conversation) -> str:
    """The token for an emailed link.

    It opens a guest's conversation; a customer must still sign in.
    """
    return signing.dumps(conversation.id.hex, salt=LINK_SALT)


def resolve_link(link: str) -> Conversation | None:
    """The conversation that an emailed link names, or None for a legacy link. Raises if invalid."""
    if link == LEGACY_LINK:
        return None
    try:
        found = Conversation.first(id=UUID(signing.loads(link, salt=LINK_SALT)), erased_at=None)
        if found and not found.customer_id:
            signing.loads(link, salt=LINK_SALT, max_age=LINK_LIFETIME)
    except signing.SignatureExpired:
        raise Unauthorized(
            _("That link has expired. Write to us here to start a new chat.")
        ) from None
    except signing.BadSignature:
        raise Unauthorized(
            _(
                "That link is incomplete or no longer valid. Open it from the email again, "
                "or write to us here."
            )
        ) from None
    if found is None:
        raise Unauthorized(
            _("That conversation has been deleted. Write to us here to start a new chat.")
        )
    return found
