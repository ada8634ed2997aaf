"""Staff's note of which customer a visitor is.

It proves nothing, so it is kept apart from the conversation's own customer. Only the desk and
erasure read it: never sign-in, a model or the widget.
"""

from uuid import UUID

from accounts import audit, members
from accounts.errors import Conflict, NotFound
from accounts.models import Member, Role
from chat import feed
from chat.models import Conversation, Customer, CustomerLink, Mode
from jobs import broadcast


def can_link(conversation: Conversation) -> bool:
    is_known = conversation.customer_id or conversation.erased_at
    return conversation.mode == Mode.LIVE and not is_known


def link_for(conversation: Conversation) -> CustomerLink | None:
    """A link stops counting once the visitor signs in."""
    if not can_link(conversation):
        return None
    links = CustomerLink.objects.filter(conversation=conversation)
    return next(iter(links.select_related("customer", "by__user")), None)


def link(conversation_id: UUID, customer: Customer, *, by: Member) -> None:
    conversation = _lock(conversation_id, by)
    if not can_link(conversation):
        raise Conflict("Only the conversation of a visitor who has not signed in can be linked.")
    if CustomerLink.first(conversation=conversation, customer=customer):
        return
    _remove(conversation, by)
    CustomerLink.objects.create(conversation=conversation, customer=customer, by=by)
    _record("customer.linked", conversation, customer.id, by)


def unlink(conversation_id: UUID, *, by: Member) -> None:
    _remove(_lock(conversation_id, by), by)


def _remove(conversation: Conversation, by: Member) -> None:
    if existing := CustomerLink.first(conversation=conversation):
        existing.delete()
        _record("customer.unlinked", conversation, existing.customer_id, by)


def _record(event: str, conversation: Conversation, customer_id: UUID, by: Member) -> None:
    audit.record(event, by, customer=str(customer_id), conversation=str(conversation.id))
    broadcast.notify_desk(conversation.tenant_id)


def _lock(conversation_id: UUID, by: Member) -> Conversation:
    members.require_role(by, Role.STAFF)
    if (conversation := feed.lock(conversation_id)).mode != Mode.LIVE:
        raise NotFound("There is no such conversation.")
    return conversation
