"""Moves a guest's conversations to the customer they sign in as. `chat.ownership` says which."""

from uuid import UUID

from accounts import scope
from approvals.review import photo_requests
from chat import feed, handoff, identity, ownership, photos
from chat.models import Author, Channel, Conversation, Customer, EventType, Proof, Visitor
from runs.conversations import closing, intake
from runs.engine import lifecycle
from runs.models import Run, Status, StopReason

MAX_MESSAGES_MOVED = 3


def lock_person(person: UUID) -> None:
    """Keeps concurrent tabs in one conversation. Lock a guest before a customer."""
    scope.lock(f"widget/{person}")


def request_key(person: UUID, message_id: str) -> str:
    return f"widget/{person}/{message_id}"


def transfer_conversations(guest: Visitor, customer: Customer, proof: Proof) -> bool:
    """Returns False if the guest is known to be another customer. Their session must then end."""
    lock_person(guest.id)
    lock_person(customer.id)
    conversations = [
        feed.lock(one.id) for one in ownership.visible_to(guest).order_by("created_at")
    ]
    for conversation in ownership.transferable(conversations, customer):
        _migrate_request_keys(conversation, guest, customer)
        _join(conversation, customer, proof)
    return not any(ownership.belongs_to_other(one, customer) for one in conversations)


def _join(guest_chat: Conversation, customer: Customer, proof: Proof) -> None:
    """Keep to one open widget conversation per customer, so that no outcome or reply is missed."""
    if guest_chat.closed_at:
        identity.bind(guest_chat, customer, proof)
        feed.mark_answered(guest_chat, guest_chat.last_seq)
        return
    earlier = identity.latest_conversation(Visitor(customer=customer), guest_chat.agent_id)
    if earlier and not guest_chat.last_message_at:
        return
    # A mail thread goes on by itself. Its sender may be forged, and mail reaches them anyway.
    is_open_chat = earlier and not earlier.closed_at and earlier.channel != Channel.EMAIL
    earlier = feed.lock(earlier.id) if earlier and is_open_chat else None
    if earlier and closing.has_open_work(earlier) and not guest_chat.handed_off_at:
        identity.bind(guest_chat, customer, proof)
        _merge(guest_chat, earlier)
        return
    if earlier and not closing.has_open_work(earlier):
        closing.close(earlier)
    intake.sign_in(guest_chat, customer, proof)


def _merge(guest_chat: Conversation, earlier: Conversation) -> None:
    """Close the guest's conversation, and carry its photos and last messages to the earlier one.

    The closed one stays in the customer's history.
    """
    closing.close(guest_chat)
    if guest_chat.photos.exists():
        photos.move(guest_chat, earlier)
        photo_requests.on_photo(earlier)
        closing.schedule_idle_check(earlier)
    if guest_chat.events.filter(type=EventType.SIGN_IN).exists():
        messages = guest_chat.events.filter(type=EventType.MESSAGE, data__author=Author.CUSTOMER)
        for event in reversed(messages.order_by("-seq")[:MAX_MESSAGES_MOVED]):
            page = {"page": event.data["page"]} if "page" in event.data else {}
            feed.post_message(earlier, Author.CUSTOMER, event.with_texts["text"], **page)
        handoff.handle_customer_message(earlier)
        lifecycle.interrupt(earlier, Status.SUPERSEDED, StopReason.NEWER_MESSAGE)
        lifecycle.enqueue_if_needed(earlier)


def _migrate_request_keys(conversation: Conversation, guest: Visitor, customer: Customer) -> None:
    """Move the idempotency keys to the customer, so that a retry after sign-in is recognised."""
    before = request_key(guest.id, "")
    for run in conversation.runs.filter(request_key__startswith=before):
        key = request_key(customer.id, run.request_key.removeprefix(before))
        if not Run.objects.filter(request_key=key).exists():
            Run.objects.filter(pk=run.pk).update(request_key=key)
