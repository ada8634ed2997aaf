"""What customers do to a conversation, and the runs that it starts or stops."""

from collections.abc import Callable
from uuid import UUID

from accounts import members, scope
from accounts.errors import Conflict, Invalid
from accounts.models import Member, Role
from agents.guided.state import PHOTO_ATTACHED, label_for
from approvals import cards
from approvals.drafting.quotes import fingerprint
from approvals.models import Action
from approvals.review import photo_requests
from chat import feed, handoff, identity, masking, photos, pickers
from chat.languages.texts import Text
from chat.models import Author, Conversation, Customer, EventType, Photo, Proof
from runs.conversations import closing, triage
from runs.engine import lifecycle
from runs.models import ACTIVE, Run, Status, StopReason, Trigger

MAX_KEY = 255


def submit(
    message: str | pickers.Answer,
    locate: Callable[[], Conversation],
    *,
    key: str = "",
    terms: object = None,
    **event_data: object,
) -> Run:
    """Store a customer's message and queue its run, in the locked conversation that `locate` gives.

    A repeated `key` gives the first run again, provided that `message` and `terms` are the same.
    `event_data` is added to its event.
    """
    text: Text = feed.clean_message(message) if isinstance(message, str) else ""
    content = message if isinstance(message, str) else message.model_dump()
    digest = fingerprint(content, terms) if key else ""
    if key:
        if len(key) > MAX_KEY or not key.isprintable():
            raise Invalid(f"An idempotency key has at most {MAX_KEY} printable characters.")
        scope.lock(f"request/{key}")
        if earlier := Run.first(request_key=key):
            if earlier.request_hash != digest:
                raise Conflict("That idempotency key was used for a different request.")
            return earlier
    conversation = locate()
    is_first = conversation.last_message_at is None
    offer = pickers.Offer() if is_first else pickers.open_offer(conversation)
    if isinstance(message, str):
        event_data |= offer.event_data_for(message.strip())
        if event_data.get("scripted"):  # A button was pressed, so store its translatable label.
            text = label_for(str(text))
    else:
        picked, pick_data = offer.accept(message)
        safe = masking.mask(str(picked)[: feed.MAX_MESSAGE])
        text, event_data = picked if safe == str(picked) else safe, event_data | pick_data
    with feed.batch_saves(conversation):
        feed.post_message(conversation, Author.CUSTOMER, text, **event_data)
        handoff.handle_customer_message(conversation)
        if isinstance(message, str):
            triage.schedule(conversation)
        if is_first:
            closing.schedule_idle_check(conversation)
        else:
            lifecycle.interrupt(conversation, Status.SUPERSEDED, StopReason.NEWER_MESSAGE)
        return lifecycle.enqueue(conversation, Trigger.MESSAGE, key, digest)


def attach_photo(conversation: Conversation, photo: Photo, key: str) -> None:
    """A photo starts a run only if the menu waits for one. A model sees it with a message."""
    conversation.assert_locked()
    photos.attach(conversation, photo, key)
    photo_requests.on_photo(conversation)
    handoff.handle_customer_message(conversation)
    closing.schedule_idle_check(conversation)
    if PHOTO_ATTACHED in pickers.open_offer(conversation).choices:
        submit(PHOTO_ATTACHED, lambda: conversation, scripted=True)


def acknowledge_decline(conversation: Conversation, declined: Action) -> None:
    """Have the agent reply when the customer declines a card."""
    conversation.assert_locked()
    if not (conversation.closed_at or conversation.taken_by_id):
        card = dict(cards.card_for(declined)) | {"front": False, "is_news": False}
        feed.append(conversation, EventType.ACTION, card, needs_answer=True)
        lifecycle.enqueue_if_needed(conversation)


def sign_in(conversation: Conversation, customer: Customer, proof: Proof) -> None:
    """Bind the customer, and restart any run that began while they were a guest."""
    conversation.assert_locked()
    identity.bind(conversation, customer, proof)
    lifecycle.interrupt(conversation, Status.SUPERSEDED, StopReason.SIGNED_IN)
    lifecycle.enqueue_if_needed(conversation)


def cancel(run_id: UUID, *, by: Member) -> Run:
    members.require_role(by, Role.STAFF)
    conversation = feed.lock(Run.find(pk=run_id).conversation_id)
    feed.require_access(conversation, by)
    if Run.objects.filter(pk=run_id, status__in=ACTIVE).exists():
        lifecycle.interrupt(conversation, Status.CANCELLED, StopReason.CANCELLED)
        feed.mark_answered(conversation, conversation.last_seq)
    return Run.find(pk=run_id)
