"""What the customer is told about an action. It comes from the ledger, never from a model."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from django.db.models import prefetch_related_objects
from pydantic import BaseModel

from accounts import scope
from approvals.kinds import KINDS
from approvals.models import Action, Showing
from approvals.quotes import Effect
from approvals.states import LegState, State
from chat import feed
from chat.models import Conversation, Event, EventType
from jobs import queue
from jobs.leases import Lease
from stores.money import Money

MIRROR = "approvals.mirror_card"

Tone = Literal["ask", "wait", "good", "bad", "over"]

STATUS: dict[str, tuple[Tone, str]] = {
    State.AWAITING_CUSTOMER: ("ask", "Nothing happens until you confirm."),
    State.AWAITING_STAFF: ("wait", "Waiting for our team to review it. You can close this chat."),
    State.APPROVED: ("wait", "Approved. It has not been paid yet."),
    State.EXECUTING: ("wait", "Approved. Sending the payment."),
    State.PENDING: ("wait", "The payment provider is processing it."),
    State.UNKNOWN: ("wait", "We are checking whether the payment went through."),
    State.AWAITING_SHOP: ("wait", "Approved, and passed to our team to pay. It is not paid yet."),
    State.VERIFIED: ("good", "Refunded, and verified against the payment record."),
    State.SENT: ("wait", "Sent. We have no confirmation of the outcome."),
    State.FAILED: ("bad", "The payment did not go through. Our team has been told."),
    State.DENIED: ("bad", "We can't do this in chat. You can ask for a person."),
    State.REJECTED: ("bad", "Our team did not approve this. You can ask for a person."),
    State.DECLINED: ("over", "You declined this. Nothing was changed."),
    State.EXPIRED: ("over", "This request expired. Nothing was changed."),
    State.WITHDRAWN: ("over", "This request no longer applies. Nothing was changed."),
}


class Row(BaseModel):
    label: str
    detail: str = ""
    amount: str


class Card(BaseModel):
    id: UUID
    kind: str
    state: State
    order_number: str
    amount: str
    currency: str
    digest: str
    expires_at: datetime
    title: str
    total: str
    rows: list[Row]
    tone: Tone
    status: str

    @property
    def sentence(self) -> str:
        what = f"{self.total} {self.kind.replace('_', ' ')} on order {self.order_number}"
        return f"About your {what}: {self.status[0].lower()}{self.status[1:]}"


def of(action: Action) -> Card:
    def money(minor: int) -> str:
        return str(Money(minor, action.currency))

    effect, legs = Effect.model_validate(action.effect), list(action.legs.all())
    rows = [
        Row(
            label=item.name if item.quantity == 1 else f"{item.quantity} × {item.name}",
            detail=item.detail,
            amount=money(item.amount),
        )
        for item in effect.items
    ]
    if effect.shipping:
        rows.append(Row(label="Shipping", amount=money(effect.shipping)))
    if len(legs) > 1:
        rows += [Row(label=f"To {leg.label}", amount=money(leg.amount)) for leg in legs]
    tone, status = STATUS[action.state]
    paid = sum(leg.amount for leg in legs if leg.state == LegState.PAID)
    if action.state == State.FAILED and paid:
        status = f"Only {money(paid)} went through. Our team has been told about the rest."
    if action.state == State.VERIFIED and any(leg.paid_by_hand for leg in legs):
        status = "Refunded. Our team has recorded the payment."
    if action.state == State.VERIFIED and any(leg.state == LegState.PENDING for leg in legs):
        tone, status = "wait", "It has come back to the payment provider, who may ask for details."
    return Card(
        id=action.id,
        kind=action.kind,
        state=State(action.state),
        order_number=action.order_number,
        amount=str(action.money.decimal),
        currency=action.currency,
        digest=action.digest,
        expires_at=action.expires_at,
        title=KINDS[action.kind].title(action),
        total=str(action.money),
        rows=rows,
        tone=tone,
        status=status,
    )


def seen_by(customer_id: UUID, limit: int) -> list[Card]:
    """Their latest, leaving out drafts that were withdrawn before they were shown."""
    shown = "EXISTS (SELECT FROM approvals_showing WHERE action_id = approvals_action.id)"
    latest = f"customer_id = %s AND {shown} ORDER BY created_at DESC LIMIT %s"
    actions = Action.where(latest, customer_id, limit)
    prefetch_related_objects(actions, "legs")
    return [of(action) for action in actions]


def unconfirmed(conversation: Conversation) -> list[UUID]:
    waiting = "conversation_id = %s AND state = %s ORDER BY created_at"
    return [action.id for action in Action.where(waiting, conversation.id, State.AWAITING_CUSTOMER)]


def show(conversation: Conversation, action_id: UUID) -> None:
    """Put the card at the foot of a conversation of the same customer's. Needs that one's lock."""
    action = Action.objects.select_for_update(no_key=True).get(pk=action_id)
    Showing.objects.get_or_create(action=action, conversation=conversation)
    _append(conversation, action, front=True)


def update(action: Action, *, news: bool) -> Event | None:
    """Needs the ledger's locks. A draft that nobody has seen leaves without a trace."""
    showings = list(action.showings.all())
    for showing in showings:
        # Locking a second conversation here could deadlock, so each gets a job of its own.
        if showing.conversation_id != action.conversation_id:
            queue.schedule(MIRROR, showing.id)
    if not showings and action.reserved_at is None:
        return None
    return _append(action.conversation, action, news=news)


def mirror(lease: Lease) -> None:
    with scope.tenant(lease.tenant_id):
        showing = Showing.objects.get(pk=lease.subject)
        _append(feed.lock(showing.conversation_id), showing.action)


def _append(
    conversation: Conversation, action: Action, *, front: bool = False, news: bool = False
) -> Event:
    data = of(action).model_dump(mode="json") | {"front": front}
    return feed.append(conversation, EventType.ACTION, data, needs_answer=news)
